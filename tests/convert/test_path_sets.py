"""Sets of paths mean, once written and loaded, what the patterns that they came from mean."""

import re
import subprocess
from itertools import product
from random import Random

import pytest

from driftgate.compat.peers.conversion import Inexact
from driftgate.compat.peers.paths.regexes import regex_paths
from driftgate.compat.peers.paths.wildcards import glob_paths, ignored_paths
from driftgate.rules.table import RuleTable
from tests.support.repos import Repo

NAMES = ("a", "b", "ab", "a.b")
PATHS = ["/".join(parts) for depth in (1, 2, 3) for parts in product(NAMES, repeat=depth)]
ATOMS = (
    "a",
    "b",
    "/",
    "/",
    r"\.",
    ".",
    ".*",
    ".+",
    "[^/]*",
    "[^/]+",
    "[ab]",
    "b?",
    "(a|b/)",
    "(?:a/)?",
    "[a-c]+",
)


def selected(paths, prefix=""):
    """What the rule file's own reader makes of the list."""
    globs = RuleTable({"except": paths.globs()}, "", "").globs("except")
    return {path for path in PATHS if globs.matches(prefix + path)}


def some_regex(random):
    body = "".join(random.choices(ATOMS, k=random.randint(1, 4)))
    return random.choice(["", "^", "^", "(^|/)"]) + body + random.choice(["", "$"])


@pytest.mark.parametrize("seed", range(2))
def test_regular_expressions_and_their_combinations_are_exact(seed):
    random = Random(seed)
    for _ in range(50):
        sources = [some_regex(random) for _ in range(3)]
        truths = [{path for path in PATHS if re.search(source, path)} for source in sources]
        a, b, c = map(regex_paths, sources)
        x, y, z = truths
        assert selected(a) == {path for path in PATHS if path in a} == x, sources
        assert selected(a.under("w/"), "w/") == x, sources
        try:
            assert selected(a - (b - c)) == x - (y - z), sources
            assert selected((a - b) & c) == (x - y) & z, sources
            assert selected(a | (b - c)) == x | (y - z), sources
        except Inexact:
            continue


@pytest.mark.parametrize(
    ("source", "globs"),
    [
        ("^src/(ui|lib)/", ["src/{ui,lib}/**"]),
        ("(^|/)server/", ["**/server/**"]),
        (r"\.(spec|test)\.[jt]s$", ["**/*.{spec,test}.{js,ts}"]),
        (r"^src/[^/]+/index\.ts$", ["src/*/index.ts"]),
        ("^src/[A-Z]", ["re:^src/[A-Z]"]),
        (r"^a\*b$", [r"re:^a\*b$"]),
    ],
)
def test_globs_are_used_wherever_they_are_exact(source, globs):
    assert regex_paths(source).globs() == globs


def test_minimatch_globs():
    assert glob_paths("./src/**/*.@(ts|tsx)").globs() == ["src/**/*.{ts,tsx}"]
    assert selected(glob_paths("!(a)/b")) == {"b/b", "ab/b", "a.b/b"}


def test_ignore_files_mean_what_they_mean_to_git(tmp_path):
    repo, random = Repo(tmp_path), Random(0)
    parts = ("a", "b", "*", "a*", "**", "*.b")
    for _ in range(60):
        lines = [
            random.choice(["", "", "/"])
            + "/".join(random.choices(parts, k=random.randint(1, 2)))
            + random.choice(["", "", "/"])
            for _ in range(3)
        ]
        lines = [lines[0], *(random.choice(["", "!"]) + line for line in lines[1:])]
        repo.write({".gitignore": "\n".join(lines)})
        command = ["git", "check-ignore", "--stdin"]
        theirs = subprocess.run(
            command, cwd=tmp_path, input="\n".join(PATHS), capture_output=True, text=True
        ).stdout
        assert selected(ignored_paths(lines)) == set(theirs.split()), lines
