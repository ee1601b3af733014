"""Which gate a study's figures support. No registration asks for this, and it has no say in the claim."""

from collections.abc import Collection
from math import inf
from typing import NamedTuple

from driftgate.scoring.baselines import resolved
from driftgate.scoring.design import CASCADE, Criterion, Design
from driftgate.scoring.intervals import Pairs, newcombe
from driftgate.scoring.metrics import ERRORS, Figures

_WRONG_IDS = {"missedDrift": "missedIds", "falseReject": "falseRejectIds"}


class Candidate(NamedTuple):
    """A contender that was within the registered limits on errors."""

    name: str
    errors: tuple[float, ...]
    """Its rates of missed drift and of false rejects."""
    usd_per_1000: float | None
    unproven: list[str]
    """The metrics whose interval reaches past the limit."""
    refuted_by: list[Criterion]
    """Its criteria that are refuted all the same, such as a comparison with another contender."""


def error_limits(design: Design) -> dict[str, float]:
    """By metric, the strictest limit that any criterion sets on a gate's errors."""
    rates = [each for each in (*design.criteria, *design.reported_criteria) if each.kind == "single-rate"]
    limits = {metric: [each.threshold for each in rates if each.metric == metric] for metric in ERRORS}
    return {metric: min(own) for metric, own in limits.items() if own}


def usd_per_1000(design: Design, document: Figures, name: str) -> float | None:
    """What 1,000 decisions cost: 0 for a contender with no price, and None if it is not known."""
    usd: float | None = document["costPer1000"].get(name, {}).get("usd")
    is_unpriced = name in design.baselines or (name in design.gates and design.gates[name].local)
    return 0 if usd is None and is_unpriced else usd


def candidates(design: Design, document: Figures, stand_ins: Collection[str]) -> list[Candidate]:
    """Best first: those shown to be within the limits, then the cheapest, then the fewest errors.

    A partial study has none, and nor does one that sets no limit on errors.
    """
    limits = error_limits(design)
    if document["partial"] or not limits:
        return []
    criteria = zip(
        (*design.criteria, *design.reported_criteria),
        document["criteria"] + document["layaCriteria"],
        strict=True,
    )
    refuted = [
        resolved(each, document["bestBaseline"])
        for each, figures in criteria
        if figures["state"] == design.states["refuted"]
    ]
    unmeasured = set(stand_ins)
    if design.cascade and {design.cascade.fast_gate, design.cascade.escalate_to} & unmeasured:
        unmeasured.add(CASCADE)
    found = [
        Candidate(
            name,
            tuple(own[metric]["estimate"] for metric in ERRORS),
            usd_per_1000(design, document, name),
            [metric for metric, limit in limits.items() if own[metric]["upper"] > limit],
            [each for each in refuted if each.gate == name],
        )
        for name, own in document["primary"]["gates"].items()
        if name not in unmeasured
        and all(own[metric]["n"] and own[metric]["estimate"] <= limits.get(metric, 1) for metric in ERRORS)
    ]
    return sorted(
        found,
        key=lambda each: (
            bool(each.unproven),
            inf if each.usd_per_1000 is None else each.usd_per_1000,
            each.errors,
        ),
    )


def could_be_chance(design: Design, document: Figures, metric: str, first: str, second: str) -> bool:
    """Whether the items leave it open which of two contenders makes this error less often."""
    gates = [document["primary"]["gates"][name] for name in (first, second)]
    one, other = (gate[metric] for gate in gates)
    if one["n"] != other["n"]:
        # An early stop left them different items, so their answers are not paired.
        return bool(one["lower"] <= other["upper"] and other["lower"] <= one["upper"])
    own, others = (set(gate[_WRONG_IDS[metric]]) for gate in gates)
    pairs = Pairs(len(own & others), len(own - others), len(others - own), one["n"] - len(own | others))
    difference = newcombe(pairs, design.z)
    return difference.lower <= 0 <= difference.upper
