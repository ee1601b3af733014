"""The order in which a gate takes the items, and where a sequential design lets it stop."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from driftgate.runs.journal import JOURNAL, Call, counted_calls
from driftgate.scoring.design import Design
from driftgate.scoring.sequential import gate_stops, in_order, looks
from driftgate.study.folder import Study
from driftgate.study.results.items import current_calls, items_of


def item_order(study: Study) -> list[str]:
    """By id, unless a sequential design registers a seed."""
    ids, sequential = [entry["id"] for entry in study.corpus.entries], study.design.sequential
    return in_order(ids, sequential.seed) if sequential else ids


def gate_order(design: Design) -> list[str]:
    """In a sequential design reviewers go last: the cheap gates' answers may let them stop sooner."""
    return sorted(design.gates, key=lambda name: bool(design.sequential) and design.gates[name].reviews)


def stopped_gates(study: Study, calls: Iterable[Call]) -> dict[str, int]:
    """For each gate that these calls let stop, how many items it needed."""
    if study.design.sequential is None:
        return {}
    return gate_stops(study.design, items_of(study, current_calls(study, calls)))


class EarlyStop:
    """Applies the stopping rule to one gate, whenever its finished items reach the rule's next look."""

    def __init__(self, study: Study, gate: str, earlier: Sequence[Call]) -> None:
        self._study = study
        self._gate = gate
        self._order = item_order(study)
        self._calls = current_calls(study, earlier)
        self._runs = Counter(call.key.item for call in self._calls if call.key.gate == gate)
        self._looks = looks(len(self._order))
        self._finished = self._looks_passed = 0
        self.is_reached = False
        self._look()

    def add(self, call: Call) -> None:
        """Takes a call that has ended and counts."""
        self._calls.append(call)
        self._runs[call.key.item] += 1
        self._look()

    def _look(self) -> None:
        runs = self._study.design.gates[self._gate].runs
        while self._finished < len(self._order) and self._runs[self._order[self._finished]] == runs:
            self._finished += 1
        passed = bisect_right(self._looks, self._finished)
        if passed > self._looks_passed and not self.is_reached:
            self._looks_passed = passed
            self.is_reached = self._gate in stopped_gates(self._study, self._calls)


def calls_out_of_order(study: Study, calls: Iterable[Call]) -> Iterator[str]:
    """The first call that did not start in the registered order, as when earlier ones were taken out."""
    order = item_order(study)
    started: Counter[tuple[str, int]] = Counter()
    for key in (call.key for call in counted_calls(calls) if call.key.attempt == 1):
        gate = study.design.gates.get(key.gate)
        if gate is None or key.series != study.terms.series(key.gate):
            continue
        place = started[key.gate, key.series] // gate.runs
        started[key.gate, key.series] += 1
        if order[place : place + 1] != [key.item]:
            yield f"{JOURNAL}: {key.gate} was asked about {key.item} out of the registered order"
            return
