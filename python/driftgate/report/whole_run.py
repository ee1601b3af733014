"""The last lines of `run-all`: what ran, what did not, and the one next step."""

from collections.abc import Mapping

from driftgate.records.documents import Record

_CLAIMS = {True: "the claim is refuted", False: "the claim stands", None: "the claim is undecided"}


def summary(outcomes: Mapping[str, Record]) -> str:
    """`outcomes` are the experiments of `run-all --json`."""
    lines = [f"  {name}: {'; '.join(_facts(outcome))}." for name, outcome in outcomes.items()]
    return "\n".join(["Summary", *lines, f"Next: {_next_step(outcomes)}"])


def _facts(outcome: Record) -> list[str]:
    results, waiting = outcome["results"], _not_run(outcome)
    if "claim" in results:
        facts = [_CLAIMS[results["claim"]["refuted"]]]
    else:
        facts = ["partial" if results["partial"] else "every case was asked"]
    facts += [f"not run: {', '.join(waiting)}"] if waiting else []
    facts += [f"paused: {', '.join(outcome['paused'])}"] if outcome["paused"] else []
    return [*facts, "the audit failed" if outcome["audit"]["mismatches"] else "the audit passed"]


def _not_run(outcome: Record) -> list[str]:
    gates = outcome.get("gates", {})
    return [
        *(name for name, run in gates.items() if run["state"] == "unavailable"),
        *outcome.get("skipped", ()),
    ]


def _next_step(outcomes: Mapping[str, Record]) -> str:
    if any(outcome["audit"]["mismatches"] for outcome in outcomes.values()):
        return "trust no result until the mismatches above are explained."
    if any(outcome["paused"] for outcome in outcomes.values()):
        return "mend what paused the run, and give this command again. It repeats no call."
    if any(map(_not_run, outcomes.values())):
        return "`driftgate doctor` shows the key, tool or weights that each of those needs."
    return "read the report, or `driftgate pack` the folder for an auditor."
