"""From the answers that a cascade got to its ruling on each rule. `check`, `tune` and the audit share it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from driftgate.gates.cascade.parts import Part
from driftgate.gates.cascade.settings import REVIEWER, TYPED
from driftgate.gates.gate import Answer, Settings
from driftgate.scoring import decide
from driftgate.scoring.failures import may_be_the_service
from driftgate.scoring.table import Decision


@dataclass(frozen=True)
class Reading:
    """What one stage said of one rule and one part."""

    rule: str
    stage: str
    paths: tuple[str, ...]
    p: float | None = None
    decision: Decision | None = None
    failure: str | None = None
    part: Part = ()
    """Not kept in a study's record."""
    remark: str = ""
    """A reviewer's reason, or why the part did not fit."""
    remedy: str = ""
    """For a call that could not be made."""
    place: tuple[str, int] | None = None
    """The file and line that a reviewer named."""
    by_hunk: tuple[float | None, ...] = ()
    """Each hunk's p, if the request asked for them. They place a finding, and decide nothing."""


class Policy(NamedTuple):
    """When an answer settles a part."""

    confidence: float = decide.CONFIDENCE_THRESHOLD
    threshold: float = decide.DECISION_THRESHOLD
    reviews: int = 1

    @classmethod
    def of(cls, cascade: Settings, decision_rules: Mapping[str, Any]) -> "Policy":
        """The policy of a cascade's settings."""
        threshold = decision_rules.get("decisionThreshold", decide.DECISION_THRESHOLD)
        return cls(
            cascade.get("confidenceThreshold", decide.CONFIDENCE_THRESHOLD),
            cascade.get("decisionThreshold", threshold),
            cascade.get(REVIEWER, {}).get("k", 1),
        )

    def with_threshold(self, threshold: float | None) -> "Policy":
        """A rule's own threshold makes every answer of the first stage final."""
        return self if threshold is None else self._replace(confidence=0.5, threshold=threshold)

    def settles(self, reading: Reading) -> Decision | None:
        """What a reading decides. A reviewer's needs no confidence, since nothing comes after it."""
        if reading.failure or reading.decision:
            return None if reading.failure else reading.decision
        is_final = reading.stage == REVIEWER or decide.is_confident(reading.p, self.confidence)
        return decide.typed_decision(reading.p, self.threshold) if is_final else None


class Ruling(NamedTuple):
    decision: Decision | None
    grounds: Sequence[Reading]
    """Those that rejected, or those that left it undecided, or all that accepted."""

    @property
    def failure(self) -> str | None:
        """Why nothing was decided. An outage comes first, so that a study waits for its end."""
        if self.decision:
            return None
        failures = [each.failure for each in self.grounds if each.failure]
        otherwise = "no-majority" if self.grounds[0].stage == REVIEWER else "unsure"
        return next(filter(may_be_the_service, failures), None) or next(iter(failures), otherwise)


def rule_on(readings: Iterable[Reading], policy: Policy) -> Ruling:
    """The ruling from one rule's readings. With none, nothing concerned the rule, and it is kept."""
    readings = list(readings)
    first = [each for each in readings if each.stage == TYPED]
    reviews = [each for each in readings if each.stage == REVIEWER]
    rejections = [each for each in first if policy.settles(each) == "REJECT"]
    if rejections:
        return Ruling("REJECT", rejections)
    if not reviews:
        unsure = [each for each in first if policy.settles(each) is None]
        return Ruling(None, unsure) if unsure else Ruling("ACCEPT", first)
    votes = [policy.settles(each) for each in reviews]
    decision = decide.majority(votes + [None] * (policy.reviews - len(votes)))
    if decision == "ACCEPT" and any(each.failure == "conflicting-verdicts" for each in reviews):
        decision = None
    agreeing = [each for each, vote in zip(reviews, votes, strict=True) if vote == decision]
    return Ruling(decision, agreeing or reviews)


def readings_of(
    stage: str, rules: Sequence[str], paths: tuple[str, ...], answer: Answer, *, as_questions: bool
) -> list[Reading]:
    """What one call said of each rule. `as_questions` if it was asked one numbered question for each."""
    if not as_questions:
        return [Reading(rules[0], stage, paths, answer.p, answer.decision, _spoiled(answer))]
    abstentions = answer.evidence.get("abstentions", {})
    return [
        Reading(
            rule, stage, paths, answer.probabilities.get(name), None, answer.failure or abstentions.get(name)
        )
        for rule, name in zip(rules, question_names(len(rules)), strict=True)
    ]


def question_names(count: int) -> list[str]:
    """A rule's id is never sent, since it could give a study's label away."""
    return [f"q{number}" for number in range(1, count + 1)]


def _spoiled(answer: Answer) -> str | None:
    """Why an answer cannot count, if there is a reason."""
    if answer.failure or (answer.decision is None and answer.p is None):
        return answer.failure or "no-verdict"
    if answer.decision == "ACCEPT" and answer.conflicting:
        return "conflicting-verdicts"
    return "change-not-read" if answer.decision == "ACCEPT" and answer.saw_change is False else None
