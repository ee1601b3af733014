"""A report's content as plain text, written once and shown in the terminal, as Markdown or as HTML."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple
from urllib.parse import urlencode

Tone = Literal["good", "warn", "bad", "muted"]


class Link(NamedTuple):
    """From a count to the things counted. Only a page follows it, by setting its list's filters."""

    fragment: str
    matches: int | None
    """How many the list will then hold; None for a count of something else, such as calls."""


def link_to(matches: int | None, **filters: object) -> Link | None:
    """A link that sets these filters, unless there is nothing to show."""
    given = {name: value for name, value in filters.items() if value is not None}
    return Link(f"#{urlencode(given, errors='backslashreplace')}", matches) if matches != 0 else None


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    """Also a table's cell or a bullet, to give it a tone or a link."""

    text: str
    tone: Tone | None = None
    link: Link | None = None


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str | Paragraph]

    @property
    def paragraphs(self) -> list[Paragraph]:
        return list(map(_paragraph, self.items))


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str | Paragraph]]
    numeric: Collection[int] = ()
    """The columns to align right."""
    names: int = 1
    """How many of the first columns name a row. A page keeps them in view."""

    @property
    def cells(self) -> list[list[Paragraph]]:
        return [list(map(_paragraph, row)) for row in self.rows]


def _paragraph(text: str | Paragraph) -> Paragraph:
    return Paragraph(text) if isinstance(text, str) else text


Block = Heading | Paragraph | Bullets | Table
