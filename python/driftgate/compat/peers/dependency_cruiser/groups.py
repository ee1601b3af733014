"""Carries the groups of a rule's `from.path` to the `$1` in its `to`, as captures."""

import os
import re
from collections.abc import Iterable
from math import prod

from driftgate.compat.peers.conversion import Inexact
from driftgate.compat.peers.paths.patterns import (
    ANY,
    CLOSE,
    ONE,
    OPEN,
    REGEX,
    STAR,
    capture,
    fixed_start,
)
from driftgate.compat.peers.paths.regexes import GROUP_END, GROUP_START, regex_paths, regex_patterns
from driftgate.compat.peers.paths.sets import Paths
from driftgate.compat.peers.paths.spelling import spelled
from driftgate.compat.peers.project import prefix_of

_MARKED = re.compile(f"{GROUP_START}([1-9])([^{GROUP_START}{GROUP_END}]*){GROUP_END}")
_OPENING = re.compile(r"\\.|\[(?:\\.|[^]\\])*\]|\((?!\?)|\(\?<\w+>")


class Groups:
    """The importers of a rule, and what each `$1` stands for."""

    def __init__(self, sources: list[str], users: Iterable[str]) -> None:
        used = frozenset(int(number) for each in users for number in re.findall(r"\$([1-9])", each))
        self.references: dict[int, str] = {}
        """As patterns."""
        self.importers = regex_paths(*sources or [""])
        if used:
            source = "|".join(sources)
            self.importers = self._as_globs(source, used) or self._as_regex(source, used)

    def _as_globs(self, source: str, used: frozenset[int]) -> Paths | None:
        """Globs serve where each group has one place: no `**` may come before it, or in it."""
        patterns = regex_patterns(source, used) or ()
        marks = [dict(_MARKED.findall(each)) for each in patterns]
        is_plain = all(
            found.keys() == set(map(str, used))
            and each.count(GROUP_END) == len(used)
            and ANY not in each.rpartition(GROUP_END)[0]
            for each, found in zip(patterns, marks, strict=True)
        )
        if not patterns or not is_plain:
            return None
        shapes = list(dict.fromkeys(_MARKED.sub(rf"{GROUP_START}\1{GROUP_END}", each) for each in patterns))
        choices = {
            number: list(dict.fromkeys(each[str(number)] for each in marks)) for number in sorted(used)
        }
        if len(shapes) * prod(map(len, choices.values())) != len(patterns):
            return None
        for number, own in choices.items():
            mark = f"{GROUP_START}{number}{GROUP_END}"
            spellings = _captured(own, _name(shapes[0].partition(mark)[0] + own[-1], number, len(used)))
            if not spellings:
                return None
            defined, self.references[number] = spellings
            shapes = [each.replace(mark, defined) for each in shapes]
        return Paths.of(*shapes)

    def _as_regex(self, source: str, used: frozenset[int]) -> Paths:
        openings = [found for found in _OPENING.finditer(source) if found[0].startswith("(")]
        if max(used) > len(openings):
            raise Inexact(f"`from.path` has no group for ${max(used)}")
        for number in sorted(used, reverse=True):
            opening = openings[number - 1]
            source = f"{source[: opening.start()]}(?<group{number}>{source[opening.end() :]}"
            self.references[number] = capture(f"group{number}")
        return Paths.of(REGEX + source)

    def paths(self, sources: list[str]) -> Paths:
        """What any of some regular expressions finds, `$1` and the like filled in."""
        return Paths.of(*(each for source in sources for each in self._patterns(source)))

    def _patterns(self, source: str) -> tuple[str, ...]:
        patterns = regex_patterns(source, references=self.references)
        if patterns is not None:
            return patterns

        def filled(found: re.Match[str]) -> str:
            parts = re.split(f"[{OPEN}{CLOSE}]", self.references[int(found[1])])
            return "".join(f"<{part}>" if index % 2 else re.escape(part) for index, part in enumerate(parts))

        return (REGEX + re.sub(r"\$([1-9])", filled, source),)


def _captured(choices: list[str], name: str) -> tuple[str, str] | None:
    """The pattern that defines a capture for a group's alternatives, and the one that refers to it."""
    if len(choices) == 1 and choices[0].count(STAR) < 2 and ONE not in choices[0]:
        return (choices[0].replace(STAR, capture(name)),) * 2
    start = prefix_of(os.path.commonprefix([fixed_start(each) for each in choices]))
    globs = spelled([each.removeprefix(start) for each in choices])
    if any(each.startswith("re:") or ("{" in each and globs[1:]) for each in globs):
        return None
    glob = f"{{{','.join(globs)}}}" if globs[1:] else globs[0]
    return start + capture(f"{name}:{glob}"), start + capture(name)


def _name(before: str, number: int, count: int) -> str:
    """A capture is named after the folder that holds it: `features/<feature>`."""
    folder = re.search(f"([a-z]{{3,}})s/{STAR}/?$", before)
    return (folder[1] if folder else "name") + (str(number) if count > 1 else "")
