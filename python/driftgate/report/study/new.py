"""What `driftgate new` says about the study that it wrote."""

import shlex
from collections.abc import Iterator

from driftgate.gates.pricing import pricing_at
from driftgate.records.documents import Record
from driftgate.report.study.caveats import FEATURES, giveaways
from driftgate.report.text import counted


def describe_new_study(
    folder: str, facts: Record, commits_wanted: int, registration: Record
) -> Iterator[str]:
    """The lines to print about a draft, and what to do next."""
    gates = registration["gates"]
    if "copiedFrom" in facts:
        yield f"Copied {facts['copiedFrom']} to {folder}, as a draft."
    else:
        yield from _corpus(folder, facts)
        yield from _gaps(facts, commits_wanted)
    if len(gates) > 1:
        yield (
            f"There is no verdict until every gate has run: {', '.join(gates)}. "
            "Leave out any that you cannot run; `driftgate doctor` says what each lacks."
        )
    for name, settings in gates.items():
        price = registration.get("cost", {}).get(name, {})
        first_stage = settings.get("typed") or settings.get("reviewer") or settings
        if pricing_at(price, first_stage.get("endpoint")) == "unknown":
            yield f"{name} has no price, and will not run without one: set cost.{name}, or use --price."
    yield f"\nEdit {folder}/preregistration.json, then:"
    yield from (f"  driftgate {step} {shlex.quote(folder)}" for step in ("plan", "register"))


def _corpus(folder: str, facts: Record) -> Iterator[str]:
    drift, clean = facts["drift"], facts["items"] - facts["drift"]
    near_misses = f", {facts['nearMisses']:,} of them near-misses" if facts["nearMisses"] else ""
    breaking = counted(drift, "change that breaks", "changes that break")
    yield f"Wrote {folder}: {breaking} a rule and {counted(clean, 'clean one')}{near_misses}."
    yield from (f"  {count:>5,}  {rule}" for rule, count in facts.get("changesByRule", {}).items())
    users = "rules and the patches" if "brought" in facts else "rules"
    yield f"base/ holds the {counted(facts['baseFiles'], 'file')} that the {users} need, with secrets masked."
    if not facts["gitTree"]:
        yield "That folder is outside git, so they were taken from disk. Check them before publishing."
    if facts["violationsInBase"]:
        yield f"Violations already there, which count against no change: {facts['violationsInBase']:,}."
    yield from _leakage(facts["tells"])


def _leakage(tells: Record | None) -> Iterator[str]:
    if not tells or (chance := tells["chanceBelow"]) == 1:
        yield "Too few changes to measure whether size, wording or path gives the labels away."
        return
    figures = ", ".join(f"{name} {tells[name]:.2f}" for name in FEATURES)
    yield f"Guessing the labels without the rules scores {figures} (ROC area; chance reaches {chance:.2f})."
    yield from giveaways(tells)


def _gaps(facts: Record, commits_wanted: int) -> Iterator[str]:
    unbreakable = facts.get("unbreakableRules", {})
    for rule, reason in unbreakable.items():
        yield f"No change breaks the rule {rule}: {reason}."
    counts = facts.get("changesByRule", {})
    if missed := [rule for rule, count in counts.items() if not count and rule not in unbreakable]:
        yield f"Too few items to reach these rules: {', '.join(missed)}."
    if prose := facts.get("proseRulesLeftOut"):
        yield f"These prose rules are left out, and need examples or --patches: {', '.join(prose)}."
    if facts.get("rulesWithoutExamples"):
        yield f"These have no examples, so only commits try them: {', '.join(facts['rulesWithoutExamples'])}."
    for rule, reasons in facts.get("examplesSetAside", {}).items():
        yield from (
            f"{rule}: {counted(count, 'example')} set aside: {why}." for why, count in reasons.items()
        )
    if "labelledBy" in facts:
        yield f"The labels are by {facts['labelledBy']}. --labelled-by names who that is."
    if skipped := facts.get("skippedCommits"):
        yield f"Commits skipped: {len(skipped):,}. manifest.json says why."
    if facts.get("commits", 0) < commits_wanted:
        yield f"The history gave only {facts['commits']:,} of the {commits_wanted:,} commits asked for."
