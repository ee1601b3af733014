"""The calls that import a module at run time. `_LOADERS` lists them all."""

import ast
import warnings
from collections.abc import Callable, Iterator
from functools import partial

from driftgate.languages.imports import Import
from driftgate.languages.python.names import Statement, uses_of
from driftgate.languages.text import Allowance, pattern

_MAX_CALL_BYTES = 10_000
_UNKNOWN = Import("", 0, "call", True)

Arguments = dict[int | str | None, ast.expr]
"""By position, or by keyword."""


def imports_by_calls(
    path: str, source: bytes, outline: bytes, statements: list[Statement]
) -> Iterator[tuple[int, Import]]:
    """Each import that a loader makes, with its offset."""
    allowance = Allowance(path, source)
    line, counted_to = 1, 0
    for start, end, name in uses_of(_WATCHED, _LOADERS, outline, statements):
        call = pattern(rb"[ \t]*+\(").match(outline, end)
        if call and name in _LOADERS:
            line += source.count(b"\n", counted_to, start)
            counted_to = start
            closing = _closing(outline, call.end())
            allowance.spend(closing - end, start)
            for imp in _called(_LOADERS[name], source[end : closing + 1]):
                yield start, imp._replace(line=line, kinds=("dynamic",))


def _closing(outline: bytes, position: int) -> int:
    depth = 1
    for mark in pattern(rb"[()]").finditer(outline, position, position + _MAX_CALL_BYTES):
        depth += 1 if mark[0] == b"(" else -1
        if not depth:
            return mark.start()
    return position + _MAX_CALL_BYTES


def _called(read: Callable[[Arguments], list[Import]], code: bytes) -> list[Import]:
    try:
        with warnings.catch_warnings(action="ignore"):
            call = ast.parse(b"f" + code, mode="eval").body
        if not isinstance(call, ast.Call):
            return read({})
        return read({**dict(enumerate(call.args)), **{each.arg: each.value for each in call.keywords}})
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return read({})


def _first(arguments: Arguments) -> ast.expr | None:
    return arguments.get("name") or next(iter(arguments.values()), None)


def _import_module(arguments: Arguments) -> list[Import]:
    first = _first(arguments)
    name, is_computed = _fixed_start(first)
    is_relative = first is not None and name.startswith(".") and not _starts_at_own_package(first)
    readings = _from_package(name, arguments.get(1) or arguments.get("package")) if is_relative else [name]
    return [Import(reading, 0, "call", is_computed) for reading in readings] or [_UNKNOWN]


def _dunder_import(arguments: Arguments) -> list[Import]:
    name, is_computed = _fixed_start(_first(arguments))
    level = arguments.get(4) or arguments.get("level", ast.Constant(0))
    if not isinstance(level, ast.Constant) or not isinstance(level.value, int) or level.value > 100:
        return [_UNKNOWN]
    name = "." * level.value + name
    listed = getattr(arguments.get(3) or arguments.get("fromlist"), "elts", [])
    taken = tuple(text for text, is_open in map(_fixed_start, listed) if text and not is_open)
    return [Import(name, 0, "call", is_computed, taken)] if name else [_UNKNOWN]


def _dotted_path(arguments: Arguments) -> list[Import]:
    """A module's name that may go on to something in the module: `a.b.C` or `a.b:C`."""
    name, is_computed = _fixed_start(_first(arguments))
    module, colon, _ = name.partition(":")
    return [Import(module, 0, "dotted-path", is_computed and not colon)] if module else [_UNKNOWN]


def _literal_path(arguments: Arguments) -> list[Import]:
    """For a function that takes other things than names too."""
    return [imp for imp in _dotted_path(arguments) if not imp.computed]


def _file(position: int, keyword: str, arguments: Arguments) -> list[Import]:
    """For a function that loads a file by its path."""
    path, is_computed = _fixed_start(arguments.get(position) or arguments.get(keyword))
    return [_UNKNOWN if is_computed or not path else Import(path, 0, "file")]


_LOADERS: dict[str, Callable[[Arguments], list[Import]]] = {
    "importlib.import_module": _import_module,
    "__import__": _dunder_import,
    "importlib.__import__": _dunder_import,
    "importlib.util.spec_from_file_location": partial(_file, 1, "location"),
    "importlib.machinery.SourceFileLoader": partial(_file, 1, "path"),
    "runpy.run_path": partial(_file, 0, "path_name"),
    "runpy.run_module": _import_module,
    "pkgutil.resolve_name": _dotted_path,
    "pydoc.locate": _dotted_path,
    "pytest.importorskip": _literal_path,
    "django.utils.module_loading.import_string": _dotted_path,
    "django.urls.include": _literal_path,
    "django.conf.urls.include": _literal_path,
    "werkzeug.utils.import_string": _dotted_path,
}
_WATCHED = {"builtins", "__builtins__"} | {name.rsplit(".", cut)[0] for name in _LOADERS for cut in range(4)}


def may_call_loader(source: bytes, statements: list[Statement]) -> bool:
    """A quick test, which spares most files the building of their outline."""
    if pattern(rb"import_(?:_|module)").search(source):
        return True
    imported = [
        (f"{module}.{entry}" if module else entry).partition(" ")[0]
        for module, entries in statements
        if module is None or module in _WATCHED
        for entry in entries
    ]
    names = {
        loader for name in imported if name in _WATCHED for loader in _LOADERS if loader.startswith(name)
    }
    return any(name.rpartition(".")[2].encode() in source for name in names)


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
