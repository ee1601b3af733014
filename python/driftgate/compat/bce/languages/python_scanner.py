"""Finds a Python file's imports as bce 0.3.1 does, with all that it holds to hide one, such as `exec`."""

from collections.abc import Iterator

from driftgate.compat.bce.languages.syntax import check_python_syntax
from driftgate.languages.imports import Import
from driftgate.languages.python.names import Statement, uses_of
from driftgate.languages.python.scanner import lex, read_statements, recoded
from driftgate.languages.text import pattern, with_line_feeds

_CALLS = ("importlib.import_module", "__import__", "importlib.__import__", "exec", "eval")
_LISTS = ("sys.path", "sys.meta_path", "sys.path_hooks")
_WATCHED = frozenset((*_CALLS, *_LISTS, "builtins", "__builtins__", "importlib", "sys"))
_CUES = (b"exec", b"eval", b"sys", b"import_module", b"import__")
_ASSIGNMENT = rb"[ \t]*+(?:\[[^][]*+\][ \t]*+)?[-+*|]?=(?!=)"


def scan_python(path: str, source: bytes) -> list[Import]:
    """A Python file's imports. bce reads only UTF-8, whatever the file declares."""
    text = recoded(path, with_line_feeds(source), "utf-8")
    lexer = lex(path, text)
    imports, _, statements = read_statements(path, text, lexer.marks)
    outline = lexer.outline()
    check_python_syntax(path, text, outline)
    if any(cue in text for cue in _CUES):
        imports += _opaque(text, outline, statements)
        imports.sort(key=lambda imp: imp.line)
    return imports


def _opaque(text: bytes, outline: bytes, statements: list[Statement]) -> Iterator[Import]:
    line, counted_to = 1, 0
    for start, end, name in uses_of(_WATCHED, _CALLS, outline, statements):
        line += text.count(b"\n", counted_to, start)
        counted_to = start
        if pattern(rb"[ \t]*+\(").match(outline, end):
            is_opaque = name in _CALLS or name.rpartition(".")[0] in _LISTS
        else:
            is_opaque = name in _LISTS and pattern(_ASSIGNMENT).match(outline, end) is not None
        if is_opaque:
            yield Import(name, line, "opaque")
