"""The resolvers tell `Files` all that their answers rest on, so a changed graph equals a fresh one."""

import json
import random

import pytest

from driftgate.graph.import_graph import ImportGraph
from driftgate.languages import LANGUAGES, SOURCE_SUFFIXES
from driftgate.trees.changed import ChangedTree
from tests.support.layouts import python_layout, script_layout, tree_of, workspace_layout

SCRIPT_IMPORTS = """
    import "@/a"; import "$lib/a"; import "~/b/a"; import "@s/a"; import "one"; import "one/a"; import "a";
    import "./a"; import "./b"; import "../lib/A"; import "./a.ts?raw"; import "/a"; import "#a";
    import(`@s/${x}`);
    import.meta.glob("../lib/**/*.ts"); require.context("./b"); new URL("./a.js", import.meta.url);
"""
PYTHON_IMPORTS = (
    "import yaml, shop.db, db.infra, json\nfrom . import db\nfrom .infra import shop\n__import__(f'shop.{x}')"
)
SCRIPT_SETTINGS = {
    "package.json": [
        {"dependencies": {"one": "1", "@sveltejs/kit": "1"}},
        {"devDependencies": {"one": "2", "expo": "1"}, "browser": {"./src/a.js": "./lib/a.js"}},
        {"workspaces": ["src"], "dependencies": {"one": "1"}, "imports": {"#a": "./lib/a.js"}},
    ],
    "lib/package.json": [{"name": "one", "main": "dist/a.js"}, {"name": "one", "exports": {"./*": "./*.js"}}],
    "lib/tsconfig.build.json": [
        {"compilerOptions": {"outDir": "dist", "rootDir": root}} for root in (".", "b")
    ],
    "vite.config.ts": [f"x = {{alias: {{'@s': './{to}'}}}}" for to in ("lib", "src/b", "gone")],
    "src/deno.json": [{"imports": {"a": "npm:pg", "@/": "./b/"}}, {"name": "one", "exports": "./a.ts"}],
    "src/env.d.ts": ["", 'declare module "~/*";', 'declare module "@/a" {}'],
    "nuxt.config.ts": ["x = {}", "x = {srcDir: 'lib'}"],
}
PYTHON_SETTINGS = {
    "requirements.txt": ["pyyaml==1", "pyyaml==2", "shop\ndb"],
    "tests/test-requirements-1.txt": ["pyyaml", "db"],
    "requirements/dev.txt": ["pyyaml", "db"],
    "pyproject.toml": ["[project]\nname = 'a'", "[project]\nname = 'b'\ndependencies = ['shop']"],
    "lib/setup.py": ["setup(name='shop')", "setup(name='db', package_dir={'': 'db'})"],
    "src/json.py": [""],
}


def with_settings(chance, files, settings):
    return files | {path: chance.choice(texts) for path, texts in settings.items() if chance.random() < 0.5}


def bundled(chance):
    folders, names = (
        ("src", "src/b", "lib", "lib/b", "src/lib", "app"),
        ("a.ts", "a.js", "a.ios.ts", "index.ts"),
    )
    files = {f"{chance.choice(folders)}/{chance.choice(names)}": "" for _ in range(8)}
    return with_settings(chance, files | {"src/main.ts": SCRIPT_IMPORTS}, SCRIPT_SETTINGS)


def python(chance):
    files = python_layout(chance)[0] | {"src/shop/main.py": PYTHON_IMPORTS, "tests/a.py": PYTHON_IMPORTS}
    return with_settings(chance, files, PYTHON_SETTINGS)


def with_importers(layout):
    def files_of(chance):
        files, _, imports = layout(chance)
        for importer, specifier in chance.sample(imports, 12):
            files[importer] = files.get(importer, "") + f"import {json.dumps(specifier)};\n"
        return files

    return files_of


def targets_in(graph):
    paths = [path for path in graph.tree.paths() if path.endswith(SOURCE_SUFFIXES)]
    return {path: graph.file(path).targets for path in paths}


@pytest.mark.parametrize(
    "layout", [bundled, python, with_importers(script_layout), with_importers(workspace_layout)]
)
def test_a_changed_graph_equals_a_fresh_one(layout):
    redirected = 0
    for seed in range(40):
        chance = random.Random(seed)
        tree, other = tree_of(layout(chance)), tree_of(layout(chance))
        for path in chance.sample(sorted(tree.paths() | other.paths()), 6):
            changed = ChangedTree.of(tree, {path: other.read(path) if path in other.paths() else None})
            graph = ImportGraph(tree)
            before, after = targets_in(graph), targets_in(ImportGraph(changed))
            assert targets_in(graph.change(changed).after) == after, (seed, path)
            redirected += any(
                before.get(each, targets) != targets for each, targets in after.items() if each != path
            )
            for read, by_contents in graph.configuration().items():
                assert not by_contents or any(language.configures(read) for language in LANGUAGES)
    assert redirected > 8


@pytest.mark.parametrize(
    ("path", "text", "harmless", "decisive"),
    [
        ("package.json", '{"version": "3.1", "dependencies": {"pg": "^8.1"}}', ("1", "2"), ("pg", "db")),
        ("package.json", '{"version": "3.1"}', ("1", "2"), ("3", "4")),
        ("package.json", '{"dependencies": {"pg": "^8.1"}}', ("1", "2"), ("8", "9")),
        ("pnpm-workspace.yaml", "packages: [a]\ncatalog: {b: 1}", ("1", "2"), ("[a]", "[b]")),
        ("vite.config.ts", "x = {port: 1, alias: {a: './b'}}", ("1", "2"), ("./b", "./c")),
        ("pyproject.toml", '[project]\nversion = "1"\ndependencies = ["pg>1"]', ("1", "2"), ("pg", "db")),
        ("requirements.txt", "pg==1", ("1", "2"), ("pg", "db")),
    ],
)
def test_a_digest_changes_only_with_what_decides(path, text, harmless, decisive):
    [language] = [language for language in LANGUAGES if language.configures(path)]
    digests = [
        language.settings_digest(path, each.encode())
        for each in (text, text.replace(*harmless), text.replace(*decisive))
    ]
    assert digests[0] == digests[1] != digests[2]


@pytest.mark.parametrize(
    ("importer", "code", "wanted", "other"),
    [
        ("tools/a.py", "import store", "x/lib/store/__init__.py", "x/lib/other/__init__.py"),
        ("tools/a.ts", "import '$store'", "x/lib/store/index.ts", "x/lib/other/index.ts"),
    ],
)
def test_a_new_package_matters_only_to_imports_of_its_name(importer, code, wanted, other):
    tree = tree_of({importer: code, "x/lib/notes.md": ""})
    graph = ImportGraph(tree)
    assert graph.change(ChangedTree.of(tree, {wanted: b""})).after.file(importer).modules == {wanted}
    change = graph.change(ChangedTree.of(tree, {other: b""}))
    assert not change.paths.may_redirect_in(graph.watched_files(), graph._asked())


def test_a_namespace_matters_only_while_it_gains_its_first_module_or_loses_its_last():
    tree = tree_of({"a.py": "import space.absent", "space/notes.md": "", "space/one/x.py": ""})
    graph = ImportGraph(tree)
    grown = graph.change(ChangedTree.of(tree, {"space/one/y.py": b""}))
    assert not grown.paths.may_redirect_in(graph.watched_files(), graph._asked())
    emptied = ChangedTree.of(tree, {"space/one/x.py": None})
    after = graph.change(emptied).after
    assert [each.file("a.py").targets[0].kind for each in (graph, after)] == ["missing", "package"]
    refilled = ImportGraph(emptied).change(ChangedTree.of(emptied, {"space/two/z.py": b""}))
    assert refilled.after.file("a.py").targets[0].kind == "missing"
