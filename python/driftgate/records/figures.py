"""Holds a report that another release worded to the reports that this release writes.

The rules this module keeps:
- Both give the same verdict on the claim.
- A figure must be the one that this release gives under the same label. A cell's label is its row
  and column, and in prose it is the words of its clause.
- A rate, price or time whose label this release does not use must still be one of its figures.
So a release may reword a report and add to it, but keeps every figure, and each label's meaning.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from driftgate.records.passages import Passage, Row, read_passages

_STAND_IN = "stand-in"
_VERDICT = re.compile(r"\bclaim (?:is )?(not refuted|refuted|undecided|stands)\b", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[;.] |(?<=refuted): ")
_NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
_TOKEN = re.compile(
    rf"""(?P<state>^(?:passes,\ not\ established|not\ established|passes|refuted|uninformative|undecided)\b)
    | (?P<count>{_NUMBER}(?:\ of\ |/){_NUMBER}(?![\w%]))
    | (?P<rate>\d+\.\d+%)
    | (?P<price>\${_NUMBER})
    | (?P<time>{_NUMBER}\ m?s\b)
    | (?P<number>-?{_NUMBER}(?:%|(?![\w:-]|\.\d)))
    | (?P<name>\w+(?:[-.:']\w+)*)""",
    re.VERBOSE | re.IGNORECASE,
)
# These are results wherever they stand. A bare number may belong to an explanation.
_MEASURED = ("count", "rate", "price", "time")
_LONGEST_LEAD_IN = 12


class _Figure(NamedTuple):
    kind: str
    text: str


class _Statement(NamedTuple):
    labels: list[tuple[str, ...]]
    """From the most exact to the least."""
    figures: tuple[_Figure, ...]
    quote: str


class Reference:
    """What this release's reports, by their paths, say of some results."""

    def __init__(
        self, reports: Mapping[str, bytes], facts: Sequence[str] = (), *, has_stand_in: bool
    ) -> None:
        """`facts` are further true sentences, whose figures are held whether or not a report says them."""
        self._has_stand_in = has_stand_in
        self._verdicts: list[str] = []
        self._figures: set[_Figure] = set()
        self._by_label: dict[tuple[str, ...], set[tuple[_Figure, ...]]] = defaultdict(set)
        for passages in (*(read_passages(path, data) for path, data in reports.items()), facts):
            self._verdicts += _verdicts(passages)
            for statement in _statements(passages):
                self._figures.update(statement.figures)
                for label in statement.labels:
                    self._by_label[label].add(statement.figures)

    def contradictions(self, path: str, data: bytes) -> Iterator[str]:
        """One message for each verdict or figure of the report at `path` that is not this release's."""
        passages = read_passages(path, data)
        verdicts, statements = _verdicts(passages), list(_statements(passages))
        wrong = [each for each in verdicts if each not in self._verdicts]
        if wrong or verdicts[:1] != self._verdicts[:1]:
            found, expected = (next(iter(each), "none") for each in (wrong or verdicts, self._verdicts))
            yield f"{path}: its verdict on the claim is {found!r}, but the recomputed one is {expected!r}"
        if not any(statement.figures for statement in statements):
            yield f"{path}: holds none of the figures of these results"
        if self._has_stand_in and not any(_STAND_IN in text.casefold() for text in _texts(passages)):
            yield f"{path}: does not say that a {_STAND_IN} answered"
        for quote in dict.fromkeys(each.quote for each in statements if not self._agrees(each)):
            yield f"{path}: the recomputed results do not give {quote!r}"

    def _agrees(self, statement: _Statement) -> bool:
        for label in statement.labels:
            if known := self._by_label.get(label):
                return statement.figures in known or any(_holds(each, statement.figures) for each in known)
        return all(each in self._figures for each in statement.figures if each.kind in _MEASURED)


def _holds(known: Iterable[_Figure], figures: Iterable[_Figure]) -> bool:
    """Whether `known` has these figures in this order, with or without others between them."""
    remaining = iter(known)
    return all(figure in remaining for figure in figures)


def _texts(passages: Iterable[Passage]) -> Iterator[str]:
    for passage in passages:
        yield from passage.cells if isinstance(passage, Row) else (passage,)


def _verdicts(passages: Iterable[Passage]) -> list[str]:
    return [verdict.casefold() for text in _texts(passages) for verdict in _VERDICT.findall(text)]


def _tokens(text: str) -> list[_Figure]:
    return [_Figure(str(found.lastgroup), found[0].casefold()) for found in _TOKEN.finditer(text)]


def _statements(passages: Iterable[Passage]) -> Iterator[_Statement]:
    for passage in passages:
        yield from _in_row(passage) if isinstance(passage, Row) else _in_prose(passage)


def _in_row(row: Row) -> Iterator[_Statement]:
    cells = [_tokens(cell) for cell in row.cells]
    words = takewhile(lambda cell: all(each.kind == "name" for each in cell), cells[1:])
    names = row.cells[: 1 + len(list(words))]
    # A gate's name may be followed by its role, which is wording.
    first_words = [name.partition(" ")[0] for name in names]
    for place, tokens in enumerate(cells):
        column = row.columns[place] if place < len(row.columns) else ""
        # Two columns may share a name, as two intervals do.
        label = ("cell", *names[:place], column, str(row.columns[:place].count(column)))
        quote = f"{row.cells[0]}, {column}: {row.cells[place]}"
        if tokens and tokens[0].kind == "state":
            yield _Statement([("state", row.cells[0].casefold())], (tokens[0],), quote)
        # Ids and hashes count too, but a name that is only words is wording.
        figures = tuple(each for each in tokens if each.kind != "name" or re.search(r"\d", each.text))
        if figures:
            labels = [
                (row.heading, *label),
                label,
                (row.heading, "first words", *first_words[:place], column),
            ]
            yield _Statement(labels if place else [], figures, quote)


def _in_prose(text: str) -> Iterator[_Statement]:
    clauses = [_tokens(clause) for clause in _CLAUSE_END.split(text)]
    passage = _wording([token for clause in clauses for token in clause])
    for number, tokens in enumerate(clauses):
        clause = _wording(tokens)
        # A label starts where its clause does, so that it holds the subject: the same words fit any gate.
        has_subject = [each.kind for each in tokens[:2]] == ["name", "name"]
        for place, figure in enumerate(tokens):
            if figure.kind == "name":
                continue
            labels: list[tuple[str, ...]] = [(figure.kind, f"{number}.{place}", passage)] if passage else []
            if clause:
                labels.append((figure.kind, str(place), clause))
            if figure.kind == "state":
                labels.append(("state", tokens[-1].text))
            elif has_subject and figure.kind in _MEASURED and place <= _LONGEST_LEAD_IN:
                labels.append((figure.kind, _wording(tokens[:place], fewest_words=2)))
            quote = " ".join(each.text for each in tokens[max(place - 3, 0) : place + 3])
            yield _Statement(labels, (figure,), quote)


def _wording(tokens: list[_Figure], fewest_words: int = 4) -> str:
    """The words, with a mark for each figure. Empty if they are too few to say what a figure is about."""
    words = [each.text if each.kind == "name" else "#" for each in tokens]
    return " ".join(words) if len(words) - words.count("#") >= fewest_words else ""
