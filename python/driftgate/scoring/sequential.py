"""Sequential designs: gates take the items in a seeded order, and stop once the rest would change nothing.

A criterion is decided when every count that the whole corpus could still hold gives it the same state. So
a stopped study reaches the fixed design's verdict, except with the registered risk at each bound.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import ceil

from driftgate.records.hashing import sha256
from driftgate.scoring.baselines import chosen_baseline, resolved
from driftgate.scoring.criteria import Finding
from driftgate.scoring.design import CASCADE, Criterion, Design, State
from driftgate.scoring.failures import may_be_the_hour
from driftgate.scoring.judgements import answered_rightly, is_primary, judge_all
from driftgate.scoring.sequential_criteria import (
    ANY_STATE,
    States,
    cost_states,
    rate_bounds,
    rate_states,
    tallies,
)
from driftgate.scoring.table import NOT_RUN, Item, Outcome

RISK = 0.025
"""What `new --sequential` registers."""

_MOST_LOOKS = 100
_FIRST_LOOKS = (10, 20, 30, 40)


def in_order(ids: Iterable[str], seed: int) -> list[str]:
    """The order in which every gate takes the items."""
    return sorted(ids, key=lambda item: sha256(f"{seed}:{item}".encode()))


def looks(items: int) -> list[int]:
    """After how many items the rule is applied: each hundredth of a study, and four times early on."""
    spacing = max(1, ceil(items / _MOST_LOOKS))
    return sorted(n for n in {*_FIRST_LOOKS, *range(0, items, spacing)} if _FIRST_LOOKS[0] <= n < items)


def gate_stops(design: Design, items: Sequence[Item]) -> dict[str, int]:
    """For each gate that may stop early, how many items of the order it needed."""
    return Stopping(design, items).stops


class Stopping:
    """The stopping rule, replayed on the calls made so far. In a fixed design no gate stops."""

    def __init__(self, design: Design, items: Sequence[Item], stops: dict[str, int] | None = None) -> None:
        """With `stops`, the gates are taken to have stopped there."""
        self._design = design
        self._items = self._ordered = items
        self.stops: dict[str, int] = dict(stops or {})
        if design.sequential is None:
            return
        self._risk = design.sequential.risk
        by_id = {item.id: item for item in items}
        self._ordered = [by_id[item] for item in in_order(by_id, design.sequential.seed)]
        best = chosen_baseline(design, items)
        self._claimed = [resolved(each, best) for each in design.criteria]
        self._validity = design.validity and resolved(design.validity, best)
        others = [resolved(each, best) for each in (*design.reported_criteria, design.validity) if each]
        # A cost is slow to judge, so it is looked at last.
        self._criteria = sorted([*self._claimed, *others], key=lambda each: each.kind == "point-ratio")
        judged = {
            name: {each.item.id: each for each in own} for name, own in judge_all(design, items).items()
        }
        self._tallies = {
            each: list(tallies(each, design, self._ordered, judged))
            for each in self._criteria
            if each.kind != "point-ratio"
        }
        self._finished = {
            gate: next((n for n, item in enumerate(self._ordered) if item.id not in judged[gate]), len(items))
            for gate in design.gates
        }
        if stops is None:
            self._replay()

    def extent(self, *contenders: str) -> int:
        """How many items of the order count for all of these contenders."""
        stops = (self.stops[gate] for gate in self._gates(*contenders) if gate in self.stops)
        return min(stops, default=len(self._items))

    def spared(self, contender: str) -> Sequence[Item]:
        """The items that come after a contender's stop."""
        return self._ordered[self.extent(contender) :]

    def counted_items(self) -> Sequence[Item]:
        """The table without the calls made past a stop, so that no figure depends on what was in flight."""
        if not self.stops:
            return self._items
        place = {item.id: n for n, item in enumerate(self._ordered)}

        def trimmed(item: Item) -> Item:
            past = [gate for gate, stop in self.stops.items() if place[item.id] >= stop]
            unmade = {gate: (Outcome(failure=NOT_RUN),) * len(item.calls[gate]) for gate in past}
            return replace(item, calls={**item.calls, **unmade})

        return [trimmed(item) for item in self._items]

    def adjusted(self, criterion: Criterion, finding: Finding) -> Finding:
        """A finding on the counted items, with the state and interval that hold although a gate stopped."""
        n = self.extent(criterion.gate, criterion.compared_with)
        if n == len(self._items):
            return finding
        figures = finding.figures
        if criterion in self._tallies and self._is_reached(criterion, n) and figures["interval"]["n"]:
            lower, upper = rate_bounds(criterion, self._tallies[criterion][n - 1], self._design.z, self._risk)
            figures = {**figures, "interval": {**figures["interval"], "lower": lower, "upper": upper}}
        return Finding(self._state(criterion, n), figures)

    def _replay(self) -> None:
        # An outage belongs to an hour, not to an item, so a stop must also hold without it.
        fair = answered_rightly(self._items, may_be_the_hour)
        tables = [self, Stopping(self._design, fair, stops={})] if fair else [self]
        for n in looks(len(self._items)):
            running = [gate for gate, done in self._finished.items() if done >= n and gate not in self.stops]
            if not running:
                break
            for table in tables:
                running = table._stopping_at(n, running)
            for table in tables:
                table.stops |= dict.fromkeys(running, n)

    def _stopping_at(self, n: int, running: list[str]) -> list[str]:
        refuted = [each for each in self._tallies if self._state(each, n) == "refuted"]
        claim_lost = {each.gate for each in refuted if each in self._claimed}
        failed = {each.gate for each in refuted}

        def is_open(criterion: Criterion) -> bool:
            is_moot = criterion.gate in (claim_lost if criterion in self._claimed else failed)
            has_ended = self.extent(criterion.gate, criterion.compared_with) < n
            return not is_moot and not has_ended and self._state(criterion, n) is None

        def may_stop(gate: str) -> bool:
            needing = [each for each in self._criteria if gate in self._gates(each.gate, each.compared_with)]
            return gate in claim_lost or (bool(needing) and not any(map(is_open, needing)))

        return [gate for gate in running if may_stop(gate)]

    def _state(self, criterion: Criterion, n: int) -> State | None:
        """The criterion's state if it is decided after n items, or where one of its gates stopped."""
        validity = self._validity
        if validity and criterion.kind == "paired-difference" and criterion.compared_with == validity.gate:
            fitness = self._state(validity, n)
            if fitness in (None, "refuted"):
                return fitness and "uninformative"
        states = self._states(criterion, min(n, self.extent(criterion.gate, criterion.compared_with)))
        if criterion == validity and states and "refuted" not in states:
            return "passes"
        return next(iter(states)) if len(states) == 1 else None

    def _states(self, criterion: Criterion, n: int) -> States:
        if not self._is_reached(criterion, n):
            return ANY_STATE
        if criterion in self._tallies:
            return rate_states(criterion, self._tallies[criterion][n - 1], self._design.z, self._risk)
        total = sum(map(is_primary, self._items))
        return cost_states(criterion, self._design, self._ordered[:n], total, self._risk)

    def _is_reached(self, criterion: Criterion, n: int) -> bool:
        return all(self._finished[gate] >= n for gate in self._gates(criterion.gate, criterion.compared_with))

    def _gates(self, *contenders: str) -> set[str]:
        """The gates whose calls these contenders rest on."""
        names, cascade = set(contenders), self._design.cascade
        if cascade and CASCADE in names:
            names |= {cascade.fast_gate, cascade.escalate_to}
        return names & self._design.gates.keys()
