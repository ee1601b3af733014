"""What `run-all` does with each experiment, and prints on the way."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from driftgate.cli.auditing import audit
from driftgate.cli.options import print_json
from driftgate.cli.output import say
from driftgate.cli.results_source import refresh_results
from driftgate.cli.study_output import (
    baseline_lines,
    gate_runs_json,
    print_findings,
    print_gate_runs,
    print_results,
)
from driftgate.cli.suite_output import print_suite, run_and_score
from driftgate.errors import InputError, Mismatch
from driftgate.gates.gate import Options
from driftgate.records.documents import Record
from driftgate.report.study.wording import headline, stand_ins
from driftgate.report.whole_run import summary
from driftgate.runs.findings import Findings
from driftgate.study.copy import bundled_experiments
from driftgate.study.derived.derive import derive_baselines, derive_inputs, derive_labels
from driftgate.study.derived.labels import NATIVE, engine_name
from driftgate.study.folder import Study
from driftgate.study.layout import HTML
from driftgate.study.running.run import run_study
from driftgate.suite.folder import read_suite
from driftgate.suite.layout import SETTINGS
from driftgate.trees.folder import FolderTree


def run_all(folder: Path | None, options: Mapping[str, Any], *, as_json: bool) -> None:
    """Takes one experiment, or every bundled one, from its files to its audit."""
    outcomes = _run_each(
        [folder] if folder else bundled_experiments(Path.cwd()), Options(**options), quiet=as_json
    )
    if as_json:
        print_json({"experiments": outcomes})
    else:
        say(f"\n{summary(outcomes)}")
    if any(outcome["audit"]["mismatches"] for outcome in outcomes.values()):
        raise click.exceptions.Exit(1)
    if any(outcome["paused"] for outcome in outcomes.values()):
        raise click.exceptions.Exit(2)


def _run_each(folders: Sequence[Path], options: Options, *, quiet: bool) -> dict[str, Record]:
    """With `quiet`, nothing goes to stdout."""
    studies = {folder: Study.open(folder) for folder in folders if not (folder / SETTINGS).exists()}
    gates = {folder: _gate_names(folder, studies.get(folder)) for folder in folders}
    if unknown := options.endpoints.keys() - {name for names in gates.values() for name in names}:
        raise InputError(f"--endpoint: no gate or configuration is called {min(unknown)!r}")
    outcomes = {}
    # What needs no model comes first, so that nobody waits for a download to see a result.
    for folder in sorted(folders, key=lambda folder: (folder not in studies, bool(gates[folder]))):
        say(f"\n=== {folder} ===", err=quiet)
        own = replace(
            options, endpoints={name: url for name, url in options.endpoints.items() if name in gates[folder]}
        )
        outcome, findings = (
            _study(studies[folder], own, quiet) if folder in studies else _suite(folder, own, quiet)
        )
        if not quiet:
            print_findings(findings, brief=True)
        outcomes[folder.resolve().name] = {**outcome, "audit": findings.to_json()}
    return outcomes


def _gate_names(folder: Path, study: Study | None) -> list[str]:
    return list(study.design.gates if study else read_suite(FolderTree(folder)).configurations)


def _study(study: Study, options: Options, quiet: bool) -> tuple[Record, Findings]:
    study.verify()
    labels, inputs, baselines = derive_labels(study), derive_inputs(study), derive_baselines(study)
    if mismatches := labels.mismatches + inputs.mismatches + baselines.mismatches:
        raise Mismatch("\n  ".join([f"{study.path} does not rebuild from its files:", *mismatches]))
    counts, engine = labels.record["counts"], engine_name(labels.record["engine"])
    say(
        f"Labels confirmed by {engine}: {counts['RED']} RED, {counts['GREEN']} GREEN. Baselines:",
        err=quiet,
    )
    say(baseline_lines(baselines.record), err=quiet)

    runs = run_study(study, (), options)
    print_gate_runs(runs, study.path, err=quiet)
    results = refresh_results(study.path, with_reports=True)
    if not quiet:
        say("")
        print_results(results, study.path)
        say(f"\nReport: {study.path / HTML}")
    rebuilt_under = study.terms.current.sha256 if labels.record["engine"] == NATIVE else None
    findings = audit(study.path, rebuilt_under=rebuilt_under)
    outcome = {
        "gates": gate_runs_json(runs),
        "paused": [run.gate for run in runs if run.state == "paused"],
        "verdict": headline(results).text,
        "standIns": stand_ins(results),
        "results": results.document,
    }
    return outcome, findings


def _suite(folder: Path, options: Options, quiet: bool) -> tuple[Record, Findings]:
    run, results = run_and_score(folder, options)
    if not quiet:
        print_suite(folder, results)
    return {"skipped": run.skipped, "paused": run.paused, "results": results}, audit(folder)
