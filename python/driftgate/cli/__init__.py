"""The command line. Commands parse, call and print, and each is loaded only when it is asked for."""

from importlib import import_module
from typing import Any

import click

from driftgate.errors import DriftgateError
from driftgate.version import __version__

# Listing the commands from here spares `--help` from loading them all.
COMMANDS = {
    "Gate a repository": {
        "init": "Write driftgate.toml from the rules that a project has.",
        "check": "Report the violations of your rules that a change adds.",
        "replay": "Show what your rules would have said of recent commits.",
        "explain": "Say which rules govern a file, and what it may import.",
        "graph": "Draw the folders' dependencies, with violations marked.",
        "test": "Run the rules' examples, and prove that each rule can fail.",
        "hook": "Hand violations back to a coding agent, as its hook.",
    },
    "Measure a model": {
        "new": "Start a study, from a bundled one or from your own repository.",
        "plan": "Show the N that each criterion needs, and the cost and time.",
        "register": "Pin every file of a study, before any call.",
        "publish": "Confirm that a registration is public, or timestamp it.",
        "amend": "Change a registered study, on the record, for later calls.",
        "run-all": "Check, run, score, report and audit in one go.",
        "tune": "Say which prose rules may block, by a study's evidence.",
        "suite": "Ask several models the same Choice, Noul and Score questions.",
    },
    "One step of a study": {
        "label": "Label each change RED or GREEN, in labels.json.",
        "inputs": "Build what the gates are shown, in inputs.json.",
        "baselines": "Run the model-free baselines, into baselines.json.",
        "run": "Make the calls of a study that have not been started.",
        "score": "Compute every metric and verdict of a study.",
        "report": "Write a study's report.html, report.md and items.csv.",
    },
    "Audit a study": {
        "pack": "Pack a study or suite into a reproducible archive.",
        "audit": "Re-hash and recompute a study or suite, offline.",
    },
    "This machine": {
        "doctor": "Show each tool, model and key, and how to get what is lacking.",
        "ask": "Answer one System One request with Laya, on this machine.",
        "serve": "Serve Laya as a System One endpoint.",
        "parity": "Compare Laya's token ids and logits with upstream's in fp32.",
    },
}


class _Commands(click.Group):
    """Loads only the command that was asked for, and turns expected failures into exit codes."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in COMMANDS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"driftgate.cli.commands.{cmd_name.replace('-', '_')}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, summaries in COMMANDS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(9), summary) for name, summary in summaries.items()])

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
