from pathlib import Path

import click

from driftgate.cli.options import json_flag
from driftgate.cli.registering import register_study
from driftgate.cli.study_options import study_folder


@click.command()
@study_folder
@json_flag
def command(folder: Path, as_json: bool) -> None:
    """Pin every file of a study, before any call.

    \b
        driftgate register my-study
    """

    register_study(folder, as_json=as_json)
