import os
from pathlib import Path

import click

from driftgate.cli.options import json_flag, print_json


@click.command()
@click.option("--dry-run", is_flag=True, help="Print the rules and write nothing.")
@json_flag
def command(dry_run: bool, as_json: bool) -> None:
    """Write a driftgate.toml from the layers that the code keeps.

    It also prints them as a Mermaid graph.

    \b
        driftgate init
    """
    from driftgate.check.proposal import propose
    from driftgate.check.subject import RULE_FILE, files_on_disk, find_repository
    from driftgate.errors import InputError
    from driftgate.records.atomic import write_atomically
    from driftgate.report.check_mermaid import render_mermaid
    from driftgate.report.text import counted, plain, visible

    if not dry_run and os.path.lexists(RULE_FILE):
        raise InputError(
            f"{RULE_FILE} already exists. To see a new proposal without writing it, add --dry-run."
        )
    repository = find_repository(os.getcwd())
    folder = f"{repository.prefix}/" if repository and repository.prefix else ""
    proposal = propose(files_on_disk(os.getcwd(), repository), folder)
    if not dry_run:
        write_atomically(Path(RULE_FILE), proposal.text.encode())
    graph = render_mermaid(proposal.layerings)
    if as_json:
        print_json(
            {"rules": proposal.text, "mermaid": graph, "leftOut": proposal.left_out, "written": not dry_run}
        )
        return
    if proposal.layerings:
        click.echo(f"```mermaid\n{graph}```\n")
    else:
        click.echo("The folders here keep no layers, so there is no graph to draw.")
    for path, reason in proposal.left_out.items():
        click.echo(plain(f"Left out {path}: {reason}"))
    if dry_run:
        click.echo(visible(proposal.text), nl=False)
    else:
        rules = counted(len(proposal.rule_ids), "rule")
        click.echo(
            f"Wrote {RULE_FILE}, with {rules} that the code keeps today. Next: `driftgate check --all`."
        )
