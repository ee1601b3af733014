"""Turns a state and a question into the tokens that Laya reads, and measures whether they fit.

    [CLS] type question: instructions [SEP] [MASK] option [MASK] option ... [SEP] state [SEP]

Upstream shortens whatever is too long. Here nothing is cut: what upstream would cut is refused.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from driftgate.decisions.questions import Choice, Content, Noul, Question, Refused, as_text, check_request
from driftgate.errors import InputError
from driftgate.laya.config import QUESTION_TYPES, Config, Lengths
from driftgate.laya.source import TOKENIZER
from driftgate.records.documents import decode_text

MAX_OPTION_TOKENS = 48
MAX_CHARACTERS = 1_000_000
"""Of a state and its questions together. Beyond it they are refused without being tokenized."""

_MASK = "[MASK]"
_NOUL_DEFAULTS = {"false": "no, the statement does not hold", "true": "yes, the statement holds"}
# Options that leave the question less than this are shortened by upstream, though not below 4 tokens each.
_QUESTION_RESERVE = 16


@dataclass(frozen=True)
class Fit:
    """Each part's length in tokens, beside the room that it has."""

    state: int
    question: int
    options: tuple[int, ...]
    """Without their markers."""
    lengths: Lengths

    @property
    def tokens(self) -> int:
        return self._controls_and_options + self.question + self.state

    @property
    def state_room(self) -> int:
        return self.lengths.max_len - self._controls_and_options - self.question

    @property
    def fits(self) -> bool:
        return not self.problems

    @property
    def problems(self) -> list[str]:
        budget, count = self.lengths.head_max_len, len(self.options)
        left = budget - sum(self.options) - count
        longest = MAX_OPTION_TOKENS
        if left < _QUESTION_RESERVE:
            longest = min(longest, max(4, (budget - _QUESTION_RESERVE) // count) - 1)
        parts = [
            (f"the longest of {count} options", max(self.options), longest),
            ("the question", self.question, max(8, left)),
            ("the state", self.state, self.state_room)
            if self.state_room >= 0
            else ("the question with its options", self.tokens - self.state, self.lengths.max_len),
        ]
        return [f"{part} has {size} tokens, and {room} fit" for part, size, room in parts if size > room]

    def to_json(self) -> dict[str, Any]:
        return {
            "fits": self.fits,
            "tokens": self.tokens,
            "stateTokens": self.state,
            "stateRoom": max(0, self.state_room),
            "questionTokens": self.question,
            "optionTokens": list(self.options),
            "problems": self.problems,
        }

    @property
    def _controls_and_options(self) -> int:
        return 4 + len(self.options) + sum(self.options)


@dataclass(frozen=True)
class Tokens:
    """One question with its state, ready for a back end."""

    ids: list[int]
    markers: list[int]
    question_type: int


@dataclass(frozen=True)
class _Parts:
    type: str
    question: list[int]
    options: list[list[int]]
    state: list[int]


class Sequencer:
    def __init__(self, folder: Path, config: Config) -> None:
        from tokenizers import Tokenizer

        self.config = config
        self._file = folder / TOKENIZER
        text = decode_text(self._file.read_bytes(), str(self._file))
        try:
            self._tokenizer = Tokenizer.from_str(text)
        except Exception as error:  # The library raises nothing narrower.
            raise InputError(f"{self._file}: not a tokenizer: {error}") from None
        # A saved tokenizer may carry settings that cut or pad in silence.
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        controls: list[Any] = [self._tokenizer.token_to_id(token) for token in ("[CLS]", "[SEP]", _MASK)]
        if None in controls:
            raise self._foreign()
        self._start, self._separator, self._marker = controls

    def build_whole(self, state: Content, questions: Mapping[str, Question]) -> list[Tokens]:
        """One sequence for each question. Raises Refused, with the counts, if any of them does not fit."""
        parts = self._tokenize(state, questions)
        fits = {name: self._fit(each) for name, each in parts.items()}
        if problems := [f"for {name!r}, {problem}" for name, fit in fits.items() for problem in fit.problems]:
            raise Refused(f"Laya would have to cut its input: {'; '.join(problems)}", _counts(fits))
        return [self._join(each) for each in parts.values()]

    def build_unlimited(self, state: Content, question: Question) -> Tokens:
        """For looking at the network's inner workings, where the checkpoint's lengths do not matter."""
        return self._join(*self._tokenize(state, {"question": question}).values())

    def measure(self, state: Content, questions: Mapping[str, Question]) -> Mapping[str, Any]:
        try:
            parts = self._tokenize(state, questions)
        except Refused as refusal:
            return refusal.counts
        return _counts({name: self._fit(each) for name, each in parts.items()})

    def fit(self, state: Content, question: Question) -> Fit:
        return self._fit(*self._tokenize(state, {"question": question}).values())

    def _tokenize(self, state: Content, questions: Mapping[str, Question]) -> dict[str, _Parts]:
        check_request(state, questions)
        state_text = as_text(state)
        wordings = {name: _wording(question) for name, question in questions.items()}
        characters = len(state_text) + sum(len(text) for texts in wordings.values() for text in texts)
        if characters > MAX_CHARACTERS:
            raise too_many_characters(characters)
        state_ids = self._encode(state_text)
        return {
            name: _Parts(questions[name].type, self._encode(text), [*map(self._encode, options)], state_ids)
            for name, (text, *options) in wordings.items()
        }

    def _fit(self, parts: _Parts) -> Fit:
        return Fit(len(parts.state), len(parts.question), tuple(map(len, parts.options)), self.config.lengths)

    def _join(self, parts: _Parts) -> Tokens:
        ids, markers = [self._start, *parts.question, self._separator], []
        for option in parts.options:
            markers.append(len(ids))
            ids += [self._marker, *option]
        ids += [self._separator, *parts.state, self._separator]
        if max(ids) >= self.config.architecture.vocabulary:
            raise self._foreign()
        return Tokens(ids, markers, QUESTION_TYPES.index(parts.type))

    def _foreign(self) -> InputError:
        return InputError(f"{self._file}: not the tokenizer of the model beside it")

    def _encode(self, text: str) -> list[int]:
        # A marker in the text would read as one more option.
        ids: list[int] = self._tokenizer.encode(text.replace(_MASK, " "), add_special_tokens=False).ids
        return ids


def too_many_characters(count: int) -> Refused:
    message = f"The input has {count} characters, and Laya reads at most {MAX_CHARACTERS}"
    return Refused(message, {"fits": False, "characters": count})


def _counts(fits: Mapping[str, Fit]) -> dict[str, Any]:
    by_question = {name: fit.to_json() for name, fit in fits.items()}
    return {"fits": all(fit.fits for fit in fits.values()), "questions": by_question}


def _wording(question: Question) -> list[str]:
    """The question's text, then each option's."""
    if isinstance(question, Noul):
        given = question.criteria or {}
        options = [f"{key}: {_text(given.get(key)) or default}" for key, default in _NOUL_DEFAULTS.items()]
    elif isinstance(question, Choice):
        described = ((label, _text(description)) for label, description in question.criteria.items())
        options = [f"{label}: {text}" if text else label for label, text in described]
    else:
        options = [f"level {level}: {_text(text)}" for level, text in enumerate(question.criteria)]
    return [f"{question.type} question: {_text(question.instructions)}", *(f" {text}" for text in options)]


def _text(content: Content | None) -> str:
    return "" if content is None else as_text(content)
