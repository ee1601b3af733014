"""Finds where a Python file uses certain functions and modules, under whatever names it gives them."""

import re
from collections.abc import Collection, Iterable, Iterator

from driftgate.languages.text import WORD, pattern

Statement = tuple[str | None, list[str]]
"""The module after `from`, if any, and each entry after `import`, such as `a.b` or `a as b`."""

_MAX_SEARCHES = 20
"""With more aliases than this, one pass over every name is quicker than a search for each."""
_SPACE = rb"[\s\\]*+"
_DOTTED_NAME = rb"(?<![\w.\x80-\xff])(%s++)(?:%s\.%s%s++){0,3}(?=[ \t]*+[-+*|(\[=])" % (
    WORD,
    _SPACE,
    _SPACE,
    WORD,
)
_MAY_ALIAS = rb"=[ \t]*+[\w.]*+(?:(?<=_module)|(?<=import__)|(?<=exec)|(?<=eval))[ \t]*+\n"
_ALIASING = rb"(?m)^[ \t]*+(\w++)[ \t]*+=[ \t]*+([\w.]++)[ \t]*+$"


def uses_of(
    watched: Collection[str], functions: Collection[str], outline: bytes, statements: list[Statement]
) -> Iterator[tuple[int, int, str]]:
    """Each dotted name that starts with something watched: its start, its end and its full name.

    Those of the watched names that are `functions` are also followed through a plain assignment.
    """
    return _uses(outline, _aliases(watched, functions, outline, statements))


def _aliases(
    watched: Collection[str], functions: Collection[str], outline: bytes, statements: list[Statement]
) -> dict[str, str]:
    """The watched thing that each local name stands for."""
    aliases = {name: name for name in watched if "." not in name}
    for module, entries in statements:
        for entry in entries:
            name, _, alias = entry.partition(" as ")
            if name == "*" and module == "importlib":
                name = "import_module"
            meaning = _plain(name if module is None else f"{module}.{name}")
            # Django and others pass `import_module` on under its own name.
            meaning = "importlib.import_module" if module and name == "import_module" else meaning
            if meaning in watched:
                aliases[alias or name] = meaning
    if pattern(_MAY_ALIAS).search(outline):
        for alias, value in pattern(_ALIASING).findall(outline):
            if (meaning := _meaning(value, aliases)) in functions:
                aliases[alias.decode()] = meaning
    return aliases


def _plain(name: str) -> str:
    return name.removeprefix("builtins.").removeprefix("__builtins__.")


def _meaning(dotted: bytes, aliases: dict[str, str]) -> str:
    first, dot, rest = "".join(dotted.decode(errors="replace").replace("\\", "").split()).partition(".")
    return _plain(aliases.get(first, "?") + dot + rest)


def _uses(outline: bytes, aliases: dict[str, str]) -> Iterator[tuple[int, int, str]]:
    """Each dotted name that starts with one of the aliases: its start, end and meaning."""
    words, dotted_name = {alias.encode() for alias in aliases}, pattern(_DOTTED_NAME)
    if len(words) > _MAX_SEARCHES:
        candidates: Iterable[re.Match[bytes] | None] = dotted_name.finditer(outline)
    else:
        starts = sorted({start for word in words for start in _occurrences(outline, word)})
        candidates = (dotted_name.match(outline, start) for start in starts)
    for found in filter(None, candidates):
        if found[1] in words and not outline.endswith(b"def ", 0, found.start()):
            yield found.start(), found.end(), _meaning(found[0], aliases)


def _occurrences(text: bytes, word: bytes) -> Iterator[int]:
    position = text.find(word)
    while position >= 0:
        yield position
        position = text.find(word, position + len(word))
