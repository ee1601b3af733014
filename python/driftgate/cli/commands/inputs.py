from pathlib import Path

import click

from driftgate.cli.options import json_flag
from driftgate.cli.study_options import check_flag, study_folder
from driftgate.cli.study_output import finish_derived
from driftgate.study.derived.derive import derive_inputs
from driftgate.study.folder import Study
from driftgate.study.layout import INPUTS


@click.command()
@study_folder
@check_flag
@json_flag
def command(folder: Path, check: bool, as_json: bool) -> None:
    """Build what the gates are shown, in inputs.json.

    \b
        driftgate inputs my-study --check
    """

    derived = derive_inputs(Study.open(folder), check=check)
    count = len(derived.record["items"])
    finish_derived(derived, INPUTS, f"{count} states.", {"items": count}, as_json)
