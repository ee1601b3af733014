"""The filters that select the items behind a count. templates/study.js applies them."""

from driftgate.report.blocks import Link, link_to
from driftgate.scoring.metrics import RATES, Figures

_ANSWERS = {
    "missedDrift": "wrong",
    "falseReject": "wrong",
    "agreement": "right",
    "abstentionRate": "abstained",
    "escalation": "escalated",
}


def items_link(matches: int | None, **filters: object) -> Link | None:
    """To items of the primary population, unless the filters name another."""
    return link_to(matches, **{"population": "primary", **filters})


def rate_link(gate: str, metric: str, rate: Figures, **narrower: object) -> Link | None:
    """To the items that one of a contender's rates counts."""
    filters = {"gate": gate, "label": RATES[metric].label, "answer": _ANSWERS[metric]}
    return items_link(rate["x"], **filters | narrower)
