from pathlib import Path

import click

from driftgate.cli.options import json_flag, study_folder
from driftgate.cli.registering import register_study


@click.command()
@study_folder
@json_flag
def command(folder: Path, as_json: bool) -> None:
    """Pin every file of a study, before any call.

    \b
        driftgate register my-study
    """

    register_study(folder, as_json=as_json)
