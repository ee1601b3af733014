from pathlib import Path

import click

from driftgate.cli.auditing import audit
from driftgate.cli.options import json_flag, print_json
from driftgate.cli.output import say
from driftgate.cli.study_options import study_folder
from driftgate.errors import Mismatch
from driftgate.records.hashing import sha256_file
from driftgate.study.layout import PINNED_FOLDERS
from driftgate.study.pack import pack
from driftgate.trees.folder import FolderTree


@click.command()
@study_folder
@click.option(
    "--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Default: DIR's name, with .tar."
)
@json_flag
def command(folder: Path, output: Path | None, as_json: bool) -> None:
    """Pack a study or suite into a reproducible archive.

    Only one that passes its audit is packed. report.html and report.md stay behind: `driftgate report`
    writes them from the archive.

    \b
        driftgate pack my-study --output my-study.tar
    """

    output = output or Path(f"{folder.resolve().name}.tar")
    if output.suffix != ".tar":
        raise click.BadParameter(
            "the archive is a plain tar file, so its name must end in .tar", param_hint="--output"
        )
    if any(output.resolve().is_relative_to((folder / name).resolve()) for name in PINNED_FOLDERS):
        raise click.BadParameter("the archive would land among the pinned files", param_hint="--output")
    if mismatches := audit(folder).mismatches:
        raise Mismatch("\n  ".join([f"{folder} fails its audit, so nothing was packed:", *mismatches]))
    pack(FolderTree(folder), output)
    digest = sha256_file(output)
    if as_json:
        print_json({"file": str(output), "sha256": digest})
    else:
        say(f"{digest}  {output}")
