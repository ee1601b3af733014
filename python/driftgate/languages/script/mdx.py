"""The imports of an MDX file: its `import` and `export` paragraphs, and the calls in its expressions."""

import re
from collections.abc import Iterator

from driftgate.errors import SourceError
from driftgate.languages.imports import Import
from driftgate.languages.script.component import embedded_imports
from driftgate.languages.script.forms import Found, call_fields
from driftgate.languages.script.literals import unescape
from driftgate.languages.script.scanner import with_lines
from driftgate.languages.text import pattern, with_line_feeds

_FRONTMATTER = rb"\n---[ \t]*+\n.*?\n---[ \t]*+(?=\n)"
_PART = (
    rb"\n[ \t>]*+(?:(?:[-*+]|\d++\.) ++)?(?P<fence>`{3,}+(?![^`\n]*+`)|~{3,}+)(?P<language>[^\n]*+)"
    rb"|\n(?P<code>(?:import|export)[\s{*])"
    rb"|(?P<comment>\{/\*|<!--)"
    rb"|``(?:[^`\n]|`(?!`)|(?!))*+``|`[^`\n]*+`"
    rb"|\{\s*+(?P<callee>require|import)\(\s*+[\"'](?P<specifier>[^\"'\n]*+)[\"']\s*+\)"
)
_BLANK_LINE = rb"\n[ \t]*+\n|\n```|\Z"
_STARTS_BLOCK = rb"(?:\A|\n[ \t]*+(?:(?:#|```|~~~|---)[^\n]*+)?|[>}])\Z"
_MOST_PARAGRAPHS = 20
"""That one block of code may span, where a template or JSX holds blank lines."""


def scan_mdx(path: str, source: bytes) -> list[Import]:
    """An MDX file's imports. Examples in code fences hold none."""
    text = b"\n" + with_line_feeds(source)
    return [imp._replace(line=imp.line - 1) for imp in with_lines(text, list(_imports(path, text)))]


def _imports(path: str, text: bytes) -> Iterator[Found]:
    frontmatter = pattern(_FRONTMATTER).match(text)
    position = frontmatter.end() if frontmatter else 0
    live_fence = b""
    unclosed: set[bytes] = set()
    while part := pattern(_PART).search(text, position):
        position = part.end()
        if part["fence"]:
            # Docusaurus unwraps this fence, and runs what is in it.
            if part["language"].strip() == b"mdx-code-block":
                live_fence = part["fence"]
            elif part["fence"] == live_fence and not part["language"].strip():
                live_fence = b""
            else:
                position = _fence_end(text, part)
        elif part["comment"] and part["comment"] not in unclosed:
            end = text.find(b"-->" if part["comment"] == b"<!--" else b"*/", position)
            if end < 0:
                unclosed.add(part["comment"])
            position = max(end, position)
        elif part["callee"]:
            specifier = unescape(part["specifier"])
            yield (
                part.start(),
                call_fields(specifier, False, "dynamic" if part["callee"] == b"import" else "require"),
            )
        elif part["code"] and pattern(_STARTS_BLOCK).search(text, max(part.start() - 200, 0), part.start()):
            found, position = _block(path, text, part.start("code"))
            yield from found


def _fence_end(text: bytes, opening: re.Match[bytes]) -> int:
    for fence in pattern(rb"\n[ \t>]*+(`{3,}+|~{3,}+)[ \t]*+(?=\n|\Z)").finditer(text, opening.end()):
        if fence[1].startswith(opening["fence"]):
            return fence.end()
    return len(text)


def _block(path: str, text: bytes, start: int) -> tuple[list[Found], int]:
    """The imports of the code that starts here, and its end: the first blank line at which it is whole."""
    failure = None
    for _, end in zip(range(_MOST_PARAGRAPHS), pattern(_BLANK_LINE).finditer(text, start), strict=False):
        try:
            return embedded_imports(path, text, start, end.start(), ".jsx"), end.start()
        except SourceError as error:
            failure = failure or error
    assert failure is not None
    raise SourceError(path, failure.line - 1, failure.problem)
