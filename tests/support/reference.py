"""Prints docs/commands.md, from the commands' own help."""

import click

from driftgate.cli import main

OPENING = """# Commands

Generated from the commands' help by `just docs`. Exit codes: 0 all is well, 1 a finding, 2 could not decide.
With `--json`, stdout holds one JSON document and progress goes to stderr.
"""


def contexts(parent=None):
    """Every command's context, subcommands included."""
    parent = parent or click.Context(main, info_name="driftgate", terminal_width=100, **main.context_settings)
    for name in parent.command.list_commands(parent):
        context = click.Context(parent.command.get_command(parent, name), parent, name)
        yield context
        if isinstance(context.command, click.Group):
            yield from contexts(context)


def reference():
    pages = (f"## {each.command_path}\n\n```text\n{each.get_help()}\n```\n" for each in contexts())
    return "\n".join([OPENING, *pages])


if __name__ == "__main__":
    print(reference(), end="")
