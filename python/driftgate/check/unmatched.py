"""Finds the globs of a rule file that match no file, and what they should have said."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import chain, groupby
from operator import attrgetter
from typing import NamedTuple

from driftgate.languages import SOURCE_SUFFIXES
from driftgate.rules.path_patterns import REGEX, literal_start
from driftgate.rules.rule_set import RuleSet
from driftgate.trees.globs import Globs, fixed_start
from driftgate.trees.paths import parents

_FILE_OR_PACKAGE = re.compile(r"([^{]+)\{(\.\w+),/[^{},]+\}")
"""As in `shop/core{.py,/**}`."""


class Unmatched(NamedTuple):
    rule: str
    key: str
    glob: str
    """As it was written, but from the repository's root."""
    has_other_files: bool
    """It does match files, but none whose imports can be read."""
    governs: bool
    """With nothing under its key, the rule passes without looking."""


def unmatched_globs(rules: RuleSet, paths: Sequence[str], spared: Container[str] = ()) -> list[Unmatched]:
    """Each glob that matches none of `paths`, which are sorted. A blueprint's globs are graded instead.

    The rules whose ids are `spared` are passed over.
    """
    found = []
    for name, same_table in groupby(
        sorted((*rules.rules, *rules.prose), key=attrgetter("id")), attrgetter("id")
    ):
        first, *others = same_table
        needs_source = all(rule.reads_imports for rule in (first, *others))
        for key, globs in first.named_globs() if name in rules.tables and name not in spared else ():
            about = rules.keys[name][key]
            for written, choices in () if about.may_match_nothing else globs.by_spelling().items():
                matches = matching(choices, paths)
                one = next(matches, None)
                suffixes = SOURCE_SUFFIXES if needs_source and key == "in" and written[0] != "!" else ""
                if one is None or not any(path.endswith(suffixes) for path in chain([one], matches)):
                    found.append(Unmatched(name, key, written, one is not None, about.governs))
    return list(dict.fromkeys(found))


def moved_choices(
    rules: RuleSet, moves: Mapping[str, str], paths: Sequence[str]
) -> Iterator[tuple[str, str, str, str]]:
    """Where `moves` empty one choice of a glob that still matches: the rule, key, choice and new place."""
    by_id = {rule.id: rule for rule in (*rules.rules, *rules.prose)} if moves else {}
    for name, rule in by_id.items():
        for key, globs in rule.named_globs():
            for choices in globs.by_spelling().values():
                for choice in choices.patterns:
                    moved = followed(choice, moves)
                    is_named = moved in choices.patterns or all(
                        map(choices.matches, matching(Globs((moved,)), paths))
                    )
                    is_left = not is_named and any(matching(choices, paths))
                    if is_left and not any(matching(choices.with_patterns((choice,), ()), paths)):
                        yield name, key, choice, moved


def followed(glob: str, moves: Mapping[str, str]) -> str:
    """The glob, with its file or folder replaced by where `moves` says that went."""
    sign, pattern = ("!", glob[1:]) if glob.startswith("!") else ("", glob)
    module = _FILE_OR_PACKAGE.fullmatch(pattern)
    if module and moves.get(module[1] + module[2], "").endswith(module[2]):
        return sign + moves[module[1] + module[2]].removesuffix(module[2]) + pattern.removeprefix(module[1])
    for start in (pattern, *parents(pattern)):
        if start in moves:
            return sign + moves[start] + pattern.removeprefix(start)
    return glob


def likely_spelling(glob: str, paths: Sequence[str]) -> str | None:
    """A glob near this one that does match."""
    for guess in _guesses(glob.replace("\\", "/").strip().strip("/"), paths):
        for spelling in (guess, f"{guess}/**"):
            if any(matching(Globs((spelling,)), paths)):
                return spelling
    return None


def matching(globs: Globs, paths: Sequence[str]) -> Iterator[str]:
    """What any one of the patterns matches, or takes out. Compiling one is slow, and seldom needed."""
    for pattern in (each.removeprefix("!") for each in globs.patterns):
        start = literal_start(pattern)
        under = paths[bisect_left(paths, start) : bisect_left(paths, f"{start}\U0010ffff")]
        if pattern == start:
            yield from (path for path in under[:1] if path == pattern)
        elif pattern == f"{start}**":
            yield from under
        else:
            word = (
                "" if pattern.startswith(REGEX) else max(re.split(r"\*\*/|[*?]|<[^<>]*>", pattern), key=len)
            )
            candidates = (path for path in under if word in path)
            first = next(candidates, None)
            if first is not None:
                yield from globs.with_patterns((pattern,), (pattern,)).select(chain([first], candidates))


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
