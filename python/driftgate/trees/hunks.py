"""Applies hunks to one file's bytes, at the places where `git apply` would."""

from collections.abc import Iterator, Sequence
from itertools import islice

from driftgate.trees.diff import Hunk, split_lines

MAX_LINES = 50_000_000
# Trying a hunk at one place costs about as much as reading this many lines.
_LINES_PER_TRY = 8


class HunkMismatch(Exception):
    """The message says why, to follow "does not apply: "."""


class HunkApplier:
    """Serves one patch, and refuses it once it has gone through MAX_LINES lines in all."""

    def __init__(self) -> None:
        self._lines_seen = 0

    def apply(self, data: bytes, hunks: Sequence[Hunk]) -> bytes:
        original = split_lines(data)
        total = len(original)
        self._count(total)
        # Only the lines up to the furthest hunk are taken in, so that a replacement has little to shift.
        rest = iter(original)
        lines: list[bytes] = []
        # The same lines, with None for those that a hunk wrote: no later hunk may match them.
        untouched: list[bytes | None] = []
        for hunk in hunks:
            old, new = hunk.old_lines, hunk.new_lines
            for at in _places(hunk, len(old), total):
                end = at + len(old)
                if end > len(lines):
                    taken = list(islice(rest, end - len(lines)))
                    lines += taken
                    untouched += taken
                may_match = not old or untouched[at] == old[0]
                self._count(_LINES_PER_TRY + may_match * len(old) // _LINES_PER_TRY)
                if may_match and untouched[at:end] == old:
                    break
            else:
                raise HunkMismatch(_reason(hunk, data))
            self._count((len(lines) - end) // 100)
            lines[at:end] = new
            untouched[at:end] = [None] * len(new)
            total += len(new) - len(old)
        return b"".join([*lines, *rest])

    def _count(self, lines: int) -> None:
        self._lines_seen += lines
        if self._lines_seen > MAX_LINES:
            raise HunkMismatch(f"placing its hunks means going through more than {MAX_LINES:,} lines")


def _places(hunk: Hunk, length: int, total: int) -> Iterator[int]:
    """Where the hunk may start, nearest to its stated line first."""
    last = total - length
    at_start = hunk.old_start <= 1
    at_end = not (hunk.lines and hunk.lines[-1].startswith(b" "))
    if last < 0 or (at_start and at_end and last) or (not length and hunk.old_start != total):
        return
    if at_start or at_end:
        yield 0 if at_start else last
        return
    stated = min(max(hunk.new_start - 1, 0), total)
    for distance in range(max(stated, last - stated) + 1):
        if stated + distance <= last:
            yield stated + distance
        if distance and 0 <= stated - distance <= last:
            yield stated - distance


def _reason(hunk: Hunk, data: bytes) -> str:
    old = b"".join(hunk.old_lines)
    where = f"the hunk at line {hunk.old_start}"
    if old not in data and old.replace(b"\r\n", b"\n") in data.replace(b"\r\n", b"\n"):
        return f"{where} differs from the file only in line ends (CRLF and LF). Make the patch again with git"
    if old not in data and _squeezed(old) in _squeezed(data):
        return f"{where} differs from the file only in white space, as after copying or editing a patch"
    if old in data and not any(line.startswith(b" ") for line in hunk.lines):
        return f"{where} has no context lines. Make the patch without -U0"
    if hunk.new_lines and b"".join(hunk.new_lines) in data:
        return f"{where} is already in the file"
    return f"{where} does not match the file"


def _squeezed(text: bytes) -> bytes:
    return text.replace("\N{NO-BREAK SPACE}".encode(), b"").translate(None, b" \t\r")
