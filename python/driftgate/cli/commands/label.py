from pathlib import Path

import click

from driftgate.cli.options import json_flag
from driftgate.cli.study_options import check_flag, study_folder
from driftgate.cli.study_output import finish_derived
from driftgate.study.derived.derive import derive_labels
from driftgate.study.derived.labels import engine_name
from driftgate.study.folder import Study
from driftgate.study.layout import LABELS


@click.command()
@study_folder
@click.option(
    "--engine",
    type=click.Choice(["auto", "native", "bce", "both"]),
    default="auto",
    help="auto is bce where it is installed, else native. both lists where they disagree.",
)
@check_flag
@json_flag
def command(folder: Path, engine: str, check: bool, as_json: bool) -> None:
    """Label each change RED or GREEN, in labels.json.

    \b
        driftgate label my-study --engine both
    """

    derived = derive_labels(Study.open(folder), engine, check=check)
    labels, engines = derived.record, derived.compared_engines
    counts = labels["counts"]
    summary = f"{counts['RED']} RED and {counts['GREEN']} GREEN by {engine_name(labels['engine'])}."
    if against := [item["id"] for item in labels["items"] if item["disagree"]]:
        summary += (
            f"\nLabelled against their intent, so outside the primary population: {', '.join(against)}."
        )
    if engines:
        summary += f"\nCompared the labels and violations of {engines[0]} with those of {engines[1]}."
    details = {"engine": labels["engine"], "counts": counts, "comparedEngines": engines}
    finish_derived(derived, LABELS, summary, details, as_json)
