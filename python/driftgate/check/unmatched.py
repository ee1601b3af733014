"""Finds the globs of a rule file that match no file, and what they should have said."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from driftgate.languages import SOURCE_SUFFIXES
from driftgate.rules.rule_set import RuleSet
from driftgate.trees.globs import Globs, fixed_start
from driftgate.trees.paths import parents

GOVERNING_KEYS = ("in", "layers")
"""With nothing under these, a rule passes without looking."""
_MEANT_TO_MATCH_NOTHING = ("forbid_files", "forbid_specifiers")
_KEYS_FOR_ANY_FILE = {"forbid_pattern", "forbid_code", "forbid_files", "require_name", "text"}


class Unmatched(NamedTuple):
    rule: str
    key: str
    glob: str
    """As it was written, but from the repository's root."""
    has_other_files: bool
    """It does match files, but none whose imports can be read."""


def unmatched_globs(rules: RuleSet, paths: Sequence[str]) -> list[Unmatched]:
    """Each glob that matches none of `paths`, which are sorted. A blueprint's globs are graded instead."""
    found: dict[tuple[str, str, str], Unmatched] = {}
    for rule in (*rules.rules, *rules.prose) if rules.tables else ():
        reads_imports = _KEYS_FOR_ANY_FILE.isdisjoint(rules.tables[rule.id])
        for key, globs in rule.named_globs():
            if key in _MEANT_TO_MATCH_NOTHING or key not in rules.tables[rule.id]:
                continue
            for written, choices in globs.by_spelling().items():
                needs_source = key == "in" and reads_imports and not written.startswith("!")
                matching = _matching(choices.patterns, paths)
                first = next(matching, None)
                if first is None or (
                    needs_source and not any(path.endswith(SOURCE_SUFFIXES) for path in (first, *matching))
                ):
                    found[rule.id, key, written] = Unmatched(rule.id, key, written, first is not None)
    return list(found.values())


def followed(glob: str, moves: Mapping[str, str]) -> str:
    """The glob, with its file or folder replaced by where `moves` says that went."""
    sign, pattern = ("!", glob[1:]) if glob.startswith("!") else ("", glob)
    for start in (pattern, *parents(pattern)):
        if start in moves:
            return sign + moves[start] + pattern.removeprefix(start)
    return glob


def matches_any(glob: str, paths: Sequence[str]) -> bool:
    """Whether a glob matches one of `paths`, which are sorted."""
    return any(_matching((glob,), paths))


def likely_spelling(glob: str, paths: Sequence[str]) -> str | None:
    """A glob near this one that does match."""
    for guess in _guesses(glob.replace("\\", "/").strip().strip("/"), paths):
        for spelling in (guess, f"{guess}/**"):
            if matches_any(spelling, paths):
                return spelling
    return None


def _matching(patterns: Sequence[str], paths: Sequence[str]) -> Iterator[str]:
    """Most globs name a file or a whole folder, and need no regular expression."""
    for pattern in (each.removeprefix("!") for each in patterns):
        start = fixed_start(pattern)
        under = paths[bisect_left(paths, start) : bisect_left(paths, f"{start}\U0010ffff")]
        if pattern == start:
            yield from (path for path in under[:1] if path == pattern)
        elif pattern == f"{start}**":
            yield from under
        elif under:
            yield from filter(Globs((pattern,)).matches, under)


def _guesses(glob: str, paths: Sequence[str]) -> Iterator[str]:
    from difflib import get_close_matches  # Slow to load, and needed only after a slip.

    yield glob
    parts = glob.split("/")
    for depth, part in enumerate(parts):
        if fixed_start(part) != part:
            break
        folder = "".join(f"{each}/" for each in parts[:depth])
        names = {path[len(folder) :].partition("/")[0] for path in paths if path.startswith(folder)}
        if part not in names:
            folded = {name.lower(): name for name in sorted(names)}
            parts[depth] = next(map(folded.__getitem__, get_close_matches(part.lower(), folded, n=1)), part)
    yield "/".join(parts)
    yield f"**/{glob}"
    dotted = glob.replace(".", "/")
    yield from (dotted, f"src/{dotted}")
