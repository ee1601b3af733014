from pathlib import Path

import click

from driftgate.cli.options import json_flag
from driftgate.cli.registering import amend_study
from driftgate.cli.study_options import study_folder


@click.command()
@study_folder
@click.option("--reason", required=True, help="Why; it goes on the record.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="FIELD=VALUE",
    help="A dotted field, with an id for a list's entry; null removes it.",
)
@click.option(
    "--changes",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A JSON merge patch on the registration.",
)
@click.option("--reviewer", type=click.Choice(["nina", "driftgate"]), help="Whose reviewer agent runs.")
@json_flag
def command(
    folder: Path,
    reason: str,
    settings: tuple[str, ...],
    changes: Path | None,
    reviewer: str | None,
    as_json: bool,
) -> None:
    """Change a registered study, on the record, for later calls.

    \b
        driftgate amend my-study --set spendCap.usd=150 --reason "Reviews cost more than planned."
    """

    amend_study(folder, reason, settings, changes, reviewer, as_json=as_json)
