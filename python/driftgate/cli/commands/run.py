from pathlib import Path
from typing import Any

import click

from driftgate.cli.options import gate_options, json_flag
from driftgate.cli.running import run_gates
from driftgate.cli.study_options import study_folder, wait_option


@click.command()
@study_folder
@click.option(
    "--gate", "gates", multiple=True, metavar="NAME", help="Only this gate. A command gate must be named."
)
@click.option(
    "--practice", is_flag=True, help="Try the gates on the practice items: uncounted, but on the ledger."
)
@gate_options
@wait_option
@json_flag
def command(folder: Path, gates: tuple[str, ...], practice: bool, as_json: bool, **options: Any) -> None:
    """Make the calls of a study that have not been started.

    Exit 2 if a gate paused, or if a named gate, or every gate, could not run.

    \b
        driftgate run my-study --gate jev --allow-spend
    """

    run_gates(folder, gates, options, practice=practice, as_json=as_json)
