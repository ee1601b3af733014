"""Finds the globs of a rule file that do match a file, and still hold no code to their rule."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from driftgate.check.unmatched import matching
from driftgate.rules.keys import forbidding
from driftgate.rules.rule_set import RuleSet
from driftgate.trees.changed import ChangedTree
from driftgate.trees.globs import Globs
from driftgate.trees.renames import taken_over


class Hollow(NamedTuple):
    rule: str
    key: str
    glob: str
    """From the repository's root."""
    cause: str
    """The earlier glob that has its files, or the file that has its code."""


def shadowed_layers(rules: RuleSet, paths: Sequence[str]) -> Iterator[Hollow]:
    """Each layer whose files are all in earlier ones, since a file is in the first. `paths` are sorted."""
    for name, key, lists in _lists(rules):
        for depth, layer in enumerate(lists) if rules.keys[name][key].governs else ():
            higher = None
            for path in layer.select(matching(layer, paths)) if depth else ():
                higher = next((each for each in lists[:depth] if each.matches(path)), None)
                if higher is None:
                    break
            if higher is not None:
                yield Hollow(name, key, layer.written[0], higher.written[0])


def named_remnants(rules: RuleSet, changed: ChangedTree) -> Iterator[Hollow]:
    """Each named file that a change leaves as little but a re-export of a new file, which is not named."""
    edited = {old for old, new in changed.changes if old == new}
    moves = cache(partial(taken_over, changed))  # It reads both sides of every edited file.
    for name, key, lists in _lists(rules):
        about = rules.keys[name][key]
        # An allow-list that names an index or a facade means just such a file.
        if about.governs or about.loosening is forbidding or key == "allow_edges":
            for path in sorted({each for globs in lists for each in globs.patterns} & edited):
                if path in moves() and not any(globs.matches(moves()[path]) for globs in lists):
                    yield Hollow(name, key, path, moves()[path])


def _lists(rules: RuleSet) -> Iterator[tuple[str, str, list[Globs]]]:
    """Each rule's id, each of its keys, and the lists of paths under that key in their order."""
    for name, rule in {rule.id: rule for rule in rules.rules if rule.id in rules.tables}.items():
        by_key: dict[str, list[Globs]] = {}
        for key, globs in rule.named_globs():
            by_key.setdefault(key, []).append(globs)
        yield from ((name, key, lists) for key, lists in by_key.items())
