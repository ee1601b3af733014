"""A resolver reads little, and knows every change that could alter its answers."""

import random

import pytest

from driftgate.errors import InputError
from driftgate.languages.resolver import bce_script_resolver, configures, language_resolver
from tests.support.layouts import python_layout, script_layout, targets_of, tree_of, workspace_layout


def python_with_importers(chance):
    files, names = python_layout(chance)
    return files, {}, [["src/shop/main.py", chance.choice(("", "", ".", "..")) + name] for name in names]


def bce_resolver(tree):
    return bce_script_resolver(tree, "tsconfig.json")


@pytest.mark.parametrize(
    ("layout", "make_resolver"),
    [
        (script_layout, bce_resolver),
        (script_layout, language_resolver),
        (workspace_layout, language_resolver),
        (python_with_importers, language_resolver),
    ],
)
def test_a_change_that_alters_an_answer_is_always_noticed(layout, make_resolver):
    altered = unnoticed = 0
    for seed in range(60):
        chance = random.Random(seed)
        (files, links, imports), (other_files, _, _) = layout(chance), layout(chance)
        imports = chance.sample(imports, 10)
        base = make_resolver(tree_of(files, links))
        before = [targets_of(base, *each) for each in imports]
        for path in chance.sample(sorted({*files, *other_files}), 4) + [*filter(configures, files)][-4:]:
            changed = {name: text for name, text in files.items() if name != path}
            changed |= {path: other_files[path]} if path in other_files else {}
            is_modified = path in files and path in changed
            is_noticed = base.is_affected_by(*(([], [path]) if is_modified else ([path], [])))
            try:
                resolver = make_resolver(tree_of(changed, links))
                after = [targets_of(resolver, *each) for each in imports]
            except InputError:
                after = None
            if after != before:
                assert is_noticed and (configures(path) or not is_modified), (seed, path)
            altered += after != before
            unnoticed += not is_noticed
    assert altered > 20 and unnoticed > 20


class CountingTree:
    """Fails on any walk, since `paths` gives something that can only be asked."""

    def __init__(self, tree):
        self.tree = tree
        self.questions = 0

    def paths(self):
        return self

    def __contains__(self, path):
        self.questions += 1
        return path in self.tree.paths()

    def __getattr__(self, method):
        self.questions += 1
        return getattr(self.tree, method)


def test_one_files_imports_touch_only_its_surroundings():
    files = {
        f"src/part{part}/file{n}.{end}": "" for part in range(100) for n in range(50) for end in ("ts", "py")
    }
    files["tsconfig.json"] = {"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}
    tree = CountingTree(tree_of(files))
    resolver = language_resolver(tree)
    assert targets_of(resolver, "src/part1/a.ts", "@/part2/file3") == ["module:src/part2/file3.ts"]
    assert targets_of(resolver, "src/part1/a.ts", "pg") == ["package:pg"]
    assert targets_of(resolver, "src/part1/a.py", "part2.file3") == ["module:src/part2/file3.py"]
    assert tree.questions < 100
