import sys
from typing import Any

import click

import driftgate
from driftgate.cli.options import gate_options, json_flag, print_json
from driftgate.report.check_json import json_document
from driftgate.report.check_text import describe, render_github, render_text


@click.command()
@click.option("--base", metavar="REF", help="Check all that changed since the merge base with REF.")
@click.option("--staged", is_flag=True, help="Check what is staged.")
@click.option("--patch", metavar="FILE", help="Check a patch; - reads stdin.")
@click.option("--all", "everything", is_flag=True, help="Report every violation in the working tree.")
@click.option(
    "--rules",
    metavar="FILE",
    help="A driftgate.toml, or a blueprint's JSON. Default: each driftgate.toml before the change.",
)
@click.option(
    "--format", "form", type=click.Choice(["text", "json", "sarif", "github"]), help="Default: text."
)
@json_flag
@click.option("--exact-only", is_flag=True, help="Leave prose rules unasked.")
@click.option("--dry-run", is_flag=True, help="Show what prose rules would send, and send nothing.")
@gate_options
def command(
    base: str | None,
    staged: bool,
    patch: str | None,
    everything: bool,
    rules: str | None,
    form: str | None,
    as_json: bool,
    exact_only: bool,
    dry_run: bool,
    **options: Any,
) -> None:
    """Report the violations of your rules that a change adds.

    With no mode, the change is the working tree against HEAD, untracked files included.
    Exit 0 pass, warnings included; 1 a violation; 2 could not decide.

    \b
        driftgate check --base origin/main
    """
    if sum([base is not None, staged, patch is not None, everything]) > 1:
        raise click.UsageError("Give at most one of --base, --staged, --patch and --all.")
    if as_json and form not in (None, "json"):
        raise click.UsageError(f"--json and --format {form} disagree.")
    if "" in (base, patch, rules):
        raise click.UsageError("--base, --patch and --rules may not be empty.")
    result = driftgate.Project(rules=rules).check(
        base=base,
        staged=staged,
        patch=sys.stdin.buffer if patch == "-" else patch,
        all=everything,
        exact_only=exact_only,
        dry_run=dry_run,
        gate_options=options,
    )
    print_result(result, "json" if as_json else form or "text")
    raise click.exceptions.Exit(result.exit_code)


def print_result(result: "driftgate.CheckResult", form: str) -> None:
    """Only the format that was asked for is loaded."""

    if form == "json":
        print_json(json_document(result))
    elif form == "sarif":
        from driftgate.report.check_sarif import sarif_document

        print_json(sarif_document(result))
    else:
        text = render_github(result) if form == "github" else render_text(result)
        click.echo(text.encode(), nl=False)  # UTF-8 in any locale, as the paths are.
    for problem in () if form == "github" else result.errors:
        click.echo(f"Error: {describe(problem)}", err=True)
