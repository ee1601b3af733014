"""Python's imports at run time: `importlib.import_module` and `__import__`, and what else bce distrusts."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator

from driftgate.languages.imports import Import
from driftgate.languages.text import WORD, Allowance, pattern

_MAX_CALL_BYTES = 10_000
_MAX_SEARCHES = 20
"""With more aliases than this, one pass over every name is quicker than a search for each."""
_SPACE = rb"[\s\\]*+"
_IMPORT_MODULE = "importlib.import_module"
_DUNDER_IMPORTS = ("__import__", "importlib.__import__")
_BCE_CALLS = (_IMPORT_MODULE, *_DUNDER_IMPORTS, "exec", "eval")
_BCE_LISTS = ("sys.path", "sys.meta_path", "sys.path_hooks")
_WATCHED = (*_BCE_CALLS, *_BCE_LISTS, "builtins", "__builtins__", "importlib", "sys")

_DOTTED_NAME = rb"(?<![\w.\x80-\xff])(%s++)(?:%s\.%s%s++){0,3}(?=[ \t]*+[-+*|(\[=])" % (
    WORD,
    _SPACE,
    _SPACE,
    WORD,
)
_ASSIGNMENT = rb"[ \t]*+(?:\[[^][]*+\][ \t]*+)?[-+*|]?=(?!=)"
_MAY_ALIAS = rb"=[ \t]*+[\w.]*+(?:(?<=_module)|(?<=import__)|(?<=exec)|(?<=eval))[ \t]*+\n"
_ALIASING = rb"(?m)^[ \t]*+(\w++)[ \t]*+=[ \t]*+([\w.]++)[ \t]*+$"


def imports_by_calls(
    path: str, source: bytes, outline: bytes, statements: list[tuple[str | None, list[str]]], dialect: str
) -> Iterator[Import]:
    aliases = _aliases(outline, statements)
    allowance = Allowance(path, source)
    line, counted_to = 1, 0
    for start, end, name in _uses(outline, aliases):
        line += source.count(b"\n", counted_to, start)
        counted_to = start
        call = pattern(rb"[ \t]*+\(").match(outline, end)
        if dialect == "bce":
            is_list_changed = (
                name.rpartition(".")[0] in _BCE_LISTS
                if call
                else name in _BCE_LISTS and pattern(_ASSIGNMENT).match(outline, end)
            )
            if is_list_changed or (call and name in _BCE_CALLS):
                yield Import(name, line, "opaque")
        elif call and name in (_IMPORT_MODULE, *_DUNDER_IMPORTS):
            closing = _closing(outline, call.end())
            allowance.spend(closing - end, start)
            yield from _called(source[end : closing + 1], name == _IMPORT_MODULE, line)


def _aliases(outline: bytes, statements: list[tuple[str | None, list[str]]]) -> dict[str, str]:
    """The watched thing that each local name stands for."""
    aliases = {name: name for name in _WATCHED if "." not in name}
    for module, entries in statements:
        for entry in entries:
            name, _, alias = entry.partition(" as ")
            if name == "*" and module == "importlib":
                name = "import_module"
            meaning = _plain(name if module is None else f"{module}.{name}")
            # Django and others pass `import_module` on under its own name.
            meaning = _IMPORT_MODULE if module and name == "import_module" else meaning
            if meaning in _WATCHED:
                aliases[alias or name] = meaning
    if pattern(_MAY_ALIAS).search(outline):
        for alias, value in pattern(_ALIASING).findall(outline):
            if (meaning := _meaning(value, aliases)) in _BCE_CALLS:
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


def _closing(outline: bytes, position: int) -> int:
    depth = 1
    for mark in pattern(rb"[()]").finditer(outline, position, position + _MAX_CALL_BYTES):
        depth += 1 if mark[0] == b"(" else -1
        if not depth:
            return mark.start()
    return position + _MAX_CALL_BYTES


def _called(arguments: bytes, is_import_module: bool, line: int) -> list[Import]:
    unknown = [Import("", line, "call", True)]
    try:
        with warnings.catch_warnings(action="ignore"):
            call = ast.parse(b"f" + arguments, mode="eval").body
        if not isinstance(call, ast.Call):
            return unknown
        names = (
            ("name", "package") if is_import_module else ("name", "globals", "locals", "fromlist", "level")
        )
        given = dict(zip(names, call.args, strict=False)) | {
            each.arg or "": each.value for each in call.keywords
        }
        name, is_computed = _fixed_start(given.get("name"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return unknown
    if is_import_module:
        is_relative = name.startswith(".") and not _starts_at_own_package(given["name"])
        readings = _from_package(name, given.get("package")) if is_relative else [name]
        return [Import(reading, line, "call", is_computed) for reading in readings] or unknown
    level = given.get("level", ast.Constant(0))
    if not isinstance(level, ast.Constant) or not isinstance(level.value, int) or level.value > 100:
        return unknown
    name = "." * level.value + name
    listed = getattr(given.get("fromlist"), "elts", [])
    taken = tuple(text for text, is_open in map(_fixed_start, listed) if text and not is_open)
    return [Import(name, line, "call", is_computed, taken)] if name else unknown


def _from_package(name: str, package: ast.expr | None) -> list[str]:
    """What a relative name may mean, given `import_module`'s second argument. Nothing if that is unknown."""
    if isinstance(package, ast.Name) and package.id in ("__package__", "__name__"):
        # `__name__` is the package in an `__init__.py`, and one level further in elsewhere.
        return [name, name[1:]] if package.id == "__name__" and name.startswith("..") else [name]
    anchor, is_computed = _fixed_start(package)
    rest = name.lstrip(".")
    parts = anchor.split(".")
    kept = len(parts) - (len(name) - len(rest) - 1)
    return [] if is_computed or kept < 1 or anchor.startswith(".") else [".".join([*parts[:kept], rest])]


def _starts_at_own_package(node: ast.expr) -> bool:
    return any(isinstance(part, ast.Name) and part.id == "__package__" for part in ast.walk(node))


def _fixed_start(node: ast.expr | None) -> tuple[str, bool]:
    """What a string expression starts with, and whether more follows."""
    match node:
        case ast.Constant(value=str(text)):
            return text, False
        case ast.BinOp(op=ast.Add(), left=left, right=right):
            return _joined([left, right])
        case ast.JoinedStr(values=values):
            return _joined(values)
        case ast.BinOp(op=ast.Mod(), left=ast.Constant(value=str(text))):
            return text.partition("%")[0], True
        case ast.Call(func=ast.Attribute(attr="format", value=ast.Constant(value=str(text)))):
            return text.partition("{")[0], True
        # The importer's own package, which a relative name also starts from.
        case ast.Name(id="__package__") | ast.FormattedValue(value=ast.Name(id="__package__")):
            return ".", False
    return "", True


def _joined(nodes: list[ast.expr]) -> tuple[str, bool]:
    fixed = ""
    for node in nodes:
        text, is_computed = _fixed_start(node)
        fixed += text.removeprefix(".") if fixed == "." and not isinstance(nodes[0], ast.Constant) else text
        if is_computed:
            return fixed, True
    return fixed, False
