"""What the study commands print."""

from pathlib import Path

import click

from driftgate.cli.options import print_json
from driftgate.cli.output import say
from driftgate.records.documents import Record
from driftgate.report.commands import with_folder
from driftgate.report.study.blocks import summary
from driftgate.report.terminal import print_blocks
from driftgate.runs.findings import Findings
from driftgate.study.derived.derive import Derived
from driftgate.study.results.compute import Results
from driftgate.study.running.run import GateRun


def finish_derived(derived: Derived, name: str, summary: str, details: Record, as_json: bool) -> None:
    if as_json:
        print_json({"file": name, "written": derived.written, "mismatches": derived.mismatches, **details})
    else:
        for mismatch in derived.mismatches:
            say(mismatch)
        state = "differs" if derived.mismatches else "written" if derived.written else "confirmed"
        say(f"{name} {state}: {summary}")
    if derived.mismatches:
        raise click.exceptions.Exit(1)


def print_gate_runs(runs: list[GateRun], folder: Path, *, err: bool = False) -> None:
    for run in runs:
        state = "did not run" if run.state == "unavailable" else run.state
        why = f". {run.reason}.\n  {with_folder(run.remedy, folder)}" if run.reason else ""
        say(f"{run.gate}: {state}{why}", err=err)
        for call in run.practice:
            answer = call.answer
            said = (
                answer.failure or answer.decision or ("no verdict" if answer.p is None else f"p = {answer.p}")
            )
            say(f"  {call.key.item}: {said}", err=err)


def gate_runs_json(runs: list[GateRun]) -> Record:
    return {
        run.gate: {"state": run.state, "reason": run.reason or None, "remedy": run.remedy or None}
        for run in runs
    }


def print_findings(findings: Findings, *, brief: bool = False) -> None:
    count = len(findings.mismatches)
    say(f"Audit failed: {count} mismatch{'es' * (count > 1)}." if count else "Audit passed.")
    if findings.result and not brief:
        say(f"Recomputed: {findings.result}")
    sections = {"Mismatches": findings.mismatches, "Notes": findings.notes}
    if not brief:
        sections |= {"Proved": findings.proved, "Cannot be proved from these files": findings.cannot_prove}
    for heading, lines in sections.items():
        if lines:
            say("\n".join([f"\n{heading}:", *(f"  - {line}" for line in lines)]))
    if not brief:
        say("".join(f"\n{name}: {digest or 'none'}" for name, digest in findings.hashes.items()))


def baseline_lines(baselines: Record) -> str:
    return "\n".join(
        f"  {name}: {each['correct']} of {each['scored']} right, "
        f"{len(each['missedRed'])} missed, {len(each['falseReject'])} falsely rejected"
        for name, each in baselines["baselines"].items()
    )


def print_results(results: Results, folder: Path | None) -> None:
    print_blocks(summary(results, narrow=True), folder)
