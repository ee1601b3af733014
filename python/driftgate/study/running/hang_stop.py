"""The protocol's stop for a gate that keeps timing out."""

from collections.abc import Iterable

from driftgate.gates.gate import INTERRUPTED
from driftgate.records.documents import Record
from driftgate.runs.journal import Call
from driftgate.scoring.decide import exact

HANG_STOP = "hang-stop"


class HangStop:
    def __init__(self, settings: Record, counted: Iterable[Call] = ()) -> None:
        self._rule = settings.get("hangStop")
        self._completed = self._timeouts = 0
        for call in counted:
            self.add(call)

    def add(self, call: Call) -> None:
        self._completed += call.answer.failure != INTERRUPTED
        self._timeouts += call.answer.failure == "timeout"

    def reason(self) -> str | None:
        rule = self._rule
        if not rule or self._completed < rule["minRuns"]:
            return None
        if self._timeouts <= exact(rule["fraction"]) * self._completed:
            return None
        return f"{self._timeouts} of {self._completed} runs timed out, more than {rule['fraction']:.0%}"
