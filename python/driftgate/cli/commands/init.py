import os
from pathlib import Path

import click

from driftgate.check.proposing.first_rules import NothingFound, first_rules
from driftgate.check.rule_files import RULE_FILE
from driftgate.cli.options import json_flag, print_json
from driftgate.compat.instructions import brief
from driftgate.errors import InputError
from driftgate.records.atomic import write_atomically
from driftgate.report.init_text import as_document, contents, differences, findings
from driftgate.report.text import plain, visible


@click.command()
@click.option("--dry-run", is_flag=True, help="Print the rules and write nothing.")
@click.option(
    "--judge",
    metavar="JUDGE",
    help="What judges the prose rules: jev, laya, reviewer or KIND:MODEL@BASE_URL.",
)
@json_flag
def command(dry_run: bool, judge: str | None, as_json: bool) -> None:
    """Write driftgate.toml from the rules that a project has.

    It converts those of import-linter, tach, dependency-cruiser, Nx and ESLint, and runs a configuration
    that is a program with Node. With nothing to convert, it proposes the layers that the code keeps.

    \b
        driftgate init
    """

    if not dry_run and os.path.lexists(RULE_FILE):
        raise InputError(
            f"{RULE_FILE} already exists. To see a new proposal without writing it, add --dry-run."
        )
    cascade = _cascade(judge) if judge else ""
    try:
        rules = first_rules(os.getcwd(), _announce)
    except NothingFound as error:
        for line in differences(error.peer_rules):
            click.echo(line, err=True)
        raise
    rules = rules._replace(text=rules.text + cascade)
    if not dry_run:
        write_atomically(Path(RULE_FILE), rules.text.encode())
    if as_json:
        print_json({**as_document(rules), "written": not dry_run})
        return
    for line in findings(rules):
        click.echo(line)
    if dry_run:
        click.echo(visible(rules.text), nl=False)
    else:
        click.echo(f"Wrote {RULE_FILE}, with {contents(rules)}. Next: `driftgate check --all`.")
    if rules.instructions.tables:
        click.echo(f"\n{visible(brief(rules.instructions))}", err=dry_run)


def _cascade(judge: str) -> str:
    from driftgate.study.judge_table import judge_table  # It loads the gates, which few runs of init need.

    return f"\n{judge_table(judge).lstrip()}"


def _announce(program: str) -> None:
    click.echo(plain(f"Running {program} with Node, to read the rules."), err=True)
