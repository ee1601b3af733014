"""Waits for a service that has failed, so that an outage costs the calls in flight and no further item."""

import sys
from collections.abc import Callable, Sequence
from datetime import timedelta
from time import sleep

from driftgate.errors import Unavailable
from driftgate.gates.endpoint import describe_failure
from driftgate.runs import clock
from driftgate.runs.journal import Call
from driftgate.scoring.failures import may_be_the_service

WAIT_SECONDS = 60.0
_LONGEST_BACKOFF_SECONDS = 60.0
# Fewer would pause a sound service that happens to fail on a few neighbouring items.
_MOST_LOST_IN_RELAPSES = 4


class Paused(Unavailable):
    """A service was tried and is not answering. Running again goes on from here."""


class Service:
    """What answers for one gate. `practise` makes one uncounted call to it."""

    def __init__(
        self,
        name: str,
        practise: Callable[[], Call],
        wait_seconds: float | None,
        is_suspect: Callable[[str | None], bool] = may_be_the_service,
    ) -> None:
        self._name = name
        self._practise = practise
        self._wait_seconds = WAIT_SECONDS if wait_seconds is None else wait_seconds
        self._is_suspect = is_suspect

    def may_be_down(self, call: Call) -> bool:
        """Whether the call failed in a way that the next one could share."""
        # Any proxy on the way can answer 413, so only a shorter request shows whose fault it is.
        return self._is_suspect(call.answer.failure) or call.answer.evidence.get("status") == 413

    def wait_out(self, failed: Sequence[Call], in_a_row: int = 1) -> Call:
        """Practises, ever less often, until so many calls in a row are answered. Raises Paused."""
        left, backoff = self._wait_seconds, 0.0
        while True:
            failure, asked = failed[-1].answer.failure, max(map(_seconds_still_asked, failed))
            if asked > left:
                raise self._paused(f"The service failed ({failure}), and asks for a wait of {asked:.0f} s")
            if delay := max(asked, min(backoff, left)):
                print(f"{self._name}: {failure}; trying a practice item in {delay:.0f} s", file=sys.stderr)
                sleep(delay)
            for _ in range(in_a_row):
                call = self._practise()
                if self.may_be_down(call):
                    break
            else:
                return call
            left -= delay + (call.latency_ms or 0) / 1000
            if left <= 0:
                raise self._paused(
                    f"The service still failed ({describe_failure(call.answer)}) "
                    f"after {self._wait_seconds:g} s"
                )
            failed, backoff = [call], min(2 * backoff or 1, _LONGEST_BACKOFF_SECONDS)

    def back_off(self, turned_away: Call, relapses: int, lost: int) -> None:
        """Waits for a service that answers practice items and turns the others away. Raises Paused.

        A cache or a limit on tokens can do that. `relapses` and `lost` count since an item was answered.
        """
        if lost >= _MOST_LOST_IN_RELAPSES or 2**relapses - 1 > self._wait_seconds:
            failure = describe_failure(turned_away.answer)
            raise self._paused(f"The service answers practice items, and fails on the others ({failure})")
        sleep(2 ** (relapses - 1))

    def wait_as_asked(self, earlier: Call) -> None:
        """Honours the Retry-After of an earlier run. One past the limit does not bar a new run."""
        if 0 < (asked := _seconds_still_asked(earlier)) <= self._wait_seconds:
            sleep(asked)

    def _paused(self, reason: str) -> Paused:
        remedy = "Check the service, the key and its credit, then run again. --wait gives it longer."
        return Paused(reason, remedy)


def _seconds_still_asked(call: Call) -> float:
    if not (call.ended_at and call.answer.retry_after):
        return 0
    passed = max(clock.now() - clock.parse_stamp(call.ended_at), timedelta(0))
    return max(call.answer.retry_after - passed.total_seconds(), 0)
