"""Reads the answers in a reply, by the protocol's fixed rules.

Numbers are taken from the reply's text as decimals, so no binary rounding can move one across a
threshold. Nothing is clamped or coerced: a value of the wrong type or range is invalid.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from typing import Any, Literal, get_args

from driftgate.decisions.model import Abstention
from driftgate.decisions.usage import was_cut
from driftgate.suite.cases import Label

Status = Literal["valid", "unresolved", "invalid", "missing", "unavailable"]
STATUSES: tuple[Status, ...] = get_args(Status)

_HALF = Decimal("0.5")
LONGEST_SHOWN = 200


@dataclass(frozen=True, slots=True)
class Reading:
    status: Status
    label: Label | None = None
    value: Decimal | None = None
    """A valid Noul or Score, unrounded."""
    raw: str | None = None
    """What was returned, for people to read."""
    problem: str | None = None


def read_answers(questions: Mapping[str, Mapping[str, Any]], reply: Mapping[str, Any]) -> dict[str, Reading]:
    """One reading for every question asked, whatever the reply holds. Its fractions must be Decimals."""
    answers = reply.get("answers")
    if not isinstance(answers, dict):
        return dict.fromkeys(questions, _invalid(reply, "the reply has no object of answers"))
    if was_cut(reply):
        return dict.fromkeys(questions, Reading("unavailable", problem="the server cut the case short"))
    return {name: _read(question, answers.get(name)) for name, question in questions.items()}


def shortened(text: str) -> str:
    return text if len(text) <= LONGEST_SHOWN else f"{text[:LONGEST_SHOWN]} ..."


def _read(question: Mapping[str, Any], answer: Any) -> Reading:
    kind = question["type"]
    if answer is None:
        return Reading("missing", problem="the reply has no answer to this question")
    if isinstance(answer, Abstention):
        return Reading("missing", problem=f"the model abstained: {answer.reason}")
    if isinstance(answer, dict) and answer.get("type") == "refusal":
        return Reading("missing", problem="the model refused")
    if not isinstance(answer, dict) or answer.get("type") != kind:
        return _invalid(answer, f"not an answer of type {kind}")
    if kind == "choice":
        return _read_choice(question["criteria"], answer)

    value: Any = answer.get(kind)
    highest = 1 if kind == "noul" else len(question["criteria"]) - 1
    if not _is_within(value, highest):
        return _invalid(value, f"not a number from 0 to {highest}")
    value = Decimal(value)
    # For a value that is not negative, rounding halves up is floor(value + 0.5) with no sum to round.
    label = value >= _HALF if kind == "noul" else int(value.to_integral_value(ROUND_HALF_UP))
    return Reading("valid", label, value, _shown(value))


def _read_choice(options: Mapping[str, Any], answer: Mapping[str, Any]) -> Reading:
    if (label := answer.get("choice")) is not None:
        if isinstance(label, str) and label in options:
            return Reading("valid", label, raw=label)
        return _invalid(label, "not one of the options")

    odds = answer.get("probabilities")
    if not (isinstance(odds, dict) and odds and odds.keys() <= options.keys()):
        return _invalid(odds, "neither a label nor probabilities of the options")
    if not all(_is_within(p, 1) for p in odds.values()):
        return _invalid(odds, "a probability is not a number from 0 to 1")
    highest = max(odds.values())
    if odds.keys() != options.keys() and highest <= 1 - sum(odds.values()):
        return _invalid(odds, "an option that is left out could be the most probable")
    leaders = [label for label, p in odds.items() if p == highest]
    if len(leaders) > 1:
        return Reading("unresolved", raw=_shown(odds), problem=f"a tie of {', '.join(leaders)}")
    return Reading("valid", leaders[0], raw=_shown(odds))


def _is_within(value: Any, highest: int) -> bool:
    return type(value) in (int, Decimal) and 0 <= value <= highest


def _invalid(value: Any, problem: str) -> Reading:
    return Reading("invalid", raw=_shown(value), problem=problem)


def _shown(value: Any) -> str:
    return shortened(str(value) if isinstance(value, Decimal) else json.dumps(value, default=float))
