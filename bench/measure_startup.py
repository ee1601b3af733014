"""`driftgate --help` beside a Python that only imports click: whole processes, the median of 40 each."""

import sys

from bench.harness import DRIFTGATE, Ratio, interleaved, process


def measure():
    ours, theirs = interleaved(
        lambda: process([DRIFTGATE, "--help"]),
        lambda: process([sys.executable, "-c", "import click"]),
        rounds=40,
    )
    yield Ratio("`--help`", "`import click`", ours.seconds * 1000, theirs.seconds * 1000, "ms", 1 / 1.5)
