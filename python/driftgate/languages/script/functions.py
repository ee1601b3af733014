"""Tells which places in a script lie inside a function, and so do not run when the file is loaded."""

from collections.abc import Iterator

from driftgate.languages.script.outline import Outline
from driftgate.languages.text import MAX_NESTING, pattern

_LONGEST_HEAD = 400
"""How far back to look for the arrow or the parameters that a body follows."""
_ENDS_IN_PARAMETERS = rb"\)\s*+(?::[^;()=]*+)?\Z"
_CONTROLS = (b"if", b"for", b"while", b"switch", b"catch", b"with", b"await")
# Without semicolons, a line that starts with one of these ends the expression before it.
_HEAD_PART = rb"=>|[][(){},;]|\n[ \t]*+(?:const|let|var|export|module|exports|if|try)\b|\n\w"


def in_functions(outline: Outline, positions: list[int]) -> Iterator[bool]:
    """For each offset, in ascending order, whether a function's body holds it."""
    open_braces: list[int] = []
    is_inside: list[bool] = []  # Of the outermost open braces, as far as they were asked about.
    read_to = 0
    for position in positions:
        text = outline.up_to(position)
        for brace in pattern(rb"[{}]").finditer(text, read_to, position):
            if brace[0] == b"{":
                open_braces.append(brace.start())
            elif open_braces:
                open_braces.pop()
                del is_inside[len(open_braces) :]
        read_to = position
        for start in open_braces[len(is_inside) : MAX_NESTING]:
            is_nested = bool(is_inside) and is_inside[-1]
            is_inside.append(is_nested or _follows_arrow(text, start) or _follows_parameters(outline, start))
        yield (bool(is_inside) and is_inside[-1]) or _follows_arrow(text, position)


def _follows_parameters(outline: Outline, brace: int) -> bool:
    text = outline.up_to(brace)
    closer = pattern(_ENDS_IN_PARAMETERS).search(text, max(brace - _LONGEST_HEAD, 0), brace)
    if not closer:
        return False
    depth, start = 0, max(closer.start() - _LONGEST_HEAD, 0)
    for mark in reversed(list(pattern(rb"[()]").finditer(text, start, closer.start() + 1))):
        depth += 1 if mark[0] == b")" else -1
        if not depth:
            return outline.word_before(mark.start())[0] not in _CONTROLS
    return True


def _follows_arrow(text: bytearray, position: int) -> bool:
    """Whether the expression that starts after some `=>` goes on as far as this place."""
    closed, is_same_item = 0, True
    for part in reversed(pattern(_HEAD_PART).findall(text, max(position - _LONGEST_HEAD, 0), position + 1)):
        if part in (b")", b"]", b"}"):
            closed += 1
        elif part in (b"(", b"[", b"{"):
            is_same_item = is_same_item or not closed
            closed = max(closed - 1, 0)
        elif closed:
            continue
        elif part != b"=>":
            is_same_item = False
        elif is_same_item:
            return True
    return False
