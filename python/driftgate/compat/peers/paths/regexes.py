"""Reads a JavaScript regular expression as the patterns that match exactly the same paths."""

import re
from collections.abc import Mapping
from itertools import product

from driftgate.compat.peers.conversion import Inexact
from driftgate.compat.peers.paths.patterns import ANY, MARKS, MOST_CHOICES, ONE, REGEX, STAR, tidied
from driftgate.compat.peers.paths.sets import Paths
from driftgate.rules.js_regex import JsRegex

GROUP_START, GROUP_END = "\ue010", "\ue011"
"""Enclose a marked group in a pattern. Its number follows the first."""
_START, _END, _CHARACTER = "\ue012", "\ue013", "\ue014"
_ATOM = re.compile(r"\$[1-9]|\\.|\[(?:\\.|[^]\\])*\]|\((?:\?:|\?<\w+>|\?)?|.", re.DOTALL)
_MOST_IN_CLASS = 4


def regex_paths(*sources: str) -> Paths:
    """The paths in which any of the regular expressions is found. Raises InputError for an invalid one."""
    return Paths.of(*(each for source in sources for each in regex_patterns(source) or [REGEX + source]))


def regex_patterns(
    source: str, marked: frozenset[int] = frozenset(), references: Mapping[int, str] | None = None
) -> tuple[str, ...] | None:
    """None where no globs say the same. `references` gives the pattern for `$1` and the like."""
    JsRegex(source)
    if re.search(f"[{MARKS}\ue010-\ue014]", source):
        raise Inexact("a pattern holds characters for private use")
    try:
        choices = _Reader(source, marked, references or {}).choices()
        return tidied(pattern for choice in choices for pattern in _anchored(choice) if pattern)
    except Inexact:
        return None


class _Reader:
    """Expands an expression into its alternatives. Raises Inexact at whatever a glob cannot say."""

    def __init__(self, source: str, marked: frozenset[int], references: Mapping[int, str]) -> None:
        self.source, self.marked, self.references = source, marked, references
        self.at = 0
        self.groups = 0

    def choices(self) -> list[str]:
        done: list[str] = []
        current = [""]
        while (found := _ATOM.match(self.source, self.at)) and found[0] != ")":
            self.at = found.end()
            if found[0] == "|":
                done, current = done + current, [""]
                continue
            endings = self._repeated(self._atom(found[0]))
            if len(current) * len(endings) + len(done) > MOST_CHOICES:
                raise Inexact("too many alternatives")
            current = [start + ending for start, ending in product(current, endings)]
        self.at += 1
        return done + current

    def _atom(self, atom: str) -> list[str]:
        if atom == "(?" or atom in "{}" or re.fullmatch(r"\\[^\W_]", atom):
            raise Inexact("a lookaround, a count, a reference or a class")
        if atom.startswith("("):
            self.groups += atom != "(?:"
            number = 0 if atom == "(?:" else self.groups
            inner = self.choices()
            return (
                [f"{GROUP_START}{number}{each}{GROUP_END}" for each in inner]
                if number in self.marked
                else inner
            )
        if re.fullmatch(r"\$[1-9]", atom):
            if int(atom[1]) not in self.references:
                raise Inexact("a reference to no group")
            return [self.references[int(atom[1])]]
        if atom.startswith("["):
            return _class(atom[1:-1])
        return [{"^": _START, "$": _END, ".": _CHARACTER}.get(atom, atom[-1])]

    def _repeated(self, choices: list[str]) -> list[str]:
        found = re.compile(r"([*+?])\??").match(self.source, self.at)
        if not found:
            return choices
        self.at = found.end()
        if found[1] == "?":
            return [*choices, ""]
        if choices not in ([ONE], [_CHARACTER]):
            raise Inexact("a repeat")
        return [choices[0] * (found[1] == "+") + (STAR if choices == [ONE] else ANY)]


def _class(body: str) -> list[str]:
    members = re.sub(r"\\(\W)", r"\1", body)
    if members == "^/" and body.startswith("^"):
        return [ONE]
    if body.startswith("^") or "\\" in members or "-" in members[1:-1] or len(members) > _MOST_IN_CLASS:
        raise Inexact("a class")
    return list(members)


def _anchored(choice: str) -> list[str]:
    """The whole-path patterns for one alternative that may be found anywhere."""
    marks = f"(?:{GROUP_START}[0-9]|{GROUP_END})"
    before, has_start, _ = choice.rpartition(_START)
    _, has_end, after = choice.partition(_END)
    if re.sub(f"{marks}|[{_START}{_END}]", "", before + after):
        raise Inexact("an anchor in the middle")
    pattern = ("" if has_start else ANY) + re.sub(f"[{_START}{_END}]", "", choice) + ("" if has_end else ANY)
    # No name in a path is empty, so beside slashes "one or more" says no more than "any".
    edge_before, edge_after = f"((?:^|/){marks}*)", f"(?={marks}*(?:/|$))"
    pattern = re.sub(f"{edge_before}{ONE}{STAR}{edge_after}", rf"\1{STAR}", pattern)
    pattern = re.sub(f"{edge_before}{_CHARACTER}{ANY}+{edge_after}", rf"\1{ANY}", pattern)
    pattern = re.sub(f"{edge_before}{_CHARACTER}", rf"\1{ONE}", pattern)
    parts = pattern.split(_CHARACTER)
    if len(parts) > 3:
        raise Inexact("too many alternatives")
    fillings = product((ONE, "/"), repeat=len(parts) - 1)
    return ["".join(map(str.__add__, parts, (*filling, ""))) for filling in fillings]
