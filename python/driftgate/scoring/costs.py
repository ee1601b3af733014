"""Cost and latency. Money stays exact until it is printed."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import MAX_PREC, Decimal, localcontext
from fractions import Fraction

from driftgate.scoring.design import CASCADE, Design
from driftgate.scoring.intervals import percentile
from driftgate.scoring.judgements import Judgement
from driftgate.scoring.metrics import Figures
from driftgate.scoring.table import NOT_RUN, Item, Outcome


def calls_made(gate: str, items: Iterable[Item]) -> list[Outcome]:
    return [call for item in items for call in item.calls[gate] if call.failure != NOT_RUN]


def latency(calls: Iterable[Outcome]) -> Figures:
    times = sorted(call.latency_ms for call in calls if call.latency_ms is not None)
    return {"p50Ms": percentile(times, 0.5), "p90Ms": percentile(times, 0.9), "calls": len(times)}


def as_number(amount: Fraction | Decimal | None) -> float | None:
    return None if amount is None else float(amount)


class Costs:
    """The costs that one run recorded, and what follows from them."""

    def __init__(self, design: Design, items: Sequence[Item]) -> None:
        self._design = design
        self._calls = {gate: calls_made(gate, items) for gate in design.gates}
        self._recorded = {
            gate: [call.cost_usd for call in calls if call.cost_usd is not None]
            for gate, calls in self._calls.items()
        }
        self.largest: Mapping[str, Decimal | None] = {
            name: Decimal(0) if self.is_free(name) else max(self._recorded[name], default=None)
            for name in (*design.gates, *design.baselines)
        }
        """What a call without a cost is charged at. None when nothing can be imputed."""

    def is_free(self, name: str) -> bool:
        gate = self._design.gates.get(name)
        return name in self._design.baselines or bool(gate and gate.local and not self._recorded[name])

    def per_1000(self, gate: str) -> Figures:
        if self.is_free(gate):
            return {"usd": None}
        known = self._recorded[gate]
        usd = _total(known) / len(known) * self._design.gates[gate].runs * 1000 if known else None
        without = len(self._calls[gate]) - len(known)
        return {"usd": as_number(usd), "callsWithCost": len(known), "callsWithoutCost": without}

    def per_change(self, name: str, judgements: Sequence[Judgement], *, impute: bool) -> Fraction | None:
        """A missing cost counts against the gate under test: the largest if `impute`, and otherwise 0."""
        asked = {name: judgements}
        if name == CASCADE and (cascade := self._design.cascade):
            escalated = [each for each in judgements if each.escalated]
            asked = {cascade.fast_gate: judgements, cascade.escalate_to: escalated}
        amounts = [self.spent(gate, own, impute=impute) for gate, own in asked.items()]
        if None in amounts or not judgements:
            return None
        return sum(filter(None, amounts), Fraction(0)) / len(judgements)

    def spent(self, gate: str, judgements: Iterable[Judgement], *, impute: bool) -> Fraction | None:
        """What all of the gate's runs on these items cost."""
        if (missing := self.largest[gate] if impute else Decimal(0)) is None:
            return None
        calls = (call for each in judgements for call in each.item.calls.get(gate, ()))
        return _total(missing if call.cost_usd is None else call.cost_usd for call in calls)


def _total(amounts: Iterable[Decimal]) -> Fraction:
    with localcontext(prec=MAX_PREC):
        return Fraction(sum(amounts))
