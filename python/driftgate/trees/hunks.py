"""Applies hunks to one file's bytes, at the places where `git apply` would."""

from collections.abc import Iterator, Sequence

from driftgate.trees.diff import Hunk, split_lines

MAX_SEARCH_STEPS = 20_000_000


class HunkMismatch(Exception):
    """The message says why, to follow "does not apply: "."""


def apply_hunks(data: bytes, hunks: Sequence[Hunk]) -> bytes:
    lines = split_lines(data)
    # The same lines, with None for those that a hunk wrote: no later hunk may match them.
    untouched: list[bytes | None] = list(lines)
    steps = 0
    for hunk in hunks:
        old, new = hunk.old_lines, hunk.new_lines
        for at in _places(hunk, len(old), len(lines)):
            steps += 1
            if not old or untouched[at] == old[0]:
                steps += len(old) // 16
                if untouched[at : at + len(old)] == old:
                    break
            if steps > MAX_SEARCH_STEPS:
                raise HunkMismatch("its hunks are too far from the lines that they state")
        else:
            raise HunkMismatch(_reason(hunk, data))
        lines[at : at + len(old)] = new
        untouched[at : at + len(old)] = [None] * len(new)
    return b"".join(lines)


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
