"""Patterns on syntax trees, as ast-grep matches them. Only a rule that has one loads this."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, cast

from driftgate.errors import NotInstalled, SourceError
from driftgate.rules.table import RuleTable

try:
    from ast_grep_py import Config, SgNode, SgRoot
except ModuleNotFoundError:
    raise NotInstalled("Code patterns need ast-grep-py", "Install it, or use Python 3.11 to 3.14.") from None

LARGEST_SOURCE = 2 * 2**20
_ENDINGS = {
    "bash": "sh bash", "c": "c h", "cpp": "cc cpp cxx hpp hh", "csharp": "cs", "css": "css", "dart": "dart",
    "elixir": "ex exs", "go": "go", "haskell": "hs", "hcl": "tf hcl", "html": "html htm", "java": "java",
    "javascript": "js jsx mjs cjs", "json": "json", "kotlin": "kt kts", "lua": "lua", "nix": "nix",
    "php": "php", "python": "py pyi", "ruby": "rb", "rust": "rs", "scala": "scala", "solidity": "sol",
    "swift": "swift", "tsx": "tsx", "typescript": "ts mts cts vue svelte astro", "yaml": "yml yaml",
}  # fmt: skip
_LANGUAGES = {ending: language for language, endings in _ENDINGS.items() for ending in endings.split()}
_SCRIPT_IN_COMPONENT = re.compile(
    r"""\A\s*---\n(.*?)(?:\n---|\Z)|<script\b(?:"[^"]*"|'[^']*'|[^'">])*+>(.*?)(?:</script|\Z)""", re.S
)


class Node(NamedTuple):
    line: int
    end_line: int
    text: str
    head: str
    """Its text without any block in it, so that an edit of a body does not make it another node."""


class Search(NamedTuple):
    matches: list[Node]
    unparsed: list[Node]
    """What the parser could not read, and might hide a match."""


class CodePattern:
    def __init__(self, rule: Mapping[str, Any], language: str | None, written: str) -> None:
        """`rule` is an ast-grep rule. Without a `language`, each file's ending gives it."""
        self._config = cast(Config, {"rule": rule})
        self._language = language
        self._written = written
        self._words = _needed_words(rule)

    def __str__(self) -> str:
        return self._written

    @property
    def as_code(self) -> tuple[str, ...]:
        """Its alternatives that are written as code."""
        return tuple(_patterns(self._config["rule"]))

    @classmethod
    def read(cls, table: RuleTable, key: str) -> "CodePattern":
        """From one pattern, a list of them, or an ast-grep rule as a table. Raises InputError."""
        language = table.choice("language", _ENDINGS) if "language" in table else None
        rule = table.values[key]
        if isinstance(rule, dict):
            written = json.dumps(rule, default=str)
        else:
            rule = {"any": [{"pattern": entry} for entry in table.entries(key)]}
            written = " or ".join(f"`{entry}`" for entry in table.entries(key))
        pattern = cls(rule, language, written)
        candidates = [language] if language else ["tsx", "python", *_ENDINGS]
        if all(map(pattern._problem_in, candidates)):
            table.refuse(key, f"ast-grep cannot use it: {pattern._problem_in(candidates[0])}")
        return pattern

    def search(self, path: str, data: bytes) -> Search:
        """Nothing, in a file whose language has no parser or has no such syntax. Raises SourceError."""
        ending = path.rpartition(".")[2].lower()
        language = self._language or _LANGUAGES.get(ending)
        if not language or not any(all(word in data for word in words) for words in self._words):
            return Search([], [])
        if len(data) > LARGEST_SOURCE:
            raise SourceError(path, 1, f"code patterns read files of up to {LARGEST_SOURCE // 2**20} MiB")
        text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
        root = SgRoot(_scripts_of(text) if ending in ("vue", "svelte", "astro") else text, language).root()
        try:
            matches = root.find_all(self._config)
        except RuntimeError:
            return Search([], [])
        unparsed = [node for node in _outermost(root.find_all(kind="ERROR")) if self._may_hide_a_match(node)]
        return Search(list(map(_node, matches)), list(map(_node, unparsed)))

    def _may_hide_a_match(self, node: SgNode) -> bool:
        around = node.parent() or node
        text = (node if around.parent() is None else around).text().encode()
        return any(all(word in text for word in words) for words in self._words)

    def _problem_in(self, language: str) -> str:
        try:
            SgRoot("", language).root().find_all(self._config)
        except Exception as error:  # The library raises nothing narrower for a rule that it cannot read.
            return " ".join(str(error).partition("Stack backtrace")[0].split())
        unbalanced = (each for each in _patterns(self._config["rule"]) if not _is_balanced(each))
        return next((f"the brackets of `{each}` do not pair up" for each in unbalanced), "")


def _patterns(rule: Any) -> Iterator[str]:
    for each in rule.get("any", [rule]):
        if isinstance(each, dict) and isinstance(each.get("pattern"), str):
            yield each["pattern"]


def _is_balanced(pattern: str) -> bool:
    code = re.sub(r""""[^"]*"|'[^']*'""", "", pattern)
    return all(code.count(opening) == code.count(closing) for opening, closing in ("()", "[]", "{}"))


def _needed_words(rule: Mapping[str, Any]) -> list[list[bytes]]:
    """For each alternative, names that every match holds. Most files lack them, and need no parsing."""
    choices = rule.get("any", [rule])
    patterns = list(_patterns(rule)) if isinstance(choices, list) else []
    if not patterns or len(patterns) < len(choices):
        return [[]]
    return [re.findall(rb"(?<![$\w])[A-Za-z_]\w*", pattern.encode()) for pattern in patterns]


def _scripts_of(component: str) -> str:
    """A component's scripts, each on the lines where it stands."""
    text, position = "", 0
    for found in _SCRIPT_IN_COMPONENT.finditer(component):
        start, end = found.span(found.lastindex or 0)
        text += "\n" * component.count("\n", position, start) + component[start:end] + ";"
        position = end
    return text


def _outermost(nodes: list[SgNode]) -> Iterator[SgNode]:
    end = -1
    for node in nodes:
        if node.range().start.index >= end:
            end = node.range().end.index
            yield node


def _node(node: SgNode) -> Node:
    span, text = node.range(), node.text()
    head = re.split(r"\{\s*\n|:\s*\n", text, maxsplit=1)[0]
    return Node(span.start.line + 1, span.end.line + 1, text or " ", head or " ")
