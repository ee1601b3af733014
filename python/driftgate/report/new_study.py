"""What `driftgate new` says about the study that it wrote."""

import shlex
from collections.abc import Iterator

from driftgate.records.documents import Record

_TELLS = ("size", "wording", "path")


def describe_new_study(folder: str, facts: Record, commits_wanted: int) -> Iterator[str]:
    if "copiedFrom" in facts:
        yield f"Copied {facts['copiedFrom']} to {folder}, as a draft."
    else:
        yield from _corpus(folder, facts)
        yield from _gaps(facts, commits_wanted)
    yield f"\nEdit {folder}/preregistration.json, then:"
    yield from (f"  driftgate {step} {shlex.quote(folder)}" for step in ("plan", "register"))


def _corpus(folder: str, facts: Record) -> Iterator[str]:
    drift, clean = facts["drift"], facts["items"] - facts["drift"]
    near_misses = f", {facts['nearMisses']:,} of them near-misses" if facts["nearMisses"] else ""
    yield f"Wrote {folder}: {drift:,} changes that break a rule and {clean:,} clean ones{near_misses}."
    yield from (f"  {count:>5,}  {rule}" for rule, count in facts.get("changesByRule", {}).items())
    yield f"base/ holds the {facts['baseFiles']:,} files that the rules need, with secrets masked."
    if not facts["gitTree"]:
        yield "Git does not track that folder, so they were taken from disk. Check them before publishing."
    if facts["violationsInBase"]:
        yield f"Violations already there, which count against no change: {facts['violationsInBase']:,}."
    if tells := facts["tells"]:
        chance = tells["chanceBelow"]
        figures = ", ".join(f"{name} {tells[name]:.2f}" for name in _TELLS)
        yield f"Labels told without the rules (area under ROC; chance is up to {chance:.2f}): {figures}."
        if telling := [name for name in _TELLS if tells[name] > chance]:
            yield f"A gate could score above chance by {' or '.join(telling)} alone."


def _gaps(facts: Record, commits_wanted: int) -> Iterator[str]:
    unbreakable = facts.get("unbreakableRules", {})
    for rule, reason in unbreakable.items():
        yield f"No change breaks the rule {rule}: {reason}."
    counts = facts.get("changesByRule", {})
    if missed := [rule for rule, count in counts.items() if not count and rule not in unbreakable]:
        yield f"Too few items to reach these rules: {', '.join(missed)}."
    if prose := facts.get("proseRulesLeftOut"):
        yield f"Prose rules are left out, since they need labels of your own (--patches): {', '.join(prose)}."
    if skipped := facts.get("skippedCommits"):
        yield f"Commits skipped: {len(skipped):,}. manifest.json says why."
    if facts.get("commits", 0) < commits_wanted:
        yield f"The history gave only {facts['commits']:,} of the {commits_wanted:,} commits asked for."
