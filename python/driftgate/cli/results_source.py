"""What `score` and `report` work from: a study's folder, or a registration with a per-item table."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from driftgate.study.results import Results

source_argument = click.argument(
    "source", metavar="DIR|REGISTRATION.json", type=click.Path(exists=True, path_type=Path)
)
items_option = click.option(
    "--items",
    metavar="FILE.csv",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A per-item table to score against the registration.",
)


def load_results(source: Path, items: Path | None, *, with_reports: bool = False) -> "Results":
    from driftgate.cli.study_output import refresh_results
    from driftgate.study.table_results import results_from_table

    if source.is_dir() == bool(items):
        raise click.UsageError("Give a study's folder alone, or a registration file with --items FILE.csv.")
    return results_from_table(source, items) if items else refresh_results(source, with_reports=with_reports)
