import sys
from typing import Any

import click

from driftgate.cli.laya_options import laya_options
from driftgate.cli.options import json_flag, print_json
from driftgate.errors import DriftgateError, Mismatch


@click.command()
@click.option(
    "--upstream-python", metavar="PATH", help="An interpreter that has upstream's laya. Default: this one."
)
@click.option("--longest", type=click.IntRange(min=1), metavar="TOKENS", help="Leave out longer inputs.")
@laya_options
@json_flag
def command(upstream_python: str | None, longest: int | None, as_json: bool, **model: Any) -> None:
    """Compare Laya's token ids and logits with upstream's in fp32.

    Exit 1 if they differ by more than the tolerance of the precision.

    \b
        driftgate parity --upstream-python upstream/bin/python
    """
    from driftgate.laya import Laya, parity

    laya = Laya.load(**model)
    requests = parity.probe_requests(laya, longest)
    click.echo("Asking upstream, then driftgate.", err=True)
    reference = parity.ask_upstream(upstream_python or sys.executable, laya, requests)
    result = parity.compare(laya, requests, reference)

    if as_json:
        rows = [
            {"type": each.type, "tokens": each.tokens, "sameIds": each.same_ids, "logitError": each.error}
            for each in result.comparisons
        ]
        errors = {
            "logitError": result.error,
            "tolerance": result.tolerance,
            "constantError": result.constant_error,
        }
        sides = {"identity": laya.identity, "upstream": reference["runtime"]}
        print_json({"holds": result.holds, **errors, **sides, "comparisons": rows})
    else:
        how = ", ".join(laya.identity[field] for field in ("runtime", "precision", "device"))
        click.echo(
            f"{laya.name} ({how}) against {reference['runtime']}\n\ntype    tokens  ids     logit error"
        )
        for each in result.comparisons:
            click.echo(
                f"{each.type:7} {each.tokens:6}  {'same' if each.same_ids else 'DIFFER':7} {each.error:.1e}"
            )
        click.echo(
            f"\nLargest error {result.error:.1e}, tolerance {result.tolerance:g}. "
            f"A model that ignored the state would be off by {result.constant_error:.2g}."
        )
    if not result.holds:
        raise Mismatch("Parity does not hold")
    if result.constant_error <= result.tolerance:
        raise DriftgateError("This checkpoint's logits vary too little for parity to prove anything")
