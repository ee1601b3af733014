"""Reads the aliases that a bundler's, Babel's or a test runner's configuration spells out. No code is run.

These tools all write aliases as a table from a name to a path. The path is taken to be the
strings of its expression, joined in order, with the file's own variables and helpers filled in.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Literal, NamedTuple

from driftgate.errors import SourceError
from driftgate.languages.script.literals import REGEX, unescape
from driftgate.languages.script.outline import COMMENT, STRING, Outline, Span
from driftgate.languages.script.scanner import lex
from driftgate.languages.text import pattern, with_line_feeds

_NAME = rb"[A-Za-z_$][\w$]*+"
_TABLE = (
    rb"\b(?:alias|aliases|entries|resolveAlias|moduleNameMapper|extraNodeModules|_moduleAliases)[\"']?"
    rb"\s*+(?::[\w<>,\[\] ]++=|[:=])\s*+(?:(?P<opener>[\[{])|(?P<variable>%s)\s*+[,;}\n])" % _NAME
)
_ONE_ALIAS = rb"\balias(?:\[(?P<key>%s)\]\s*+=(?!=))|\.set\((?P<name>%s)\s*+," % (STRING, STRING)
_ROOTS = rb"\b(?:root|modules|modulePaths|moduleDirectories)[\"']?\s*+:\s*+\["
_SOURCE_FOLDER = rb"\bsrcDir\s*+:"
_KEY = rb"(?:(?P<quoted>%s)|(?P<word>%s))\s*+:" % (STRING, _NAME)
_DEFINITION = rb"\b(?:(?:const|let|var)\s++(%s)\s*+(?::[^=;\n]{0,80}+)?=|function\s++(%s))" % (_NAME, _NAME)
_ATOM = rb"%s|(?P<string>%s)|`(?P<template>[^`]*+)`|(?P<name>%s)[\w$.]*+|(?P<choice>\?(?!\.)|\|\|)" % (
    COMMENT, STRING, _NAME,
)  # fmt: skip
_FROM_OWN_FOLDER = (b"__dirname", b"import")
_HARMLESS = frozenset(
    b"URL as dirname fileURLToPath join new normalize path pathname posix process require resolve return"
    b" string url".split()
)
_OWN_GAP, _GAP = "\0", "\1"
"""With a digit, the place of a parameter: while its helper is read, and once that can be called."""
_LONGEST_EXPRESSION = 1000
_DEEPEST_DEFINITION = 4


class WrittenAlias(NamedTuple):
    """An alias as a configuration gives it. A `*` in the key stands for the `*` in the value."""

    key: str
    value: str
    start: Literal["file", "project", "unknown", "name"]
    """The value is a path from the file's folder or the project's, is unreadable, or is a bare name."""
    is_certain: bool
    """Whether every part of the value was understood."""


class _Path(NamedTuple):
    parts: tuple[str, ...] = ()
    is_from_file: bool = False
    is_certain: bool = True


def read_aliases(path: str, data: bytes) -> list[WrittenAlias]:
    """The aliases in a script or a JSON file. One that cannot be scanned has none."""
    try:
        return list(_Reader(lex(path, with_line_feeds(data)).outline).aliases())
    except SourceError:
        return []


def alias_patterns(key: str, value: str) -> dict[str, str]:
    """An alias as patterns. A plain key also stands for the paths below it."""
    if key.startswith("^"):
        return _from_regex(key, value)
    if "*" in key:
        return {key: value}
    if key.endswith("$") and len(key) > 1:
        return {key[:-1]: value}
    below = {f"{key.rstrip('/')}/*": f"{value.rstrip('/')}/*" if value else "*"}
    return below if key.endswith("/") else {key: value, **below}


def _from_regex(regex: str, value: str) -> dict[str, str]:
    """Reads a fixed start, then perhaps one group that takes the rest. Any other is no plain alias."""
    found = re.fullmatch(r"\^((?:[\w@~#/:-]|\\\W|(?!))++)(\(\.[*+]\??\))?(\$)?", regex)
    if not found:
        return {}
    start = re.sub(r"\\(.)", r"\1", found[1])
    if found[2]:
        return {f"{start}*": re.sub(r"[$\\]1", "*", value)}
    if found[3]:
        return {start: value}
    return {f"{start}*": f"{value}/*"} if start[-1] in "/~" else alias_patterns(start, value)


def _joined(pieces: list[_Path | None]) -> _Path:
    """One after another, but that the pieces after a helper are its arguments, and fill its gaps."""
    known = [piece for piece in pieces if piece is not None]
    parts: list[str] = []
    for piece in known:
        own = [part for part in piece.parts if part]
        gap = min(re.findall(f"{_GAP}[0-9]", "".join(parts)), default="")
        parts = [part.replace(gap, "/".join(own)) for part in parts] if gap and own else parts + own
        if sum(map(len, parts)) > _LONGEST_EXPRESSION:  # Helpers that call each other can multiply a path.
            return _Path(is_certain=False)
    is_certain = len(known) == len(pieces) and all(piece.is_certain for piece in known)
    return _Path(tuple(parts), any(piece.is_from_file for piece in known), is_certain)


class _Reader:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._source = outline.source
        self._text = outline.whole()

    def aliases(self) -> Iterator[WrittenAlias]:
        for table in self._find(_TABLE):
            start = table.start("opener") if table["opener"] else self._definitions.get(table["variable"])
            if start is not None:
                yield from self._table(self._outline.token_from(start))
        for one in self._find(_ONE_ALIAS):
            if one["key"] or b"alias" in self._source[max(one.start() - 300, 0) : one.start()]:
                key = unescape((one["key"] or one["name"])[1:-1])
                yield from self._alias(key, self._expression(one.end()))
        for roots in self._find(_ROOTS):
            for span in self._outline.items(roots.end()):
                for alias in self._alias("", span):
                    if alias.key and alias.start != "unknown":
                        yield WrittenAlias(
                            "*", alias.value, "file" if alias.start == "file" else "project", False
                        )
        for folder in self._find(_SOURCE_FOLDER):
            for key in ("~/", "@/"):
                aliases = self._alias(key, self._expression(folder.end()))
                yield from (each._replace(start="file") if each.start == "name" else each for each in aliases)

    def _find(self, regex: bytes) -> Iterator[re.Match[bytes]]:
        """The matches that end in code."""
        return (
            each for each in pattern(regex).finditer(self._source) if self._outline.is_code(each.end() - 1)
        )

    def _table(self, opener: int) -> Iterator[WrittenAlias]:
        """An object from keys to paths, or a list of objects that each hold a key and a path."""
        if self._source.startswith(b"{", opener):
            for key, span in self._properties(opener).items():
                yield from self._alias(key, span)
        elif self._source.startswith(b"[", opener):
            for start, _ in self._outline.items(opener + 1):
                entry = self._properties(self._outline.token_from(start))
                if "find" in entry and "replacement" in entry:
                    yield from self._alias(self._literal(entry["find"][0]), entry["replacement"])

    def _properties(self, opener: int) -> dict[str, Span]:
        properties = {}
        for start, end in self._outline.items(opener + 1) if self._source.startswith(b"{", opener) else []:
            key = pattern(_KEY).match(self._source, self._outline.token_from(start), end)
            if key:
                properties[unescape(key["word"] or key["quoted"][1:-1])] = key.end(), end
        return properties

    def _literal(self, position: int) -> str:
        """The text of the string or the regular expression that comes next."""
        found = pattern(b"%s|%s" % (STRING, REGEX)).match(self._source, self._outline.token_from(position))
        if not found:
            return "^"
        if found[0].startswith(b"/"):
            return "^" + found[0][1:-1].decode(errors="replace").removeprefix("^")
        return unescape(found[0][1:-1])

    def _alias(self, key: str, span: Span) -> Iterator[WrittenAlias]:
        first = self._outline.token_from(span[0])
        is_list = self._source.startswith(b"[", first)  # Of several places to try.
        for start, end in self._outline.items(first + 1) if is_list else [span]:
            code = bytes(self._text[start:end]).strip()
            if code and code != b"false":
                yield from self._written(key, self._path(self._source[start:end], 0), code)

    def _written(self, key: str, path: _Path | None, code: bytes) -> Iterator[WrittenAlias]:
        if path and _GAP in "".join(path.parts):  # A helper was given too few arguments that could be read.
            parts = (re.sub(f"{_GAP}[0-9]", "", part) for part in path.parts)
            path = path._replace(parts=tuple(filter(None, parts)))
        if path is None or not (path.parts or path.is_from_file):
            yield from (WrittenAlias(each, "", "unknown", False) for each in alias_patterns(key, ""))
            return
        value = "/".join(path.parts) or "."
        is_name = value[0] not in "./<" and (pattern(STRING).fullmatch(code) or code.startswith(b"require."))
        # Jest's root may be set elsewhere.
        is_certain = path.is_certain and "<rootDir>" not in value
        value = value if is_name else "./" + value.replace("<rootDir>", ".")
        for each_key, each_value in alias_patterns(key, value).items():
            yield WrittenAlias(
                each_key,
                each_value,
                "name" if is_name else "file" if path.is_from_file else "project",
                is_certain,
            )

    def _path(self, code: bytes, depth: int) -> _Path | None:
        """What an expression spells, or None if it chooses between paths."""
        if len(code) > _LONGEST_EXPRESSION or depth > _DEEPEST_DEFINITION:
            return None
        self._outline.allowance.spend(len(code) + 20, 0)
        head = pattern(rb"\s*+(?:\([^()]*+\)[^={]*+(?:=>|\{)|%s\s*+=>)" % _NAME).match(code)
        names = [name for name in pattern(_NAME).findall(head[0]) if name != b"string"] if head else []
        parameters = {name: _Path((f"{_OWN_GAP}{number}",)) for number, name in enumerate(names[:10])}
        pieces: list[_Path | None] = []
        for atom in pattern(_ATOM).finditer(code, head.end() if head else 0):
            if atom["choice"]:
                return None
            if atom["string"]:
                pieces.append(_Path((unescape(atom["string"][1:-1]),)))
            elif atom["template"] is not None:
                pieces.append(self._template(atom["template"], parameters, depth))
            elif atom["name"]:
                pieces.append(parameters.get(atom["name"]) or self._variable(atom["name"], depth))
        path = _joined(pieces)
        return path._replace(parts=tuple(part.replace(_OWN_GAP, _GAP) for part in path.parts))

    def _template(self, text: bytes, parameters: Mapping[bytes, _Path], depth: int) -> _Path:
        """A parameter is joined to the text around it as it stands, as in `${name}.ts`."""
        pieces: list[_Path | None] = []
        run = ""
        for index, piece in enumerate(pattern(rb"\$\{([^{}]*+)\}").split(text)):
            if not index % 2:
                run += unescape(piece)
            elif piece in parameters:
                run += parameters[piece].parts[0]
            else:
                pieces += [_Path((run,)), self._path(piece, depth + 1)]
                run = ""
        return _joined([*pieces, _Path((run,))])

    def _variable(self, name: bytes, depth: int) -> _Path | None:
        if name in _FROM_OWN_FOLDER:
            return _Path(is_from_file=True)
        if name in self._definitions:
            code = self._source[slice(*self._expression(self._definitions[name]))]
            if not pattern(rb"\s*+(?:[\[{]|await\b|(?:require|createRequire)\()").match(code):
                return self._path(code, depth + 1)
        return _Path() if name in _HARMLESS else None

    @cached_property
    def _definitions(self) -> dict[bytes, int]:
        """Where the value of each variable and function starts."""
        return {bytes(each[1] or each[2]): each.end() for each in pattern(_DEFINITION).finditer(self._text)}

    def _expression(self, start: int) -> Span:
        """From here to the end of the statement or of the list's item."""
        depth, limit = 0, min(start + _LONGEST_EXPRESSION + 1, len(self._text))
        for mark in pattern(rb"[][(){},;]|(?<=[\w\"'\])}])[ \t]*+\n").finditer(self._text, start, limit):
            depth += (mark[0] in (b"(", b"[", b"{")) - (mark[0] in (b")", b"]", b"}"))
            if depth < 0 or (not depth and mark[0][-1:] in b",;\n"):
                limit = mark.start()
                break
        self._outline.allowance.spend(limit - start, start)
        return start, limit
