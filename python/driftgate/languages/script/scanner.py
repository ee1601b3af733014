"""The imports of a TypeScript or JavaScript file."""

import re

from driftgate.languages.imports import Import, Kind
from driftgate.languages.script.comments import imports_in_comments, may_import_in_comments
from driftgate.languages.script.forms import Forms, Found, read_header
from driftgate.languages.script.functions import in_functions
from driftgate.languages.script.lexer import Lexer
from driftgate.languages.script.loaders import AUTOMOCK, Sign, imports_by_loaders
from driftgate.languages.script.outline import Outline
from driftgate.languages.script.specifiers import DECLARATIONS
from driftgate.languages.text import pattern, with_line_feeds

_WITHOUT_JSX = (".ts", ".mts", ".cts")
_TEST_FILE = re.compile("[Tt]est|[Ss]pec|[Mm]ock|[Ss]etup")
_TYPESCRIPT = (*_WITHOUT_JSX, ".tsx")
# Unicode's other spaces, by their first byte in UTF-8, which can be searched for quickly.
_UNICODE_SPACES = {
    b"\xc2": rb"[\x85\xa0]",
    b"\xe1": rb"\x9a\x80",
    b"\xe2": rb"(?:\x80[\x80-\x8b\xa8\xa9\xaf]|\x81\x9f)",
    b"\xe3": rb"\x80\x80",
    b"\xef": rb"\xbb\xbf",
}
_LINE_SEPARATOR = rb"\xe2\x80[\xa8\xa9]"
# Every import after a file's header has one of these, in code or in a comment.
_SIGNS_OF_IMPORTS = (
    rb"m(?:port(?<=import)(?:\b|Actual|Mock)|(?<=from)\s*+[\"'/\x80-\xff])",
    rb"quire(?:\b|Actual|Mock|js\b|__)",
    rb"BuiltinModule",
    rb"\\u",
)


def scan_script(path: str, source: bytes) -> list[Import]:
    """A script's imports, in the order in which they are written."""
    original = with_line_feeds(source)
    header, header_end = read_header(original)
    if path.endswith(".tsx") and not _may_import_later(path, original, header_end):
        return header  # JSX is slow to lex, and most components import only at their top.
    lexer = lex(path, original, header_end)
    outline = lexer.outline
    forms = Forms(outline, original)
    found = forms.read(lexer.keywords)
    unusual = {original.startswith(b"import", start) for start in lexer.similar_words + forms.other_keywords}
    signs: list[Sign] = ["import" if is_import else "require" for is_import in sorted(unusual, reverse=True)]
    if is_javascript(path):
        signs.append("javascript")
    if _TEST_FILE.search(path):
        signs.append("test")
    others = list(imports_by_loaders(forms, signs))
    if may_import_in_comments(
        outline.source, header_end or next(iter(lexer.keywords), len(original)), is_javascript(path)
    ):
        others += imports_in_comments(outline, original, is_javascript(path))
    if others:
        found = sorted(found + others, key=lambda entry: entry[0])
    imports = with_lines(outline.source, found)
    _mark_calls_in_functions(outline, found, imports)
    imports = sorted(header + imports, key=lambda imp: imp.line) if others else header + imports
    if path.endswith(DECLARATIONS):
        return [each if "type-only" in each.kinds else _with_kind(each, "type-only") for each in imports]
    return imports


def lex(path: str, source: bytes, start: int = 0) -> Lexer:
    """Runs the lexer over a source whose lines end in line feeds."""
    text = source if source.isascii() else _with_plain_spaces(source)
    lexer = Lexer(path, text, has_jsx=not path.endswith(_WITHOUT_JSX))
    lexer.run(start)
    return lexer


def is_javascript(path: str) -> bool:
    """Whether a script is JavaScript, as against TypeScript."""
    return not path.endswith(_TYPESCRIPT)


def with_lines(text: bytes, found: list[Found]) -> list[Import]:
    """Turns offsets, in ascending order, into line numbers."""
    imports, line, counted_to = [], 1, 0
    for start, (specifier, form, is_computed, names, kinds) in found:
        line += text.count(b"\n", counted_to, start)
        counted_to = start
        imports.append(Import(specifier, line, form, is_computed, names, kinds))
    return imports


def _may_import_later(path: str, source: bytes, header_end: int) -> bool:
    if may_import_in_comments(source, header_end or len(source), False):
        return True
    signs = (*_SIGNS_OF_IMPORTS, AUTOMOCK) if _TEST_FILE.search(path) else _SIGNS_OF_IMPORTS
    return any(pattern(sign).search(source, header_end) for sign in signs)


def _with_kind(imp: Import, kind: Kind) -> Import:
    return imp._replace(kinds=(*imp.kinds, kind))


def _mark_calls_in_functions(outline: Outline, found: list[Found], imports: list[Import]) -> None:
    calls = [index for index, imp in enumerate(imports) if imp.form in ("call", "loader")]
    if calls:
        answers = in_functions(outline, [found[index][0] for index in calls])
        for index, is_inside in zip(calls, answers, strict=True):
            if is_inside:
                imports[index] = _with_kind(imports[index], "in-function")


def _with_plain_spaces(text: bytes) -> bytes:
    """The same offsets, with Unicode's spaces and line separators as the lexer knows them."""
    stretches = (
        (first + rest, text.find(first), text.rfind(first) + 3) for first, rest in _UNICODE_SPACES.items()
    )
    if not any(start >= 0 and pattern(space).search(text, start, end) for space, start, end in stretches):
        return text
    # A separator ends a line comment and counts as a line, yet does not end a string. Nor does this.
    text = pattern(rb"\\" + _LINE_SEPARATOR).sub(rb"\\ \\\n", text)
    text = pattern(_LINE_SEPARATOR).sub(rb" \\\n", text)
    for first, rest in _UNICODE_SPACES.items():
        if first in text:
            text = pattern(first + rest).sub(b"  " if first == b"\xc2" else b"   ", text)
    return text
