"""Plants the examples of prose rules into real commits. Each example is planted once, so each is one item."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, zip_longest
from random import Random
from typing import NamedTuple

from driftgate.check.rule_files import RULE_FILE
from driftgate.rules.kinds.prose import ProseRule
from driftgate.rules.rule import Example
from driftgate.study.generate.history import commits_of
from driftgate.study.generate.item import NewItem
from driftgate.study.generate.needed import masked, masked_tree
from driftgate.study.generate.source import Source
from driftgate.trees.changed import ChangedTree, FileChange
from driftgate.trees.diff_writer import write_diff
from driftgate.trees.paths import name_of, parents
from driftgate.trees.tree import Tree

MAX_COMMIT_BYTES = 30_000
MAX_COMMIT_FILES = 10

_COMMITS_SEARCHED = 2000
_ABOUT_PLACES = re.compile(r"file|folder|director|path|module|\w\.\w|/", re.IGNORECASE)


class Host(NamedTuple):
    """A real commit, cut down to the files that prose rules concern."""

    changed: ChangedTree
    origin: dict[str, str]
    """Its `commit` and `base` in the manifest. Empty for the study's base itself."""
    base_patch: bytes = b""


def usable_examples(rule: ProseRule) -> tuple[list[Example], Counter[str]]:
    """The examples that can score the rule, and how many were set aside for each reason."""
    kept: dict[tuple[bool, str], Example] = {}
    set_aside: Counter[str] = Counter()
    for example in rule.examples:
        # A rule about names may be shown by paths alone.
        place = example.path if _ABOUT_PLACES.search(rule.text) and len(example.code) < 20 else ""
        shape = (example.must_fail, re.sub(r"[\s\d]+", "", place + example.code))
        if not rule.concerns(FileChange(None, example.path)):
            set_aside["the rule does not govern its path"] += 1
        elif example.code.strip() and _squeezed(example.code) in _squeezed(rule.text):
            set_aside["the rule's text quotes it, so the judge is shown it"] += 1
        elif kept.setdefault(shape, example) is not example:
            set_aside["it differs from another only in digits, spacing or path"] += 1
    return list(kept.values()), set_aside


def read_hosts(source: Source, base: Tree, wanted: Mapping[ProseRule, int]) -> list[Host]:
    """For each rule, so many of the latest commits that concern it and are small enough to judge."""
    hosts: list[Host] = []
    lacking = +Counter(wanted)
    for commit, parent, changes in islice(commits_of(source), _COMMITS_SEARCHED) if source.head else ():
        if not lacking:
            break
        # A rule file holds the examples, with their labels.
        changes = [each for each in changes if name_of(each.path) != RULE_FILE]
        changes = [each for each in changes if any(rule.concerns(each) for rule in source.rules.prose)]
        served = [rule for rule in lacking if any(map(rule.concerns, changes))]
        # The study keeps one base for each parent.
        if (
            served
            and len(changes) <= MAX_COMMIT_FILES
            and all(each.origin["base"] != parent for each in hosts)
        ):
            found = _host(source, base, commit, parent, changes)
            hosts += found
            lacking -= Counter(served if found else ())
    return hosts


def plant(
    rule: ProseRule,
    examples: Sequence[Example],
    hosts: Sequence[Host],
    base: Tree,
    random: Random,
    pairs: Iterator[int],
) -> Iterator[list[tuple[NewItem, Host]]]:
    """Twins: one commit with an example that breaks the rule, and the same commit with one that keeps it."""
    own = [each for each in hosts if any(map(rule.concerns, each.changed.changes))]
    waiting: list[Host] = []
    sides = [[each for each in examples if each.must_fail is side] for side in (True, False)]
    for twins in zip_longest(*sides):
        waiting = waiting or random.sample(own, len(own))
        present = list(filter(None, twins))
        fitting = [each for each in waiting if all(_has_room(each, example) for example in present)]
        host = max(fitting, key=lambda each: bool(_edited_beside(rule, each, present[0])), default=None)
        waiting = [each for each in waiting if each is not host]
        host = host or alone(base)
        pair = next(pairs)
        yield [(planted(rule, each, host, pair), host) for each in present]


def alone(base: Tree) -> Host:
    """No commit: for a repository whose history offers none."""
    return Host(ChangedTree.of(base, {}), {})


def planted(rule: ProseRule, example: Example, host: Host, pair: int = 0) -> NewItem:
    """The commit with the example at the end of a file that it edits, or else at the example's own path."""
    changed = host.changed
    path = _edited_beside(rule, host, example) or example.path
    before = changed.read(path) if path in changed.paths() else b""
    gap = b"\n" * (2 - before.endswith(b"\n")) if before else b""
    files = {name: masked(code.encode(), name) for name, code in example.files.items()}
    files[path] = before + gap + masked(example.code.rstrip("\n").encode() + b"\n", path)
    touched = {each.new_path for each in changed.changes}
    more = [FileChange(name if name in changed.paths() else None, name) for name in files.keys() - touched]
    patch = write_diff(ChangedTree(changed.base, [*changed.changes, *more], ChangedTree.of(changed, files)))
    is_drift = example.must_fail
    details = {"targets": [rule.id] * is_drift, "nearMiss": not is_drift, "pair": pair, **host.origin}
    family = "commit-with-violation" if is_drift else "commit-with-clean-twin"
    return NewItem(patch, is_drift, family, details | {"planted": {"rule": rule.id, "path": path}})


def _host(source: Source, base: Tree, commit: str, parent: str, changes: list[FileChange]) -> list[Host]:
    """Its base is the study's, with the commit's own files as its parent had them."""
    olds, news = ({path: True for path in side if path} for side in zip(*changes, strict=True))
    before, after = masked_tree(source.tree_at(parent), olds), masked_tree(source.tree_at(commit), news)
    paths = olds.keys() | news.keys()
    is_whole = (before.paths(), after.paths()) == (olds.keys(), news.keys())
    if not is_whole or any(_clashes(base, path) for path in paths):
        return []
    restored = ChangedTree.of(base, {path: before.read(path) if path in olds else None for path in paths})
    changed = ChangedTree(restored, changes, after)
    patch = write_diff(changed)
    is_text = patch.decode(errors="replace").encode() == patch and b"\nGIT binary patch" not in patch
    if not (is_text and 0 < len(patch) <= MAX_COMMIT_BYTES):
        return []
    return [Host(changed, {"base": parent, "commit": commit}, write_diff(restored))]


def _clashes(tree: Tree, path: str) -> bool:
    """Whether a file there would be where a folder is, or inside a file."""
    return bool(tree.children(path)) or any(folder in tree.paths() for folder in parents(path))


def _has_room(host: Host, example: Example) -> bool:
    vacated = {old for old, new in host.changed.changes if old != new}
    return not any(path in vacated or _clashes(host.changed, path) for path in (example.path, *example.files))


def _edited_beside(rule: ProseRule, host: Host, example: Example) -> str | None:
    """A file of the commit in which the example means the same as at its own path."""
    edited = [new for _, new in host.changed.changes if new and rule.concerns(FileChange(None, new))]
    if example.path in edited:
        return example.path
    if example.files or _ABOUT_PLACES.search(rule.text):
        return None
    return next((path for path in edited if _sort_of(path) == _sort_of(example.path)), None)


def _sort_of(path: str) -> tuple[str, str]:
    return posixpath.dirname(path), name_of(path).partition(".")[2]


def _squeezed(text: str) -> str:
    return "".join(text.split()).rstrip(";")
