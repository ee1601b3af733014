"""What `suite` and `run-all` do with a suite, and print about it."""

from pathlib import Path
from typing import Any

from driftgate.cli.output import say
from driftgate.gates.gate import Options
from driftgate.records.documents import Record
from driftgate.report.suite.blocks import all_rows, brief_report
from driftgate.report.suite.files import render_suite_reports
from driftgate.report.terminal import print_blocks
from driftgate.suite.layout import REPORTS
from driftgate.suite.results import score_suite
from driftgate.suite.run import Run, run_suite


def run_and_score(folder: Path, options: Options, **choices: Any) -> tuple[Run, Record]:
    """Says on stderr what could not run. `choices` go to `run_suite`."""
    run = run_suite(folder, options, **choices)
    for name, reason in run.skipped.items():
        say(f"{name}: did not {'finish' if run.calls.get(name) else 'run'}. {reason}", err=True)
    if not run.calls and not run.skipped:
        say("No call failed." if choices.get("rerun_reason") else "Every call was already made.", err=True)
    return run, score_suite(folder, render_suite_reports)


def print_suite(folder: Path, results: Record, *, with_rows: bool = False) -> None:

    print_blocks([*brief_report(results), *(all_rows(results) if with_rows else ())], folder)
    say(f"\nReports: {', '.join(str(folder / path) for path in REPORTS)}")
