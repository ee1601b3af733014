"""Shows on stderr how far a gate's calls have come, with the running spend and the time left."""

import sys
from time import monotonic

from driftgate.records.money import spell_spend
from driftgate.runs.clock import spell_duration
from driftgate.runs.ledger import Ledger

_SECONDS_BETWEEN_LOG_LINES = 10
_BAR_WIDTH = 20
_ERASE_TO_END = "\x1b[K"


class Progress:
    """A terminal gets one bar that updates; a log gets a line now and then."""

    def __init__(self, gate: str, total: int, ledger: Ledger) -> None:
        self._gate = gate
        self._total = total
        self._ledger = ledger
        self._done = 0
        self._began = self._shown = monotonic()
        self._on_terminal = sys.stderr.isatty()
        if self._on_terminal:
            self._show()

    def advance(self) -> None:
        self._done += 1
        if self._on_terminal or monotonic() - self._shown > _SECONDS_BETWEEN_LOG_LINES:
            seconds_left = (monotonic() - self._began) / self._done * (self._total - self._done)
            self._show(f", about {spell_duration(seconds_left)} left")

    def close(self) -> None:
        self._show()
        if self._on_terminal:
            print(file=sys.stderr)

    def _show(self, time_left: str = "") -> None:
        spend = spell_spend(self._ledger.total_usd, self._ledger.budget.cap_usd)
        line = f"{self._done}/{self._total} calls, {spend} on the ledger{time_left}"
        if self._on_terminal:
            bar = "#" * (_BAR_WIDTH * self._done // max(self._total, 1))
            line = f"{self._gate}: [{bar:-<{_BAR_WIDTH}}] {line}{_ERASE_TO_END}\r"
        else:
            line = f"{self._gate}: {line}\n"
        print(line, end="", file=sys.stderr, flush=True)
        self._shown = monotonic()
