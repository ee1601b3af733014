"""What `run` and the `suite` commands do, and print."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from driftgate.cli.options import print_json
from driftgate.cli.output import say
from driftgate.cli.results_source import refresh_results
from driftgate.cli.study_output import gate_runs_json, print_gate_runs
from driftgate.cli.suite_output import print_suite, run_and_score
from driftgate.gates.gate import Options
from driftgate.records.money import spell_spend
from driftgate.report.suite.files import render_suite_reports
from driftgate.report.text import counted
from driftgate.study.folder import Study
from driftgate.study.running.run import run_study
from driftgate.suite.freeze import freeze_suite
from driftgate.suite.results import score_suite


def run_gates(
    folder: Path, gates: Sequence[str], options: Mapping[str, Any], *, practice: bool, as_json: bool
) -> None:
    """Runs the named gates of a study, or all, and brings its results up to date."""
    runs = run_study(Study.open(folder), gates, Options(**options), practice=practice)
    results = refresh_results(folder).document
    ledger = results["provenance"]["ledger"]
    if as_json:
        print_json({"gates": gate_runs_json(runs), "ledger": ledger, "partial": results["partial"]})
    else:
        print_gate_runs(runs, folder)
        spent = spell_spend(ledger["totalUsd"], ledger["capUsd"])
        if float(ledger["reservedUsd"]):
            unknown = ledger["callsWithoutCost"]
            spent += (
                f", with ${float(ledger['reservedUsd']):.4f} reserved for {unknown} call(s) of unknown cost"
            )
        say(
            f"Ledger: {spent}. "
            f"The run is {'partial' if results['partial'] else 'complete'}; see `driftgate score {folder}`."
        )
    states = {run.state for run in runs}
    if "paused" in states or states == {"unavailable"} or (gates and "unavailable" in states):
        raise click.exceptions.Exit(2)


def freeze_cases(folder: Path, *, as_json: bool) -> None:
    """Freezes a suite, and says what it holds."""
    suite, frozen = freeze_suite(folder)
    if as_json:
        print_json({"freezeSha256": frozen.sha256, "frozenAt": frozen.frozen_at, "files": frozen.files})
        return
    cases, configurations = (
        counted(len(suite.cases), "case"),
        counted(len(suite.configurations), "configuration"),
    )
    click.echo(f"Frozen at {frozen.frozen_at}: {cases} and {configurations}.")
    click.echo("The declared balance holds." if suite.has_balance else "No balance is declared.")
    click.echo(f"freeze.json: {frozen.sha256}")


def ask_cases(
    folder: Path,
    only: Sequence[str],
    rerun: str | None,
    laya_runtime: str | None,
    options: Mapping[str, Any],
    *,
    as_json: bool,
) -> None:
    """Runs the named configurations of a suite, or all, and scores it."""
    made, results = run_and_score(
        folder, Options(**options), only=only, laya_runtime=laya_runtime, rerun_reason=rerun
    )
    if as_json:
        print_json({"callsMade": made.calls, "skipped": made.skipped, "partial": results["partial"]})
    else:
        print_suite(folder, results)
    if made.paused or (made.skipped and (only or made.skipped.keys() == results["configurations"].keys())):
        raise click.exceptions.Exit(2)


def score_cases(folder: Path, *, rows: bool, as_json: bool) -> None:
    """Scores a suite, and writes its reports."""
    results = score_suite(folder, render_suite_reports)
    if as_json:
        print_json(results)
    else:
        print_suite(folder, results, with_rows=rows)
