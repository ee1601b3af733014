"""The imports of a Vue, Svelte or Astro file: its scripts', and the calls in its markup.

Markup is not parsed, so whatever looks like a call of `import` or `require` there counts as one.
"""

import re
from collections.abc import Iterator

from driftgate.errors import SourceError
from driftgate.languages.imports import Import, Kind
from driftgate.languages.script.forms import Found, call_fields
from driftgate.languages.script.literals import unescape
from driftgate.languages.script.scanner import scan_script, with_lines
from driftgate.languages.text import pattern, source_error, with_line_feeds

# After a quote, these are more likely a string's text than a tag.
_PART = (
    rb"(?<![\"'`])<(?:(?P<comment>!--)|script(?P<attributes>(?=[\s/>])))"
    rb"|(?<![\w$.-])(?:import|require)(?P<gap>\s*+)\(\s*+"
    rb"(?:(?P<quote>[\"'`])(?P<fixed>(?:[^\"'`\\$\n]|\$(?!\{)|\\.|(?!))*+)(?P<end>(?P=quote)\s*+[,)])?)?"
)
_ATTRIBUTE = rb"""\s*+(?:(/?>)|(\{)|([^\s=>/]++|[=/])(?:\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s>{]*+))?)"""
_FRONTMATTER = rb"(?:[^<{-]|-(?!--)|<!--.*?-->|(?!))*+---"
_LANGUAGES = {
    b"js": ".js",
    b"javascript": ".js",
    b"jsx": ".jsx",
    b"ts": ".ts",
    b"typescript": ".ts",
    b"tsx": ".tsx",
}
_DATA_TYPES = (b"json", b"importmap", b"template", b"html", b"plain", b"speculationrules")
_LONGEST_EXPRESSION = 1_000


def scan_component(path: str, source: bytes) -> list[Import]:
    """A component's imports, in the order in which they are written."""
    text = with_line_feeds(source)
    return with_lines(text, list(_Component(path, text).imports()))


def embedded_imports(path: str, text: bytes, start: int, end: int, suffix: str) -> list[Found]:
    """The imports of a script inside another file, each placed at the start of its line."""
    code = text[start:end]
    starts = [start, *(start + each.end() for each in pattern(b"\n").finditer(code))]

    def place(line: int) -> int:
        return starts[min(line, len(starts)) - 1]

    try:
        imports = scan_script(path + suffix, code)
    except SourceError as error:
        raise source_error(path, text, place(error.line), error.problem) from None
    return [
        (place(imp.line), (imp.specifier, imp.form, imp.computed, imp.names, imp.kinds)) for imp in imports
    ]


class _Component:
    def __init__(self, path: str, text: bytes) -> None:
        self._path = path
        self._text = text
        self._is_astro = path.endswith(".astro")

    def imports(self) -> Iterator[Found]:
        text, position = self._text, 0
        if self._is_astro and (fence := pattern(_FRONTMATTER).match(text)):
            end, position = self._closer(rb"\n[ \t]*+---", fence.end(), "frontmatter")
            yield from self._script(fence.end(), end, ".ts")
        while part := pattern(_PART).search(text, position):
            position = part.end()
            if part["comment"]:
                position = self._closer(rb"-->", part.start() + 2, "comment")[1]
            elif part["attributes"] is not None:
                found, position = self._element(position)
                yield from found
            elif part["quote"] or not part["gap"] or self._is_in_braces(part.start()):
                kind: Kind = "dynamic" if part[0].startswith(b"import") else "require"
                specifier = unescape(part["fixed"]) if part["end"] else ""
                yield part.start(), call_fields(specifier, not part["end"], kind)

    def _element(self, start: int) -> tuple[list[Found], int]:
        """The imports of the script element whose attributes start here, and where markup goes on."""
        attributes, position = {}, start
        found: list[Found] = []
        while (part := pattern(_ATTRIBUTE).match(self._text, position)) and not part[1]:
            if part[2]:
                position = self._expression_end(part.end())
                found += self._script(part.start(2), position, ".ts")
            else:
                attributes[part[3]], position = (part[4] or b"").strip(b"\"'"), part.end()
        if part is None:
            raise source_error(self._path, self._text, start, "unterminated <script> tag")
        # In Svelte, and in Astro unless it is relative, this is an address for the browser.
        source = attributes.get(b"src", b"")
        if source.startswith(b".") or (self._path.endswith(".vue") and re.match(rb"[^/:][^:]*\Z", source)):
            found.insert(0, (start, (unescape(source), "import", False, (), ())))
        if part[1] == b"/>" or attributes.get(b"type", b"").endswith(_DATA_TYPES):
            return found, part.end()
        language = attributes.get(b"lang", b"ts" if self._is_astro else b"js")
        if language not in _LANGUAGES:
            raise source_error(self._path, self._text, start, "a script that is not JavaScript or TypeScript")
        end, position = self._closer(rb"</script\s*+>", part.end(), "<script>")
        return [*found, *self._script(part.end(), end, _LANGUAGES[language])], position

    def _script(self, start: int, end: int, suffix: str) -> list[Found]:
        return embedded_imports(self._path, self._text, start, end, suffix)

    def _expression_end(self, start: int) -> int:
        """Just after the brace that closes the one before `start`."""
        depth = 1
        for brace in pattern(rb"[{}]").finditer(self._text, start):
            depth += 1 if brace[0] == b"{" else -1
            if not depth:
                return brace.end()
        raise source_error(self._path, self._text, start, "unterminated expression")

    def _closer(self, closer: bytes, start: int, what: str) -> tuple[int, int]:
        if found := pattern(closer).search(self._text, start):
            return found.span()
        raise source_error(self._path, self._text, start, f"unterminated {what}")

    def _is_in_braces(self, position: int) -> bool:
        """Tells `{import (name)}` from a sentence such as "Choose a file to import (optional)"."""
        start = max(position - _LONGEST_EXPRESSION, 0)
        return self._text.rfind(b"{", start, position) > self._text.rfind(b"}", start, position)
