from pathlib import Path

import click

from driftgate.cli.options import json_flag
from driftgate.cli.study_options import check_flag, study_folder
from driftgate.cli.study_output import baseline_lines, finish_derived
from driftgate.study.derived.baselines import baseline_counts
from driftgate.study.derived.derive import derive_baselines
from driftgate.study.folder import Study
from driftgate.study.layout import BASELINES


@click.command()
@study_folder
@check_flag
@json_flag
def command(folder: Path, check: bool, as_json: bool) -> None:
    """Run the model-free baselines, into baselines.json.

    \b
        driftgate baselines my-study
    """

    derived = derive_baselines(Study.open(folder), check=check)
    counts = {name: baseline_counts(scores) for name, scores in derived.record["baselines"].items()}
    summary = f"{len(counts)} scored.\n{baseline_lines(derived.record)}"
    finish_derived(derived, BASELINES, summary, {"baselines": counts}, as_json)
