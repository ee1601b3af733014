"""What has been spent, and whether one more call fits under the cap. It derives from the journal alone."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from driftgate.records.documents import Record
from driftgate.records.money import spell
from driftgate.runs.journal import Call


@dataclass(frozen=True)
class Budget:
    cap_usd: Decimal
    already_spent_usd: Decimal = Decimal(0)
    least_call_usd: Mapping[str, Decimal] = field(default_factory=dict)
    """By gate: the least that its next call is expected to cost."""


class Ledger:
    def __init__(self, budget: Budget, calls: Iterable[Call] = ()) -> None:
        self.budget = budget
        self._recorded = Decimal(0)
        self._largest: dict[str, Decimal] = {}
        self._unknown: Counter[str] = Counter()
        for call in calls:
            self.add(call)

    def add(self, call: Call) -> None:
        if call.intent["paid"]:
            self.charge(call.key.gate, call.answer.cost_usd)

    def charge(self, gate: str, cost: Decimal | None) -> None:
        if cost is None:
            self._unknown[gate] += 1
        else:
            self._recorded += cost
            self._largest[gate] = max(cost, self._largest.get(gate, cost))

    def next_call_usd(self, gate: str) -> Decimal:
        return max(self._largest.get(gate, Decimal(0)), self.budget.least_call_usd.get(gate, Decimal(0)))

    def is_blind_to(self, gate: str) -> bool:
        """Its calls have been made, and nothing says what they cost, so the cap would never stop them."""
        return (
            bool(self._unknown[gate]) and gate not in self._largest and gate not in self.budget.least_call_usd
        )

    @property
    def reserved_usd(self) -> Decimal:
        """Held for paid calls whose cost is unknown, each at its gate's dearest."""
        return sum((count * self.next_call_usd(gate) for gate, count in self._unknown.items()), Decimal(0))

    @property
    def total_usd(self) -> Decimal:
        return self.budget.already_spent_usd + self._recorded + self.reserved_usd

    def allows(self, gate: str) -> bool:
        # A spent cap stops even a gate whose price is not yet known.
        cap, total = self.budget.cap_usd, self.total_usd
        return total < cap and total + self.next_call_usd(gate) <= cap

    def summary(self) -> Record:
        return {
            "capUsd": spell(self.budget.cap_usd),
            "alreadySpentUsd": spell(self.budget.already_spent_usd),
            "recordedUsd": spell(self._recorded),
            "reservedUsd": spell(self.reserved_usd),
            "totalUsd": spell(self.total_usd),
            "callsWithoutCost": self._unknown.total(),
        }
