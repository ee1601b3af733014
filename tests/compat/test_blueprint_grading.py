"""Blueprints are graded as bce-engine 0.3.1 grades them, but refused where it would skip something."""

import pytest

from driftgate.compat.bce.grade import grade
from driftgate.errors import DriftgateError, InputError
from tests.support.blueprints import added, blueprint, forbid, violations

A = forbid("A", "module:src/infra/*/**")
B = forbid("B", "package:pg", "critical")
C = {
    "id": "C",
    "type": "forbiddenPattern",
    "severity": "medium",
    "path": "src/app/**",
    "pattern": r"process\.env",
}
POLICY = {"id": "D", "type": "customPolicy", "severity": "low"}
SHOP = blueprint(A, B, C, minFiles=2)
FILES = {
    "package.json": '{"dependencies": {"pg": "8"}}',
    **dict.fromkeys(
        ["src/app/a.ts", "src/infra/index.ts", "src/infra/x.repo.ts", "src/infra/db/pool.ts"], ""
    ),
}


def outcome(rules, files, links=None):
    result = grade(violations(rules, FILES | files, links))
    assert result.verdict == ("fail" if result.violations else "pass")
    return "".join(violation.rule for violation in result.violations), result.score


def code(text):
    return {"src/app/a.ts": text}


@pytest.mark.parametrize(
    ("text", "rules", "score"),
    [
        ("import '../infra'", "", 100),
        ("import '../infra/db/pool.js'", "A", 80),
        ("import type {T} from '../infra/db/pool'", "A", 80),
        ("export * from 'pg'", "B", 60),
        ("import 'pg/lib/x'", "B", 60),
        ("import('pg')", "B", 60),
        ("type T = import('pg').Pool", "B", 60),
        ("import p = require('pg')", "B", 60),
        ("require.resolve('pg')", "B", 60),
        ("function f(require){require('pg')}", "", 100),
        ("/** @import {P} from 'pg' */ let x", "B", 60),
        ("/** @type {import('pg').P} */ let x", "", 100),
        ('/// <reference types="pg" />', "", 100),
        ("import 'node:fs'", "", 100),
        ("import(name)", "AB", 40),
        ("import 'zod'", "AB", 40),
        ("import '../infra/x.repo'", "AB", 40),
        ("import 'pg'\n" * 3, "BBB", 0),
        ("// process.env", "C", 90),
        ("process.env.A + process.env.B", "C", 90),
        ("process\n.env", "", 100),
        (None, "AB", 40),
    ],
)
def test_one_file(text, rules, score):
    assert outcome(SHOP, code(text)) == (rules, score)


def test_a_named_tsconfig_finds_dotted_names():
    rules = blueprint(A, B, C, tsconfig="tsconfig.json")
    assert outcome(rules, code("import '../infra/x.repo'") | {"tsconfig.json": "{}"}) == ("", 100)


def test_dot_files_are_scanned():
    assert outcome(SHOP, {"src/app/.b.ts": "import 'pg'"}) == ("B", 60)


def test_info_fails_at_full_score_and_is_no_label():
    rules = blueprint(A, B, C | {"severity": "info"})
    assert outcome(rules, code("// process.env")) == ("C", 100)
    with pytest.raises(DriftgateError, match="neither GREEN"):
        _ = grade(violations(rules, FILES | code("// process.env"))).label


def test_a_blueprint_that_enforces_nothing_fails():
    assert outcome(blueprint(POLICY), {}) == ("__no-enforcing-constraints__", 60)


@pytest.mark.parametrize(
    ("rules", "files", "links", "message"),
    [
        (SHOP, code("import '../../../x'"), {}, "src/app/a.ts:1"),
        (SHOP, code("const = ;"), {}, "src/app/a.ts:1: syntax error"),
        (SHOP, {"src/infra/z.ts": "\nconst a = `\nimport 'pg'"}, {}, "src/infra/z.ts:2"),
        (SHOP, {"src/app/dist/b.ts": "import 'pg'"}, {}, "src/app/dist/b.ts.*silently skip"),
        (SHOP, {"src/" + "d/" * 70 + "b.ts": ""}, {}, "more than 64"),
        (SHOP, {}, {"src/app/b.ts": "a.ts"}, "src/app/b.ts.*symbolic link"),
        (SHOP, {"lib/b.ts": ""}, {"src/app/lib": "../../lib"}, "src/app/lib.*symbolic link"),
        (blueprint(A, paths=["src/**/*.{ts,js}"]), {}, {}, "covers 0 file"),
        (blueprint(A, paths=["src/**"]), {"src/a.css": ""}, {}, "src/a.css.*no typescript source"),
        (blueprint(A, paths=["out.ts"]), {}, {"out.ts": "../x.ts"}, "leads out"),
        (blueprint(A, tsconfig="tsconfig.json"), {}, {}, "tsconfig.json"),
        (blueprint(A, B, C, POLICY), {}, {}, 'skip the customPolicy constraint "D"'),
        (blueprint(A, POLICY | {"type": "forbiddenPath"}), {}, {}, "skip the forbiddenPath"),
        (blueprint(A, POLICY | {"type": "noCycles"}), {}, {}, r"constraints\[1\].type: expected"),
    ],
)
def test_refusals(rules, files, links, message):
    with pytest.raises(InputError, match=message):
        outcome(rules, files, links)


def test_a_glob_that_starts_inside_dist_scans_it():
    rules = blueprint(B, paths=["src/**/*.ts", "src/app/dist/*.ts"])
    assert outcome(rules, {"src/app/dist/b.ts": "import 'pg'"}) == ("B", 60)


def evidence(rules, files):
    return [(each.rule, each.component, each.ref) for each in violations(rules, FILES | files)]


def test_order_is_edges_by_target_then_unresolved_by_ref_as_text():
    lines = ["import(a)", "import(b)", "import '../infra/db/z'", "import('../infra/db/pool')"]
    lines += ["import '../infra/db/pool'", *[""] * 4, "import(c)"]
    found = evidence(blueprint(A), code("\n".join(lines)) | {"src/infra/db/z.ts": ""})
    assert [ref.partition("#L")[2] for *_, ref in found] == ["5", "4", "3", "1", "10", "2"]


def test_order_is_by_utf16_code_unit():
    names = ["src/app/\U0001f600.ts", "src/app/\uff21.ts"]
    assert [ref for *_, ref in evidence(blueprint(B), dict.fromkeys(names, "import 'pg'"))] == [
        f"{name}#L1" for name in names
    ]


def constraint(kind, **fields):
    return {"id": "X", "type": kind, "severity": "low", **fields}


REQUIRED = constraint(
    "requiredDependency",
    component="typescriptModule",
    scopePaths=["src/app/**"],
    to="module:src/infra/index.ts",
)


@pytest.mark.parametrize(
    ("rule", "text", "expected"),
    [
        (REQUIRED, "import '../infra'; import(x)", []),
        (REQUIRED, "\nimport 'pg'", [("module:src/app/a.ts", "src/app/a.ts#L1")]),
        (REQUIRED, "\n\nimport(x)", [("module:src/app/a.ts", "src/app/a.ts#L3")]),
        (REQUIRED | {"scopePaths": ["a/**", "b/**"]}, "", [("typescriptModule", "a/**,b/**")]),
        (constraint("forbiddenPath", path="src/app/*"), "", [("module:src/app/a.ts", "src/app/a.ts#L1")]),
        (constraint("forbiddenFile", path="src/app/*"), "", [("file:src/app/a.ts", "src/app/a.ts")]),
        (constraint("forbiddenFile", path="package.json"), "", []),
        (constraint("requiredComponent", component="typescriptModule"), "", []),
        (
            constraint("forbiddenPattern", pattern="^x$", scopePaths=["elsewhere/**"]),
            "\ufeffx\r\nxx\r\nx",
            [("file:src/app/a.ts", "src/app/a.ts#L1"), ("file:src/app/a.ts", "src/app/a.ts#L3")],
        ),
        (constraint("forbiddenPattern", pattern="x", path="nowhere/**"), "x", []),
        (
            forbid("X", "builtin:fs"),
            "import 'fs/promises'\nimport 'fs'",
            [("module:src/app/a.ts", "src/app/a.ts#L2")],
        ),
        (forbid("X", "package:fs"), "import 'fs'", []),
    ],
)
def test_each_constraint_and_its_evidence(rule, text, expected):
    assert evidence(blueprint(rule), code(text)) == [("X", *each) for each in expected]


def test_a_behavioral_invariant_is_one_violation():
    assert outcome(blueprint(constraint("behavioralInvariant")), {}) == ("X", 95)


PYTHON = {"profile": "python-module-graph", "paths": ["src/**/*.py"], "pythonRoots": ["src"]}
PACKAGE = dict.fromkeys(["src/app/__init__.py", "src/infra/__init__.py", "src/infra/db.py"], "")


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("import infra.db", "A"),
        ("from infra import db", "AA"),
        ("def f():\n    import psycopg.rows", "B"),
        ("import importlib\nimportlib.import_module('json')", "AB"),
        ("import json", ""),
    ],
)
def test_python_profile(text, rules):
    both = blueprint(forbid("A", "module:src/infra/**"), forbid("B", "package:psycopg"), **PYTHON)
    assert outcome(both, PACKAGE | {"src/app/a.py": text})[0] == rules


def test_deleting_a_file_leaves_an_untouched_importer_unresolved():
    found = added(SHOP, FILES | code("import '../infra'"), {"src/infra/index.ts": None})
    assert [(each.rule, each.ref) for each in found] == [("A", "src/app/a.ts#L1"), ("B", "src/app/a.ts#L1")]


@pytest.mark.parametrize("base", [{}, FILES | {"src/dist/x.ts": ""}])
def test_a_change_may_make_a_tree_gradable(base):
    change = dict.fromkeys(base) | FILES | code("import 'pg'")
    assert [each.rule for each in added(SHOP, base, change)] == ["B"]
