"""Finds the blocks whose imports do not run when the file is loaded."""

from collections.abc import Iterator

from driftgate.languages.imports import Kind
from driftgate.languages.text import pattern

_FLAG = rb"(?:\w++\.)?_?(?:TYPE_CHECKING|MYPY)"
_HEADERS: dict[Kind, bytes] = {
    "type-only": rb"\n([ \t]*+)(?:el)?if[ (]++(?:%s[ )]*+(?::|and\b(?![^:\n]*\bor\b))|(not %s[ )]*+:))"
    % (_FLAG, _FLAG),
    "in-function": rb"\n([ \t]*+)(?:async[ \t]++)?def[ \t]",
}


def kinds_at(outline: bytes, positions: list[int]) -> list[tuple[Kind, ...]]:
    """For each offset, in ascending order, the kinds of the blocks that hold it."""
    text = b"\n" + outline[: positions[-1] + 1]
    kinds: list[tuple[Kind, ...]] = [()] * len(positions)
    for kind, header in _HEADERS.items():
        index = 0
        for start, end in _blocks(text, header):
            while index < len(positions) and positions[index] < end:
                if positions[index] >= start:
                    kinds[index] += (kind,)
                index += 1
    return kinds


def _blocks(text: bytes, header: bytes) -> Iterator[tuple[int, int]]:
    """The spans of the outermost blocks that start with this header. Of a negated one, its `else`."""
    end = 0
    while found := pattern(header).search(text, end):
        start, indent = found.start(), found[1]
        end = _block_end(text, start, len(indent))
        if found.lastindex == 1:
            yield start, end
        elif text.startswith(b"\n%selse:" % indent, end):
            start, end = end, _block_end(text, end, len(indent))
            yield start, end


def _block_end(text: bytes, start: int, indent: int) -> int:
    """The first later line that is indented no further, and that starts a statement."""
    depth, counted_to = 0, start
    for line in pattern(rb"\n(?<!\\\n)[ \t]{0,%d}+[^\s)\]}]" % indent).finditer(text, start + 1):
        passed = text[counted_to : line.start()]
        depth += len(passed.translate(None, b")]}")) - len(passed.translate(None, b"([{"))
        counted_to = line.start()
        if depth <= 0:
            return line.start()
    return len(text)
