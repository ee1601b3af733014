"""No value in a configuration, however wrong, gives a traceback or a rule file that does not load."""

import copy
import json
import os
from random import Random

import pytest
import tomlkit

from driftgate.check.proposing.first_rules import NothingFound, first_rules
from driftgate.compat.rule_files import load_rules

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "30"))
VALUES = (
    *(True, False, 0, 3, -1, 1.5, [], [[]], [1], [""], {}, [{}], {"a": 1}),
    *("", "*", "**", ".", "..", "/", "!", "(", "[", "{a", "$1", "a b", "<x>", "re:", "\\"),
    *("é\n", "\ue001", "shop", "shop.*", "^(src)/", "!(a)b", "${from.x}", "a" * 2000),
)
CODE = ["shop/__init__.py", "shop/web/__init__.py", "shop/core.py", "src/ui/a/index.ts", "src/db/b.ts"]
EDGE = {"ignore_imports": ["shop.* -> shop.core"]}
CONTRACTS = [
    {
        "name": "a",
        "type": "layers",
        "containers": ["shop"],
        "layers": ["web | (x)", "core"],
        "exhaustive": True,
        **EDGE,
    },
    {
        "name": "b",
        "type": "forbidden",
        "source_modules": ["shop.*"],
        "forbidden_modules": ["shop.web", "yaml"],
    },
    {"name": "c", "type": "protected", "protected_modules": ["shop.core"], "allowed_importers": ["shop.web"]},
    {
        "id": "d",
        "type": "acyclic_siblings",
        "ancestors": ["shop"],
        "depth": 1,
        "skip_descendants": ["shop.web"],
    },
    {"name": "e", "type": "independence", "modules": ["shop.web", "shop.core"]},
]
TACH = {
    "source_roots": ["."],
    "exclude": ["tests"],
    "layers": ["a", {"name": "b", "closed": True}],
    "modules": [
        {"path": "shop.*", "depends_on": [{"path": "shop"}], "layer": "a"},
        {"paths": ["shop"], "depends_on_external": []},
    ],
    "interfaces": [{"from": ["shop.core"], "expose": ["a.*"], "visibility": ["shop"]}],
    "external": {"exclude": ["a"]},
}
CRUISER = {
    "extends": ["dependency-cruiser/configs/recommended"],
    "forbidden": [
        {
            "name": "a",
            "comment": "a",
            "from": {"path": "^src/([^/]+)/"},
            "to": {"path": "^src", "pathNot": ["$1"], "dependencyTypes": ["local"]},
        },
        {"from": {"path": "^src/([^/]+)/b"}, "to": {"path": "^src/$1/", "reachable": False}},
        {"from": {}, "to": {"circular": True, "viaOnly": {"pathNot": "a"}}},
        {"from": {}, "module": {"path": "db", "numberOfDependentsLessThan": 2}},
    ],
    "allowed": [{"from": {"path": "ui"}, "to": {"path": "db"}}],
    "required": [{"module": {"path": "ui"}, "to": {"path": "db"}}],
    "options": {"exclude": {"path": "x"}, "includeOnly": "^src", "moduleSystems": ["es6"]},
}
POLICIES = {
    "default": "disallow",
    "rules": [{"from": [["ui", {"n": "a"}]], "allow": ["db", ["ui", {"n": "!${from.n}"}]]}],
}
ESLINT = {
    "extends": ["plugin:a/b"],
    "ignorePatterns": ["dist", "!dist/a"],
    "settings": {
        "boundaries/elements": [
            {"type": "ui", "pattern": "ui/*", "capture": ["n"]},
            {"type": "db", "pattern": "db"},
        ]
    },
    "overrides": [{"files": ["*.ts"], "excludedFiles": "a.ts", "rules": {"import/no-cycle": [1, {}]}}],
    "rules": {
        "no-restricted-imports": [
            2,
            {
                "paths": [{"name": "a", "importNames": ["b"]}],
                "patterns": [{"group": ["a/*"]}, {"regex": "a"}],
            },
        ],
        "import/no-restricted-paths": [
            2,
            {"basePath": ".", "zones": [{"target": "src/db", "from": "src", "except": ["db"]}]},
        ],
        "boundaries/element-types": [2, POLICIES],
        "boundaries/entry-point": [2, {"rules": [{"target": "ui", "allow": "index.ts"}]}],
        "boundaries/external": [2, {"rules": [{"from": "ui", "allow": ["a"]}]}],
        "check-file/filename-naming-convention": [2, {"**/*.ts": "KEBAB_CASE"}],
        "@nx/enforce-module-boundaries": [
            2,
            {
                "allow": ["a"],
                "depConstraints": [
                    {"sourceTag": "a", "onlyDependOnLibsWithTags": ["a"], "bannedExternalImports": ["b*"]}
                ],
            },
        ],
    },
}
NX = {"nx.json": "{}", "src/ui/project.json": '{"tags": ["a"]}', "src/db/project.json": "{}"}
SAMPLES = {
    "pyproject.toml": {"tool": {"importlinter": {"root_packages": ["shop"], "contracts": CONTRACTS}}},
    "tach.toml": TACH,
    ".dependency-cruiser.json": CRUISER,
    ".eslintrc.json": ESLINT,
}


def places(value):
    """Each container and key within a document."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def converted(root, name, data):
    (root / name).write_bytes(data)
    try:
        rules = first_rules(str(root), lambda _: None)
    except NothingFound:
        return []
    load_rules(rules.text.encode(), "driftgate.toml")
    return rules.converted


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_values_and_bytes(tmp_path, name):
    for path, text in (dict.fromkeys(CODE, "") | NX).items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    random, dump = Random(name), tomlkit.dumps if name.endswith(".toml") else json.dumps
    whole = dump(SAMPLES[name]).encode()
    assert len(converted(tmp_path, name, whole)) >= 4
    for _ in range(ROUNDS):
        document = copy.deepcopy(SAMPLES[name])
        container, key = random.choice(list(places(document)))
        if random.random() < 0.15:
            del container[key]
        else:
            container[key] = random.choice(VALUES)
        converted(tmp_path, name, dump(document).encode())
    for data in (
        b"",
        whole[: len(whole) // 2],
        whole.decode().encode("utf-16"),
        b"[" * 100_000,
        b"\xff" + whole,
    ):
        converted(tmp_path, name, data)
