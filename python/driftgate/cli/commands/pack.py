from pathlib import Path

import click

from driftgate.cli.options import json_flag, print_json, study_folder


@click.command()
@study_folder
@click.option(
    "--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Default: DIR's name, with .tar."
)
@json_flag
def command(folder: Path, output: Path | None, as_json: bool) -> None:
    """Pack a study or suite into a reproducible archive.

    Only one that passes its audit is packed.

    \b
        driftgate pack my-study --output my-study.tar
    """
    from driftgate.cli.auditing import audit
    from driftgate.cli.output import say
    from driftgate.errors import Mismatch
    from driftgate.records.atomic import write_atomically
    from driftgate.records.hashing import sha256
    from driftgate.study.layout import PINNED_FOLDERS
    from driftgate.study.pack import pack
    from driftgate.trees.folder import FolderTree

    output = output or Path(f"{folder.resolve().name}.tar")
    if output.suffix != ".tar":
        raise click.BadParameter(
            "the archive is a plain tar file, so its name must end in .tar", param_hint="--output"
        )
    if any(output.resolve().is_relative_to((folder / name).resolve()) for name in PINNED_FOLDERS):
        raise click.BadParameter("the archive would land among the pinned files", param_hint="--output")
    if mismatches := audit(folder).mismatches:
        raise Mismatch("\n  ".join([f"{folder} fails its audit, so nothing was packed:", *mismatches]))
    write_atomically(output, data := pack(FolderTree(folder)))
    if as_json:
        print_json({"file": str(output), "sha256": sha256(data)})
    else:
        say(f"{sha256(data)}  {output}")
