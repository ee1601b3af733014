"""Finds a script's imports as bce 0.3.1 does, quirks included."""

from driftgate.compat.bce.languages.bindings import scopes_binding_require
from driftgate.compat.bce.languages.syntax import check_script_syntax
from driftgate.languages.imports import Import
from driftgate.languages.script.comments import import_tags, may_import_in_comments
from driftgate.languages.script.forms import CALL_OPENING, MEMBER, Forms, Found
from driftgate.languages.script.literals import TEMPLATE_HEAD
from driftgate.languages.script.outline import STRING, Outline
from driftgate.languages.script.scanner import is_javascript, lex, with_lines
from driftgate.languages.text import pattern, with_line_feeds

_ORDER = {"import": 0, "export": 1, "import-equals": 2, "jsdoc": 3, "import-type": 4, "call": 5}


def scan_script(path: str, source: bytes, has_tsconfig: bool) -> list[Import]:
    """A script's imports, in the order in which bce collects them."""
    original = with_line_feeds(source)
    lexer = lex(path, original)
    outline = lexer.outline
    found = _BceForms(outline, original).read(lexer.keywords)
    if may_import_in_comments(outline.source, 0, is_javascript(path)):
        found = sorted([*found, *import_tags(outline, original, needs_from=False)])
    if not lexer.has_guessed:
        check_script_syntax(path, outline.source, bytes(outline.whole()))
    found = _without_nested_statements(outline, found)
    if has_tsconfig or not is_javascript(path):
        found = _without_own_require(outline, found)
    return sorted(with_lines(outline.source, found), key=lambda imp: _ORDER[imp.form])


class _BceForms(Forms):
    """bce knows only plain calls, and only one literal as their argument."""

    callee = rb"(?:import|require(?:%sresolve)?)" % MEMBER

    def argument(self, start: int, end: int) -> tuple[str, bool]:
        literal = pattern(b"%s|%s`" % (STRING, TEMPLATE_HEAD)).match(
            self.original, self.outline.token_from(start)
        )
        is_alone = literal and self.outline.token_from(literal.end()) >= end
        return super().argument(start, end) if is_alone else ("", True)

    def is_loader(self, start: int) -> bool:
        return not self.outline.is_member(start) and self.outline.word_before(start)[0] != b"new"

    def other_call(self, start: int) -> list[Found]:
        call = pattern(self.callee + CALL_OPENING).match(self.outline.whole(), start)
        return self.call(start, call.end()) if call else []


def _without_nested_statements(outline: Outline, found: list[Found]) -> list[Found]:
    """bce reads only top-level statements, so none inside `declare module`."""
    kept, depth, counted_to = [], 0, 0
    for start, fields in found:
        if fields[1] in ("import", "export"):
            text = outline.up_to(start)
            depth += text.count(b"{", counted_to, start) - text.count(b"}", counted_to, start)
            counted_to = start
            if depth > 0:
                continue
        kept.append((start, fields))
    return kept


def _without_own_require(outline: Outline, found: list[Found]) -> list[Found]:
    def is_require(entry: Found) -> bool:
        return "require" in entry[1][4]

    if not any(map(is_require, found)):
        return found
    scopes = sorted(scopes_binding_require(outline), reverse=True)
    kept, bound_to = [], 0
    for entry in found:
        while scopes and scopes[-1][0] <= entry[0]:
            bound_to = max(bound_to, scopes.pop()[1])
        if entry[0] >= bound_to or not is_require(entry):
            kept.append(entry)
    return kept
