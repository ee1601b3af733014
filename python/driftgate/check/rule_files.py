"""Finds a project's rule files, and decides which version of each applies to a change.

The version from before the change applies, so that a change cannot excuse itself.
"""

import os
from collections.abc import Iterable, Sequence
from copy import copy
from typing import Literal, NamedTuple

from driftgate.check.prose.asking import check_prose_settings
from driftgate.check.result import AppliedRules
from driftgate.compat.rule_files import load_rules
from driftgate.errors import InputError
from driftgate.rules.rule_set import RuleSet
from driftgate.trees.changed import ChangedTree
from driftgate.trees.folder import read_file
from driftgate.trees.paths import and_above, child, folder_of, name_of
from driftgate.trees.tree import Tree

RULE_FILE = "driftgate.toml"
STUDY_MARK = "preregistration.json"
"""A study's folder holds a copy of some project's rules, and is no project itself."""

Side = Literal["base", "disk"]


class RuleFile:
    """One version of a rule file. Either `rules` or `error` is set."""

    def __init__(self, path: str, data: bytes, side: Side, folder: str | None = None) -> None:
        self.path = path
        self.data = data
        self.side = side
        self.folder = folder_of(path) if folder is None else folder
        """Where its globs start, from the repository's root."""
        self.rules: RuleSet | None = None
        self.error = ""
        try:
            rules = load_rules(data, path, self.folder)
            check_prose_settings(rules)
            self.rules = rules
        except InputError as error:
            self.error = str(error)

    def loaded(self) -> RuleSet:
        """Its rules. Raises InputError if it has none that can be read."""
        if self.rules is None:
            raise InputError(self.error)
        return self.rules

    def with_ids_of(self, later: "RuleFile") -> "RuleFile":
        """This version, under the ids that the later one gives its rules, since waivers use those."""
        if self.rules is None or later.rules is None:
            return self
        renamed = copy(self)
        renamed.rules = self.rules.with_ids_of(later.rules)
        return renamed

    def applied(self) -> AppliedRules:
        """What a result says of it."""
        return AppliedRules(
            self.path, self.side, (*self.rules.rules, *self.rules.prose) if self.rules else ()
        )

    def line_of(self, *texts: str) -> int:
        """The line of the last of these texts that is found, each being looked for after the one before."""
        source, place = self.data.decode(errors="replace"), 0
        for text in texts:
            place = max(place, source.find(text, place))
        return source.count("\n", 0, place) + 1


class Versions(NamedTuple):
    """A rule file on both sides of a change. It is one object where the change leaves it alone."""

    before: RuleFile | None
    after: RuleFile | None
    is_current: bool = False
    """It applies as it is now: there is no change, or it was given with --rules."""

    @property
    def applying(self) -> RuleFile:
        """The version that the change is held to. One that cannot be read gives way to its mending."""
        order = (self.after,) if self.is_current else (self.before, self.after)
        present = [each for each in order if each]
        return next((each for each in present if each.rules), present[-1])


def rule_files_in(tree: Tree, side: Side) -> dict[str, RuleFile]:
    """Every rule file of a tree, by path."""
    files: dict[str, RuleFile] = {}
    # The root's needs no listing, so it is loaded while git lists the rest.
    for candidates in ([RULE_FILE], tree.paths()):
        paths = [path for path in _of_projects(tree, candidates) if path not in files]
        files |= {path: RuleFile(path, tree.read(path), side) for path in paths}
    return files


def merged_rule_files(parents: Sequence[dict[str, RuleFile]], fork: Tree) -> list[dict[str, RuleFile]]:
    """For each parent of a merge, its rule files with the edits that only one side has made."""
    merged = [dict(own) for own in parents]
    for path in {path for own in parents for path in own}:
        original = fork.read(path) if path in fork.paths() else None
        versions = {own[path].data if path in own else None: own.get(path) for own in parents}
        edits = [file for data, file in versions.items() if data != original]
        for own in merged if len(edits) == 1 else ():
            own.pop(path, None)
            own.update({path: edits[0]} if edits[0] else {})
    return merged


def versions_across(before: dict[str, RuleFile], changed: ChangedTree) -> list[Versions]:
    """Each rule file that either side of a change has."""
    moves = {old: new for old, new in changed.changes if old in before and new}
    after = set(_of_projects(changed, {*before, *(change.path for change in changed.changes)}))
    found = []
    for path, old in before.items():
        new_path = moves.get(path, path)
        if new_path not in after:
            found.append(Versions(old, None))
            continue
        after.remove(new_path)
        data = changed.read(new_path)
        if (new_path, data) == (path, old.data):
            found.append(Versions(old, old))
        else:
            new = RuleFile(new_path, data, "disk")
            found.append(Versions(old.with_ids_of(new), new))
    return found + [Versions(None, RuleFile(path, changed.read(path), "disk")) for path in sorted(after)]


def committed_version(file: RuleFile, base: Tree | None) -> RuleFile | None:
    """What a rule file was in `base`, if it was there."""
    if base is None or file.path not in base.paths():
        return None
    data = base.read(file.path)
    return file if data == file.data else RuleFile(file.path, data, "base", file.folder)


def named_rule_file(name: str, root: str, base: Tree | None) -> Versions:
    """The file given with --rules. A project's own means the same whether it is found or named."""
    location = os.path.realpath(name)
    data = read_file(name, name)
    if not location.startswith(f"{root}/"):
        file = RuleFile(name, data, "disk", "")
        # Its history is unknown, so nothing in it counts as newly written. Outside git all of it does.
        return Versions(None if base is None else file, file, is_current=True)
    path = location.removeprefix(f"{root}/")
    file = RuleFile(path, data, "disk", None if name_of(path) == RULE_FILE else "")
    return Versions(committed_version(file, base), file, is_current=True)


def with_fallback(found: list[Versions], root: str, prefix: str) -> list[Versions]:
    """The rule files, nearest first. If git shows none at or above this folder, one on disk is added."""
    nearest = [child(folder, RULE_FILE) for folder in and_above(prefix)]
    if not any(file and file.path in nearest for each in found for file in (each.before, each.after)):
        for path in nearest:
            if os.path.isfile(f"{root}/{path}"):
                file = RuleFile(path, read_file(f"{root}/{path}", path), "disk")
                found = [*found, Versions(file, file)]
                break
    if not found:
        raise InputError(
            f"no {RULE_FILE} in this project. Run `driftgate init`, or name a rule file with --rules."
        )
    ranks = {path: rank for rank, path in enumerate(nearest)}
    return sorted(found, key=lambda each: (ranks.get(each.applying.path, len(ranks)), each.applying.path))


def _of_projects(tree: Tree, paths: Iterable[str]) -> list[str]:
    """Those of these paths that are rule files of the tree's own projects."""
    named = [path for path in paths if RULE_FILE in path and name_of(path) == RULE_FILE]
    return sorted(
        path
        for path in named
        if path in tree.paths()
        and not any(
            name_of(folder) == "node_modules" or f"{folder}/{STUDY_MARK}" in tree.paths()
            for folder in and_above(folder_of(path))[:-1]
        )
    )
