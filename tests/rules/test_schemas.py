"""The schemas that editors use accept just what the loaders accept, whichever field is changed."""

import copy
import json
import tomllib

import pytest

from driftgate.compat.bce import blueprint as blueprint_loader
from driftgate.compat.rule_files import load_rules
from driftgate.errors import InputError
from driftgate.records.schema import validate
from driftgate.rules.toml_rules import rule_keys
from tests.support.blueprints import blueprint, forbid

RULES = tomllib.loads("""
[paths]
a = ["b"]
[cascade]
[resolve]
aliases = { a = "b" }
virtual = ["a"]
[[rule]]
id = "a"
in = ["a"]
except = ["b"]
why = "c"
severity = "low"
forbid_imports = ["d"]
allow_imports = ["e"]
transitive = true
[[rule]]
id = "b"
forbid_packages = ["pg"]
allow_packages = ["zod"]
[[rule]]
id = "c"
layers = ["a", ["b"]]
[[rule]]
id = "d"
forbid_cycles = true
[[rule]]
id = "e"
forbid_pattern = "a"
[[rule]]
id = "f"
text = "a"
match = ["a"]
whole_change = true
threshold = 0.5
evidence = { study = "a", wording = "a", model = "a" }
[[rule]]
id = "g"
only_imports = ["a"]
only_packages = ["b"]
level = "warn"
unverified = "block"
waivers = false
source = "a"
ignore_kinds = ["dynamic"]
allow_specifiers = ["a"]
allow_edges = [{ from = ["a"], to = ["b"], to_packages = ["c"] }]
example = [{ path = "a", code = "b", expect = "fail", files = { a = "b" } }]
[[rule]]
id = "h"
layers = ["a", { independent = ["b", "c"] }]
exhaustive = true
independent = ["a", "b"]
[[rule]]
id = "i"
in = "a"
only_importable_by = ["a"]
entry_points = ["b"]
[[rule]]
id = "j"
require_imports = ["a"]
require_packages = ["b"]
forbid_orphans = true
reachable_from = ["a"]
forbid_dependencies = ["dev"]
forbid_unresolved = true
forbid_specifiers = ["a"]
forbid_names = { specifier = ["a"], names = ["b"] }
only_names = { module = "a", names = ["b"] }
ignore_case = true
require_importers = { at_least = 2, from = ["a"] }
forbid_files = ["a"]
require_name = "a"
forbid_code = ["a"]
language = "go"
skip_without_start = true
[[rule]]
id = "k"
keep_lazy = ["a", ["b"]]
[[rule]]
id = "l"
forbid_cycles = "packages"
count_declared = true
""")
DESCRIBED = {
    "scope": {"repositories": ["a"], "paths": ["a"]},
    "architecture": {
        "components": [{"id": "a", "type": "b"}],
        "relationships": [{"from": "a", "to": "b", "type": "c", "allowed": False}],
    },
    "evidenceRequirements": [{"type": "a", "required": True}],
    "approvals": [{"role": "a", "stage": "b"}],
    "evolution": {},
}
SCRIPTS = (
    blueprint(
        forbid("a", "builtin:fs") | {"from": "*"},
        {"id": "b", "type": "forbiddenPattern", "severity": "low", "pattern": "a", "path": "a"},
        {"id": "c", "type": "requiredComponent", "severity": "low", "component": "typescriptModule"},
        tsconfig="tsconfig.json",
        **{key: [] for key in blueprint_loader.UNUSED_EXTRACTION_KEYS},
    )
    | DESCRIBED
)
PYTHON = blueprint(
    forbid("a", "package:yaml") | {"type": "requiredDependency", "component": "pythonModule"},
    profile="python-module-graph",
    pythonRoots=["src"],
)
GONE = object()
VALUES = [GONE, "", "x", 0, 2, 1.5, True, False, [], ["x"], [1], {}]
BLUEPRINT_VALUES = [None, "../x", "/x", "0.2.9", "1.0.0", "module:a", "package:a/b", "builtin:os", "x" * 513]


def variants(document, values):
    """The document with one value replaced or removed, or one key added."""

    def places(node, path):
        keys = (
            [*node, "extra"] if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else []
        )
        for key in keys:
            yield (*path, key)
            yield from places(node.get(key) if isinstance(node, dict) else node[key], (*path, key))

    for *parents, key in places(document, ()):
        for value in values[key == "extra" :]:
            node = variant = copy.deepcopy(document)
            for step in parents:
                node = node[step]
            if value is GONE:
                del node[key]
            else:
                node[key] = value
            yield variant


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {as_toml(each)}" for key, each in value.items()) + "}"
    return f"[{', '.join(map(as_toml, value))}]" if isinstance(value, list) else json.dumps(value)


def accepts(check, *arguments):
    try:
        check(*arguments)
    except InputError:
        return False
    return True


@pytest.mark.parametrize(
    ("kind", "document"),
    [
        *(("rules", RULES | {"rule": [rule]}) for rule in RULES["rule"]),
        ("blueprint", SCRIPTS),
        ("blueprint", PYTHON),
    ],
)
def test_schema_and_loader_agree(kind, document):
    verdicts = set()
    for variant in [document, *variants(document, VALUES + BLUEPRINT_VALUES * (kind == "blueprint"))]:
        if kind == "rules":
            text, name = "".join(f"{key} = {as_toml(value)}\n" for key, value in variant.items()), "a.toml"
        else:
            text, name = json.dumps(variant), "a.json"
        verdict = accepts(load_rules, text.encode(), name)
        assert verdict == accepts(validate, kind, variant, name), text
        verdicts.add(verdict)
    assert verdicts == {True, False}


def test_the_samples_use_every_key():
    assert {key for rule in RULES["rule"] for key in rule} == set(rule_keys())
    assert set(SCRIPTS) == set(blueprint_loader.TOP_KEYS)
    assert {*SCRIPTS["extraction"], *PYTHON["extraction"]} == set(blueprint_loader.EXTRACTION_KEYS)
