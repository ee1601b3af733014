"""A report's content as plain text, written once and shown in the terminal, as Markdown or as HTML."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

Tone = Literal["good", "warn", "bad", "muted"]


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    """Also a table's cell, to give it a tone."""

    text: str
    tone: Tone | None = None


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str | Paragraph]]
    numeric: Collection[int] = ()
    """The columns to align right."""

    @property
    def cells(self) -> list[list[Paragraph]]:
        return [[Paragraph(cell) if isinstance(cell, str) else cell for cell in row] for row in self.rows]


Block = Heading | Paragraph | Bullets | Table
