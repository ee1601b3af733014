"""Options that the gate's commands share with the others."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from driftgate.records.json_text import dump_json

F = TypeVar("F", bound=Callable[..., Any])

json_flag = click.option("--json", "as_json", is_flag=True, help="Print one JSON document on stdout.")


def _endpoints(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    pairs = [value.partition("=") for value in values]
    if not all(name and url and "/" not in name for name, _, url in pairs):
        raise click.BadParameter("expected NAME=URL, such as jev=https://api.typesafe.ai/v1/systemone")
    return {name: url for name, _, url in pairs}


def gate_options(command: F) -> F:
    """Adds the fields of `gates.gate.Options` as keyword arguments."""
    for option in reversed(
        [
            click.option(
                "--allow-spend", is_flag=True, help="Allow calls that cost money or send code away."
            ),
            click.option("--offline", is_flag=True, help="Download no weights."),
            click.option(
                "--endpoint",
                "endpoints",
                multiple=True,
                metavar="NAME=URL",
                callback=_endpoints,
                help="Reach a gate at this address, and send its key there.",
            ),
            click.option(
                "--laya-weights",
                type=click.Path(exists=True, file_okay=False),
                help="Take Laya's pinned weights from this folder.",
            ),
            click.option(
                "--laya-precision",
                type=click.Choice(["fp32", "fp16", "int8"]),
                help="Default: fp16 on Apple silicon, else fp32.",
            ),
        ]
    ):
        command = option(command)
    return command


def print_json(document: Any) -> None:
    click.echo(dump_json(document), nl=False)
