"""Any configuration and any specifier get an answer or an InputError."""

import contextlib
import random

import pytest

from driftgate.errors import InputError
from tests.support.languages import bce_script_resolver, language_resolver
from tests.support.layouts import targets_of, tree_of

PIECES = [
    *"./*#@!?:\\\0\ud800a",
    "..",
    "../",
    "./",
    "**",
    "{a,",
    "}",
    "[",
    ".js",
    "src",
    "lib",
    "node:",
    "npm:",
]
PIECES += ["workspace:", "file:", "${configDir}", "default", "loop"]
MANIFEST_KEYS = ("name", "main", "types", "exports", "imports", "workspaces", "dependencies", "tsconfig")
OPTIONS = ("paths", "baseUrl", "rootDirs", "outDir", "rootDir", "moduleSuffixes", "customConditions")
LINKS = {"loop": "loop", "src/up": "..", "src/out": "../../x", "lib/a.ts": "../src/up/src/a.ts"}


def text(chance):
    return "".join(chance.choices(PIECES, k=chance.randint(0, 4)))


def value(chance, depth=3):
    choice = chance.randrange(6 if depth else 3)
    if choice < 3:
        return text(chance) if choice else chance.choice((None, True, 1))
    entries = [value(chance, depth - 1) for _ in range(chance.randint(0, 3))]
    return entries if choice == 3 else {text(chance): entry for entry in entries}


def settings(chance, keys, share):
    return {key: value(chance) for key in keys if chance.random() < share}


def test_random_configurations_never_crash():
    outcomes = {"answered": 0, "refused": 0}
    for seed in range(600):
        chance = random.Random(seed)
        options = {"paths": {text(chance): [text(chance)], "a*": [text(chance)]}} | settings(
            chance, OPTIONS, 0.1
        )
        files = {
            "src/a.ts": "",
            "src/a.py": "",
            "package.json": {"workspaces": ["*"]} | settings(chance, MANIFEST_KEYS, 0.5),
            "lib/package.json": settings(chance, MANIFEST_KEYS, 0.5) | {"name": "lib"},
            "tsconfig.json": {"compilerOptions": options}
            | settings(chance, ("extends", "references", "include", "files"), 0.2),
        }
        tree = tree_of(files, LINKS)
        for _ in range(12):
            importer = chance.choice(("src/b.ts", "lib/b.ts", "b.ts", "src/b.py"))
            try:
                is_bce = importer.endswith(".ts") and chance.random() < 0.3
                resolver = bce_script_resolver(tree, "tsconfig.json") if is_bce else language_resolver(tree)
                assert targets_of(resolver, importer, text(chance), computed=chance.random() < 0.3)
                outcomes["answered"] += 1
            except InputError:
                outcomes["refused"] += 1
    assert min(outcomes.values()) > 500


def test_a_very_long_specifier_gets_an_answer():
    resolver = language_resolver(tree_of({"src/a.ts": "", "a/a.py": ""}, LINKS))
    assert targets_of(resolver, "src/b.ts", "./" + "up/src/" * 100_000)[0].startswith("missing:")
    assert targets_of(resolver, "src/b.ts", "a/" * 100_000) == ["package:a"]
    assert targets_of(resolver, "b.py", "a." * 100_000 + "a") == ["module:a/a.py"]


CONFIG_PIECES = [
    *"{}[](),:;=\n`?",
    *(
        "alias:",
        "alias = {",
        "'@/*':",
        "find:",
        "replacement:",
        "/^a(.*)$/",
        "'./src'",
        "''",
        "__dirname",
        "const a =",
        "a",
    ),
    *(
        "function a",
        "=>",
        "root: [",
        "srcDir:",
        ".set('a',",
        "alias['a'] =",
        "${a}",
        "'^(':",
        "install_requires=[",
        "[options]",
    ),
]


@pytest.mark.parametrize("name", ["vite.config.js", "setup.py", "setup.cfg", "requirements.txt"])
def test_scraps_of_configuration_never_crash(name):
    answered = 0
    for seed in range(700):
        chance = random.Random(seed)
        scraps = "".join(chance.choices(CONFIG_PIECES, k=chance.randint(1, 14)))
        resolver = language_resolver(
            tree_of({name: chance.choice(("", "alias = {a:")) + scraps, "src/a.ts": ""})
        )
        with contextlib.suppress(InputError):
            answered += bool(targets_of(resolver, "b.ts" if name.endswith(".js") else "b.py", "a"))
    assert answered > 500
