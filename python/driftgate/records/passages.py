"""Reads a Markdown or HTML report as passages of plain text, whatever its layout."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from html.parser import HTMLParser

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
    page = _Page()
    page.feed(text)
    page.close()
    page.end_passage()
    return page.passages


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
    return _tidy(html.unescape(re.sub(r"\\(.)|[*`]", r"\1", markdown)))


def _tidy(text: str) -> str:
    return " ".join(text.split())


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.passages: list[Passage] = []
        self._text: list[str] = []
        self._heading = ""
        self._columns: list[str] | None = None
        self._cells: list[str] | None = None
        self._is_prose = True

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._is_prose = tag not in _NOT_PROSE
        self._separate(tag)
        if tag == "table":
            self._columns = None
        elif tag == "tr":
            self._end_row()
            self._cells = []

    def handle_endtag(self, tag: str) -> None:
        self._is_prose = True
        if tag in _HEADINGS:
            self._heading = _tidy("".join(self._text))
        if tag in ("td", "th") and self._cells is not None:
            self._cells.append(self._take_text())
        elif tag in ("tr", "table"):
            self._end_row()
        else:
            self._separate(tag)

    def handle_data(self, data: str) -> None:
        if self._is_prose:
            self._text.append(data)

    def end_passage(self) -> None:
        self._end_row()
        if text := self._take_text():
            self.passages.append(text)

    def _separate(self, tag: str) -> None:
        if tag in _INLINE:
            return
        if self._cells is not None or tag == "small":
            self._text.append(" ")
        else:
            self.end_passage()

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
