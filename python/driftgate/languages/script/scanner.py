"""The imports of a TypeScript or JavaScript file."""

from driftgate.languages.imports import Import
from driftgate.languages.script.forms import Forms, Found
from driftgate.languages.script.lexer import Lexer
from driftgate.languages.script.outline import Outline
from driftgate.languages.text import pattern, with_line_feeds

_WITHOUT_JSX = (".ts", ".mts", ".cts")
_BCE_ORDER = {"import": 0, "export": 1, "import-equals": 2, "jsdoc": 3, "import-type": 4, "call": 5}
# Unicode's other spaces, by their first byte in UTF-8, which can be searched for quickly.
_UNICODE_SPACES = {
    b"\xc2": rb"[\x85\xa0]",
    b"\xe1": rb"\x9a\x80",
    b"\xe2": rb"(?:\x80[\x80-\x8b\xaf]|\x81\x9f)",
    b"\xe3": rb"\x80\x80",
    b"\xef": rb"\xbb\xbf",
}
_LINE_SEPARATOR = rb"\xe2\x80[\xa8\xa9]"
# A clause and a specifier, which the CSS in a string seldom has.
_LIKELY_JSDOC_IMPORT = rb"@import(?<=[\s*]@import)[\w\s$\x80-\xff*,{}]*+[\"']"


def scan_script(path: str, source: bytes, dialect: str, has_tsconfig: bool) -> list[Import]:
    original = with_line_feeds(source)
    text = original if original.isascii() else _with_plain_spaces(original)
    is_javascript = not path.endswith((*_WITHOUT_JSX, ".tsx"))
    lexer = Lexer(path, text, has_jsx=not path.endswith(_WITHOUT_JSX))
    lexer.run()
    forms = Forms(lexer.outline, original, dialect)
    found = forms.read(lexer.keywords)
    if dialect == "language" and b"createRequire" in text:
        found = sorted(found + forms.through_create_require())
    if _may_import_in_comments(text, lexer.keywords, is_javascript):
        from driftgate.languages.script.comments import imports_in_comments

        found = sorted([*found, *imports_in_comments(lexer.outline, original, dialect, is_javascript)])
    if dialect == "language":
        return with_lines(text, found)
    if not lexer.has_guessed:
        from driftgate.languages.syntax import check_script_syntax

        check_script_syntax(path, text, bytes(lexer.outline.whole()))
    found = _without_nested_statements(lexer.outline, found)
    if has_tsconfig or not is_javascript:
        found = _without_own_require(lexer.outline, found)
    return sorted(with_lines(text, found), key=lambda entry: _BCE_ORDER[entry.form])


def _with_plain_spaces(text: bytes) -> bytes:
    """The same offsets, with Unicode's spaces and line separators as the lexer knows them."""
    for first, rest in _UNICODE_SPACES.items():
        if first in text:
            text = pattern(first + rest).sub(b"  " if first == b"\xc2" else b"   ", text)
    if b"\xe2" in text and pattern(_LINE_SEPARATOR).search(text):
        # It ends a line comment and counts as a line, yet does not end a string. Nor does this.
        text = pattern(rb"\\" + _LINE_SEPARATOR).sub(rb"\\ \\\n", text)
        text = pattern(_LINE_SEPARATOR).sub(rb" \\\n", text)
    return text


def _may_import_in_comments(text: bytes, keywords: list[int], is_javascript: bool) -> bool:
    header_end = keywords[0] if keywords else len(text)
    if text.find(b"<reference", 0, header_end) >= 0 or _has_jsdoc_import(text):
        return True
    return is_javascript and b"/**" in text and pattern(rb"import\s*+\(").search(text) is not None


def _has_jsdoc_import(text: bytes) -> bool:
    return b"@" in text and pattern(_LIKELY_JSDOC_IMPORT).search(text) is not None


def with_lines(text: bytes, found: list[Found]) -> list[Import]:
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
    from driftgate.languages.script.bindings import scopes_binding_require

    scopes = sorted(scopes_binding_require(outline), reverse=True)
    kept, bound_to = [], 0
    for entry in found:
        while scopes and scopes[-1][0] <= entry[0]:
            bound_to = max(bound_to, scopes.pop()[1])
        if entry[0] >= bound_to or not is_require(entry):
            kept.append(entry)
    return kept
