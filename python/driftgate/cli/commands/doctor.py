import platform
from dataclasses import asdict

import click

from driftgate.cli.diagnosis import diagnose
from driftgate.cli.options import json_flag, print_json
from driftgate.report.text import plain
from driftgate.version import __version__

_COLOURS = {"present": "green", "wrong": "red", "missing": "yellow"}


@click.command()
@json_flag
def command(as_json: bool) -> None:
    """Show each tool, model and key, and how to get what is lacking.

    Only git is needed everywhere: exit 2 without it, else 0. No key is shown or tried.

    \b
        driftgate doctor --json
    """

    diagnoses = diagnose()
    if as_json:
        checks = [
            {key.replace("_for", "For"): value for key, value in asdict(each).items()} for each in diagnoses
        ]
        print_json({"driftgate": __version__, "python": platform.python_version(), "checks": checks})
    else:
        click.echo(f"driftgate {__version__} on Python {platform.python_version()}\n")
        for each in diagnoses:
            status = click.style(f"{each.status:8}", fg=_COLOURS[each.status])
            click.echo(f"{status} {each.name}, for {each.needed_for}: {plain(each.detail)}")
            if each.remedy:
                click.echo(f"{'':8}   {plain(each.remedy)}")
    if any(each.name == "git" and each.status != "present" for each in diagnoses):
        raise click.exceptions.Exit(2)
