"""Turns a state and a question into the tokens that Laya reads, and measures whether they fit.

    [CLS] type question: instructions [SEP] [MASK] option [MASK] option ... [SEP] state [SEP]

Upstream shortens whatever is too long. Here nothing is cut: what upstream would cut is refused.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from driftgate.decisions.questions import Choice, Content, Noul, Question, Refused, as_text, check_content
from driftgate.errors import InputError
from driftgate.laya.config import QUESTION_TYPES, Config, Lengths
from driftgate.laya.source import TOKENIZER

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
            ("the state", self.state, self.state_room),
        ]
        return [
            f"{part} has {size} tokens, and {max(0, room)} fit" for part, size, room in parts if size > room
        ]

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
    fit: Fit


class Sequencer:
    def __init__(self, folder: Path, config: Config) -> None:
        from tokenizers import Tokenizer

        self._config = config
        tokenizer_file = folder / TOKENIZER
        try:
            self._tokenizer = Tokenizer.from_file(str(tokenizer_file))
        except Exception as error:  # The library raises nothing narrower.
            raise InputError(f"{tokenizer_file}: not a tokenizer: {error}") from None
        # A saved tokenizer may carry settings that cut or pad in silence.
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        controls: list[Any] = [self._tokenizer.token_to_id(token) for token in ("[CLS]", "[SEP]", _MASK)]
        self._foreign = InputError(f"{tokenizer_file}: not the tokenizer of the model beside it")
        if None in controls:
            raise self._foreign
        self._start, self._separator, self._marker = controls

    def build_whole(self, state: Content, questions: Mapping[str, Question]) -> list[Tokens]:
        """One sequence for each question. Raises Refused, with the counts, if any of them does not fit."""
        sequences = self._build(state, questions.values())
        named = zip(questions, sequences, strict=True)
        if problems := [f"for {name!r}, {problem}" for name, each in named for problem in each.fit.problems]:
            raise Refused(
                f"Laya would have to cut its input: {'; '.join(problems)}", _counts(questions, sequences)
            )
        return sequences

    def measure(self, state: Content, questions: Mapping[str, Question]) -> Mapping[str, Any]:
        try:
            return _counts(questions, self._build(state, questions.values()))
        except Refused as refusal:
            return refusal.counts

    def fit(self, state: Content, question: Question) -> Fit:
        return self._build(state, [question])[0].fit

    def _build(self, state: Content, questions: Iterable[Question]) -> list[Tokens]:
        """Whole sequences, whether or not they fit. Raises Refused only past MAX_CHARACTERS."""
        check_content(state, "state")
        state_text = as_text(state)
        wordings = [(question.type, _wording(question)) for question in questions]
        characters = len(state_text) + sum(len(text) for _, texts in wordings for text in texts)
        if characters > MAX_CHARACTERS:
            raise too_many_characters(characters)
        state_ids = self._encode(state_text)
        return [self._join(kind, texts, state_ids) for kind, texts in wordings]

    def _join(self, question_type: str, texts: list[str], state: list[int]) -> Tokens:
        question, *options = map(self._encode, texts)
        ids, markers = [self._start, *question, self._separator], []
        for option in options:
            markers.append(len(ids))
            ids += [self._marker, *option]
        ids += [self._separator, *state, self._separator]
        fit = Fit(len(state), len(question), tuple(map(len, options)), self._config.lengths)
        if fit.fits and max(ids) >= self._config.architecture.vocabulary:
            raise self._foreign
        return Tokens(ids, markers, QUESTION_TYPES.index(question_type), fit)

    def _encode(self, text: str) -> list[int]:
        # A marker in the text would read as one more option.
        ids: list[int] = self._tokenizer.encode(text.replace(_MASK, " "), add_special_tokens=False).ids
        return ids


def too_many_characters(count: int) -> Refused:
    message = f"The input has {count} characters, and Laya reads at most {MAX_CHARACTERS}"
    return Refused(message, {"fits": False, "characters": count})


def _counts(questions: Mapping[str, Question], sequences: list[Tokens]) -> dict[str, Any]:
    fits = {name: each.fit.to_json() for name, each in zip(questions, sequences, strict=True)}
    return {"fits": all(each.fit.fits for each in sequences), "questions": fits}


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
