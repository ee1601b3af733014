"""What a registration says about scoring, with the defaults that make the published one mean what it says."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from statistics import NormalDist
from typing import Any, Literal

from driftgate.errors import InputError
from driftgate.records.money import token_cost
from driftgate.scoring.decide import CONFIDENCE_THRESHOLD, DECISION_THRESHOLD

State = Literal["refuted", "notEstablished", "passes", "uninformative"]

CASCADE = "cascade"
BEST_BASELINE = "bestBaseline"

_STATES: Mapping[State, str] = {
    "refuted": "refuted",
    "notEstablished": "passes, not established at this N",
    "passes": "passes",
    "uninformative": "uninformative",
}
_RATES = ("missedDrift", "falseReject", "abstentionRate", "escalation")
# Its metrics, its test, and the range of its threshold.
_CRITERION_KINDS = {
    "single-rate": (_RATES, "greater-than", 0, 1),
    "paired-difference": (_RATES[:-1], "greater-than", -1, 1),
    "point-ratio": (("meanCostPerChange",), "not-below-fraction", 0, 1000),
}


@dataclass(frozen=True)
class GateDesign:
    name: str
    kind: str
    runs: int
    usd_per_million_tokens: Decimal | None
    cost_basis: str
    """In the registration's words; empty if it has none."""
    typed: bool = False
    """It answers with a probability."""
    reviews: bool = False
    """It reasons its way to a verdict."""
    local: bool = False
    """It has no price per call, so a call without a cost is not a gap."""
    dated: bool = False
    """The clock rule reads the Date header of its replies."""
    cost_source: str = ""
    """Where a cost that is not listed comes from, in words."""
    concurrency: int = 1
    usd_per_million_output_tokens: Decimal | None = None

    def cost_of(self, tokens: int | None) -> Decimal | None:
        return token_cost(tokens, self.usd_per_million_tokens)


@dataclass(frozen=True)
class Cascade:
    fast_gate: str
    escalate_to: str
    confidence_threshold: float


@dataclass(frozen=True)
class Sequential:
    """Gates take the items in a seeded order, and stop once their criteria are decided."""

    seed: int
    risk: float


@dataclass(frozen=True)
class Criterion:
    id: str
    kind: str
    metric: str
    gate: str
    threshold: float
    refuted_when: str = "greater-than"
    compared_with: str = ""
    statement: str = ""
    """What would refute it, in the registration's words."""


@dataclass(frozen=True)
class Design:
    gates: Mapping[str, GateDesign]
    baselines: tuple[str, ...]
    best_baseline: str | None
    """As registered. With None, the registered rule picks one."""
    cascade: Cascade | None
    decision_threshold: float
    z: float
    criteria: tuple[Criterion, ...]
    reported_criteria: tuple[Criterion, ...]
    """Judged and reported, but with no say in the claim."""
    validity: Criterion | None
    """If this is refuted, paired comparisons with its gate are uninformative."""
    comment_only: frozenset[str]
    states: Mapping[State, str]
    """How each state is worded."""
    sequential: Sequential | None = None

    @classmethod
    def read(cls, registration: Mapping[str, Any], gates: Iterable[GateDesign]) -> "Design":
        """Takes a registration that fits its schema, and checks that its parts name one another."""
        design = _read(registration, {gate.name: gate for gate in gates})
        _check(design)
        return design

    @property
    def contenders(self) -> tuple[str, ...]:
        """Everything that gets a row in the results."""
        return (*self.gates, *([CASCADE] if self.cascade else []), *self.baselines)

    @property
    def confidence_threshold(self) -> float:
        return self.cascade.confidence_threshold if self.cascade else CONFIDENCE_THRESHOLD

    @property
    def confidence_level(self) -> float:
        return 2 * NormalDist().cdf(self.z) - 1


def _read(registration: Mapping[str, Any], gates: Mapping[str, GateDesign]) -> Design:
    def section(name: str) -> Mapping[str, Any]:
        return registration.get(name) or {}

    criteria = tuple(map(_criterion, registration.get("criteria", ())))
    reported = registration.get("reportedCriteria")
    cascade, validity, statistics = section("cascade"), section("baselineValidity"), section("statistics")
    worded = section("thresholdRule").get("states", {})
    sequential = section("sequential")
    return Design(
        gates=gates,
        baselines=tuple(baseline["id"] for baseline in registration.get("baselines", ())),
        best_baseline=section("bestBaseline").get("id"),
        cascade=Cascade(cascade["fastGate"], cascade["escalateTo"], cascade["confidenceThreshold"])
        if cascade
        else None,
        decision_threshold=section("decisionRules").get("decisionThreshold", DECISION_THRESHOLD),
        z=statistics.get("z") or NormalDist().inv_cdf((1 + statistics.get("confidenceLevel", 0.95)) / 2),
        criteria=criteria,
        reported_criteria=_laya_criteria(gates, criteria)
        if reported is None
        else tuple(map(_criterion, reported)),
        validity=_criterion({**validity, "id": "baselineValidity"}) if validity else None,
        comment_only=frozenset(section("commentOnlyRed").get("ids", ())),
        states={state: worded.get(state, usual) for state, usual in _STATES.items()},
        sequential=Sequential(sequential["seed"], sequential["risk"]) if sequential else None,
    )


def _criterion(entry: Mapping[str, Any]) -> Criterion:
    kind = entry.get("kind", "single-rate")
    usual_test = "not-below-fraction" if kind == "point-ratio" else "greater-than"
    return Criterion(
        id=entry["id"],
        kind=kind,
        metric=entry["metric"],
        gate=entry["gate"],
        threshold=entry["threshold"],
        refuted_when=entry.get("refutedWhen", usual_test),
        compared_with=entry.get("comparedWith", ""),
        statement=entry.get("statement", ""),
    )


def _laya_criteria(gates: Mapping[str, GateDesign], criteria: tuple[Criterion, ...]) -> tuple[Criterion, ...]:
    """The protocol holds Laya to the single-rate criteria of the gate under test."""
    rates = [each for each in criteria if each.kind == "single-rate" and each.metric in _RATES[:2]]
    tested = [each for each in rates if each.gate == rates[0].gate]
    names = {"missedDrift": "missed-drift", "falseReject": "false-reject"}
    derived = (
        Criterion(
            f"{name}-{names[each.metric]}", each.kind, each.metric, name, each.threshold, each.refuted_when
        )
        for name, gate in gates.items()
        if gate.typed and gate.local and all(each.gate != name for each in rates)
        for each in tested
    )
    return tuple({each.id: each for each in derived}.values())


def _check(design: Design) -> None:
    _check_unique("gates, baselines and the cascade", [*design.contenders, BEST_BASELINE])
    _check_unique("criteria", [each.id for each in design.criteria + design.reported_criteria])
    _check_unique("thresholdRule.states", list(design.states.values()))
    if design.best_baseline is not None:
        _check_among("bestBaseline.id", design.best_baseline, design.baselines)
    if design.cascade:
        typed = [name for name, gate in design.gates.items() if gate.typed]
        _check_gate("cascade.fastGate", design.cascade.fast_gate, typed, design)
        others = [name for name in (*design.gates, *design.baselines) if name != design.cascade.fast_gate]
        _check_gate("cascade.escalateTo", design.cascade.escalate_to, others, design)
    for field, criteria in (("criteria", design.criteria), ("reportedCriteria", design.reported_criteria)):
        for index, criterion in enumerate(criteria):
            _check_criterion(f"{field}[{index}]", criterion, design)
    if design.validity:
        _check_criterion("baselineValidity", design.validity, design)


def _check_criterion(field: str, criterion: Criterion, design: Design) -> None:
    _check_among(f"{field}.kind", criterion.kind, _CRITERION_KINDS)
    metrics, test, least, most = _CRITERION_KINDS[criterion.kind]
    if not least <= criterion.threshold <= most:
        raise InputError(
            f"{field}.threshold: expected a fraction from {least} to {most}, found {criterion.threshold}"
        )
    _check_among(f"{field}.metric", criterion.metric, metrics)
    _check_among(f"{field}.refutedWhen", criterion.refuted_when, [test])
    names = _nameable(design)
    _check_gate(f"{field}.gate", criterion.gate, names, design)
    if criterion.metric == "escalation":
        _check_among(f"{field}.gate", criterion.gate, [CASCADE] if design.cascade else [])
    if criterion.kind != "single-rate":
        others = [name for name in names if name != criterion.gate]
        _check_gate(f"{field}.comparedWith", criterion.compared_with, others, design)


def _nameable(design: Design) -> list[str]:
    return [*design.contenders, *([BEST_BASELINE] if design.baselines else [])]


def _check_gate(field: str, found: str, known: Collection[str], design: Design) -> None:
    is_gone = found and found not in _nameable(design)
    remedy = f". If you removed it, also remove {', '.join(_orphans(design))}" if is_gone else ""
    _check_among(field, found, known, remedy)


def _orphans(design: Design) -> Iterator[str]:
    """The parts of the registration that cannot stand without a gate that it lacks."""
    present = {"", *_nameable(design)}
    if design.cascade and not {design.cascade.fast_gate, design.cascade.escalate_to} <= present:
        present.remove(CASCADE)
        yield CASCADE
    parts = {f"criteria.{each.id}": each for each in design.criteria}
    parts |= {f"reportedCriteria.{each.id}": each for each in design.reported_criteria}
    parts |= {"baselineValidity": design.validity} if design.validity else {}
    yield from (part for part, each in parts.items() if not {each.gate, each.compared_with} <= present)


def _check_among(field: str, found: str, known: Collection[str], remedy: str = "") -> None:
    if found not in known:
        expected = f"one of {', '.join(known)}" if known else "something that this study has"
        raise InputError(f"{field}: expected {expected}, found {found!r}{remedy}")


def _check_unique(what: str, names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{what} each need a name of their own, but {name!r} is taken")
