"""Makes calls so that, whenever the process dies, none is repeated and none escapes the ledger."""

import json
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from driftgate.errors import DriftgateError
from driftgate.gates.gate import Answer, Interrupted
from driftgate.records.chain import ChainFile
from driftgate.records.documents import Record
from driftgate.records.hashing import sha256
from driftgate.records.money import spell
from driftgate.records.tool import tool_identity
from driftgate.runs.clock import stamp
from driftgate.runs.journal import JOURNAL, Call, CallKey, calls_in, outcome_fields
from driftgate.runs.ledger import Budget, Ledger
from driftgate.runs.lock import locked

SPEND_CAP = "spend-cap"
ROOM_FOR_AN_ANSWER = 8 * 2**20


class Stopped(DriftgateError):
    """The protocol ended a gate's run early. The journal says so, and the results are partial."""


class Runner:
    """Use `open_runner`, or hold the folder's lock."""

    def __init__(self, folder: Path, budget: Budget) -> None:
        self._folder = folder
        self._file = ChainFile("journal", folder / JOURNAL)
        self.journal = self._file.chain
        self.calls = calls_in(self.journal)
        self.ledger = Ledger(budget, self.calls)
        self._started = {call.key for call in self.calls}
        self._start: Record = {}
        if torn := self.journal.torn:
            self._write("recovered", {"droppedBytes": len(torn), "droppedSha256": sha256(torn)})

    def close(self) -> None:
        self._file.close()

    def has_started(self, key: CallKey) -> bool:
        return key in self._started

    def start(
        self, gate: str, identity: Mapping[str, Any], terms_sha256: str, not_before: str, series: int = 0
    ) -> Record:
        """Records what answers the calls that follow, and under which registration, amendment or freeze."""
        self._start = self._write(
            "start",
            {
                "schemaVersion": 1,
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
        """Makes one call. Raises Stopped, before the call, if it could pass the cap."""
        if key in self._started:
            raise ValueError(f"{key} was already made")
        if paid:
            self._check_budget(key.gate)
        intent = {"gate": key.gate, "item": key.item, "run": key.run, "mode": key.mode, "paid": paid}
        with _finishing_before_interrupt():
            intent = self._write("intent", intent)
            self._started.add(key)
            self._file.sync()
            began = time.perf_counter()
            try:
                answer = make()
            except Interrupted as interrupted:
                self._write_outcome(interrupted.answer, began)
                raise
            latency_ms = self._write_outcome(answer, began)
        call = Call(key, self._start, intent, answer, latency_ms)
        self.calls.append(call)
        self.ledger.add(call)
        return call

    def stop(self, reason: str, detail: str) -> Stopped:
        """Records that the started gate stops here. Raise what it returns."""
        gate = {"gate": self._start["gate"], "series": self._start["series"]}
        self._write("stop", {**gate, "reason": reason, "detail": detail})
        return Stopped(detail)

    def _check_budget(self, gate: str) -> None:
        ledger = self.ledger
        if not ledger.allows(gate):
            raise self.stop(
                SPEND_CAP,
                f"the ledger stands at ${spell(ledger.total_usd)}, and one more {gate} call of up to "
                f"${spell(ledger.next_call_usd(gate))} would pass the cap of ${spell(ledger.budget.cap_usd)}",
            )
        if shutil.disk_usage(self._folder).free < ROOM_FOR_AN_ANSWER:
            raise DriftgateError(
                f"{self._folder}: the disk is too full to be sure of keeping a paid answer. "
                "Free some space and run again; the run resumes where it stopped."
            )

    def _write_outcome(self, answer: Answer, began: float) -> float:
        latency_ms = round((time.perf_counter() - began) * 1000, 1)
        self._write("outcome", {"latencyMs": latency_ms, **outcome_fields(answer)})
        return latency_ms

    def _write(self, kind: str, fields: Record) -> Record:
        return self._file.append({"type": kind, "at": stamp(), **fields})


@contextmanager
def open_runner(folder: Path, budget: Budget) -> Iterator[Runner]:
    with locked(folder), closing(Runner(folder, budget)) as runner:
        yield runner


@contextmanager
def _finishing_before_interrupt() -> Iterator[None]:
    """A call cut off is an abstention for good, so the first Ctrl-C lets it end."""
    previous = signal.getsignal(signal.SIGINT)
    if (
        previous is not signal.default_int_handler
        or threading.current_thread() is not threading.main_thread()
    ):
        yield
        return

    def defer(*_: object) -> None:
        signal.signal(signal.SIGINT, previous)
        print("\nStopping after this call. Press Ctrl-C again to give it up.", file=sys.stderr)

    signal.signal(signal.SIGINT, defer)
    try:
        yield
    finally:
        interrupted = signal.signal(signal.SIGINT, previous) is not defer
    if interrupted:
        raise KeyboardInterrupt
