"""What `score` and `report` work from: a study's folder or archive, or a registration with a table."""

from pathlib import Path

import click

from driftgate.errors import InputError, Mismatch
from driftgate.records.documents import dump_record
from driftgate.runs.results import RESULTS, store_reports, store_results
from driftgate.study.folder import Study
from driftgate.study.layout import REGISTRATION, REPORTS
from driftgate.study.pack import checksum_mismatches, open_archive
from driftgate.study.results.compute import Results, compute_results
from driftgate.study.results.from_table import results_from_table

_ARCHIVE_SUFFIXES = (".tar", ".gz", ".tgz")

source_argument = click.argument(
    "source", metavar="DIR|ARCHIVE|REGISTRATION.json", type=click.Path(exists=True, path_type=Path)
)
items_option = click.option(
    "--items",
    metavar="FILE.csv",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A per-item table to score against the registration.",
)


def load_results(source: Path, items: Path | None, *, with_reports: bool = False) -> Results:

    is_study = source.is_dir() or source.suffix.lower() in _ARCHIVE_SUFFIXES
    if is_study == bool(items):
        raise click.UsageError(
            "Give a study's folder or .tar alone, or a registration file with --items FILE.csv."
        )
    if items:
        return results_from_table(source, items)
    return refresh_results(source, with_reports=with_reports) if source.is_dir() else _packed_results(source)


def refresh_results(folder: Path, *, with_reports: bool = False) -> Results:
    """Brings results.json up to the journal and the terms, and the reports too if there were any."""

    study = Study.open(folder)
    results = compute_results(study)
    is_new = store_results(folder, study.tree, dump_record("results", results.document, RESULTS), REPORTS)
    if with_reports or (is_new and not study.tree.paths().isdisjoint(REPORTS)):
        from driftgate.report.study.files import render_reports

        store_reports(folder, render_reports(results))
    return results


def refresh_results_if_scored(folder: Path) -> None:

    if (folder / RESULTS).exists():
        refresh_results(folder)


def _packed_results(path: Path) -> Results:

    archive = open_archive(path)
    if REGISTRATION not in archive.paths():
        raise InputError(f"{path} is not a study: it has no {REGISTRATION}")
    if problem := next(checksum_mismatches(archive), None):
        raise Mismatch(f"{path} is not what was packed: {problem}")
    return compute_results(Study(archive, path))
