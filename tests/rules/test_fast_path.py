"""On seeded trees and changes, the fast paths equal a full scan before and after."""

import posixpath
from collections import Counter

import pytest

from driftgate.rules.analysis import Analysis
from driftgate.rules.difference import Difference
from driftgate.trees.changed import ChangedTree
from tests.support.blueprints import blueprint, encoded, forbid, rules_of, tree_of
from tests.support.random_trees import OTHER_KINDS, TOML, Author

CONSTRAINTS = [
    forbid("A", "module:src/infra/**"),
    forbid("B", "package:pg", scope="src/domain/sub/**"),
    {"id": "C", "type": "forbiddenPattern", "severity": "low", "pattern": "env"},
    {"id": "D", "type": "forbiddenFile", "severity": "low", "path": "src/lib/sub/**"},
]
RULES = {
    "toml": TOML,
    "other kinds": OTHER_KINDS,
    "direct": TOML.partition('[[rule]]\nid = "reach"')[0],
    "blueprint": blueprint(*CONSTRAINTS, tsconfig="tsconfig.json"),
    "python": blueprint(
        *CONSTRAINTS, profile="python-module-graph", paths=["src/**/*.py"], pythonRoots=["src"]
    ),
}


def is_coherent(files):
    """bce refuses a tree in which a Python module and a package have one name."""
    return not any(
        path.endswith("/__init__.py") and files.get(f"{path[:-12]}.py") is not None for path in files
    )


@pytest.mark.parametrize("name", RULES)
def test_fast_paths_equal_full_scans(name):
    outcomes = sum((compare(name, seed) for seed in range(12)), Counter())
    assert min(outcomes[True], outcomes[False]) > 10


@pytest.mark.parametrize("seed", range(6))
def test_renames_equal_full_scans(seed):
    """Files are renamed within their folder, so that a full scan sees the same rules apply."""
    rules, author = rules_of(TOML), Author(seed, [".ts"])
    files = author.base()
    base = tree_of(files)
    reused = Analysis(rules, base)
    before = reused.findings()
    for old in sorted(path for path in files if "two.ts" in path or "four.ts" in path):
        new = old.replace(".ts", "2.ts")
        stem = posixpath.basename(old)[:-3]
        importers = author.random.sample(sorted(files.keys() - {old}), 15)
        change = {path: files[path].replace(f"/{stem}'", f"/{stem}2'") for path in importers}
        change |= {old: None, new: files[old]}
        changed, fresh = ChangedTree.of(base, encoded(change), {new: old}), tree_of(files | change)
        expected = difference(before, Analysis(rules, fresh).findings(), {new: old}, changed)
        for analysis in (Analysis(rules, base), reused):
            assert decided(analysis.added(changed)) == decided(expected.elements())


def decided(findings):
    """A whole tree lists no waivers, and only a change's own files are searched for stale ones."""
    return Counter(finding for finding in findings if "waiver" not in finding.kind)


def difference(before, after, origins, changed):
    return Counter(
        finding
        for rule in {each.rule for each in after}
        for finding in Difference(changed, origins).added(
            *([each for each in side if each.rule == rule] for side in (before, after))
        )
    )


def compare(name, seed):
    """Counts the changes that add a violation, and those that add none."""
    rules = rules_of(RULES[name])
    suffixes = {"python": [".py"], "blueprint": [".ts", ".js"]}.get(
        name, [[".ts", ".ts", ".js"], [".py"]][seed % 3 == 0]
    )
    author = Author(f"{name}{seed}", suffixes)
    files = author.base()
    while name == "python" and not is_coherent(files):
        files = author.base()
    base = tree_of(files)
    reused = Analysis(rules, base)
    before = Analysis(rules, base).findings()
    outcomes = Counter()
    for _ in range(25):
        change = author.change(files)
        if name == "python" and not is_coherent(files | change):
            continue
        changed, fresh = ChangedTree.of(base, encoded(change)), tree_of(files | change)
        after = Analysis(rules, fresh).findings()
        expected = difference(before, after, {}, changed)
        assert decided(Analysis(rules, base).added(changed)) == decided(expected.elements()), change
        assert decided(reused.added(changed)) == decided(expected.elements()), change
        assert reused.after(changed) == after, change
        outcomes[bool(expected)] += 1
    assert reused.findings() == before
    return outcomes
