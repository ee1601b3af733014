"""The imports of a TypeScript or JavaScript file."""

from driftgate.engine.scan.imports import Dialect, Import
from driftgate.engine.scan.script_forms import Forms, Found
from driftgate.engine.scan.script_lexer import Lexer
from driftgate.engine.scan.script_outline import Outline
from driftgate.engine.scan.text import pattern, with_line_feeds

_WITHOUT_JSX = (".ts", ".mts", ".cts")
_BCE_ORDER = {"import": 0, "export": 1, "import-equals": 2, "jsdoc": 3, "import-type": 4, "call": 5}
_ASCII = bytes(range(128))
_UNICODE_SPACES = [
    chr(code).encode()
    for code in (0x85, 0xA0, 0x1680, *range(0x2000, 0x200C), 0x202F, 0x205F, 0x3000, 0xFEFF)
]
_LINE_SEPARATORS = ["\u2028".encode(), "\u2029".encode()]


def scan_script(path: str, source: bytes, dialect: Dialect, has_tsconfig: bool) -> list[Import]:
    original = with_line_feeds(source)
    text = original if original.isascii() else _with_plain_spaces(original)
    is_javascript = not path.endswith((*_WITHOUT_JSX, ".tsx"))
    lexer = Lexer(path, text, has_jsx=not path.endswith(_WITHOUT_JSX))
    lexer.run()
    found = Forms(lexer.outline, original, dialect).read(lexer.keywords)
    if _may_import_in_comments(text, lexer.keywords, is_javascript):
        from driftgate.engine.scan.script_comments import imports_in_comments

        found = sorted([*found, *imports_in_comments(lexer.outline, original, dialect, is_javascript)])
    if dialect == "language":
        return _with_lines(text, found)
    found = _without_nested_statements(lexer.outline, found)
    if has_tsconfig or not is_javascript:
        found = _without_own_require(lexer.outline, found)
    return sorted(_with_lines(text, found), key=lambda entry: _BCE_ORDER[entry.kind])


def _with_plain_spaces(text: bytes) -> bytes:
    """The same offsets, with Unicode's spaces and line separators as the lexer knows them."""
    beyond_ascii = text.translate(None, _ASCII)
    for space in _UNICODE_SPACES:
        if space in beyond_ascii:
            text = text.replace(space, b" " * len(space))
    for separator in _LINE_SEPARATORS:
        # It ends a line comment and counts as a line, yet does not end a string. Nor does this.
        if separator in beyond_ascii:
            text = text.replace(b"\\" + separator, b"\\ \\\n").replace(separator, b" \\\n")
    return text


def _may_import_in_comments(text: bytes, keywords: list[int], is_javascript: bool) -> bool:
    header_end = keywords[0] if keywords else len(text)
    if text.find(b"<reference", 0, header_end) >= 0 or (b"@" in text and b"@import" in text):
        return True
    return is_javascript and b"/**" in text and pattern(rb"import\s*+\(").search(text) is not None


def _with_lines(text: bytes, found: list[Found]) -> list[Import]:
    imports, line, counted_to = [], 1, 0
    for start, specifier, kind, is_computed in found:
        line += text.count(b"\n", counted_to, start)
        counted_to = start
        imports.append(Import(specifier, line, kind, is_computed))
    return imports


def _without_nested_statements(outline: Outline, found: list[Found]) -> list[Found]:
    """bce reads only top-level statements, so none inside `declare module`."""
    kept, depth, counted_to = [], 0, 0
    for entry in found:
        start, _, kind, _ = entry
        if kind in ("import", "export"):
            text = outline.up_to(start)
            depth += text.count(b"{", counted_to, start) - text.count(b"}", counted_to, start)
            counted_to = start
            if depth > 0:
                continue
        kept.append(entry)
    return kept


def _without_own_require(outline: Outline, found: list[Found]) -> list[Found]:
    def is_require(entry: Found) -> bool:
        return entry[2] == "call" and not outline.source.startswith(b"import", entry[0])

    if not any(map(is_require, found)):
        return found
    from driftgate.engine.scan.script_bindings import scopes_binding_require

    scopes = sorted(scopes_binding_require(outline), reverse=True)
    kept, bound_to = [], 0
    for entry in found:
        while scopes and scopes[-1][0] <= entry[0]:
            bound_to = max(bound_to, scopes.pop()[1])
        if entry[0] >= bound_to or not is_require(entry):
            kept.append(entry)
    return kept
