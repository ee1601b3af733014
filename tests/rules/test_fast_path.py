"""On seeded trees and changes, the fast paths equal a full scan before and after."""

import json
import posixpath
import random
from collections import Counter

import pytest

from driftgate.rules.analysis import Analysis
from driftgate.rules.difference import Difference
from driftgate.trees.changed import ChangedTree
from tests.support.blueprints import blueprint, encoded, forbid, rules_of, tree_of

TOML = """
[[rule]]
id = "direct"
in = ["src/domain/**"]
except = ["**/keep.ts"]
forbid_imports = ["src/infra/**"]
allow_imports = ["src/infra/keep.ts"]
forbid_packages = ["pg"]
[[rule]]
id = "reach"
in = ["src/domain/**", "src/app/**"]
forbid_imports = ["src/infra/**"]
allow_imports = ["src/infra/keep.ts"]
forbid_packages = ["pg"]
transitive = true
[[rule]]
id = "layers"
layers = ["src/infra/**", "src/app/**", "src/domain/**"]
[[rule]]
id = "cycles"
in = ["src/app/**", "src/domain/**"]
forbid_cycles = true
[[rule]]
id = "pattern"
in = ["src/app/**"]
forbid_pattern = 'env\\.\\w'
"""
OTHER_KINDS = """
[[rule]]
id = "siblings"
independent = "src/<layer>/sub/**"
transitive = true
[[rule]]
id = "only"
in = "src/<layer>/sub/**"
only_imports = ["src/<layer>/**", "!**/one.*"]
[[rule]]
id = "private"
in = "src/infra/**"
entry_points = "**/keep.*"
only_importable_by = "src/app/**"
[[rule]]
id = "required"
in = "src/app/**"
require_imports = "src/lib/**"
transitive = true
[[rule]]
id = "orphans"
in = "src/lib/**"
forbid_orphans = true
[[rule]]
id = "used"
in = "src/infra/**"
reachable_from = "src/app/**"
[[rule]]
id = "resolved"
in = "src/domain/**"
forbid_unresolved = true
[[rule]]
id = "cycles"
forbid_cycles = true
except = "**/three.*"
allow_edges = [{ from = "src/app/**", to = "src/lib/**" }]
"""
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
LAYERS = ["domain", "app", "infra", "lib"]
STEMS = ["one", "two", "three", "sub/four", "sub/index", "two/index"]


class Author:
    """Writes random files that import one another, by names that may or may not exist."""

    def __init__(self, seed, suffixes):
        self.random = random.Random(seed)
        self.suffixes = suffixes
        self.wild = self.random.choice([0, 0.1])

    def path(self):
        pick = self.random.choice
        stem, suffix = pick(STEMS), pick(self.suffixes)
        return f"src/{pick(LAYERS)}/{stem.replace('index', '__init__') if suffix == '.py' else stem}{suffix}"

    def text(self, path):
        return "".join(f"{self.line(path)}{self.waiver(path)}\n" for _ in range(self.random.randrange(4)))

    def waiver(self, path):
        if self.random.random() >= self.wild:
            return ""
        rule = self.random.choice(["reach", "cycles", "direct"])
        return f"  {'#' if path.endswith('.py') else '//'} driftgate-allow {rule}: for now"

    def line(self, path):
        pick = self.random.choice
        layer = pick([*LAYERS, "lib", path.split("/")[1], path.split("/")[1]])
        name = f"{layer}/{pick(STEMS).removesuffix('/index')}"
        if path.endswith(".py"):
            package, _, module = name.replace("/", ".").rpartition(".")
            forms = [
                f"import {package}.{module}",
                f"from {package} import {module}",
                f"from . import {module}",
            ]
            return pick([*forms * 3, "import pg", "env.x"])
        relative = "./" + posixpath.relpath(f"src/{name}", posixpath.dirname(path))
        if self.random.random() < self.wild:
            return pick(
                [f"import(`{relative[:-1]}${{x}}`)", "import '@/gone'", "import '.'", "import 'alias'"]
            )
        return pick(
            [*[f"import '{relative}'"] * 6, f"import '{name}'", f"import '~/{name}'", "import 'pg'", "env.x"]
        )

    def tsconfig(self):
        paths = {"~/*": self.random.sample(["./src/*", "./src/lib/*"], 2)}
        if self.wild:
            paths["alias"] = ["./" + self.path().rpartition(".")[0]]
        return json.dumps(
            {"compilerOptions": {"paths": paths, **self.random.choice([{}, {"baseUrl": "src"}])}}
        )

    def base(self):
        files = {path: self.text(path) for path in [self.path() for _ in range(22)]}
        kept = {f"src/{layer}/keep{suffix}": "" for layer in LAYERS for suffix in (".ts", ".py")}
        return (
            files | kept | {"tsconfig.json": self.tsconfig(), "package.json": '{"dependencies": {"pg": "8"}}'}
        )

    def change(self, files):
        change = {}
        for _ in range(self.random.choice([1, 1, 2, 4])):
            path = self.path()
            lines = files.get(path, "").splitlines(keepends=True)
            self.random.shuffle(lines)
            change |= self.random.choice(
                [{path: self.text(path)}, {path: "".join(lines)}, {path: None}] * 2
                + [{path: f"{files.get(path, '')}{self.line(path)}\n"}] * 3
                + [{"tsconfig.json": self.tsconfig()}]
            )
        return change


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
