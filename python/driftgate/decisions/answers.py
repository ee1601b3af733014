"""Typed answers, and the System One response that carries them. Nothing is rounded."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias, TypeVar

from driftgate.decisions.questions import Choice, Content, Noul, Question


@dataclass(frozen=True)
class NoulAnswer:
    noul: float
    """The probability that the statement holds."""
    confidence: float
    type: ClassVar[str] = "noul"


@dataclass(frozen=True)
class ChoiceAnswer:
    choice: str
    """The likeliest label; of equals, the first."""
    probabilities: dict[str, float]
    confidence: float
    type: ClassVar[str] = "choice"


@dataclass(frozen=True)
class ScoreAnswer:
    score: float
    """The expected level, which may lie between two."""
    legend: dict[str, Content]
    probabilities: dict[str, float]
    confidence: float
    type: ClassVar[str] = "score"


TypedAnswer: TypeAlias = NoulAnswer | ChoiceAnswer | ScoreAnswer
_Kind = TypeVar("_Kind", NoulAnswer, ChoiceAnswer, ScoreAnswer)


@dataclass(frozen=True)
class Response:
    model: str
    answers: Mapping[str, TypedAnswer]
    input_tokens: int

    @property
    def nouls(self) -> dict[str, NoulAnswer]:
        return self._only(NoulAnswer)

    @property
    def choices(self) -> dict[str, ChoiceAnswer]:
        return self._only(ChoiceAnswer)

    @property
    def scores(self) -> dict[str, ScoreAnswer]:
        return self._only(ScoreAnswer)

    def to_json(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "answers": {name: {"type": each.type, **vars(each)} for name, each in self.answers.items()},
            "usage": {"input_tokens": self.input_tokens, "output_tokens": 0},
        }

    def _only(self, kind: type[_Kind]) -> dict[str, _Kind]:
        return {name: each for name, each in self.answers.items() if isinstance(each, kind)}


def answer_from(question: Question, probabilities: Sequence[float]) -> TypedAnswer:
    """`probabilities` follow the question's options; a Noul's are false, then true."""
    if isinstance(question, Noul):
        return NoulAnswer(probabilities[1], max(probabilities))
    confidence = _concentration(probabilities)
    if isinstance(question, Choice):
        by_label = dict(zip(question.criteria, probabilities, strict=True))
        return ChoiceAnswer(max(by_label, key=by_label.__getitem__), by_label, confidence)
    expected = math.fsum(level * p for level, p in enumerate(probabilities))
    return ScoreAnswer(
        min(expected, len(probabilities) - 1.0),
        {str(level): text for level, text in enumerate(question.criteria)},
        {str(level): p for level, p in enumerate(probabilities)},
        confidence,
    )


def _concentration(probabilities: Sequence[float]) -> float:
    """1 when one option has all the weight, 0 when all have the same."""
    if len(probabilities) == 1:
        return 1.0
    entropy = -math.fsum(p * math.log(p) for p in probabilities if p > 0)
    return max(0.0, 1 - entropy / math.log(len(probabilities)))
