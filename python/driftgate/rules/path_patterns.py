"""A rule file's lists of paths, where they go beyond plain globs.

`!` before an entry takes its matches out again, and the last entry that matches decides. `re:` starts a
JavaScript regular expression. `<name>` and `<name:glob>`, or a named group, capture a part of the path.
"""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import groupby
from operator import methodcaller

from driftgate.memo import Memo
from driftgate.trees.globs import EVERYTHING, Globs, as_regex, fixed_start

REGEX = "re:"
LONGEST_GLOB = 1_000
_CAPTURE = re.compile(r"<([A-Za-z_]\w*)(?::([^<>]+))?>", re.ASCII)
_NAME_IN_REGEX = re.compile(r"(?<!\(\?)(?<!\\k)<([A-Za-z_]\w*)>", re.ASCII)

_Matcher = Callable[[str], Mapping[str, str] | None]
_NO_CAPTURES: Mapping[str, str] = {}


def path_patterns(patterns: tuple[str, ...], written: tuple[str, ...], folder: str) -> Globs:
    """Plain globs where they suffice. `folder` is where regular expressions start to search."""
    is_plain = not any(each.startswith(("!", REGEX)) or _CAPTURE.search(each) for each in patterns)
    return Globs(patterns, written) if is_plain else PathPatterns(patterns, written, folder)


class PathPatterns(Globs):
    def __init__(self, patterns: tuple[str, ...], written: tuple[str, ...], folder: str) -> None:
        """Raises InputError for a regular expression that cannot be used."""
        super().__init__(patterns, written)
        self._folder = folder
        self._last_first = [
            (is_included, _matcher(tuple(each.removeprefix("!") for each in run), folder))
            for (is_included, _), run in groupby(reversed(patterns), _sign_and_own_matcher)
        ]
        self._matched = Memo(self._match)
        self._has_captures = any("<" in pattern for pattern in patterns)

    @cached_property
    def matches(self) -> Callable[[str], object]:
        return lambda path: self._matched[path] is not None

    def select(self, paths: Iterable[str]) -> Iterator[str]:
        starts = tuple({literal_start(each) for each in self.patterns if each[0] != "!"})
        return filter(self.matches, filter(methodcaller("startswith", starts), paths))

    def captures(self, path: str) -> Mapping[str, str]:
        return (self._has_captures and self._matched[path]) or {}

    def filled(self, captures: Mapping[str, str]) -> Globs:
        patterns, written = (
            tuple(_filled(each, captures) for each in side) for side in (self.patterns, self.written)
        )
        return self if patterns == self.patterns else self.with_patterns(patterns, written)

    def with_patterns(self, patterns: tuple[str, ...], written: tuple[str, ...]) -> Globs:
        return path_patterns(patterns, written, self._folder)

    def widened(self) -> Globs:
        included = [pattern for pattern in self.patterns if pattern[0] != "!"]
        has_regex = any(pattern.startswith(REGEX) for pattern in included)
        return EVERYTHING if has_regex else Globs(tuple(map(_without_captures, included)))

    def match_some_after(self, prefix: str) -> bool:
        return not self._decides_all_after(prefix, False) and self.widened().match_some_after(prefix)

    def match_all_after(self, prefix: str) -> bool:
        return self._decides_all_after(prefix, True)

    def _decides_all_after(self, prefix: str, as_included: bool) -> bool:
        for pattern in reversed(self.patterns):
            bare = pattern.removeprefix("!")
            globs = Globs((_without_captures(bare),))
            if (pattern == bare) == as_included:
                if not bare.startswith(REGEX) and globs.match_all_after(prefix):
                    return True
            elif bare.startswith(REGEX) or globs.match_some_after(prefix):
                return False
        return False

    def _match(self, path: str) -> Mapping[str, str] | None:
        for is_included, matcher in self._last_first:
            captures = matcher(path)
            if captures is not None:
                return captures if is_included else None
        return None


def _sign_and_own_matcher(pattern: str) -> tuple[bool, str]:
    """Plain globs that follow each other with one sign are matched together."""
    is_plain = not (pattern.removeprefix("!").startswith(REGEX) or _CAPTURE.search(pattern))
    return pattern[0] != "!", "" if is_plain else pattern


@lru_cache(maxsize=4096)
def _matcher(run: tuple[str, ...], folder: str) -> _Matcher:
    if run[0].startswith(REGEX):
        return _regex_matcher(run[0], folder)
    if _CAPTURE.search(run[0]):
        return _capturing_matcher(run[0])
    plain = Globs(run)
    return lambda path: _NO_CAPTURES if plain.matches(path) else None


def _capturing_matcher(pattern: str) -> _Matcher:
    regex, names, position = "", set(), 0
    for capture in _CAPTURE.finditer(pattern):
        name, glob = capture.groups()
        group = f"(?P={name})" if name in names else f"(?P<{name}>{as_regex(glob) if glob else '[^/]+'})"
        regex += as_regex(pattern[position : capture.start()]) + group
        names.add(name)
        position = capture.end()
    match = re.compile(regex + as_regex(pattern[position:]), re.DOTALL).fullmatch
    # Plain globs never backtrack for long, so they go first.
    may_match = Globs((_without_captures(pattern),)).matches
    return lambda path: found.groupdict() if may_match(path) and (found := match(path)) else None


def _regex_matcher(pattern: str, folder: str) -> _Matcher:
    from driftgate.rules.js_regex import JsRegex

    regex = JsRegex(_NAME_IN_REGEX.sub("[^/]+", pattern.removeprefix(REGEX)))
    start = f"{folder}/" if folder else ""

    def match(path: str) -> Mapping[str, str] | None:
        found = regex.search(path[len(start) :]) if path.startswith(start) else None
        if found is None:
            return None
        return {
            name: value or "" for name, value in zip(regex.group_names, found.groups[1:], strict=True) if name
        }

    return match


def _without_captures(glob: str) -> str:
    return _CAPTURE.sub(lambda capture: capture[2] or "?*", glob)


def _filled(pattern: str, captures: Mapping[str, str]) -> str:
    is_regex = pattern.removeprefix("!").startswith(REGEX)

    def literal(found: re.Match[str]) -> str:
        if found[1] not in captures:
            return found[0]
        value = captures[found[1]]
        return re.sub(r"[^\w/]", r"\\\g<0>", value) if is_regex else re.sub(r"[*<]|^!", "?", value)

    return (_NAME_IN_REGEX if is_regex else _CAPTURE).sub(literal, pattern)


def literal_start(glob: str) -> str:
    """What every path that a glob matches starts with."""
    return "" if glob.startswith(REGEX) else fixed_start(glob).partition("<")[0].partition("{")[0]


def without_braces(glob: str) -> Iterator[str]:
    """Each glob that the `{a,b}` choices of one stand for."""
    pending = [glob]
    while pending:
        glob = pending.pop()
        if "{" in glob and len(glob) <= LONGEST_GLOB and (braces := re.search(r"\{([^{},]*,[^{}]*)\}", glob)):
            before, after = glob[: braces.start()], glob[braces.end() :]
            pending += [before + choice + after for choice in reversed(braces[1].split(","))]
        else:
            yield glob


def from_root(folder: str, entry: str) -> str:
    """An entry of the rule file in `folder`, as a pattern from the repository's root."""
    bare = entry.removeprefix("!")
    if bare.startswith(REGEX):
        return entry
    path = posixpath.normpath(f"{folder}/{bare}") if folder else bare.removeprefix("./")
    return entry.removesuffix(bare) + path
