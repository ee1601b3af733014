from pathlib import Path

import click

from driftgate.cli.options import json_flag, print_json
from driftgate.cli.output import say
from driftgate.cli.results_source import items_option, load_results, source_argument
from driftgate.records.atomic import write_atomically
from driftgate.report.study.files import render_reports
from driftgate.report.study.recommendation import recommendation
from driftgate.report.study.wording import verdict
from driftgate.study.layout import REPORTS


@click.command()
@source_argument
@items_option
@click.option(
    "--out",
    metavar="FOLDER",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where the reports of an archive or a table go.",
)
@json_flag
def command(source: Path, items: Path | None, out: Path | None, as_json: bool) -> None:
    """Write a study's report.html, report.md and items.csv.

    \b
        driftgate report my-study
        driftgate report my-study.tar --out reports
        driftgate report preregistration.json --items items.csv --out reports
    """

    if source.is_dir() == bool(out):
        raise click.UsageError(
            "A folder's reports go to its results/, so leave out --out."
            if out
            else "Give --out FOLDER, for the reports of an archive or a table."
        )
    results = load_results(source, items, with_reports=True)
    files = [source / name for name in REPORTS]
    if out:
        reports = {out / Path(name).name: data for name, data in render_reports(results).items()}
        # The table that was read may hold more than its rewriting would.
        files = [path for path in reports if not (items and path.exists() and path.samefile(items))]
        for path in files:
            write_atomically(path, reports[path])
    if as_json:
        print_json({"claim": results.document["claim"], "files": list(map(str, files))})
    else:
        chosen = recommendation(results)
        advice = f"{chosen.heading}: {chosen.advice.text}"
        say("\n".join([verdict(results).text, advice, *map(str, files)]))
