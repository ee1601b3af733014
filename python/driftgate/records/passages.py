"""Reads a Markdown or HTML report as passages of plain text, whatever its layout."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass

# html.parser raises on some markup, and takes quadratic time on other. Reports need little of HTML.
_TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9]*+)[^<>]*+>")
_HEADINGS = frozenset(f"h{level}" for level in range(1, 7))
_INLINE = frozenset(("a", "abbr", "b", "code", "em", "i", "span", "strong"))
# `text` holds the ticks of a chart's axis.
_NOT_PROSE = frozenset(("script", "style", "text"))


@dataclass(frozen=True)
class Row:
    """A table's row, with the heading above the table and the names of its columns."""

    heading: str
    columns: list[str]
    cells: list[str]


Passage = str | Row


def read_passages(path: str, data: bytes) -> list[Passage]:
    """The headings, paragraphs and table rows of the report at `path`, in order."""
    text = data.decode("utf-8-sig", errors="replace")
    if not path.endswith(".html"):
        return list(_markdown_passages(text))
    return _Page(text).passages


def _markdown_passages(text: str) -> Iterator[Passage]:
    heading, columns = "", None
    for line in map(str.strip, text.splitlines()):
        if not line.startswith("|"):
            columns = None
            yield _unescape(line.lstrip("#>- "))
            if line.startswith("#"):
                heading = _unescape(line.lstrip("#"))
            continue
        cells = [_unescape(cell) for cell in re.split(r"(?<!\\)\|", line.removesuffix("|"))[1:]]
        if columns is None:
            columns = cells
            yield from cells
        elif line.strip("|-: "):
            yield Row(heading, columns, cells)


def _unescape(markdown: str) -> str:
    return _tidy(_entities(re.sub(r"\\(.)|[*`]", r"\1", markdown)))


def _entities(text: str) -> str:
    # html.unescape raises on a number of thousands of digits.
    return re.sub(r"&#?\w{1,32};", lambda entity: html.unescape(entity[0]), text)


def _tidy(text: str) -> str:
    return " ".join(text.split())


class _Page:
    def __init__(self, page: str) -> None:
        self.passages: list[Passage] = []
        self._text: list[str] = []
        self._heading = ""
        self._columns: list[str] | None = None
        self._cells: list[str] | None = None
        parts = _TAG.split(page)
        self._text.append(parts[0])
        skipped = None
        for slash, name, text in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            tag = name.lower()
            if skipped and (slash, tag) != ("/", skipped):
                continue
            skipped = tag if tag in _NOT_PROSE and not slash else None
            if slash:
                self._close(tag)
            else:
                self._open(tag)
            if not skipped:
                self._text.append(_entities(text))
        self._end_passage()

    def _open(self, tag: str) -> None:
        self._separate(tag)
        if tag == "table":
            self._columns = None
        elif tag == "tr":
            self._end_row()
            self._cells = []

    def _close(self, tag: str) -> None:
        if tag in _HEADINGS:
            self._heading = _tidy("".join(self._text))
        if tag in ("td", "th") and self._cells is not None:
            self._cells.append(self._take_text())
        elif tag in ("tr", "table"):
            self._end_row()
        else:
            self._separate(tag)

    def _end_passage(self) -> None:
        self._end_row()
        if text := self._take_text():
            self.passages.append(text)

    def _separate(self, tag: str) -> None:
        if tag in _INLINE:
            return
        if self._cells is not None or tag == "small":
            self._text.append(" ")
        else:
            self._end_passage()

    def _end_row(self) -> None:
        cells, self._cells = self._cells, None
        if cells and self._columns is None:
            self._columns = cells
            self.passages += cells
        elif cells and self._columns:
            self.passages.append(Row(self._heading, self._columns, cells))

    def _take_text(self) -> str:
        text, self._text = _tidy("".join(self._text)), []
        return text
