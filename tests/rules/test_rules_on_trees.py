"""What each kind of rule in driftgate.toml finds in a whole tree."""

import pytest

from driftgate.errors import InputError, SourceError
from tests.support.blueprints import findings, places, violations

PURE = """
[[rule]]
id = "pure"
in = ["{src,shop}/domain/**"]
forbid_imports = ["{src,shop}/infra/**"]
forbid_packages = ["pg"]
"""
FILES = dict.fromkeys(
    ["src/domain/a.ts", "src/infra/db.ts", "src/infra/index.ts", "src/shared/s.ts", "shop/infra/db.py"]
    + [f"shop/{folder}__init__.py" for folder in ("", "domain/", "infra/")],
    "",
)
ALIAS = {"tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}'}
TS, TSX, PY = "src/domain/a.ts", "src/domain/a.tsx", "shop/domain/a.py"


def rule(*lines):
    return "\n".join(['[[rule]]\nid = "r"', *lines])


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        (TS, 'import type {Row} from "../infra/db"', 1),
        (PY, "if TYPE_CHECKING:\n    from shop.infra import db", 2),
        (TS, 'export * as Store from "../infra/db"', 1),
        (TS, 'import {db} from "@/infra/db"', 1),
        (TS, "import(`../infra/${n}`)", 1),
        (PY, 'import importlib\nimportlib.import_module("shop.infra.db")', 2),
        (TS, 'interface Box<in out T>{v:T}\nimport "../infra/db"', 2),
        (TSX, 'const a=<p>see http://x.test</p>; const l=()=>import("../infra/db")', 1),
        (TSX, 'const a=<p>copied from "pg"</p>', None),
        (TS, 'if(x) /`/.test(y);\nimport "../infra/db";\nconst t=`a`', 2),
        ("shop/domain/calc/tax.py", "from ...infra import db", 1),
        ("src/domain/año fiscal.ts", 'import "pg"', 1),
        (PY, "import pg.rows", 1),
        (TS, 'import "../infra/gone"', 1),
        (TS, 'import "./gone"', None),
        (TS, "import(`./locales/${n}`)", None),
        (TS, "import(`lodash/${n}`)", None),
        (TS, 'import "pg-promise"; import "zod"', None),
    ],
)
@pytest.mark.parametrize("tsconfig", [{}, ALIAS])
def test_forbidden_imports(path, text, line, tsconfig):
    assert places(violations(PURE, FILES | tsconfig | {path: text})) == ([(path, line)] if line else [])


@pytest.mark.parametrize(
    "text", ["import(name)", "import(`../${n}`)", "import(`p${n}`)", "import '@/nowhere'"]
)
def test_an_import_that_cannot_be_told_is_a_warning_unless_the_rule_blocks_it(text):
    assert [each.kind for each in findings(PURE, FILES | {TS: text})] == ["unverified"]
    assert places(violations(PURE + 'unverified = "block"', FILES | {TS: text})) == [(TS, 1)]


def test_the_message_gives_the_import_the_rule_and_the_reason():
    rules = rule('in = "src/domain/**"', 'forbid_imports = "src/infra/**"', 'why = "It runs anywhere."')
    [violation] = violations(rules, FILES | {TS: "import '../infra/db'"})
    assert violation.message == (
        'imports "../infra/db" (src/infra/db.ts). '
        "Files in src/domain/** must not import src/infra/**. It runs anywhere."
    )


def test_an_unterminated_template_is_refused_with_its_place():
    with pytest.raises(SourceError, match=r"src/domain/a\.ts:2"):
        violations(PURE, FILES | {TS: "\nconst a = `\nimport 'pg'"})


def test_exceptions():
    rules = PURE + 'except = ["**/*.test.ts"]\nallow_imports = ["src/infra/index.ts"]'
    files = {TS: "import '../infra'\nimport '../infra/db'", "src/domain/a.test.ts": "import 'pg'"}
    assert places(violations(rules, FILES | files)) == [(TS, 2)]


@pytest.mark.parametrize(
    ("packages", "path", "forbidden", "harmless"),
    [
        ("['@aws-sdk/*']", TS, "import '@aws-sdk/client-s3'", "import '@aws/x'"),
        ("['node:fs']", TS, "import 'fs/promises'", "import 'node:path'"),
        ("['fs']", TS, "import 'node:fs'", "import 'fs-extra'"),
        ("['lodash/fp']", TS, "import 'lodash/fp/map'", "import 'lodash'"),
        ("['lodash', 'a.b']", TS, "import 'a.b'", "import 'lodash.get'"),
        ("['django.db']", PY, "from django import db", "from django import forms"),
        ("['django.db']", PY, "import django.db.models", "import django.dbx"),
        ("['shop.infra']", PY, "from ..infra import db", "import shop.domain"),
        ("['*']\nallow_packages = ['zod']", TS, "import '@a/b'", "import 'zod/v4'; import '../shared/s'"),
        ("['*']\nallow_packages = ['json']", PY, "import os", "import json; from . import b"),
    ],
)
def test_package_names(packages, path, forbidden, harmless):
    rules = rule("in = '**/domain/**'", f"forbid_packages = {packages}")
    assert places(violations(rules, FILES | {path: f"{harmless}\n{forbidden}"})) == [(path, 2)]


def test_a_workspace_sibling_is_a_package_too():
    files = {
        "package.json": '{"workspaces": ["packages/*"]}',
        "packages/db/package.json": '{"name": "@shop/db", "main": "index.ts"}',
        "packages/db/index.ts": "",
        "packages/core/a.ts": "import '@shop/db'",
    }
    for demand in ("forbid_packages = ['@shop/db']", "forbid_imports = ['packages/db/**']"):
        assert places(violations(rule("in = 'packages/core/**'", demand), files)) == [
            ("packages/core/a.ts", 1)
        ]


def test_layers():
    rules = rule("layers = ['http/**', ['app/**', 'jobs/**'], 'domain/**']", "allow_imports = 'app/ports.ts'")
    files = {
        "http/h.ts": "import '../domain/d'; import(x)",
        "app/a.ts": "import '../jobs/j'\nimport '../http/h'",
        "app/ports.ts": "",
        "jobs/j.ts": "import '../domain/d'; import 'pg'",
        "domain/d.ts": "import '../app/ports'\nimport '../jobs/j'\nimport '../http/h'\nimport(x)",
        "script.ts": "import './http/h'",
    }
    assert places(violations(rules, files)) == [("app/a.ts", 2), *[("domain/d.ts", n) for n in (2, 3)]]


REACH = PURE + "transitive = true\n"


def test_transitive_reach_shows_the_shortest_chain():
    files = {
        TS: "import '../shared/long'\nimport '../shared/s'",
        "src/shared/long.ts": "import './s'",
        "src/shared/s.ts": "import './long'; export * from '../infra/db'",
        "src/infra/db.ts": "import 'pg'",
    }
    assert violations(PURE, FILES | files) == []
    [violation] = violations(REACH, FILES | files)
    assert (violation.line, violation.chain) == (2, (TS, "src/shared/s.ts", "src/infra/db.ts"))
    assert "src/domain/a.ts -> src/shared/s.ts -> src/infra/db.ts" in violation.message


def test_a_long_chain_shows_its_ends():
    files = {f"src/shared/{n}.ts": f"import './{n + 1}'" for n in range(1500)}
    files |= {TS: "import '../shared/0'", "src/shared/1500.ts": "import 'pg'"}
    [violation] = violations(REACH, FILES | files)
    first, last = ([f"src/shared/{n}.ts" for n in part] for part in (range(19), range(1482, 1501)))
    assert violation.chain == (TS, *first, "...", *last, "pg")


def test_a_chain_ends_at_an_allowed_file():
    files = {TS: "import '../infra'", "src/infra/index.ts": "import './db'; import 'pg'"}
    assert violations(REACH + "allow_imports = 'src/infra/index.ts'", FILES | files) == []


@pytest.mark.parametrize("text", ["import 'pg'", "import('@/x')", "import(x)", "import(`./plugins/${x}`)"])
def test_a_chain_may_end_at_a_package_or_at_what_cannot_be_told(text):
    files = {TS: "import '../shared/s'", "src/shared/s.ts": text, "src/shared/plugins/p.ts": "import 'pg'"}
    kind = "violation" if "(" not in text else "unverified"
    assert [(each.path, each.kind) for each in findings(REACH, FILES | files)] == [(TS, kind)]


CYCLES = rule("in = 'src/**'", "forbid_cycles = true")


def test_cycles():
    files = {
        "src/a.ts": "import './leaf'\nimport './b'\nimport type {T} from './b'",
        "src/b.ts": "import '../lib/c'",
        "lib/c.ts": "import '../src/a'",
        "src/leaf.ts": "",
        "src/outside.ts": "import './a'",
        "src/self.ts": "import './self'",
    }
    assert [(each.line, each.chain) for each in violations(CYCLES, files)] == [
        (2, ("src/a.ts", "src/b.ts", "lib/c.ts", "src/a.ts")),
        (1, ("src/b.ts", "lib/c.ts", "src/a.ts", "src/b.ts")),
        (1, ("src/self.ts", "src/self.ts")),
    ]
    assert places(violations(CYCLES + "\nexcept = 'lib/**'", files)) == [("src/self.ts", 1)]


def test_a_python_package_that_imports_its_modules_is_no_cycle():
    files = {"src/p/__init__.py": "from . import a, name", "src/p/a.py": "from . import b", "src/p/b.py": ""}
    assert violations(CYCLES, files) == []
    assert len(violations(CYCLES, files | {"src/p/b.py": "import p.a"})) == 2


def test_a_ring_deeper_than_the_stack():
    files = {f"src/{n}.ts": f"import './{(n + 1) % 1500}'" for n in range(1500)}
    found = violations(CYCLES, files)
    assert len(found) == 1500
    assert "in a cycle among 1,500 files" in found[0].message


def test_patterns_cover_any_text_file_and_any_line_end():
    files = {"a.ts": "// TODO\r\nTODO later\r\n", "b.md": "TODO", "c.png": b"\x89\0\xff\nTODO\n"}
    assert places(violations(rule("forbid_pattern = 'TODO$'"), files)) == [("a.ts", 1), ("b.md", 1)]
    with pytest.raises(SourceError, match="UTF-16"):
        violations(rule("forbid_pattern = 'TODO'"), {"a.ts": "TODO".encode("utf-16")})


def test_a_pattern_that_backtracks_is_refused_with_its_place(monkeypatch):
    monkeypatch.setattr("driftgate.rules.js_regex.SECONDS_OF_BACKTRACKING", 0.05)
    with pytest.raises(InputError, match=r'a\.ts:2: rule "r".*backtracks'):
        violations(rule("forbid_pattern = '^(a|aa|aaa)+$'"), {"a.ts": "\n" + "a" * 200 + "!"})


@pytest.mark.parametrize("rules", [PURE, REACH])
def test_a_tree_large_enough_for_every_core_gives_the_same_answer(rules):
    padding = "// filler\n" * 10
    files = FILES | {f"src/domain/f{n}.ts": padding + "import 'pg'" * (n % 2) for n in range(160)}
    assert sorted(places(violations(rules, files))) == sorted(
        (f"src/domain/f{n}.ts", 11) for n in range(1, 160, 2)
    )
    for broken in ("src/domain/f10.ts", "src/domain/f99.ts"):
        with pytest.raises(SourceError, match=broken):
            violations(rules, files | {broken: padding + "`"})
