"""Patterns over whole paths, case-sensitive.

`*` is any run without a slash, `?` one character of it, `**/` nothing or anything that ends in a
slash, and any other `**` anything. All else is literal.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from operator import methodcaller

_TOKEN = re.compile(r"\*\*/|\*\*|.", re.DOTALL)
_AS_REGEX = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_RUNS = ("**/", "**", "*")
_MOST_RUNS_TO_BACKTRACK = 4


class Globs:
    """The paths that any of several patterns matches."""

    def __init__(self, patterns: tuple[str, ...] = (), written: tuple[str, ...] = ()) -> None:
        self.patterns = patterns
        self.written = written or patterns
        """For each pattern, the glob that the user wrote."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Globs) and self.patterns == other.patterns

    def __hash__(self) -> int:
        return hash(self.patterns)

    def __repr__(self) -> str:
        return f"Globs({self.patterns!r})"

    def __bool__(self) -> bool:
        return bool(self.patterns)

    def __str__(self) -> str:
        return ", ".join(dict.fromkeys(self.written))

    def by_spelling(self) -> dict[str, "Globs"]:
        """Each glob as written, with the patterns that it stands for."""
        grouped: dict[str, tuple[str, ...]] = {}
        for written, pattern in zip(self.written, self.patterns, strict=True):
            grouped[written] = (*grouped.get(written, ()), pattern)
        return {
            written: self.with_patterns(each, (written,) * len(each)) for written, each in grouped.items()
        }

    @cached_property
    def matches(self) -> Callable[[str], object]:
        """Tests one path. Most globs name a file or a whole folder, and need no regular expression."""
        names = frozenset(pattern for pattern in self.patterns if fixed_start(pattern) == pattern)
        folders = tuple(pattern[:-2] for pattern in self.patterns if f"{fixed_start(pattern)}**" == pattern)
        if len(names) == len(self.patterns):
            return names.__contains__
        if len(folders) == len(self.patterns):
            return methodcaller("startswith", folders)
        if any(count_runs(pattern) > _MOST_RUNS_TO_BACKTRACK for pattern in self.patterns):
            tokens = [_TOKEN.findall(pattern) for pattern in self.patterns]
            return lambda path: any(len(each) in _positions(each, path) for each in tokens)
        return re.compile("|".join(map(as_regex, self.patterns)) or "(?!)", re.DOTALL).fullmatch

    def select(self, paths: Iterable[str]) -> Iterator[str]:
        return filter(self.matches, paths)

    def match_some_after(self, prefix: str) -> bool:
        """Whether some path that starts with `prefix` matches."""
        return any(_positions(_TOKEN.findall(pattern), prefix) for pattern in self.patterns)

    def match_all_after(self, prefix: str) -> bool:
        """Whether every path that starts with `prefix` matches."""
        return any(
            pattern.endswith("**") and len(tokens) in _positions(tokens, prefix)
            for pattern in self.patterns
            for tokens in [_TOKEN.findall(pattern)]
        )

    def widened(self) -> "Globs":
        """Plain globs that match all that these do."""
        return self

    def captures(self, path: str) -> Mapping[str, str]:
        """What each named part of the patterns stands for in a path. Plain globs have none."""
        return {}

    def filled(self, captures: Mapping[str, str]) -> "Globs":
        """These globs with each named part replaced by its value."""
        return self

    def with_patterns(self, patterns: tuple[str, ...], written: tuple[str, ...]) -> "Globs":
        """Other patterns, read the same way as these."""
        return Globs(patterns, written)


EVERYTHING = Globs(("**",))
NOTHING = Globs()


def as_regex(pattern: str) -> str:
    regex = "".join(_AS_REGEX.get(token) or re.escape(token) for token in _TOKEN.findall(pattern))
    return regex.replace(_AS_REGEX["**/"] + _AS_REGEX["*"], _AS_REGEX["**"])  # The same, and quicker.


def count_runs(pattern: str) -> int:
    """How many wildcards of any length a pattern has. Each multiplies the cost of backtracking."""
    return len(re.findall(r"\*\*?", pattern))


def rebased(pattern: str, old_folder: str, new_folder: str) -> list[str]:
    """Patterns that match in `new_folder` what `pattern` matches in `old_folder`."""
    tokens = _TOKEN.findall(pattern)
    positions = sorted(_positions(tokens, f"{old_folder}/") - {len(tokens)})
    return [f"{new_folder}/{''.join(tokens[position:])}" for position in positions]


def fixed_start(pattern: str) -> str:
    """What comes before the first wildcard."""
    return pattern.partition("*")[0].partition("?")[0]


def _positions(tokens: list[str], text: str) -> set[int]:
    """Every token that matching can stand at after `text`, found without backtracking."""

    def entered(position: int) -> Iterator[int]:
        yield position
        while position < len(tokens) and tokens[position] in _RUNS:
            position += 1
            yield position

    positions = set(entered(0))
    for character in text:
        following: set[int] = set()
        for position in positions - {len(tokens)}:
            token = tokens[position]
            if token == "**/":
                following.update(entered(position) if character == "/" else [position])
            elif token == "**" or (token == "*" and character != "/"):
                following.update(entered(position))
            elif token == character or (token == "?" and character != "/"):
                following.update(entered(position + 1))
        positions = following
    return positions
