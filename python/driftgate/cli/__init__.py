"""The command line. Commands parse, call and print; each imports what it needs when it runs."""

import os
from importlib import import_module
from typing import Any

import click

from driftgate import __version__
from driftgate.errors import DriftgateError

_COMMANDS = os.path.join(os.path.dirname(__file__), "commands")


class _Commands(click.Group):
    """Loads only the command that was asked for, and turns expected failures into exit codes."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        files = (name for name in os.listdir(_COMMANDS) if name.endswith(".py") and name[0] != "_")
        return sorted(name.removesuffix(".py").replace("_", "-") for name in files)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{__name__}.commands.{cmd_name.replace('-', '_')}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            ctx.exit(2)  # The reader has left, as `head` does. click would exit 1, which here is a finding.
        except (DriftgateError, OSError) as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(error.exit_code if isinstance(error, DriftgateError) else 2)
        except KeyboardInterrupt:
            # click would exit 1, which here means a finding.
            click.echo("Interrupted.", err=True)
            ctx.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="driftgate")
def main() -> None:
    """Measure which gate stops architectural drift, prove it, and run it.

    Exit codes: 0 all is well, 1 a finding, 2 could not decide.
    """
