"""Uncounted calls that prove a gate works before it is shown a corpus item."""

import sys
from collections.abc import Mapping
from datetime import timedelta
from functools import partial

from driftgate.decisions.model import TOO_LONG
from driftgate.errors import Unavailable
from driftgate.gates.endpoint import describe_failure
from driftgate.gates.gate import LEAKED, Change, Gate
from driftgate.records.documents import Record
from driftgate.runs import clock
from driftgate.runs.journal import JOURNAL, Call, CallKey, Mode
from driftgate.runs.outage import Paused, Service
from driftgate.runs.runner import Runner
from driftgate.scoring.failures import is_overload, may_be_the_service

MOST_SKEW = timedelta(minutes=2)
_STALE_AFTER = timedelta(minutes=10)


class Preflight:
    """For one gate, after its `start` line."""

    def __init__(
        self, runner: Runner, gate: Gate, start: Record, items: Mapping[str, Change], *, dated: bool
    ) -> None:
        self._runner = runner
        self._gate = gate
        self._start = start
        self._name: str = start["gate"]
        self._items = items
        self._needs_date_header = dated

    def probe(self, wait_seconds: float | None) -> None:
        """Raises Unavailable unless the gate has no isolation probe, or has passed it."""
        probe = self._gate.probe()
        if probe is None:
            return

        def try_it() -> Call:
            key = self._key("probe", "isolation", len(self._earlier("probe")) + 1)
            return self._runner.call(key, probe, paid=self._gate.paid)

        # A leak is not a matter of luck, so trying again proves nothing.
        if not any(call.answer.failure == LEAKED for call in self._earlier("probe")):
            if any(call.key.mode == "probe" and not call.answer.failure for call in self._same_setup()):
                return
            call = try_it()
            if is_overload(call.answer.failure):
                call = Service(self._name, try_it, wait_seconds).wait_out([call])
            failure = call.answer.failure
            if failure is None:
                return
            if failure != LEAKED:
                raise (Paused if may_be_the_service(failure) else Unavailable)(
                    f"The isolation probe failed ({failure}), so no review was counted",
                    "Its transcript and the client's messages are in the last line of "
                    f"{JOURNAL}. Mend the cause and run again.",
                )
        raise Unavailable(
            "The isolation probe read the canary, so no review can count",
            "Mend the isolation, and say what changed in the gate's entry with `driftgate amend`.",
        )

    def practise_on_each(self) -> list[Call]:
        """One call on each practice item. Raises Paused if none works."""
        calls = [self._practise_on(item) for item in self._items]
        if not any(self._problem(call) is None for call in calls):
            raise self._failed(calls[-1])
        return calls

    def practise(self) -> Call:
        """One call on the practice item that has been tried least, of those not known to be too long."""
        calls = self._earlier("practice")
        tried = [call.key.item for call in calls]
        answered = {call.key.item for call in calls if not call.answer.failure}
        too_long = {call.key.item for call in calls if call.answer.failure == TOO_LONG} - answered
        return self._practise_on(min(self._items, key=lambda item: (item in too_long, tried.count(item))))

    def practise_until_it_works(self, service: Service) -> None:
        """Waits out an overloaded service, but not a wrong key or address. Raises Paused."""
        calls = self._same_setup()
        was_down = bool(calls) and service.may_be_down(calls[-1])
        if was_down:
            service.wait_as_asked(calls[-1])
        elif not self._gate.paid or self._is_known_to_work():
            return
        for _ in self._items:
            call = self.practise()
            if is_overload(call.answer.failure):
                call = service.wait_out([call])
            if self._problem(call) is None:
                return
        raise self._failed(call)

    def wait_for_the_servers_clock(self) -> None:
        """A server a little behind would date the first counted calls before notBefore."""
        sound = (call for call in reversed(self._same_setup()) if self._problem(call) is None)
        call = next(sound, None)
        if not (call and (served := clock.parse_date_header(call.answer.server_date))):
            return
        needed = clock.next_whole_second(clock.parse_stamp(self._start["notBefore"]))
        if served < needed:
            ended = clock.parse_stamp(call.intent["at"]) + timedelta(milliseconds=call.latency_ms or 0)
            until = ended + (needed - served)
            if (seconds := (until - clock.now()).total_seconds()) > 2:
                print(f"{self._name}: waiting {seconds:.0f} s for the server's clock", file=sys.stderr)
            clock.wait_until(until, longest=MOST_SKEW * 2)

    def _is_known_to_work(self) -> bool:
        """A key or a service may have gone since, so an old call vouches for nothing."""
        calls = self._same_setup()
        return (
            any(call.key.mode == "practice" and self._problem(call) is None for call in calls)
            and (calls[-1].key.mode != "practice" or self._problem(calls[-1]) is None)
            and clock.now() - clock.parse_stamp(calls[-1].intent["at"]) < _STALE_AFTER
        )

    def _practise_on(self, item: str) -> Call:
        run = sum(call.key.item == item for call in self._earlier("practice")) + 1
        key = self._key("practice", item, run)
        return self._runner.call(key, partial(self._gate.judge, self._items[item]), paid=self._gate.paid)

    def _problem(self, call: Call) -> str | None:
        if call.answer.failure or not self._needs_date_header:
            return call.answer.failure
        if (lag := _lag(call)) is None:
            return "the reply has no readable Date header, which the clock rule needs"
        if abs(lag) > MOST_SKEW:
            return f"clock skew: the server and this machine are {abs(lag).total_seconds():.0f} s apart"
        return None

    def _failed(self, call: Call) -> Paused:
        problem = describe_failure(call.answer) if call.answer.failure else self._problem(call)
        return Paused(
            f"The practice calls failed ({problem}), so no further item was used",
            "The replies are in the journal. Check the key, the endpoint and the clock, and run again.",
        )

    def _earlier(self, mode: Mode) -> list[Call]:
        return [call for call in self._of_this_series() if call.key.mode == mode]

    def _same_setup(self) -> list[Call]:
        return [call for call in self._of_this_series() if call.start["identity"] == self._start["identity"]]

    def _of_this_series(self) -> list[Call]:
        mine = (self._name, self._start["series"])
        return [call for call in self._runner.calls if (call.key.gate, call.key.series) == mine]

    def _key(self, mode: Mode, item: str, run: int) -> CallKey:
        return CallKey(self._name, item, run, mode, self._start["series"])


def _lag(call: Call) -> timedelta | None:
    served = clock.parse_date_header(call.answer.server_date)
    return None if served is None else clock.parse_stamp(call.intent["at"]) - served
