"""What an audit can prove from a journal alone, for a study or a suite."""

from collections.abc import Callable, Iterator, Sequence

from driftgate.errors import Mismatch
from driftgate.records.chain import Chain
from driftgate.runs.journal import JOURNAL, Call, CallKey
from driftgate.runs.ledger import Budget, Ledger


def repeated_calls(calls: Sequence[Call]) -> Iterator[str]:
    seen: set[CallKey] = set()
    for call in calls:
        if call.key in seen:
            yield f"{JOURNAL}: {call.key.gate} was called twice for {call.key.item}, run {call.key.run}"
        seen.add(call.key)


def calls_past_the_cap(calls: Sequence[Call], budget_of: Callable[[Call], Budget]) -> Iterator[str]:
    """Replays the ledger line by line, holding each paid call to the budget that was in force for it."""
    paid = [call for call in calls if call.intent["paid"]]
    if not paid:
        return
    by_line = {line: call for call in paid for line in (call.intent_line, call.outcome_line) if line}
    ledger = Ledger(budget_of(paid[0]))
    for line, call in sorted(by_line.items()):
        if line == call.outcome_line:
            ledger.settle(call.key.gate, call.answer)
            continue
        ledger.budget = budget_of(call)
        if not ledger.allows(call.key.gate):
            yield f"{JOURNAL}: the cap did not allow the {call.key.gate} call for {call.key.item}"
        ledger.reserve(call.key.gate)


def lost_tail(journal: Chain, known_head: str | None, known_from: str) -> str | None:
    """A chain cannot show that its last lines were cut off, but a head hash kept elsewhere can."""
    if journal.up_to(known_head) is not None:
        return None
    return (
        f"{JOURNAL}: lacks the line {known_head}, which {known_from} names: lines were removed or rewritten"
    )


def refuse_lost_tail(journal: Chain, known_head: str | None, known_from: str) -> None:
    """Calls that fell off the journal's end would be made, and paid for, a second time."""
    if problem := lost_tail(journal, known_head, known_from):
        raise Mismatch(problem)
