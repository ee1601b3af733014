"""The last lines of `run-all`: what ran, what did not, and the one next step."""

from collections.abc import Mapping

from driftgate.records.documents import Record


def summary(outcomes: Mapping[str, Record]) -> str:
    """`outcomes` are the experiments of `run-all --json`."""
    lines = [f"  {name}: {'; '.join(_facts(outcome))}." for name, outcome in outcomes.items()]
    return "\n".join(["Summary", *lines, f"Next: {_next_step(outcomes)}"])


def _facts(outcome: Record) -> list[str]:
    if "verdict" in outcome:
        facts = [outcome["verdict"].lower()]
    else:
        facts = ["partial" if outcome["results"]["partial"] else "every case was asked"]
    groups = {
        "a stand-in answered for": outcome.get("standIns", ()),
        "not run:": _not_run(outcome),
        "stopped:": _gates_in("stopped", outcome),
        "paused:": outcome["paused"],
    }
    facts += [f"{words} {', '.join(names)}" for words, names in groups.items() if names]
    return [*facts, "the audit failed" if outcome["audit"]["mismatches"] else "the audit passed"]


def _gates_in(state: str, outcome: Record) -> list[str]:
    return [name for name, run in outcome.get("gates", {}).items() if run["state"] == state]


def _not_run(outcome: Record) -> list[str]:
    return [*_gates_in("unavailable", outcome), *outcome.get("skipped", ())]


def _next_step(outcomes: Mapping[str, Record]) -> str:
    if any(outcome["audit"]["mismatches"] for outcome in outcomes.values()):
        return "trust no result until the mismatches above are explained."
    if any(outcome["paused"] for outcome in outcomes.values()):
        return "mend what paused the run, and give this command again. It repeats no call."
    if any(_gates_in("stopped", outcome) for outcome in outcomes.values()):
        return "see above why the run stopped. `driftgate amend` can let it go on."
    if any(map(_not_run, outcomes.values())):
        return "`driftgate doctor` shows the key, tool or weights that each of those needs."
    return "read the report, or `driftgate pack` the folder for an auditor."
