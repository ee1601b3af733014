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
    """Replays the ledger, holding each paid call to the budget that was in force for it."""
    if not calls:
        return
    ledger = Ledger(budget_of(calls[0]))
    for call in calls:
        ledger.budget = budget_of(call)
        if call.intent["paid"] and not ledger.allows(call.key.gate):
            yield f"{JOURNAL}: the cap did not allow the {call.key.gate} call for {call.key.item}"
        ledger.add(call)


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
