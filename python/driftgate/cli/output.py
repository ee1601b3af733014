"""Printing for commands that show text from a study or a suite."""

import click

from driftgate.report.text import plain


def say(text: str, *, err: bool = False) -> None:
    """Text from a study is untrusted, so control characters are shown, not sent to the terminal."""
    click.echo("\n".join(map(plain, text.split("\n"))), err=err)
