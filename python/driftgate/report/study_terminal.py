"""A study's results in the terminal."""

from driftgate.report.study_blocks import summary
from driftgate.report.terminal import print_blocks
from driftgate.study.results import Results


def print_results(results: Results) -> None:
    print_blocks(summary(results, narrow=True))
