from pathlib import Path
from typing import Any

import click

from driftgate.cli.options import FOLDER, gate_options, json_flag, print_json, wait_option


@click.command("run-all")
@click.argument("folder", metavar="[DIR]", type=FOLDER, required=False)
@gate_options
@wait_option
@json_flag
def command(folder: Path | None, as_json: bool, **options: Any) -> None:
    """Check, run, score, report and audit in one go.

    With no DIR, every bundled experiment; outside a checkout, they are copied to the current folder.
    A gate that cannot run is listed with its remedy, and its study stays undecided.
    Exit 2 if a gate paused because its service failed.

    \b
        driftgate run-all --offline
    """
    from driftgate.cli.whole_run import run_all
    from driftgate.gates.gate import Options
    from driftgate.study.copy import bundled_experiments

    outcomes = run_all(
        [folder] if folder else bundled_experiments(Path.cwd()), Options(**options), quiet=as_json
    )
    if as_json:
        print_json({"experiments": outcomes})
    if any(outcome["audit"]["mismatches"] for outcome in outcomes.values()):
        raise click.exceptions.Exit(1)
    if any(outcome["paused"] for outcome in outcomes.values()):
        raise click.exceptions.Exit(2)
