"""Sets of paths that can be joined, intersected and subtracted exactly."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, takewhile
from operator import itemgetter

from driftgate.compat.peers.paths.patterns import (
    ANY,
    REGEX,
    as_regex,
    covers,
    escaped,
    intersection,
    may_overlap,
)
from driftgate.compat.peers.paths.spelling import spelled
from driftgate.rules.js_regex import JsRegex

Entry = tuple[bool, str]
_compiled = lru_cache(maxsize=1024)(JsRegex)


@dataclass(frozen=True)
class Paths:
    """Patterns that put paths in (True) or take them out again. As in a rule file, the last match wins."""

    entries: tuple[Entry, ...] = ()

    @classmethod
    def of(cls, *patterns: str) -> "Paths":
        """What any of the patterns matches."""
        return cls.ordered((True, each) for each in patterns)

    @classmethod
    def ordered(cls, entries: Iterable[Entry]) -> "Paths":
        """The set that some entries describe, without those that change nothing."""
        kept: list[Entry] = []
        for is_in, pattern in entries:
            overlapping = [entry for entry in kept if may_overlap(entry[1], pattern)]
            if _is_settled(overlapping, is_in, pattern):
                continue
            replaced = {entry for entry in overlapping if covers(pattern, entry[1])}
            kept = [entry for entry in kept if entry not in replaced]
            if not _is_settled([entry for entry in overlapping if entry not in replaced], is_in, pattern):
                kept.append((is_in, pattern))
        return cls(tuple(kept))

    @classmethod
    def union(cls, sets: Iterable["Paths"]) -> "Paths":
        """What any of the sets holds."""
        result = cls()
        for each in sets:
            result |= each
        return result

    def __bool__(self) -> bool:
        return any(is_in for is_in, _ in self.entries)

    def __contains__(self, path: str) -> bool:
        for is_in, pattern in reversed(self.entries):
            if _compiled(pattern[1:]).search(path) if pattern.startswith(REGEX) else covers(pattern, path):
                return is_in
        return False

    def __or__(self, other: "Paths") -> "Paths":
        return Paths.ordered([*self.entries, *self._combined(other, when_in=True, when_out=None)])

    def __and__(self, other: "Paths") -> "Paths":
        for first, second in ((self, other), (other, self)):
            wanted = [pattern for _, pattern in takewhile(itemgetter(0), second.entries)]
            rest = second.entries[len(wanted) :]
            if any(each.startswith(REGEX) for each in wanted) and not any(is_in for is_in, _ in rest):
                # Taking out all that a regular expression misses is shorter than pairing it with each glob.
                choices = "|".join(map(as_regex, wanted))
                missed = f"{REGEX}^(?!.*?(?:{choices}))"
                return (
                    second if first == EVERYTHING else Paths.ordered([*first.entries, (False, missed), *rest])
                )
        return Paths.ordered(self._combined(other, when_in=None, when_out=False))

    def __sub__(self, other: "Paths") -> "Paths":
        return Paths.ordered([*self.entries, *self._combined(other, when_in=False, when_out=None)])

    def _combined(self, other: "Paths", *, when_in: bool | None, when_out: bool | None) -> Iterator[Entry]:
        """Gives each of the other's patterns a fixed answer, or with None the answer of this set."""
        for is_in, pattern in other.entries:
            answer = when_in if is_in else when_out
            yield bool(answer), pattern
            if answer is None:
                yield from ((sign, part) for sign, own in self.entries for part in intersection(own, pattern))

    def under(self, prefix: str) -> "Paths":
        """The same set within a folder, whose prefix is empty or ends in a slash."""
        return Paths(tuple((is_in, _under(prefix, pattern)) for is_in, pattern in self.entries))

    def globs(self) -> list[str]:
        """The list for a rule file."""
        globs: list[str] = []
        taken: list[str] = []

        def is_not_taken(pattern: str) -> bool:
            return not any(may_overlap(pattern, each) for each in taken)

        for is_in, run in groupby(_in_few_runs(Paths.ordered(self.entries).entries), itemgetter(0)):
            patterns = [pattern for _, pattern in run]
            globs += spelled(patterns) if is_in else [f"!{each}" for each in spelled(patterns, is_not_taken)]
            taken += patterns if is_in else []
        return globs


EVERYTHING = Paths(((True, ANY),))


def _is_settled(overlapping: list[Entry], is_in: bool, pattern: str) -> bool:
    """Whether earlier entries already give this answer for all that the pattern matches."""
    for earlier_is_in, earlier in reversed(overlapping):
        if earlier_is_in != is_in:
            return False
        if covers(earlier, pattern):
            return True
    return not is_in


def _in_few_runs(entries: Iterable[Entry]) -> list[Entry]:
    """Moves each entry up to the first run of its sign that it can reach without passing an overlap."""
    runs: list[list[Entry]] = []
    for is_in, pattern in entries:
        home = None
        for run in reversed(runs):
            if run[0][0] == is_in:
                home = run
            elif any(may_overlap(pattern, other) for _, other in run):
                break
        if home is None:
            runs.append(home := [])
        home.append((is_in, pattern))
    return [entry for run in runs for entry in run]


def _under(prefix: str, pattern: str) -> str:
    if not prefix or not pattern.startswith(REGEX):
        return prefix + pattern
    start, source = f"^{escaped(prefix)}", as_regex(pattern)
    if source.startswith("(^|/)"):
        source = "^(.*/)?" + source.removeprefix("(^|/)")
    skipped = r"\\.|\[(?:\\.|[^]\\])*\]"
    syntax = re.sub(skipped, "_", source)
    if syntax.startswith("^") and "^" not in syntax[1:] and not _has_outer_choice(syntax):
        return REGEX + start + source[1:]
    source = re.sub(rf"{skipped}|\^", lambda found: f"(?<={start})" if found[0] == "^" else found[0], source)
    return f"{REGEX}{start}.*?(?:{source})"


def _has_outer_choice(syntax: str) -> bool:
    return any(
        syntax.count("(", 0, at) == syntax.count(")", 0, at) for at, c in enumerate(syntax) if c == "|"
    )
