"""Choice, Noul and Score questions, and the System One request that carries them.

A question checks itself when it is made, so one built in Python and one read from JSON obey the same rules.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

from driftgate.errors import InputError

MAX_REQUEST_BYTES = 8 * 2**20
MAX_QUESTIONS = 64
MAX_OPTIONS = 255
MAX_LEVELS = 10

Content: TypeAlias = str | dict[str, Any] | list[Any]
"""Text, or a JSON object or array."""

Location: TypeAlias = tuple[str | int, ...]


class InvalidRequest(InputError):
    """A request or a question breaks the protocol at `location`."""

    def __init__(self, location: Location, problem: str, source: str = "") -> None:
        field = ".".join(str(step) if str(step).isidentifier() else json.dumps(step) for step in location)
        super().__init__(": ".join(part for part in (source, field, problem) if part))
        self.location = location
        self.problem = problem

    def within(self, *steps: str, source: str = "") -> "InvalidRequest":
        return InvalidRequest((*steps, *self.location), self.problem, source)


class Refused(InputError):
    """A valid request that the model cannot read whole. `counts` says by how much, as JSON."""

    def __init__(self, message: str, counts: Mapping[str, Any]) -> None:
        super().__init__(message)
        self.counts = counts


@dataclass(frozen=True)
class Noul:
    """Does a statement hold? `criteria` may describe `"true"` and `"false"`."""

    instructions: Content | None = None
    criteria: Mapping[str, Content | None] | None = None
    type: ClassVar[str] = "noul"

    def __post_init__(self) -> None:
        _check_instructions(self.instructions)
        if self.criteria is not None:
            _check_descriptions(self.criteria, 'an object with "true" and "false"')
            if unknown := [key for key in self.criteria if key not in ("true", "false")]:
                raise InvalidRequest(("criteria", unknown[0]), 'expected only "true" and "false"')


@dataclass(frozen=True)
class Choice:
    """Which label fits? `criteria` maps each label to its description, or to None."""

    instructions: Content | None
    criteria: Mapping[str, Content | None]
    type: ClassVar[str] = "choice"

    def __post_init__(self) -> None:
        _check_instructions(self.instructions)
        _check_descriptions(self.criteria, "an object from each label to its description or null")
        _check_count(self.criteria, 1, MAX_OPTIONS, "options", "criteria")


@dataclass(frozen=True)
class Score:
    """Which level fits? `criteria` describes the levels, from 0 upward."""

    instructions: Content | None
    criteria: Sequence[Content]
    type: ClassVar[str] = "score"

    def __post_init__(self) -> None:
        _check_instructions(self.instructions)
        if not isinstance(self.criteria, list | tuple):
            raise _unexpected(("criteria",), "a list of levels", self.criteria)
        _check_count(self.criteria, 2, MAX_LEVELS, "levels", "criteria")
        for level, description in enumerate(self.criteria):
            check_content(description, "criteria", level)


Question: TypeAlias = Noul | Choice | Score
_TYPES: dict[str, type[Question]] = {"noul": Noul, "choice": Choice, "score": Score}


@dataclass(frozen=True)
class Request:
    state: Content
    questions: Mapping[str, Question]


def parse_request(document: Any, source: str = "") -> Request:
    """Fields that only route or trace a request, `model` among them, are left to the caller."""
    if not isinstance(document, dict):
        raise _unexpected((), "an object with a state and questions", document).within(source=source)
    try:
        if document.get("assets"):
            raise InvalidRequest(("assets",), "images are not supported")
        check_content(document.get("state"), "state")
    except InvalidRequest as error:
        raise error.within(source=source) from None
    return Request(document["state"], parse_questions(document.get("questions"), source))


def parse_questions(document: Any, source: str = "") -> dict[str, Question]:
    """The `questions` of a request, in their order."""
    questions = {}
    try:
        _check_ids(document)
        for name, question in document.items():
            try:
                questions[name] = parse_question(question)
            except InvalidRequest as error:
                raise error.within("questions", name) from None
    except InvalidRequest as error:
        raise error.within(source=source) from None
    return questions


def parse_question(document: Any, source: str = "") -> Question:
    try:
        if not isinstance(document, Mapping):
            raise _unexpected((), "an object with a type", document)
        kind = document.get("type")
        if not isinstance(kind, str) or kind not in _TYPES:
            raise _unexpected(("type",), '"choice", "noul" or "score"', kind)
        # A misspelt field, if ignored, would change what is asked.
        if unknown := [key for key in document if key not in ("type", "instructions", "criteria")]:
            raise InvalidRequest((unknown[0],), "expected only type, instructions and criteria")
        criteria: Any = document.get("criteria")
        return _TYPES[kind](document.get("instructions"), criteria)
    except InvalidRequest as error:
        raise error.within(source=source) from None


def check_request(state: Any, questions: Any) -> None:
    """Holds a request that was built in Python to the rules of one that is read from JSON."""
    check_content(state, "state")
    _check_ids(questions)
    for name, question in questions.items():
        if not isinstance(question, Question):
            raise _unexpected(("questions", name), "a Choice, Noul or Score", question)


def check_content(value: Any, *location: str | int) -> None:
    if not isinstance(value, str | dict | list):
        raise _unexpected(location, "text, an object or an array", value)
    try:
        as_text(value).encode()
    except UnicodeEncodeError:
        raise InvalidRequest(location, "holds a lone surrogate, which is not text") from None
    except RecursionError:
        raise InvalidRequest(location, "nested too deeply") from None
    except (TypeError, ValueError) as error:
        raise InvalidRequest(location, f"not JSON: {error}") from None


def as_text(content: Content) -> str:
    return content if isinstance(content, str) else json.dumps(content, ensure_ascii=False, allow_nan=False)


def _check_ids(questions: Any) -> None:
    if not isinstance(questions, Mapping):
        raise _unexpected(("questions",), "an object from each id to its question", questions)
    _check_count(questions, 1, MAX_QUESTIONS, "questions", "questions")
    for name in questions:
        _check_key(name, "questions")


def _check_key(key: Any, field: str) -> None:
    if not isinstance(key, str):
        raise _unexpected((field,), "text for each key", key)
    check_content(key, field, key)


def _check_instructions(instructions: Any) -> None:
    if instructions is not None:
        check_content(instructions, "instructions")


def _check_descriptions(criteria: Any, expected: str) -> None:
    if not isinstance(criteria, Mapping):
        raise _unexpected(("criteria",), expected, criteria)
    for label, description in criteria.items():
        _check_key(label, "criteria")
        if description is not None:
            check_content(description, "criteria", label)


def _check_count(
    items: Mapping[str, Any] | Sequence[Any], least: int, most: int, noun: str, field: str
) -> None:
    if not least <= len(items) <= most:
        raise InvalidRequest((field,), f"expected {least} to {most} {noun}, found {len(items)}")


def _unexpected(location: Location, expected: str, value: Any) -> InvalidRequest:
    kinds = {dict: "an object", list: "an array", type(None): "nothing"}
    found = kinds.get(type(value)) or json.dumps(value, default=repr)[:60]
    return InvalidRequest(location, f"expected {expected}, found {found}")
