"""Keeps an executor's calls in the journal: whenever the process dies, none is repeated or off the ledger."""

import json
import re
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from driftgate.errors import DriftgateError, Unavailable
from driftgate.gates.gate import Answer, Interrupted, OverCap
from driftgate.gates.programs import without_folders
from driftgate.records.chain import ChainFile
from driftgate.records.documents import Record
from driftgate.records.hashing import sha256
from driftgate.records.tool import tool_identity
from driftgate.runs.clock import stamp
from driftgate.runs.executor import Executor, Reservation
from driftgate.runs.interrupts import deferred_interrupt
from driftgate.runs.journal import (
    FORMAT,
    JOURNAL,
    Call,
    CallKey,
    call_of,
    calls_in,
    last_stop,
    outcome_fields,
)
from driftgate.runs.ledger import Budget
from driftgate.runs.lock import locked

SPEND_CAP = "spend-cap"
WAITING = "waiting"
ROOM_FOR_AN_ANSWER = 8 * 2**20

_QUERY = re.compile(r"(?<=\S)\?\S+")


class Stopped(DriftgateError):
    """The protocol ended a gate's run early. The journal says so, and the results are partial."""


@dataclass
class Flight:
    """A call whose intent is on disk. `fly` makes it, on any thread."""

    call: Call
    make: Callable[[], Answer]
    reservation: Reservation | None
    answer: Answer | None = None
    latency_ms: float = 0
    was_given_up: bool = False

    def fly(self) -> "Flight":
        began = time.perf_counter()
        try:
            self.answer = self.make()
        except Interrupted as interrupted:
            self.answer, self.was_given_up = interrupted.answer, True
        self.latency_ms = round((time.perf_counter() - began) * 1000, 1)
        return self


class Runner:
    """Use `open_runner`, or hold the folder's lock. Only one thread may use it."""

    def __init__(self, folder: Path, budget: Budget) -> None:
        self._folder = folder
        self._file = ChainFile("journal", folder / JOURNAL)
        self.journal = self._file.chain
        self.calls = calls_in(self.journal)
        self._executor = Executor(budget, self.calls)
        self.ledger = self._executor.ledger
        self._started = {call.key for call in self.calls}
        self._start: Record = {}
        self._in_flight = 0
        if torn := self.journal.torn:
            self._write("recovered", {"droppedBytes": len(torn), "droppedSha256": sha256(torn)})

    def close(self) -> None:
        self._file.close()

    def start(
        self, gate: str, identity: Mapping[str, Any], terms_sha256: str, not_before: str, series: int = 0
    ) -> Record:
        """Records what answers the calls that follow, and under which registration, amendment or freeze."""
        self._start = self._write(
            "start",
            {
                "schemaVersion": FORMAT,
                "gate": gate,
                "series": series,
                "termsSha256": terms_sha256,
                "notBefore": not_before,
                "tool": tool_identity(),
                # As it will read back, so that it can be compared with earlier starts.
                "identity": json.loads(json.dumps(dict(identity))),
            },
        )
        return self._start

    def call(self, key: CallKey, make: Callable[[], Answer], *, paid: bool) -> Call:
        """Makes one call, with no other in flight. Raises Stopped, before it, if it could pass the cap."""
        with deferred_interrupt():
            flight = self.begin(key, make, paid=paid)
            assert flight, "only a call in flight can make another wait"
            return self.end(flight.fly())

    def begin(
        self, key: CallKey, make: Callable[[], Answer], *, paid: bool, most_usd: Decimal | None = None
    ) -> Flight | None:
        """Reserves for a call and syncs its intent. None if it must wait for a call in flight to end."""
        if key in self._started:
            raise ValueError(f"{key} was already made")
        reservation = None
        if paid:
            if not self._has_disk_space():
                return None
            try:
                reservation = self._executor.reserve(key.gate, most_usd)
            except OverCap as over:
                raise self.stop(SPEND_CAP, str(over)) from None
            if reservation is None:
                return None
        fields = {"gate": key.gate, "item": key.item, "run": key.run, "mode": key.mode, "paid": paid}
        intent = self._write("intent", fields | ({"attempt": key.attempt} if key.attempt > 1 else {}))
        self._started.add(key)
        self.calls.append(call_of(self._start, intent, len(self.journal.entries)))
        self._in_flight += 1
        self._file.sync()
        return Flight(self.calls[-1], make, reservation)

    def end(self, flight: Flight) -> Call:
        """Records the outcome of a call that has flown, and settles its cost."""
        assert flight.answer is not None
        call = flight.call
        fields = {"intent": call.intent["sha256"], "latencyMs": flight.latency_ms}
        outcome = self._write("outcome", fields | outcome_fields(flight.answer))
        call.end(outcome, len(self.journal.entries))
        self._in_flight -= 1
        if flight.reservation:
            self._executor.settle(flight.reservation, flight.answer)
        if flight.was_given_up:
            raise KeyboardInterrupt
        return call

    def stop(self, reason: str, detail: str) -> Stopped:
        """Records that the started gate stops here. Raise what it returns."""
        gate = {"gate": self._start["gate"], "series": self._start["series"]}
        self._write("stop", {**gate, "reason": reason, "detail": detail})
        return Stopped(detail)

    def note_waiting(self, gate: str, series: int, why: Unavailable) -> None:
        """Records why a gate cannot go on, and what would let it, unless its last line already says so.

        A run that starts nothing writes nothing, so that its results are the same bytes on any machine.
        """
        if not self.journal.entries:
            return
        # An address's query may hold a key.
        detail, remedy = (_QUERY.sub("", without_folders(text)) for text in (why.reason, why.remedy))
        last = last_stop(self.journal, gate)
        if last is None or (last["reason"] == WAITING and last["detail"] != detail):
            fields = {"reason": WAITING, "detail": detail, "remedy": remedy}
            self._write("stop", {"gate": gate, "series": series, **fields})

    def _has_disk_space(self) -> bool:
        """For one more answer than are on their way. With none on its way, too little space is an error."""
        if shutil.disk_usage(self._folder).free >= ROOM_FOR_AN_ANSWER * (self._in_flight + 1):
            return True
        if self._in_flight:
            return False
        raise DriftgateError(
            f"{self._folder}: the disk is too full to be sure of keeping a paid answer. "
            "Free some space and run again; the run resumes where it stopped."
        )

    def _write(self, kind: str, fields: Record) -> Record:
        return self._file.append({"type": kind, "at": stamp(), **fields})


@contextmanager
def open_runner(folder: Path, budget: Budget) -> Iterator[Runner]:
    """The folder's runner, under its lock."""
    with locked(folder), closing(Runner(folder, budget)) as runner:
        yield runner
