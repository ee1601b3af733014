"""Sets of paths that can be joined, intersected and subtracted exactly."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, takewhile
from operator import itemgetter

from driftgate.compat.peers.paths.patterns import (
    ANY,
    REGEX,
    Index,
    as_regex,
    covers,
    escaped,
    intersection,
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
        kept: list[Entry | None] = []
        index = Index()
        for is_in, pattern in entries:
            overlapping = {at: entry for at in index.overlapping(pattern) if (entry := kept[at])}
            if _is_settled(list(overlapping.values()), is_in, pattern):
                continue
            for at in [at for at, entry in overlapping.items() if covers(pattern, entry[1])]:
                kept[at] = None
                del overlapping[at]
            if not _is_settled(list(overlapping.values()), is_in, pattern):
                kept.append((is_in, pattern))
                index.add(pattern)
        return cls(tuple(filter(None, kept)))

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
        index = Index(pattern for _, pattern in self.entries)
        for is_in, pattern in other.entries:
            answer = when_in if is_in else when_out
            yield bool(answer), pattern
            for at in index.overlapping(pattern) if answer is None else ():
                sign, own = self.entries[at]
                yield from ((sign, part) for part in intersection(own, pattern))

    def under(self, prefix: str) -> "Paths":
        """The same set within a folder, whose prefix is empty or ends in a slash."""
        return Paths(tuple((is_in, _under(prefix, pattern)) for is_in, pattern in self.entries))

    def globs(self) -> list[str]:
        """The list for a rule file."""
        globs: list[str] = []
        taken = Index()
        for is_in, run in groupby(_in_few_runs(Paths.ordered(self.entries).entries), itemgetter(0)):
            patterns = [pattern for _, pattern in run]
            if is_in:
                globs += spelled(patterns)
                for pattern in patterns:
                    taken.add(pattern)
            else:
                globs += [f"!{glob}" for glob in spelled(patterns, lambda each: not taken.overlapping(each))]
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


def _in_few_runs(entries: Sequence[Entry]) -> list[Entry]:
    """Moves each entry up as far as it can go without passing an overlap of the other sign."""
    runs: list[int] = []
    index = Index()
    for is_in, pattern in entries:
        # Runs that put paths in are even, and the others odd.
        earliest = max((runs[at] for at in index.overlapping(pattern)), default=0)
        runs.append(earliest + (earliest % 2 == is_in))
        index.add(pattern)
    return [entry for _, entry in sorted(zip(runs, entries, strict=True), key=itemgetter(0))]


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
