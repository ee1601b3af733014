"""The rule files on disk with their import graphs, for the commands that check no change."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from driftgate.check.comparison import Location
from driftgate.check.rule_files import RULE_FILE, rule_files_in
from driftgate.check.run import current_rule_files
from driftgate.errors import InputError
from driftgate.graph.cache import GraphCache
from driftgate.graph.import_graph import ImportGraph
from driftgate.rules.analysis import Analysis
from driftgate.rules.rule_set import RuleSet
from driftgate.trees.paths import and_above, child, path_problem


class Loaded(NamedTuple):
    """One rule file, applied to the files on disk."""

    path: str
    analysis: Analysis


@contextmanager
def loaded_rules(location: Location, named: str | None, *, required: bool) -> Iterator[Sequence[Loaded]]:
    """Each rule file, nearest first. Where there is none, one without rules stands in, unless `required`."""
    tree = location.files()
    above = (os.path.join(location.root, child(folder, RULE_FILE)) for folder in and_above(location.prefix))
    rule_sets = {"": RuleSet(source="", rules=())}
    if required or named or any(map(os.path.isfile, above)) or rule_files_in(tree, "disk"):
        rule_sets = {}
        for file in (each.applying for each in current_rule_files(location, tree, named)):
            if file.rules is None:
                raise InputError(file.error)
            rule_sets[file.path] = file.rules
    loaded = [
        Loaded(path, Analysis(rules, tree, GraphCache(location.root, f"{path}:tree")))
        for path, rules in rule_sets.items()
    ]
    yield loaded
    for each in loaded:
        each.analysis.save()


def graph_for(loaded: Sequence[Loaded], path: str) -> ImportGraph:
    """The graph of the rule file nearest above a path, since that one's aliases apply there."""
    depths = {folder: depth for depth, folder in enumerate(and_above(path))}
    return min(
        loaded, key=lambda each: depths.get(each.analysis.rules.settings.folder, len(depths))
    ).analysis.graph


def path_from_root(location: Location, given: str) -> str:
    """A path that is absolute or starts in the project's folder, as one from the root, which is ""."""
    whole = os.path.normpath(os.path.join(location.root, location.prefix, given))
    # A link in the name of the root is followed. One inside the project is a file like any other.
    inside = whole if f"{whole}/".startswith(f"{location.root}/") else os.path.realpath(whole)
    path = os.path.relpath(inside, location.root)
    problem = None if path == "." else path_problem(path)
    if problem:
        raise InputError(f"{given}: {problem}")
    return "" if path == "." else path
