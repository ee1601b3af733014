"""How scoring and reporting grow with a study's size.

`driftgate report` on made-up tables of 1,000 and 10,000 items, each with three gates, a cascade and two
baselines, as whole processes. Ten times the items may take at most twelve times as long.
"""

import tempfile
from pathlib import Path

from bench.harness import DRIFTGATE, Ratio, interleaved, process
from tests.support.scored import noisy_table, saved


def measure():
    with tempfile.TemporaryDirectory() as name:

        def report(count):
            folder = Path(name, str(count))
            folder.mkdir()
            command = [DRIFTGATE, "report", *saved(folder, noisy_table(count, seed=count)), "--out", folder]
            return lambda: process(command)

        small, large = interleaved(report(1000), report(10_000), rounds=3)
    what = "score and report a table of 10,000 items"
    yield Ratio(what, "12 times 1,000 items", large.seconds, 12 * small.seconds, "s", 1)
