"""Runs driftgate as users do."""

import sys

from click.testing import CliRunner

from driftgate.cli import main

DRIFTGATE = [sys.executable, "-m", "driftgate"]


def run(*arguments, exit_code=0, **options):
    """Runs a command in this process, and holds it to its exit code."""
    result = CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False, **options)
    assert result.exit_code == exit_code, result.output
    return result
