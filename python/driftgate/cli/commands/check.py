import os
from typing import Any

import click

from driftgate.cli.options import gate_options, json_flag, print_json


@click.command()
@click.option("--base", metavar="REF", help="Judge all that changed since the merge base with REF.")
@click.option("--staged", is_flag=True, help="Judge what is staged.")
@click.option("--patch", metavar="FILE", help="Judge a patch; - reads stdin.")
@click.option("--all", "everything", is_flag=True, help="Report every violation in the working tree.")
@click.option(
    "--rules",
    metavar="FILE",
    help="A driftgate.toml, or a blueprint's JSON. Default: the base side's driftgate.toml.",
)
@click.option(
    "--format", "form", type=click.Choice(["text", "json", "sarif", "github"]), help="Default: text."
)
@json_flag
@click.option("--exact-only", is_flag=True, help="Leave prose rules unasked.")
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
    **options: Any,
) -> None:
    """Report the violations of your rules that a change adds.

    With no mode, the change is the working tree against HEAD, untracked files included.
    Exit 0 pass, 1 a violation, 2 could not decide.

    \b
        driftgate check --base origin/main
    """
    from driftgate.check.run import check
    from driftgate.check.subject import Mode, Request

    if sum([base is not None, staged, patch is not None, everything]) > 1:
        raise click.UsageError("Give at most one of --base, --staged, --patch and --all.")
    if as_json and form not in (None, "json"):
        raise click.UsageError(f"--json and --format {form} disagree.")
    if "" in (base, patch, rules):
        raise click.UsageError("--base, --patch and --rules may not be empty.")
    mode: Mode = (
        "base" if base else "patch" if patch else "staged" if staged else "all" if everything else "working"
    )
    request = Request(os.getcwd(), mode, base or patch or "", rules)
    outcome = check(request, None if exact_only else options)

    from driftgate.check.outcome import EXIT_CODES
    from driftgate.report import check_text

    if as_json or form in ("json", "sarif"):
        from driftgate.report import check_json

        print_json((check_json.sarif_document if form == "sarif" else check_json.json_document)(outcome))
    else:
        render = check_text.render_github if form == "github" else check_text.render_text
        click.echo(render(outcome).encode(), nl=False)  # UTF-8 in any locale, as the paths are.
    if form != "github":
        for problem in outcome.problems:
            click.echo(f"Error: {check_text.describe(problem)}", err=True)
    raise click.exceptions.Exit(EXIT_CODES[outcome.verdict])
