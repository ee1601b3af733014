"""What a study measured of a prose rule, and whether that still holds."""

from collections.abc import Iterator, Mapping
from hashlib import sha256
from typing import Any

from driftgate.check.prose.cascade_table import read_cascade_table
from driftgate.gates.cascade.settings import models_of
from driftgate.rules.finding import STALE_RULE, Finding
from driftgate.rules.kinds.prose import ProseRule
from driftgate.rules.rule_set import RuleSet


def evidence_table(rule: ProseRule, cascade: Mapping[str, Any], question: str, study: str) -> dict[str, str]:
    """A rule's `evidence`: its study, and what that study measured."""
    threshold = "" if rule.threshold is None else f" {float(rule.threshold)}"
    wording = sha256(f"{rule.digest} {question}{threshold}".encode()).hexdigest()[:12]
    return {"study": study, "wording": wording, "model": models_of(cascade)}


def outdated_evidence(rules: RuleSet) -> Iterator[Finding]:
    """One warning for each rule whose wording, threshold or model is not what its study measured."""
    table = read_cascade_table(rules)
    for rule in (each for each in rules.prose if each.evidence):
        then = rule.evidence
        now = evidence_table(rule, table.settings, table.question, then["study"])
        changes = ["its wording or threshold has changed"] * (now["wording"] != then["wording"])
        changes += [f"its model was {then['model']}, and is {now['model']}"] * (now["model"] != then["model"])
        if changes:
            message = f"study {then['study'][:12]} no longer speaks for this rule: {'; '.join(changes)}."
            remedy = "Run a new study and `driftgate tune --write`, or remove its `evidence`."
            yield Finding(rule.id, rules.source, 1, f"{message} {remedy}", STALE_RULE)
