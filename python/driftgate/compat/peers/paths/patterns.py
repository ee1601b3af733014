"""One pattern over paths, in a form that can be compared and intersected.

A pattern is a string in which private characters stand for wildcards, so all else is literal.
"""

import re
from bisect import bisect_left, insort
from collections.abc import Iterable
from functools import lru_cache

from driftgate.compat.peers.conversion import Inexact

ONE, STAR, ANY = "\ue000", "\ue001", "\ue002"
"""One character of a name; any part of a name; anything, slashes included."""
REGEX = "\ue003"
"""Starts a pattern that is a JavaScript regular expression, searched in the path."""
OPEN, CLOSE = "\ue004", "\ue005"
"""Enclose a capture, as a rule file spells it."""
MARKS = "\ue000-\ue006"
MOST_CHOICES = 256

CAPTURE = re.compile(f"{OPEN}[^{CLOSE}]*{CLOSE}")
_AS_REGEX = {ONE: "[^/]", STAR: "[^/]*", ANY: ".*"}
_AS_COVER = {ONE: f"[^/{STAR}{ANY}]", STAR: f"[^/{ANY}]*", ANY: ".*"}
_MOST_RUNS = 8


def capture(spelling: str) -> str:
    """The part of a pattern that defines a capture (`name` or `name:glob`), or that refers to one."""
    return f"{OPEN}{spelling}{CLOSE}"


def escaped(literal: str) -> str:
    """A JavaScript regular expression for some literal text."""
    return re.sub(r"[\\^$.*+?()[\]{}|<]", r"\\\g<0>", literal)


def as_regex(pattern: str) -> str:
    """The source of a JavaScript regular expression that finds what a pattern matches."""
    if pattern.startswith(REGEX):
        return pattern[1:]
    if OPEN in pattern:
        raise Inexact("it combines a capture with a pattern that no glob can state")
    return "^" + "".join(_AS_REGEX.get(each) or escaped(each) for each in pattern) + "$"


@lru_cache(maxsize=65536)
def fixed_start(pattern: str) -> str:
    """Text that every match starts with."""
    if pattern.startswith(REGEX):
        found = None if "|" in pattern else re.match(r"\^([\w/@-]*)(?![?*{])", pattern[1:])
        return found[1] if found else ""
    return re.split(f"[{MARKS}]", pattern, maxsplit=1)[0]


@lru_cache(maxsize=4096)
def _cover(general: str) -> re.Pattern[str]:
    if general.count(ANY) + general.count(STAR) > _MOST_RUNS:
        return re.compile(re.escape(general))
    return re.compile("".join(_AS_COVER.get(each) or re.escape(each) for each in general), re.DOTALL)


def _widened(pattern: str) -> str:
    """A plain pattern that matches at least as much."""
    return fixed_start(pattern) + ANY if pattern.startswith(REGEX) else CAPTURE.sub(ANY, pattern)


def covers(general: str, specific: str) -> bool:
    """Whether one pattern can be shown to match all that another does."""
    if general == specific:
        return True
    if general.startswith(REGEX):
        return False
    return specific.startswith((fixed_start(general), REGEX)) and bool(
        _cover(general).fullmatch(specific if OPEN in general else _widened(specific))
    )


@lru_cache(maxsize=65536)
def may_overlap(first: str, second: str) -> bool:
    """False only if no path matches both."""
    first, second = _widened(first), _widened(second)
    one, other = fixed_start(first), fixed_start(second)
    if not one.startswith(other) and not other.startswith(one):
        return False
    return covers(first, second) or covers(second, first) or bool(_meet(first, second))


class Index:
    """Numbered patterns, kept so that those which may overlap another are found without trying them all."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self._patterns: list[str] = []
        self._by_start: dict[str, list[int]] = {}
        self._starts: list[str] = []
        for pattern in patterns:
            self.add(pattern)

    def add(self, pattern: str) -> None:
        start = fixed_start(pattern)
        if start not in self._by_start:
            insort(self._starts, start)
        self._by_start.setdefault(start, []).append(len(self._patterns))
        self._patterns.append(pattern)

    def overlapping(self, pattern: str) -> list[int]:
        """Their numbers, in order."""
        start = fixed_start(pattern)
        longer = self._starts[
            bisect_left(self._starts, start) : bisect_left(self._starts, f"{start}\U0010ffff")
        ]
        shorter = (start[:end] for end in range(len(start)))
        numbers = sorted(number for each in (*shorter, *longer) for number in self._by_start.get(each, ()))
        return [number for number in numbers if may_overlap(self._patterns[number], pattern)]


def intersection(first: str, second: str) -> list[str]:
    """Patterns that together match what both do."""
    if not may_overlap(first, second):
        return []
    if covers(first, second):
        return [second]
    if covers(second, first):
        return [first]
    if re.search(f"[{REGEX}{OPEN}]", first + second):
        return [f"{REGEX}^(?=.*?(?:{as_regex(first)}))(?=.*?(?:{as_regex(second)}))"]
    return list(_meet(first, second))


@lru_cache(maxsize=65536)
def _meet(first: str, second: str) -> tuple[str, ...]:
    if not first and not second:
        return ("",)
    one, other = first[:1], second[:1]
    if one in (STAR, ANY) and other in (STAR, ANY):
        run = ANY if one == other == ANY else STAR
        return tidied(run + rest for rest in (*_meet(first[1:], second), *_meet(first, second[1:])))
    if other in (STAR, ANY):
        return _meet(second, first)
    if one in (STAR, ANY):
        can_take = other and (one == ANY or other != "/")
        taken = [other + rest for rest in _meet(first, second[1:])] if can_take else []
        return tidied([*_meet(first[1:], second), *taken])
    if one and other and (one == other or (ONE in (one, other) and "/" not in (one, other))):
        return tuple((other if one == ONE else one) + rest for rest in _meet(first[1:], second[1:]))
    return ()


def tidied(patterns: Iterable[str]) -> tuple[str, ...]:
    """Fewer and shorter patterns that together match the same."""
    unique = dict.fromkeys(map(_without_double_runs, patterns))
    if len(unique) > MOST_CHOICES:
        raise Inexact("its patterns have too many alternatives")
    kept: list[str] = []
    for pattern in unique:
        shorter = pattern.replace(f"{ANY}/{STAR}", STAR, 1)
        if shorter != pattern and _without_double_runs(shorter) in unique:
            pattern = _without_double_runs(pattern.replace(f"{ANY}/{STAR}", ANY, 1))
        if not any(covers(each, pattern) for each in kept):
            kept = [each for each in kept if not covers(pattern, each)] + [pattern]
    return tuple(kept)


def _without_double_runs(pattern: str) -> str:
    return re.sub(f"[{STAR}{ANY}]{{2,}}", lambda run: ANY if ANY in run[0] else STAR, pattern)
