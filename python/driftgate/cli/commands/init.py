import os
from collections import Counter, defaultdict
from pathlib import Path

import click

from driftgate.check.first_rules import FirstRules, NothingFound, first_rules
from driftgate.check.rule_files import RULE_FILE
from driftgate.cli.options import json_flag, print_json
from driftgate.compat.instructions import brief
from driftgate.compat.peers.conversion import PeerRule
from driftgate.errors import InputError
from driftgate.records.atomic import write_atomically
from driftgate.report.check_mermaid import render_mermaid
from driftgate.report.text import counted, plain, visible

_HEADINGS = {
    "partial": "Converted, but not exactly:",
    "unconverted": "Not converted:",
    "idle": "No rule needed:",
    "note": "Notes:",
}


@click.command()
@click.option("--dry-run", is_flag=True, help="Print the rules and write nothing.")
@click.option(
    "--judge",
    metavar="JUDGE",
    help="What judges the prose rules: jev, laya, reviewer or KIND:MODEL@BASE_URL.",
)
@json_flag
def command(dry_run: bool, judge: str | None, as_json: bool) -> None:
    """Write a driftgate.toml from the rules that the project already has.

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
        click.echo(_differences(error.peer_rules), err=True, nl=False)
        raise
    rules = rules._replace(text=rules.text + cascade)
    if not dry_run:
        write_atomically(Path(RULE_FILE), rules.text.encode())
    if as_json:
        print_json({**_as_json(rules), "written": not dry_run})
        return
    _print_findings(rules)
    if dry_run:
        click.echo(visible(rules.text), nl=False)
    else:
        click.echo(f"Wrote {RULE_FILE}, with {_contents(rules)}. Next: `driftgate check --all`.")
    if rules.instructions.tables:
        click.echo(f"\n{visible(brief(rules.instructions))}", err=dry_run)


def _cascade(judge: str) -> str:
    from driftgate.study.judge_table import judge_table  # It loads the gates, which few runs of init need.

    return f"\n{judge_table(judge).lstrip()}"


def _announce(program: str) -> None:
    click.echo(plain(f"Running {program} with Node, to read its rules."), err=True)


def _print_findings(rules: FirstRules) -> None:
    if rules.converted:
        statuses = Counter(each.status for each in rules.peer_rules if each.status != "note")
        found = counted(statuses.total(), "rule")
        click.echo(f"Found {found} of other tools, and converted {statuses['exact']} exactly.")
    click.echo(_differences(rules.peer_rules), nl=False)
    if rules.proposal:
        if rules.proposal.layerings:
            click.echo(f"```mermaid\n{render_mermaid(rules.proposal.layerings)}```\n")
        else:
            click.echo("The folders here keep no layers, so there is no graph to draw.")
        for path, reason in rules.proposal.left_out.items():
            click.echo(plain(f"Left out {path}: {reason}"))
    left_out = Counter(each.reason for each in rules.instructions.left_out)
    for reason, count in left_out.items():
        click.echo(plain(f"Left out {counted(count, 'instruction')} for agents: {reason}"))


def _differences(peer_rules: list[PeerRule]) -> str:
    """Rules of one file that differ in the same way share a line."""
    text = ""
    for status, heading in _HEADINGS.items():
        names = defaultdict(list)
        for rule in peer_rules:
            if rule.status == status:
                names[rule.file, "; ".join(rule.gaps)].append(rule.name)
        lines = [": ".join(filter(None, (file, ", ".join(own), gaps))) for (file, gaps), own in names.items()]
        text += "".join(f"{line}\n" for line in (heading, *(plain(f"  {each}") for each in lines)) if lines)
    return text


def _contents(rules: FirstRules) -> str:
    parts = [counted(len(rules.converted), "converted rule")] if rules.converted else []
    parts += (
        [f"{counted(len(rules.proposal.tables), 'rule')} that the code keeps today"] if rules.proposal else []
    )
    parts += [counted(len(rules.instructions.tables), "prose rule")] if rules.instructions.tables else []
    return " and ".join(parts)


def _as_json(rules: FirstRules) -> dict[str, object]:
    proposal = rules.proposal
    return {
        "rules": rules.text,
        "mermaid": render_mermaid(proposal.layerings if proposal else []),
        "leftOut": proposal.left_out if proposal else {},
        "conversions": [
            {"file": each.file, "rule": each.name, "status": each.status, "reasons": each.gaps}
            for each in rules.peer_rules
        ],
        "instructionsLeftOut": [each._asdict() for each in rules.instructions.left_out],
    }
