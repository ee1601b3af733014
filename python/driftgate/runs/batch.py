"""Makes one gate's calls, several at a time, through outages and rate limits.

The rules it keeps:
- Calls start in the order given, and each intent is on disk before its call leaves.
- After a failure that may be the service's, no call starts until a practice item has been answered.
- Calls then go one at a time until one is answered, and a few more failures in a row pause the run.
- Before it pauses or stops, the calls in flight are waited for and recorded.
"""

import sys
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from queue import Empty
from time import monotonic, sleep

from driftgate.gates.gate import Answer
from driftgate.runs.executor import Workers
from driftgate.runs.interrupts import deferred_interrupt
from driftgate.runs.journal import Call, CallKey
from driftgate.runs.outage import Service
from driftgate.runs.pace import Pace
from driftgate.runs.prices import PriceGuard
from driftgate.runs.progress import Progress
from driftgate.runs.runner import Flight, Runner
from driftgate.scoring.failures import was_turned_away

_RATE_LIMITED = "http-429"


@dataclass(frozen=True)
class Job:
    key: CallKey
    make: Callable[[], Answer]
    most_usd: Decimal | None = None
    """The most that it can cost, where that is known."""


@dataclass
class Batch:
    runner: Runner
    service: Service
    prices: PriceGuard
    paid: bool
    concurrency: int = 1
    is_made_again: Callable[[Call], bool] = lambda call: False
    """Whether the registration gives this call another attempt."""
    is_enough: Callable[[Call], bool] = lambda call: False
    """Is told of each call that counts, and says whether the rest may be left."""

    def run(self, jobs: Iterable[Job]) -> None:
        """Raises Paused when a service stays down, Stopped at the cap, and Unavailable without a price."""
        self._waiting = deque(jobs)
        self._workers: Workers[Flight] = Workers(self.concurrency)
        self._in_flight: dict[CallKey, tuple[Job, float]] = {}
        self._pace = Pace()
        self._has_enough = self._has_answered = self._is_unproven = False
        self._relapses = self._lost_in_a_row = 0
        self._progress = Progress(self.prices.gate, len(self._waiting), self.runner.ledger)
        with closing(self._progress):
            self._failed: list[Call] = []
            while self._waiting and not self._has_enough:
                self._recover()
                with deferred_interrupt() as is_interrupted:
                    self._call_until_trouble(is_interrupted)

    def _recover(self) -> None:
        failed, self._failed = self._failed, []
        limited = [call.answer for call in failed if call.answer.failure == _RATE_LIMITED]
        if limited:
            self._pace.slow_down(monotonic(), max(each.retry_after or 0 for each in limited))
            gap = self._pace.interval_at(monotonic())
            print(f"{self.prices.gate}: rate limited; calls now start {gap:.2g} s apart", file=sys.stderr)
        if failed:
            if self._is_unproven and was_turned_away(failed[-1].answer.failure):
                self._relapses += 1
                self._lost_in_a_row += not self.is_made_again(failed[-1])
                self.service.back_off(failed[-1], self._relapses, self._lost_in_a_row)
            # A service that fails every other call would answer one practice call before each lost item.
            self.service.wait_out(failed, in_a_row=2 if self._is_unproven else 1)
            self._is_unproven = True
            self._pace.note_start(monotonic())

    def _call_until_trouble(self, is_interrupted: Callable[[], bool]) -> None:
        while self._waiting and not (self._failed or self._has_enough or is_interrupted()):
            delay = self._pace.delay(monotonic())
            if self._workers.has_result:
                self._end_one()
            elif delay and self._workers.busy:
                with suppress(Empty):
                    self._end_one(timeout=delay)
            elif delay:
                sleep(delay)
            elif not self._start_one():
                self._end_one()
        while self._workers.busy:
            self._end_one()

    def _start_one(self) -> bool:
        """False if a call in flight must end first. It raises only when none is in flight."""
        if self._workers.is_full or (self._workers.busy and (self.prices.is_blind or self._is_unproven)):
            return False
        if self._has_answered:
            self.prices.after_an_answer()
        job = self._waiting[0]
        flight = self.runner.begin(job.key, job.make, paid=self.paid, most_usd=job.most_usd)
        if flight is None:
            return False
        self._in_flight[job.key] = self._waiting.popleft(), monotonic()
        self._pace.note_start(monotonic())
        self._workers.start(flight.fly)
        return True

    def _end_one(self, timeout: float | None = None) -> None:
        call = self.runner.end(self._workers.next_result(timeout))
        job, started = self._in_flight.pop(call.key)
        if self.service.may_be_down(call):
            self._failed.append(call)
        else:
            self._pace.note_answer(started)
            self._is_unproven = False
            self._relapses = self._lost_in_a_row = 0
        self._has_answered |= not call.answer.failure
        if self.is_made_again(call):
            self._waiting.appendleft(replace(job, key=job.key._replace(attempt=job.key.attempt + 1)))
        else:
            self._progress.advance()
            self._has_enough = self.is_enough(call)
