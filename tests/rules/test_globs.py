import random
from functools import cache

import pytest

from driftgate.trees.globs import Globs, rebased


@pytest.mark.parametrize(
    ("glob", "matching", "other"),
    [
        ("src/infra/*/**", "src/infra/db/a.ts", "src/infra/index.ts"),
        ("**/a.ts", "a.ts", "ba.ts"),
        ("src/*.ts", "src/.a.ts", "src/b/a.ts"),
        ("a?b", "a.b", "a/b"),
        ("a**b", "a/x/b", "A/x/b"),
        ("app/[id]/{a,b}", "app/[id]/{a,b}", "app/i/a"),
        ("a/**", "a/new\nline", "a"),
    ],
)
def test_meaning(glob, matching, other):
    assert list(Globs((glob,)).select([matching, other])) == [matching]


@cache
def by_definition(glob, path):
    cuts = range(len(path) + 1)
    if glob.startswith("**/"):
        return any(by_definition(glob[3:], path[n:]) for n in cuts if n == 0 or path[n - 1] == "/")
    if glob.startswith("**"):
        return any(by_definition(glob[2:], path[n:]) for n in cuts)
    if glob.startswith("*"):
        return any(by_definition(glob[1:], path[n:]) for n in cuts if "/" not in path[:n])
    if not glob or not path:
        return glob == path
    return (glob[0] == path[0] or (glob[0] == "?" and path[0] != "/")) and by_definition(glob[1:], path[1:])


def test_seeded_globs_follow_the_definition():
    generator, matched = random.Random(3), 0
    for _ in range(600):
        glob = "".join(
            generator.choices(["a", "b", "/", "?", "*", "*a", "**", "**/"], k=generator.randint(1, 9))
        )
        globs = Globs((glob,))
        for _ in range(10):
            folder, rest = ("".join(generator.choices("aab/", k=generator.randint(1, 4))) for _ in range(2))
            path = f"{folder}/{rest}"
            expected = by_definition(glob, path)
            assert bool(globs.matches(path)) == expected, (glob, path)
            assert bool(Globs(tuple(rebased(glob, folder, "new"))).matches(f"new/{rest}")) == expected, (
                glob,
                path,
            )
            assert globs.match_some_after(folder) >= expected >= globs.match_all_after(folder), (glob, path)
            matched += expected
    assert matched > 500


def test_many_wildcards_do_not_backtrack():
    assert not Globs(("**a" * 30 + "b",)).matches("a" * 250)
