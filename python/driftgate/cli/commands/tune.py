from pathlib import Path
from typing import Any

import click

from driftgate.cli.options import json_flag
from driftgate.cli.study_options import study_folder
from driftgate.cli.tuning import print_tuning


@click.command()
@study_folder
@click.option("--write", is_flag=True, help="Put each prose rule's level and threshold into the rule file.")
@click.option(
    "--rules",
    "rule_file",
    type=click.Path(dir_okay=False, path_type=Path),
    default="driftgate.toml",
    help="The rule file to write. Default: driftgate.toml.",
)
@click.option("--gate", "--typed", "gate", metavar="NAME", help="The gate to tune, if the study has several.")
@click.option("--reviewer", metavar="NAME", help="In a study of whole diffs: the gate to escalate to.")
@click.option("--alone", is_flag=True, help="In a study of whole diffs: use no reviewer.")
@click.option(
    "--allow-stand-in", is_flag=True, help="Accept answers from something other than the registered gate."
)
@json_flag
def command(folder: Path, **options: Any) -> None:
    """Say which prose rules may block, by a study's evidence.

    For a study of whole diffs, it prints the [cascade] settings that meet the criteria, or exits 1.

    \b
        driftgate tune my-study --write
    """

    print_tuning(folder, **options)
