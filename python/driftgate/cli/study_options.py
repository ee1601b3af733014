"""Arguments and options that the commands on studies and suites share."""

from pathlib import Path

import click

from driftgate.cli.options import F

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)

study_folder = click.argument("folder", metavar="DIR", type=FOLDER)
check_flag = click.option(
    "--check", is_flag=True, help="Compare with the stored file and write nothing. Implied once registered."
)


def wait_option(command: F) -> F:
    """Adds `wait_seconds`, the one field of `gates.gate.Options` that only a run has."""
    return click.option(
        "--wait",
        "wait_seconds",
        type=click.IntRange(0, 86_400),
        metavar="SECONDS",
        help="How long to wait for a service that is down, before pausing. Default: 60.",
    )(command)
