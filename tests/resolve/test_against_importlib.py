"""The Python resolver against the interpreter's own path finder. Nothing is imported."""

import importlib.util
import random
from importlib.machinery import SOURCE_SUFFIXES, FileFinder, SourceFileLoader
from pathlib import Path

import pytest

from driftgate.languages import Import
from driftgate.trees.write import write_tree
from tests.support.languages import language_resolver, scan
from tests.support.layouts import python_layout, tree_of


def by_finder(folders, name):
    """The module's file; None for a namespace package or nothing; False under a module that is no package."""
    file = None
    for part in name.split("."):
        if file and not folders:
            return False
        finders = [FileFinder(str(folder), (SourceFileLoader, SOURCE_SUFFIXES)) for folder in folders]
        specs = [spec for finder in finders if (spec := finder.find_spec(part))]
        specs = [spec for spec in specs if spec.origin][:1] or specs
        file = specs[0].origin if specs else None
        folders = [folder for spec in specs for folder in spec.submodule_search_locations or ()]
    return file and Path(file)


def modules(resolver, importer, imp, root):
    return [root / target.name for target in resolver.resolve(importer, imp) if target.kind == "module"]


def test_generated_projects(tmp_path):
    resolved = 0
    for seed in range(300):
        files, names = python_layout(random.Random(seed))
        root, tree = tmp_path / str(seed), tree_of(files)
        write_tree(tree, root)
        resolver = language_resolver(tree)
        for name in names:
            if (expected := by_finder([root / "src", root / "lib"], name)) is not False:
                found = modules(resolver, "main.py", Import(name, 1, "import"), root)
                assert found == [expected] * bool(expected), (name, sorted(files))
                resolved += bool(expected)
    assert resolved > 800


@pytest.mark.parametrize("package", ["rich", "jinja2", "_pytest", "email"])
def test_every_import_of_a_real_package_from_itself(package):
    root = Path(importlib.util.find_spec(package).origin).parents[1]
    files = {
        file.relative_to(root).as_posix(): file.read_text("utf-8") for file in (root / package).rglob("*.py")
    }
    resolver, resolved = language_resolver(tree_of(files)), 0
    for path, text in files.items():
        for imp in scan(path, text.encode(), "language"):
            if "dynamic" in imp.kinds:
                continue
            name = importlib.util.resolve_name(imp.specifier, path.rpartition("/")[0].replace("/", "."))
            expected = set()
            if name.partition(".")[0] == package:
                taken = [by_finder([root], f"{name}.{each}") for each in imp.names or ["*"]]
                expected = {file or by_finder([root], name) for file in taken}
            assert set(modules(resolver, path, imp, root)) == expected, (path, imp)
            resolved += bool(expected)
    assert resolved > 50
