import sys
from contextlib import ExitStack
from typing import Any

import click

import driftgate
from driftgate.cli.options import gate_options, json_flag, print_json
from driftgate.report.replay import render_replay, replay_document


@click.command()
@click.option(
    "--commits", type=click.IntRange(min=1), default=200, metavar="N", help="How many to check. Default: 200."
)
@click.option("--rules", metavar="FILE", help="A rule file to use in place of the project's.")
@json_flag
@gate_options
def command(commits: int, rules: str | None, as_json: bool, allow_spend: bool, **options: Any) -> None:
    """Show what your rules would have said of recent commits.

    Each commit of the branch is held to the rules that are on disk now; to prose rules only with
    --allow-spend. A merge is one change. Exit 0 whatever it finds, 2 if it could not run.

    \b
        driftgate replay --commits 100
    """

    with ExitStack() as stack:
        bars: list[Any] = []

        def progress(done: int, total: int) -> None:
            if done == 1:
                bar: Any = click.progressbar(length=total, label="Replaying", show_pos=True, file=sys.stderr)
                bars.append(stack.enter_context(bar))
            bars[0].update(1)

        replayed = driftgate.Project(rules=rules).replay(
            commits,
            progress=progress if sys.stderr.isatty() else None,
            allow_spend=allow_spend,
            gate_options=options,
        )
    if as_json:
        print_json(replay_document(replayed))
    else:
        click.echo(render_replay(replayed).encode(), nl=False)
