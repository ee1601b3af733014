"""What a study's remaining calls should cost, and how many of its inputs Laya can read."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from driftgate.decisions.questions import Refused, parse_question
from driftgate.errors import Unavailable
from driftgate.runs.journal import Call, counted_calls
from driftgate.scoring.design import GateDesign
from driftgate.study.folder import Study
from driftgate.study.layout import QUESTION

# Two figures from the published data of Odin Labs' EXP 005: its mean review, and about how many more input
# tokens Jev billed than the state and question held.
_REVIEW_USD = Decimal("0.2165")
_TOKENS_PER_REQUEST = 200
_BYTES_PER_TOKEN = 3


@dataclass(frozen=True)
class Expense:
    gate: str
    calls: int
    """Those not yet made."""
    call_usd: Decimal | None
    basis: str

    @property
    def usd(self) -> Decimal | None:
        return None if self.call_usd is None else self.calls * self.call_usd


@dataclass(frozen=True)
class LayaFit:
    gate: str
    inputs: int
    fitting: int | None = None
    problem: str = ""
    """Why they could not be counted."""


def expenses(
    study: Study, states: Mapping[str, str], calls: Sequence[Call], given: Mapping[str, Decimal]
) -> list[Expense]:
    result = []
    for name, gate in study.design.gates.items():
        series = study.terms.series(name) if study.is_registered else 0
        own = [call for call in calls if call.key.gate == name and call.key.series == series]
        left = len(states) * gate.runs - len(counted_calls(own))
        price = (given[name], "as given") if name in given else _call_price(gate, own, states)
        result.append(Expense(name, left, *price))
    return result


def laya_fit(study: Study, gate: str, states: Mapping[str, str], weights: Path | None) -> LayaFit:
    from driftgate.laya.fit import load_fitter

    try:
        fit = load_fitter(study.registration["gates"][gate], weights)
    except Unavailable as error:
        return LayaFit(gate, len(states), problem=str(error))
    question, fitting = parse_question(study.corpus.question, QUESTION), 0
    for state in states.values():
        with suppress(Refused):
            fitting += fit(state, question).fits
    return LayaFit(gate, len(states), fitting)


def _call_price(
    gate: GateDesign, calls: Sequence[Call], states: Mapping[str, str]
) -> tuple[Decimal | None, str]:
    answers = (call.answer for call in calls if call.key.mode != "probe" and not call.answer.failure)
    if recorded := [answer.cost_usd for answer in answers if answer.cost_usd is not None]:
        return sum(recorded, Decimal(0)) / len(recorded), "the mean of its calls so far"
    if gate.local:
        return Decimal(0), "runs locally"
    if gate.kind == "reviewer":
        return _REVIEW_USD, "the mean review in EXP 005, whose diffs were small"
    size = sum(len(state.encode()) for state in states.values()) // len(states)
    tokens = size // _BYTES_PER_TOKEN + _TOKENS_PER_REQUEST
    if gate.kind == "systemone" and (cost := gate.cost_of(tokens)) is not None:
        return cost, f"listed price, at an estimated {tokens:,} tokens a call"
    return None, f"unknown: make practice calls, or pass --cost {gate.name}=USD"
