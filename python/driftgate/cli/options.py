"""Arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from driftgate.records.json_text import dump_json

F = TypeVar("F", bound=Callable[..., Any])

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)

study_folder = click.argument("folder", metavar="DIR", type=FOLDER)
json_flag = click.option("--json", "as_json", is_flag=True, help="Print one JSON document on stdout.")
check_flag = click.option(
    "--check", is_flag=True, help="Compare with the stored file and write nothing. Implied once registered."
)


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
            click.option("--laya-weights", type=FOLDER, help="Take Laya's pinned weights from this folder."),
            click.option(
                "--laya-precision",
                type=click.Choice(["fp32", "fp16", "int8"]),
                help="Default: fp16 on Apple silicon, else fp32.",
            ),
        ]
    ):
        command = option(command)
    return command


def wait_option(command: F) -> F:
    """Adds `wait_seconds`, the one field of `gates.gate.Options` that only a run has."""
    return click.option(
        "--wait",
        "wait_seconds",
        type=click.IntRange(0, 86_400),
        metavar="SECONDS",
        help="How long to wait for a service that is down, before pausing. Default: 60.",
    )(command)


def print_json(document: Any) -> None:
    click.echo(dump_json(document), nl=False)
