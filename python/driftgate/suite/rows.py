"""One row for each answer that was expected, whether or not it came."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from driftgate.decisions.exchange import parse_reply
from driftgate.decisions.model import Model
from driftgate.decisions.nesting import DEEPEST
from driftgate.decisions.systemone import SystemOne
from driftgate.gates.endpoint import kept_exchange
from driftgate.records.documents import Record
from driftgate.runs.journal import Call
from driftgate.scoring.table import NOT_RUN
from driftgate.suite.askers import model_of
from driftgate.suite.cases import Case, Label
from driftgate.suite.reading import LONGEST_SHOWN, Reading, read_answers, shortened

_UNREADABLE = f"not a JSON object with unique keys, at most {DEEPEST} deep"


@dataclass(frozen=True, slots=True)
class Row:
    configuration: str
    case: Case
    question: str
    reading: Reading
    call: Call | None
    served_model: str | None

    @property
    def type(self) -> str:
        kind: str = self.case.questions[self.question]["type"]
        return kind

    @property
    def expected(self) -> Label:
        return self.case.expected[self.question]

    @property
    def matches(self) -> bool:
        return self.reading.status == "valid" and self.reading.label == self.expected

    @property
    def error(self) -> Decimal | None:
        """How far a valid Score lies from its level, before rounding."""
        value = self.reading.value
        return abs(value - int(self.expected)) if self.type == "score" and value is not None else None

    def to_json(self) -> Record:
        return {
            "configuration": self.configuration,
            "case": self.case.id,
            "domain": self.case.domain,
            "question": self.question,
            "type": self.type,
            "expected": self.expected,
            "status": self.reading.status,
            "answer": self.reading.label,
            "raw": self.reading.raw,
            "match": self.matches,
            "problem": self.reading.problem,
            "servedModel": self.served_model,
            "elapsedMs": self.call and self.call.latency_ms,
        }


def rows_of(settings: Record, case: Case, call: Call | None) -> Iterator[Row]:
    """`settings` is the configuration's entry in suite.json."""
    readings, served = _read_call(model_of(settings), case, call)
    model = served[:LONGEST_SHOWN] if isinstance(served, str) else None
    for question, reading in readings.items():
        yield Row(settings["id"], case, question, reading, call, model)


def _read_call(model: Model, case: Case, call: Call | None) -> tuple[Mapping[str, Reading], Any]:
    """A reading for each question, and whatever the reply gives as its model."""
    failure = call.answer.failure if call else NOT_RUN
    text = str(call.answer.evidence.get("reply") or "") if call else ""
    if failure not in (None, "malformed-answer"):
        reading = Reading("unavailable", raw=shortened(text) or None, problem=failure)
    elif (reply := parse_reply(text)) is None:
        reading = Reading("invalid", raw=shortened(text) or None, problem=_UNREADABLE)
    elif call and not isinstance(model, SystemOne):
        read = model.read(case.state, case.questions, kept_exchange(call.answer))
        return read_answers(case.questions, {"answers": read.answers}), read.served_model
    else:
        return read_answers(case.questions, reply), reply.get("model")
    return dict.fromkeys(case.questions, reading), None
