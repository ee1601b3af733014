"""Imports that stand in comments: JSDoc's, and triple-slash references."""

import re
from collections.abc import Iterator

from driftgate.languages.script.forms import Found, unescape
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
_REFERENCE = rb"///\s*+<reference\s[^\n]{0,200}?\b(?P<attribute>path|types)\s*+=\s*+" + _SPECIFIER


def imports_in_comments(
    outline: Outline, source: bytes, dialect: str, is_javascript: bool
) -> Iterator[Found]:
    text = outline.whole()
    code_start = len(text) - len(text.lstrip())
    for start, end in outline.comments:
        if source.startswith(b"/**", start):
            for tag in pattern(_TAG).finditer(source, start, end):
                # Without `from`, it is more likely a line of CSS in an example.
                if tag["clause"] is not None and (dialect == "bce" or b"from" in tag["clause"]):
                    yield tag.start(), _specifier(tag), "jsdoc", False
            if dialect == "language" and is_javascript:
                yield from _import_types(source, start, end)
        elif dialect == "language" and start < code_start:
            if reference := pattern(_REFERENCE).match(source, start, end):
                name = _specifier(reference)
                is_bare_path = reference["attribute"] == b"path" and not name.startswith(("./", "../", "/"))
                yield start, f"./{name}" if is_bare_path else name, "reference", False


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
            yield part.start(), _specifier(part), "import-type", False


def _specifier(match: re.Match[bytes]) -> str:
    return unescape(match["double"] or match["single"] or b"")
