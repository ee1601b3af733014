"""Syntax errors that show without a parser. bce refuses a file that has any, so a label may not pass one.

Whatever is refused here, the language's own parser refuses too. The reverse does not hold.
"""

from collections.abc import Callable
from itertools import islice

from driftgate.languages.text import pattern, source_error

_BRACKETS = b"()[]{}"
_OTHER_BYTES = bytes(range(256)).translate(None, _BRACKETS)
_CLOSER_OF = dict(zip(_BRACKETS[::2], _BRACKETS[1::2], strict=True))

_END = rb"\s*+(?:[;,)\]}]|\Z)"
# The first byte of each is in the leading class, which the search crosses quickly.
_MISPLACED = rb"[-+=/%%^&|~.:(](?:%s)" % b"|".join(
    (
        rb"(?<=[=/%^&|~])" + _END,
        rb"(?<==)(?:>%s|\s++=)" % _END,
        rb"(?<=[-+])(?<![-+]{2})" + _END,
        rb"(?<=\.)(?<!\d\.)" + _END,
        rb"(?<=:)\s*+(?:[,)\]]|\Z)",
        rb"(?<=\()\s*+[,=]",
        rb"(?<=/)>|(?<=</)",  # JSX, where the file's extension allows none
    )
)
# In a class, this would set a field of that name, so only the start of a line at the top level counts.
_NAMELESS = rb"\n(?:export )?(?:const|var) *+="
# After `@` or a dot, the first may be a decorator.
_NEIGHBOURS = rb"(?<![\w$\x80-\xff@.#\\])([\w$]++) (?=([\w$]++)(?![\x80-\xff\\]))"
_KEYWORDS = frozenset(
    b"""abstract accessor as assert asserts async await break case class const continue declare default defer
    delete do else enum export extends from function get implements import in infer instanceof interface is
    keyof let module namespace new of out override private protected public readonly return satisfies set
    source static throw type typeof unique using var void while yield""".split()
)


Finder = Callable[[bytes], tuple[int, str] | None]
"""From an outline, where a fault is and what it is."""


def check_script_syntax(path: str, source: bytes, outline: bytes) -> None:
    """Raises SourceError for the first syntax error that a script's outline shows."""
    _check(
        path, source, outline, _unpaired_bracket, _misplaced_operator, _nameless_variable, _neighbouring_names
    )


def check_python_syntax(path: str, source: bytes, outline: bytes) -> None:
    """Python's own parser would answer differently from one version to the next."""
    _check(path, source, outline, _unpaired_bracket)


def _check(path: str, source: bytes, outline: bytes, *finders: Finder) -> None:
    for find in finders:
        if found := find(outline):
            raise source_error(path, source, found[0], f"syntax error: {found[1]}")


def _unpaired_bracket(outline: bytes) -> tuple[int, str] | None:
    brackets = outline.translate(None, _OTHER_BYTES)
    opened: list[int] = []
    for index, byte in enumerate(brackets):
        if byte in _CLOSER_OF:
            opened.append(index)
        elif not opened or _CLOSER_OF[brackets[opened.pop()]] != byte:
            opened.append(index)
            break
    if not opened:
        return None
    bracket = next(islice(pattern(rb"[][(){}]").finditer(outline), opened[-1], None))
    return bracket.start(), f"this {bracket[0].decode()} has no partner"


def _misplaced_operator(outline: bytes) -> tuple[int, str] | None:
    found = pattern(_MISPLACED).search(outline)
    return found and (found.start(), f"an operand is missing beside {found[0][:1].decode()}")


def _nameless_variable(outline: bytes) -> tuple[int, str] | None:
    depth = counted_to = 0
    for found in pattern(_NAMELESS).finditer(b"\n" + outline):
        start = found.start()
        depth += outline.count(b"{", counted_to, start) - outline.count(b"}", counted_to, start)
        counted_to = start
        if not depth:
            return start, "a variable has no name"
    return None


def _neighbouring_names(outline: bytes) -> tuple[int, str] | None:
    if not any(map(_KEYWORDS.isdisjoint, pattern(_NEIGHBOURS).findall(outline))):
        return None
    found = next(
        each for each in pattern(_NEIGHBOURS).finditer(outline) if _KEYWORDS.isdisjoint(each.groups())
    )
    return found.start(), f"nothing joins {found[1].decode()} and {found[2].decode()}"
