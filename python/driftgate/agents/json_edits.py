"""Edits a JSON file that may have comments, leaving every other byte as its author wrote it."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from driftgate.errors import InputError
from driftgate.records.documents import parse_json

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = r"//[^\r\n]*|/\*.*?\*/"
_TOKEN = re.compile(rf"{_STRING}|[][{{}}:,]|[^][{{}}:,\s]+")
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|{_COMMENT}", re.DOTALL)
_DEEPEST = 100

Path = Sequence[str | int]


class _Node(NamedTuple):
    start: int
    """Of a member of an object, where its key starts."""
    value_start: int
    end: int
    children: dict[str | int, "_Node"]


class JsonDocument:
    """The text of a JSON file, and its value. `source` is what errors call it. Raises InputError."""

    def __init__(self, text: str, source: str) -> None:
        self._source = source
        self._newline = "\r\n" if "\r\n" in text else "\n"
        indented = re.search(r'^([ \t]+)"', text, re.MULTILINE)
        self._indent = indented[1] if indented else "  "
        is_empty = not _without_comments(text).strip()
        self._load(f"{text.strip()}{self._newline}{{}}{self._newline}".lstrip() if is_empty else text)

    @property
    def has_comments(self) -> bool:
        """Whether a strict JSON parser would refuse the text."""
        return self._code != self.text

    def set(self, path: Path, value: Any) -> None:
        """Replaces a value, or adds a last member or element."""
        parent = self._node(path[:-1])
        old = parent.children.get(path[-1])
        if old:
            self._splice(old.value_start, old.end, self._spelled(value, self._margin(old.start)))
            return
        last = next(reversed(parent.children.values()), None)
        margin = self._margin(parent.start)
        is_on_own_line = last and "\n" in self.text[parent.value_start : last.start]
        inner = self._margin(last.start) if last and is_on_own_line else margin + self._indent
        key = f"{json.dumps(path[-1])}: " if isinstance(path[-1], str) else ""
        close = parent.end - 1
        after_last = last.end if last else parent.value_start + 1
        # Comments that follow the last value stay with it.
        tail = self.text[after_last:close].rstrip()
        comma = "," if last else ""
        added = f"{self._newline}{inner}{key}{self._spelled(value, inner)}{self._newline}{margin}"
        self._splice(after_last, close, comma + tail + added)

    def _load(self, text: str) -> None:
        self.text = text
        self._code = _without_comments(text)
        self.value = parse_json(self._code.encode(), self._source)
        tokens = _TOKEN.finditer(self._code)
        first = next(tokens)
        self._root = self._parse(first.start(), first, tokens, 0)

    def _parse(self, start: int, first: re.Match[str], tokens: Iterator[re.Match[str]], depth: int) -> _Node:
        """Where a value and its parts are. The text is known to be valid."""
        if depth > _DEEPEST:
            raise InputError(f"{self._source}: nested more than {_DEEPEST} deep")
        children: dict[str | int, _Node] = {}
        token = first
        if first[0] in ("{", "["):
            for token in tokens:
                if token[0] in ("}", "]"):
                    break
                if token[0] == ",":
                    continue
                key, value = len(children), token
                if first[0] == "{":
                    key, _, value = json.loads(token[0]), next(tokens), next(tokens)
                children[key] = self._parse(token.start(), value, tokens, depth + 1)
        return _Node(start, first.start(), token.end(), children)

    def _node(self, path: Path) -> _Node:
        node = self._root
        for key in path:
            node = node.children[key]
        return node

    def _margin(self, place: int) -> str:
        line = self.text[self.text.rfind("\n", 0, place) + 1 : place]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _spelled(self, value: Any, margin: str) -> str:
        return json.dumps(value, indent=self._indent).replace("\n", self._newline + margin)

    def _splice(self, start: int, end: int, text: str) -> None:
        self._load(self.text[:start] + text + self.text[end:])


def _without_comments(text: str) -> str:
    """With spaces in their place, so that values and errors keep their line and column."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)
