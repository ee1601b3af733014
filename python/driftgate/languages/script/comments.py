"""Imports that stand in comments: JSDoc's, and triple-slash references."""

import re
from collections.abc import Iterator

from driftgate.languages.script.forms import Fields, Found
from driftgate.languages.script.literals import unescape
from driftgate.languages.script.outline import Outline
from driftgate.languages.text import pattern

_SPECIFIER = rb"""(?:"(?P<double>[^"\n]*+)"|'(?P<single>[^'\n]*+)')"""
_INLINE_CODE = rb"`[^`\n]*+`"
_TAG = rb"%s|(?<=[\s*])@import\b(?P<clause>[\w\s$\x80-\xff*,{}]*+)%s" % (_INLINE_CODE, _SPECIFIER)
_TYPE_PART = rb"(?<=[\s*])@(?P<tag>\w+)|[{}]|\bimport\s*+\(\s*+" + _SPECIFIER
_TYPED_TAGS = frozenset(
    b"arg argument augments enum exception extends implements param prop property return returns satisfies"
    b" template this throws type typedef".split()
)
# A clause and a specifier, which the CSS in a string seldom has.
_LIKELY_TAG = rb"@import(?<=[\s*]@import)[\w\s$\x80-\xff*,{}]*+[\"']"
_REFERENCE = rb"///\s*+<reference\s[^\n]{0,200}?\b(?P<attribute>path|types)\s*+=\s*+" + _SPECIFIER


def may_import_in_comments(text: bytes, first_keyword: int, is_javascript: bool) -> bool:
    """A quick test, which spares most files the building of their outline."""
    if text.find(b"<reference", 0, first_keyword) >= 0:
        return True
    # One byte is found far sooner than a word, and most files have their last `@` near the top.
    has_tag = text.find(b"@import", 0, text.rfind(b"@") + len(b"@import")) >= 0
    if has_tag and pattern(_LIKELY_TAG).search(text):
        return True
    return is_javascript and b"/**" in text and pattern(rb"import\s*+\(").search(text) is not None


def imports_in_comments(outline: Outline, source: bytes, is_javascript: bool) -> Iterator[Found]:
    """Every import in a comment, in no order."""
    # Without `from`, a tag is more likely a line of CSS in an example.
    yield from import_tags(outline, source, needs_from=True)
    code_start = outline.token_from(0)
    for start, end in outline.comments:
        if is_javascript and source.startswith(b"/**", start):
            yield from _import_types(source, start, end)
        elif start < code_start and (reference := pattern(_REFERENCE).match(source, start, end)):
            name = _specifier(reference)
            is_bare_path = reference["attribute"] == b"path" and not name.startswith(("./", "../", "/"))
            yield start, _fields(f"./{name}" if is_bare_path else name, "reference")


def import_tags(outline: Outline, source: bytes, *, needs_from: bool) -> Iterator[Found]:
    """JSDoc's `@import` tags."""
    outline.whole()
    for start, end in outline.comments:
        if source.startswith(b"/**", start):
            for tag in pattern(_TAG).finditer(source, start, end):
                if tag["clause"] is not None and (not needs_from or b"from" in tag["clause"]):
                    yield tag.start(), _fields(_specifier(tag), "jsdoc")


def _import_types(source: bytes, start: int, end: int) -> Iterator[Found]:
    """Each `import("m")` between the braces of a tag that takes a type."""
    takes_type, depth = False, 0
    for part in pattern(_TYPE_PART).finditer(source, start, end):
        if part["tag"]:
            takes_type = part["tag"] in _TYPED_TAGS
            # `@type` may go without braces.
            depth = int(part["tag"] == b"type" and source.startswith(b" import", part.end()))
        elif part[0] == b"{":
            depth += 1
        elif part[0] == b"}":
            depth -= 1
            takes_type &= depth > 0
        elif takes_type and depth > 0:
            yield part.start(), _fields(_specifier(part), "import-type")


def _fields(specifier: str, form: str) -> Fields:
    return specifier, form, False, (), ("type-only", "mention")


def _specifier(match: re.Match[bytes]) -> str:
    return unescape(match["double"] or match["single"] or b"")
