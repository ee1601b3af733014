"""The script resolvers against the TypeScript compiler's."""

import random

import pytest

from driftgate.languages import SCRIPT_SUFFIXES, Import
from driftgate.trees.folder import FolderTree
from driftgate.trees.write import write_tree
from tests.support.languages import bce_script_resolver, language_resolver, scan
from tests.support.layouts import script_layout, tree_of, workspace_layout
from tests.support.peers import peer
from tests.support.typescript import compiler_resolutions


def modules(resolver, importer, specifier):
    return [t.name for t in resolver.resolve(importer, Import(specifier, 1, "import")) if t.kind == "module"]


def with_compilers_answers(layouts, folder, options):
    jobs = []
    for index, (files, links, imports) in enumerate(layouts):
        write_tree(tree_of(files, links), folder / str(index))
        root = str((folder / str(index)).resolve())
        jobs.append({"root": root, "tsconfig": "tsconfig.json", "options": options, "imports": imports})
    return zip(layouts, compiler_resolutions(jobs), strict=True)


@pytest.mark.parametrize(("name", "at_least"), [("rxjs", 1200), ("ra-ui-materialui", 1500), ("effect", 8000)])
def test_every_import_in_real_trees(name, at_least):
    root = (peer("typescript") / "trees" / name).resolve()
    tree = FolderTree(root)
    imports = [
        [path, found.specifier]
        for path in sorted(tree.paths())
        if path.endswith(SCRIPT_SUFFIXES)
        for found in scan(path, tree.read(path), "language")
        if not found.computed
    ]
    # effect's package.json names unbuilt output. Only the compiler is told where that comes from.
    options = {"moduleResolution": "bundler", "outDir": "dist", "rootDir": "src"}
    job = {"root": str(root), "options": options, "imports": imports}
    [answers] = compiler_resolutions([job])
    resolver = language_resolver(tree)
    for (importer, specifier), expected in zip(imports, answers, strict=True):
        found = modules(resolver, importer, specifier)
        has_conditions = specifier.startswith("#")
        assert expected in found if has_conditions else found == [expected] * bool(expected), (
            importer,
            specifier,
        )
    assert sum(map(bool, answers)) >= at_least


def test_generated_projects(tmp_path):
    resolved = 0
    layouts = [script_layout(random.Random(seed)) for seed in range(150)]
    for (files, links, imports), answers in with_compilers_answers(layouts, tmp_path, {}):
        tree = tree_of(files, links)
        bce, language = bce_script_resolver(tree, "tsconfig.json"), language_resolver(tree)
        for (importer, specifier), expected in zip(imports, answers, strict=True):
            case = (importer, specifier, files)
            assert modules(bce, importer, specifier) == [expected] * bool(expected), case
            # The language's dialect also finds what only a bundler would, under any condition.
            assert not expected or expected in modules(language, importer, specifier), case
            resolved += bool(expected)
    assert resolved > 3000


def test_generated_workspaces_resolve_as_if_installed(tmp_path):
    resolved = 0
    layouts = [workspace_layout(random.Random(seed)) for seed in range(100)]
    options = {"moduleResolution": "bundler"}
    for (files, _, imports), answers in with_compilers_answers(layouts, tmp_path, options):
        resolver = language_resolver(tree_of(files))
        for (importer, specifier), expected in zip(imports, answers, strict=True):
            assert not expected or expected in modules(resolver, importer, specifier), (specifier, files)
            resolved += bool(expected)
    assert resolved > 500
