"""Shows on stderr how far a gate's calls have come, with the running spend."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from driftgate.records.money import spell_spend
from driftgate.runs.ledger import Ledger

T = TypeVar("T")

_SECONDS_BETWEEN_LOG_LINES = 10


def with_progress(gate: str, pending: Sequence[T], ledger: Ledger) -> Iterator[T]:
    """Yields each of `pending`. A terminal gets one line that updates; a log gets a line now and then."""
    on_terminal = sys.stderr.isatty()
    shown = time.monotonic()

    def show(done: int, end: str) -> None:
        spend = f"{spell_spend(ledger.total_usd, ledger.budget.cap_usd)} on the ledger"
        print(f"{gate}: {done}/{len(pending)} calls, {spend}", end=end, file=sys.stderr, flush=True)

    done = 0
    try:
        for each in pending:
            if on_terminal or time.monotonic() - shown > _SECONDS_BETWEEN_LOG_LINES:
                show(done, "\r" if on_terminal else "\n")
                shown = time.monotonic()
            yield each
            done += 1
    finally:
        show(done, "\n")
