"""What both scanners need to read source text."""

import codecs
import re
from functools import cache
from itertools import pairwise

from driftgate.errors import SourceError

MAX_NESTING = 150
"""Of templates, JSX expressions or f-strings inside one another."""

WORD = rb"[\w$\x80-\xff]"
WORD_BYTES = frozenset(
    b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$" + bytes(range(128, 256))
)


@cache
def pattern(source: bytes) -> re.Pattern[bytes]:
    """Compiled on first use: for one file, compiling every pattern would cost more than the scan."""
    return re.compile(source, re.DOTALL)


def all_but(stops: bytes) -> bytes:
    """A class of every other byte. Spelled as ranges, it is crossed twice as fast as `[^...]` is."""
    edges = [-1, *sorted(stops), 256]
    return b"[%s]" % b"".join(rb"\x%02x-\x%02x" % (a + 1, b - 1) for a, b in pairwise(edges) if b - a > 1)


def run_of(plain: bytes, special: bytes) -> bytes:
    """A pattern for any mixture of the class `plain` and the alternatives `special`. It never backtracks.

    Before Python 3.11.5, a possessive repeat keeps the position at which its last try failed.
    The alternative that always fails puts that position back.
    """
    return b"%s*+(?:(?:%s|(?!))%s*+)*+" % (plain, special, plain)


def with_line_feeds(source: bytes) -> bytes:
    """UTF-8 without a byte-order mark, every line ended by a line feed."""
    if source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        source = source.decode("utf-16", "replace").encode()
    source = source.removeprefix(codecs.BOM_UTF8)
    return source.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in source else source


def source_error(path: str, text: bytes, position: int, problem: str) -> SourceError:
    """The error for a fault at an offset."""
    return SourceError(path, text.count(b"\n", 0, position) + 1, problem)


class Allowance:
    """Keeps a scan linear in time, by limiting how much of a file it may read again."""

    def __init__(self, path: str, text: bytes) -> None:
        self._path = path
        self._text = text
        self.left = 16 * len(text) + 200_000

    def spend(self, amount: int, position: int) -> None:
        """Counts bytes that were read again, and raises SourceError past the limit."""
        self.left -= amount
        if self.left < 0:
            problem = "too ambiguous or too deeply nested to scan; simplify the file, or leave it out"
            raise source_error(self._path, self._text, position, problem)
