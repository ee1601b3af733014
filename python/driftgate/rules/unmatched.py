"""Refuses a glob that matches nothing, since its rule would pass without looking."""

from collections.abc import Collection, Iterator
from itertools import chain, islice

from driftgate.errors import InputError
from driftgate.rules.model import CycleRule, ImportRule, LayerRule, Rule, RuleSet
from driftgate.trees.globs import Globs, fixed_start
from driftgate.trees.paths import folder_of, walk
from driftgate.trees.tree import Tree

_MOST_NEARBY = 500


def find_witnesses(
    rules: RuleSet, source_suffixes: tuple[str, ...], *sides: Collection[str], near: Tree | None = None
) -> set[str]:
    """A matching path for each glob. While these exist, no glob needs checking again.

    The glob's own folder in `near` is tried first, which usually spares listing a whole repository.
    """
    witnesses: dict[tuple[str, bool], str] = {}
    for rule in rules.rules + rules.prose:
        for key, globs in _globs(rule):
            needs_source = key == "in" and isinstance(rule, ImportRule | LayerRule | CycleRule)
            for written, choices in globs.by_spelling().items():
                if written == "**" or (written, needs_source) in witnesses:
                    continue
                place = f'{rules.source}: rule "{rule.id}": {key}: "{written}"'
                matching = choices.select(chain(_nearby(near, choices) if near else (), *sides))
                if (witness := next(matching, None)) is None:
                    suggestion = _suggestion(choices.patterns[0], set(chain(*sides)))
                    raise InputError(f"{place} matches no file.{suggestion}")
                while needs_source and not witness.endswith(source_suffixes):
                    if (witness := next(matching, None)) is None:
                        raise InputError(f"{place} matches no TypeScript, JavaScript or Python file.")
                witnesses[written, needs_source] = witness
    return set(witnesses.values())


def _nearby(tree: Tree, globs: Globs) -> Iterator[str]:
    for pattern in globs.patterns:
        if (start := fixed_start(pattern)) != pattern:
            yield from islice(walk(tree, folder_of(start)), _MOST_NEARBY)
        elif pattern in tree.paths():
            yield pattern


def _globs(rule: Rule) -> Iterator[tuple[str, Globs]]:
    yield "in", rule.files.include
    yield "except", rule.files.exclude
    if isinstance(rule, ImportRule):
        yield "forbid_imports", rule.forbidden.paths
    if isinstance(rule, LayerRule):
        yield from (("layers", layer) for layer in rule.layers)
    if isinstance(rule, ImportRule | LayerRule):
        yield "allow_imports", rule.allowed.paths


def _suggestion(glob: str, paths: set[str]) -> str:
    if glob.startswith("!"):
        return ' To take files out, list them under "except" or "allow_imports".'
    for guess in _guesses(glob.replace("\\", "/").strip().strip("/"), paths):
        for spelling in (guess, f"{guess}/**"):
            if any(Globs((spelling,)).select(paths)):
                return f' Did you mean "{spelling}"?'
    return " Globs match whole paths, from the folder of the rule file."


def _guesses(glob: str, paths: set[str]) -> Iterator[str]:
    from difflib import get_close_matches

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
