from pathlib import Path
from typing import Any

import click

from driftgate.cli.options import gate_options, json_flag
from driftgate.cli.running import ask_cases, freeze_cases, score_cases
from driftgate.cli.study_options import study_folder, wait_option


@click.group()
def command() -> None:
    """Ask several models the same Choice, Noul and Score questions.

    \b
        driftgate suite freeze my-suite
        driftgate suite run my-suite --allow-spend
        driftgate suite score my-suite
    """


@command.command()
@study_folder
@json_flag
def freeze(folder: Path, as_json: bool) -> None:
    """Check the cases and their declared balance, and pin the files.

    \b
        driftgate suite freeze my-suite
    """

    freeze_cases(folder, as_json=as_json)


@command.command()
@study_folder
@click.option("--configuration", "only", multiple=True, metavar="ID", help="Only this configuration.")
@click.option(
    "--rerun", metavar="REASON", help="Repeat the failed calls as marked reruns, which are not counted."
)
@click.option(
    "--laya-runtime",
    type=click.Choice(["driftgate", "upstream"]),
    help="upstream is laya.Agent, where it is installed. Default: as suite.json says, else driftgate.",
)
@gate_options
@wait_option
@json_flag
def run(
    folder: Path,
    only: tuple[str, ...],
    rerun: str | None,
    laya_runtime: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Make the calls that have not been started, then score.

    Exit 2 if a configuration paused, or if a named one, or every one, could not run.

    \b
        driftgate suite run my-suite --configuration jev --allow-spend
    """

    ask_cases(folder, only, rerun, laya_runtime, options, as_json=as_json)


@command.command()
@study_folder
@click.option("--rows", is_flag=True, help="Also print every answer.")
@json_flag
def score(folder: Path, rows: bool, as_json: bool) -> None:
    """Count the matches, and write the reports.

    \b
        driftgate suite score my-suite --rows
    """

    score_cases(folder, rows=rows, as_json=as_json)
