from pathlib import Path

import click

from driftgate.cli.options import json_flag, print_json
from driftgate.cli.results_source import items_option, load_results, source_argument
from driftgate.cli.study_output import print_results


@click.command()
@source_argument
@items_option
@json_flag
def command(source: Path, items: Path | None, as_json: bool) -> None:
    """Compute every metric and verdict of a study.

    A refuted claim is a result, so it exits 0.

    \b
        driftgate score my-study
        driftgate score preregistration.json --items items.csv --json
    """
    results = load_results(source, items)
    if as_json:
        print_json(results.document)
        return

    print_results(results, source if source.is_dir() else None)
