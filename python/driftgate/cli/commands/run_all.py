from pathlib import Path
from typing import Any

import click

from driftgate.cli.options import gate_options, json_flag
from driftgate.cli.study_options import FOLDER, wait_option
from driftgate.cli.whole_run import run_all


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

    run_all(folder, options, as_json=as_json)
