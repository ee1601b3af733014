from pathlib import Path

import click

from driftgate.cli.number_range import NumberRange
from driftgate.cli.options import json_flag
from driftgate.cli.registering import show_plan
from driftgate.cli.study_options import FOLDER, study_folder


def _costs(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, float]:
    pairs = (value.partition("=") for value in values)
    return {name: NumberRange(0, 1e9).convert(usd, param, ctx) for name, _, usd in pairs}


@click.command()
@study_folder
@click.option(
    "--rate", type=NumberRange(0, 1), help="The true error rate of a gate under test. Default: 0.03."
)
@click.option(
    "--compared-rate", type=NumberRange(0, 1), help="That of a gate it is compared with. Default: 0.1."
)
@click.option("--power", type=NumberRange(0.01, 0.9999), help="The wanted chance of passing. Default: 0.8.")
@click.option(
    "--cost", "costs", multiple=True, metavar="NAME=USD", callback=_costs, help="What one call costs."
)
@click.option("--laya-weights", type=FOLDER, help="Take Laya's tokenizer from this folder.")
@json_flag
def command(
    folder: Path, costs: dict[str, float], laya_weights: Path | None, as_json: bool, **given: float | None
) -> None:
    """Show the N that each criterion needs, and the cost and time.

    \b
        driftgate plan my-study --rate 0.05 --power 0.9
    """

    show_plan(folder, costs, laya_weights, given, as_json=as_json)
