"""What has been spent, and whether one more call fits under the cap. It derives from the journal alone."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from driftgate.gates.gate import Answer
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
    """A call is reserved for before it starts. It stays so until its cost is known, which may be never."""

    def __init__(self, budget: Budget, calls: Iterable[Call] = ()) -> None:
        self.budget = budget
        self._recorded = Decimal(0)
        self._largest: dict[str, Decimal] = {}
        self._unknown: Counter[str] = Counter()
        self._output_tokens: int | None = None
        for call in calls:
            self.add(call)

    def add(self, call: Call) -> None:
        if call.intent["paid"]:
            self.reserve(call.key.gate)
            self.settle(call.key.gate, call.answer)

    def reserve(self, gate: str) -> None:
        """Holds the price of the gate's dearest call for one that is about to start."""
        self._unknown[gate] += 1

    def settle(self, gate: str, answer: Answer) -> None:
        """Replaces a reservation by what the call cost, if its answer says."""
        if answer.output_tokens is not None:
            self._output_tokens = (self._output_tokens or 0) + answer.output_tokens
        if (cost := answer.cost_usd) is not None:
            self._unknown[gate] -= 1
            self._recorded += cost
            self._largest[gate] = max(cost, self._largest.get(gate, cost))

    def next_call_usd(self, gate: str) -> Decimal:
        return max(self._largest.get(gate, Decimal(0)), self.budget.least_call_usd.get(gate, Decimal(0)))

    def knows_a_price_of(self, gate: str) -> bool:
        """Without one, the cap could never stop the gate's calls."""
        return gate in self._largest or gate in self.budget.least_call_usd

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
            **({} if self._output_tokens is None else {"outputTokens": self._output_tokens}),
        }
