import sys
from pathlib import Path

import click

from driftgate.agents import hook
from driftgate.agents.protocols import AGENTS, CLAUDE, Agent
from driftgate.cli.options import print_json

_AGENT = click.Choice(list(AGENTS))


@click.command()
@click.option(
    "--install", type=_AGENT, multiple=True, help="Add the hook to this agent's settings in the project."
)
@click.option("--settings", is_flag=True, help="Print the hook's settings, and exit.")
@click.option("--agent", type=_AGENT, help="Whose event or settings these are. Default: told from the event.")
@click.option("--base", metavar="REF", help="Check all that changed since REF, not since the agent started.")
@click.option("--allow-spend", is_flag=True, help="Also ask about prose rules, when the agent stops.")
def command(
    install: tuple[str, ...], settings: bool, agent: str | None, base: str | None, allow_spend: bool
) -> None:
    """Hand violations back to a coding agent, as its hook.

    The agent runs it with an event on stdin: at the start, after each edit, and before it stops.

    \b
        driftgate hook --install claude
    """
    flags = [*(["--base", base] if base else []), *["--allow-spend"] * allow_spend]
    if install and (settings or agent):
        raise click.UsageError("--install takes the agent's name, and goes without --settings and --agent.")
    if install:
        _install([AGENTS[name] for name in install], flags)
    elif settings:
        from driftgate.agents.settings import hook_settings

        print_json(hook_settings(AGENTS[agent] if agent else CLAUDE, flags))
    elif sys.stdin.isatty():
        raise click.UsageError("expected an agent's event on stdin. To set the hook up, use --install.")
    else:
        _answer(agent, base or None, allow_spend)


def _answer(agent: str | None, base: str | None, allow_spend: bool) -> None:

    reply = hook.answer(sys.stdin.buffer.read(), hook.Options(agent, base, allow_spend))
    click.echo(reply.stdout, nl=False)
    click.echo(reply.stderr, nl=False, err=True)
    raise click.exceptions.Exit(reply.exit_code)


def _install(agents: list[Agent], flags: list[str]) -> None:
    from driftgate.agents.settings import install, project_folder

    project = project_folder()
    for agent in agents:
        state = "is now" if install(agent, project, flags) else "was already"
        file = (project / agent.settings_file).as_posix().removeprefix(f"{Path.cwd()}/")
        click.echo(f"The hook for {agent.title} {state} in {file}. {agent.next_step}".rstrip())
