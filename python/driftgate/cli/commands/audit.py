from pathlib import Path

import click

from driftgate.cli.auditing import audit
from driftgate.cli.options import json_flag, print_json
from driftgate.cli.study_options import FOLDER
from driftgate.cli.study_output import print_findings


@click.command()
@click.argument("path", metavar="DIR|ARCHIVE", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--root", type=FOLDER, help="The checkout that holds the published study, whose pins start there."
)
@click.option(
    "--timestamp-root",
    metavar="FILE.pem",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The root certificate of a time-stamping authority that you trust.",
)
@json_flag
def command(path: Path, root: Path | None, timestamp_root: Path | None, as_json: bool) -> None:
    """Re-hash and recompute a study or suite, offline.

    \b
        driftgate audit my-study.tar
    """

    findings = audit(path, root, timestamp_root=timestamp_root)
    if as_json:
        print_json(findings.to_json())
    else:
        print_findings(findings)
    if findings.mismatches:
        raise click.exceptions.Exit(1)
