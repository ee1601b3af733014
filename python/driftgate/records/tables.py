"""CSV tables: read as people and spreadsheets save them, written so that no cell becomes a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import islice
from typing import TypeVar

from driftgate.errors import InputError
from driftgate.records.documents import decode_text

T = TypeVar("T")

_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 50
_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@']")
_MISSING = frozenset(("na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-"))
_DECORATION = re.compile(r"[\s$'\u2019]|USD")
_NUMBER = re.compile(r"[+-]?(\d{1,20}(\.\d{0,400})?|\.\d{1,400})([eE][+-]?\d{1,3})?", re.ASCII)
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{2,3}){0,5},\d{3}(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3}){1,6}(,\d*)?"),
}
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_FRACTION = re.compile(r"[+-]?[\d.,]{0,30}([.,])\d+%?")


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """What is left of a name when its spelling is ignored."""
    return re.sub(r"[\s_-]+", "", name).casefold()


class Row:
    __slots__ = ("_cells", "line", "table")

    def __init__(self, table: "Table", line: int, cells: list[str]) -> None:
        self.table, self.line, self._cells = table, line, cells

    def __getitem__(self, column: str) -> str:
        """The cell's text; empty if the table has no such column."""
        index = self.table.index(column)
        text = self._cells[index].strip() if index is not None and index < len(self._cells) else ""
        return text[1:] if text[:1] == "'" and _FORMULA.match(text, 1) else text

    def filled(self, column: str) -> str:
        """The same, but empty also where R, pandas or a spreadsheet marked the value as missing."""
        text = self[column]
        return "" if text.casefold() in _MISSING else text

    def choice(self, column: str, meanings: Mapping[str, T]) -> T:
        """What the cell means, in any letter case. The key "" allows an empty cell."""
        text = self.filled(column)
        if text in meanings:
            return meanings[text]
        for word, meaning in meanings.items():
            if word.casefold() == text.casefold():
                return meaning
        raise self.error(column, " or ".join(word or "an empty cell" for word in meanings))

    def number(self, column: str) -> Decimal | None:
        if not (text := self.filled(column)):
            return None
        if _NUMBER.fullmatch(text) and not _EITHER_WAY.fullmatch(text):
            return Decimal(text)
        digits = _DECORATION.sub("", text).removesuffix("%")
        if either := _EITHER_WAY.fullmatch(digits):
            marks = self.table.decimal_marks or ({"."} if either[1] == "." else set())
            if len(marks) != 1:
                raise self.error(column, "a number with a decimal point and no thousands separator")
        else:
            marks = {mark for mark, grouped in _GROUPED.items() if grouped.fullmatch(digits)}
        if marks:
            digits = digits.replace("," if marks == {"."} else ".", "")
        if not _NUMBER.fullmatch(digits := digits.replace(",", ".")):
            raise self.error(column, "a number")
        return Decimal(digits).scaleb(-2) if text.endswith("%") else Decimal(digits)

    def error(self, column: str, expected: str) -> InputError:
        found = repr(self[column][:80]) if self[column] else "an empty cell"
        return InputError(f"{self.table.source}:{self.line}: {column}: expected {expected}, found {found}")


class Table:
    def __init__(self, source: str, header: list[str], lines: list[tuple[int, list[str]]]) -> None:
        self.source = source
        self._keys = [column_key(name) for name in header]
        self._indexes: dict[str, int | None] = {}
        self._lines = lines
        self.rows = [Row(self, line, cells) for line, cells in lines]

    def index(self, column: str) -> int | None:
        if column not in self._indexes:
            key = column_key(column)
            if self._keys.count(key) > 1:
                raise InputError(f"{self.source}: two columns are named {column}")
            self._indexes[column] = self._keys.index(key) if key in self._keys else None
        return self._indexes[column]

    def has(self, column: str) -> bool:
        return self.index(column) is not None

    def require(self, columns: Sequence[str]) -> None:
        """Every row must reach these columns: a row that was cut short must not read as empty cells."""
        if missing := [column for column in columns if not self.has(column)]:
            raise InputError(f"{self.source}: no column named {', '.join(missing)}")
        width = max((self.index(column) or 0 for column in columns), default=0) + 1
        for line, cells in self._lines:
            if len(cells) < width or any(cell.strip() for cell in cells[len(self._keys) :]):
                problem = f"the header has {len(self._keys)} cells, but this row has {len(cells)}"
                raise InputError(f"{self.source}:{line}: {problem}")

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The marks that other cells use beyond doubt. They settle what 1,234 means."""
        cells = (cell.strip() for _, cells in self._lines for cell in cells)
        fractions = filter(None, map(_FRACTION.fullmatch, cells))
        return {
            each[1]
            for each in fractions
            if each[0].count(each[1]) == 1 and not _EITHER_WAY.fullmatch(each[0])
        }


def read_table(data: bytes, source: str, required: Sequence[str]) -> Table:
    """The header is the first row that names the `required` columns, whatever separates them."""
    text = decode_text(data, source)
    wanted = set(map(column_key, required))
    best, separator, start = 0, ",", 0
    for candidate in _SEPARATORS:
        rows = csv.reader(io.StringIO(text[:200_000], newline=""), delimiter=candidate, skipinitialspace=True)
        try:
            for place, cells in enumerate(islice(rows, _ROWS_ABOVE_HEADER)):
                if (named := len(wanted.intersection(map(column_key, cells)))) > best:
                    best, separator, start = named, candidate, place
        except csv.Error:
            continue
    if not best:
        raise InputError(f"{source}: found no header row with the columns {', '.join(required)}")
    (_, header), *lines = islice(_rows(text, separator, source), start, None)
    filled = [(line, cells) for line, cells in lines if "".join(cells).strip() and cells != header]
    table = Table(source, header, filled)
    table.require(required)
    return table


def write_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """None is an empty cell. Text that a spreadsheet would evaluate gets a leading apostrophe."""
    out = io.StringIO()
    # The writer quotes only the line ends that it is told of, so it is told of both.
    writer = csv.writer(out, lineterminator="\r\n")
    for row in (header, *rows):
        writer.writerow([_spell(cell) for cell in row])
        out.seek(out.tell() - 2)
        out.write("\n")
    out.truncate()
    return out.getvalue().encode(errors="backslashreplace")


def _spell(cell: object) -> object:
    if isinstance(cell, str):
        return f"'{cell}" if _FORMULA.match(cell) else cell
    return f"{cell:f}" if isinstance(cell, Decimal) else cell


def _rows(text: str, separator: str, source: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{source}:{line}: not valid CSV: {error}") from None
