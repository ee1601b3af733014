import sys

import click

import driftgate
from driftgate.cli.options import print_json

_ASK = "Mend the code so that it keeps the rules. Do not edit the rule file: the committed rules apply."


@click.command()
@click.option("--base", metavar="REF", help="Also judge what the agent has committed since REF.")
@click.option("--allow-spend", is_flag=True, help="Also ask about prose rules, when the agent stops.")
@click.option("--settings", is_flag=True, help="Print the hooks for .claude/settings.json, and exit.")
def command(base: str | None, allow_spend: bool, settings: bool) -> None:
    """Hand violations back to Claude Code, as its hook.

    It reads a PostToolUse or Stop event from stdin. Exit 2 gives the findings to the agent.

    \b
        driftgate hook --settings
    """
    from driftgate.check.agent_hook import hook_settings, read_event

    if settings:
        print_json(hook_settings([*(["--base", base] if base else []), *["--allow-spend"] * allow_spend]))
        return

    event = read_event(sys.stdin.buffer.read())
    asks = allow_spend and event.is_stop
    result = driftgate.Project(event.folder).check(base=base or None, exact_only=not asks, allow_spend=asks)
    if result.verdict == "pass":
        return

    from driftgate.report.check_text import describe, render_text

    problems = "".join(f"Could not decide: {describe(problem)}\n" for problem in result.errors)
    findings = f"driftgate checked the architecture rules.\n{render_text(result)}{problems}"
    if event.was_sent_back:
        # Refusing again could loop for ever, so the user hears of it instead.
        print_json({"systemMessage": findings})
        return
    click.echo(findings + (_ASK if result.violations else ""), err=True)
    raise click.exceptions.Exit(2)
