"""The imports in a Jupyter notebook's code cells, each at its line in the notebook's file."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate

from driftgate.errors import SourceError
from driftgate.languages.config_files import Json, parse_object, strings, table
from driftgate.languages.imports import Import
from driftgate.languages.python.scanner import scan_python
from driftgate.languages.text import with_line_feeds

_OTHER_LANGUAGE = r"\s*+%%(?!(?:time|timeit|capture|prun|python3?)\b)"
_MAGIC = r"(?m)^[ \t]*+(?:[\w, ]++=[ \t]*+)?[%!?].*+"


def scan_notebook(path: str, source: bytes) -> list[Import]:
    """A notebook's imports. Magics and shell commands hold none."""
    data = with_line_feeds(source)
    if not data.strip() or data.startswith(b"version "):  # New, or a pointer of Git LFS.
        return []
    notebook = parse_object(data, path)
    language = table(notebook, "metadata", "kernelspec").get("language", "python")
    if not str(language).lower().startswith("python"):
        return []
    lines = _Lines(data)
    imports = []
    for cell in _cells(notebook):
        pieces = strings(cell.get("source", cell.get("input")))
        piece_lines = [lines.find(piece) for piece in pieces]
        if cell.get("cell_type") == "code":
            ends = list(accumulate(piece.count("\n") for piece in pieces))
            for imp in _cell_imports(path, "".join(pieces)):
                imports.append(
                    imp._replace(line=piece_lines[min(bisect_left(ends, imp.line), len(ends) - 1)])
                )
    return imports


def _cells(notebook: Json) -> Iterator[Json]:
    """Before format 4, cells stood in worksheets."""
    sheets = notebook.get("worksheets")
    for sheet in sheets if isinstance(sheets, list) else [notebook]:
        cells = table(sheet).get("cells")
        yield from map(table, cells if isinstance(cells, list) else [])


def _cell_imports(path: str, code: str) -> list[Import]:
    if re.match(_OTHER_LANGUAGE, code):
        return []
    # A line that looks like a magic may be inside a string, so the cell as written is the second try.
    for reading in (re.sub(_MAGIC, "", code), code):
        try:
            return scan_python(path, reading.encode(errors="replace"))
        except SourceError:
            continue
    return []  # A cell that Python cannot read never runs.


class _Lines:
    """Finds the strings of a JSON file one after another, by their beginnings that need no escapes."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._position = 0
        self._line = 1

    def find(self, string: str) -> int:
        beginning = re.split(r"[^A-Za-z0-9_ .,#]", string, maxsplit=1)[0]
        start = self._data.find(b'"' + beginning.encode(), self._position)
        if start < 0:
            self._position = len(self._data)
        else:
            self._line += self._data.count(b"\n", self._position, start)
            self._position = start + 1
        return self._line
