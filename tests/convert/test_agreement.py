"""Converted rules give the verdicts of the original tools, really run, on imports planted in small trees."""

import json
import re

import pytest

from bench.agreement.comparison import compare
from bench.agreement.plants import Plant
from tests.support.peers import peer
from tests.support.repos import Repo

TOOLS = peer("rule-tools")
peer("node")
peer("typescript")


def python_files(*modules):
    files = {f"{module}.py": "value = 1\ndef build_one(): pass\n" for module in modules}
    folders = {path.rsplit("/", up)[0] for path in files for up in range(1, path.count("/") + 1)}
    return files | {f"{folder}/__init__.py": "VERSION = 1\n" for folder in folders}


def script_files(*modules):
    return {f"{module}.ts": "export const value = 1;\n" for module in modules}


def assert_agreement(root, files, tool, count, node_modules=None, **options):
    repo = Repo(root, {**files, ".gitignore": "node_modules\n"})
    if node_modules:
        (root / "node_modules").symlink_to(TOOLS / node_modules / "node_modules")
    verdicts = compare(repo.root, tool, count=count, **options)
    different = [
        f"{plant.path}: {plant.code!r} {set(ours)} {set(theirs)}"
        for plant, ours, theirs in verdicts
        if ours != theirs
    ]
    assert not different, "\n".join(different)
    reported = [each.theirs for each in verdicts if each.theirs]
    assert 0 < len(reported) < count
    return set().union(*reported)


SHOP = python_files(
    *(f"shop/{app}/{layer}" for app in ("cart", "stock") for layer in ("api", "web/views", "jobs", "models")),
    *("shop/cart/_secret", "shop/stock/web/_parts/row", "shop/util", "other/bridge"),
) | {
    "shop/cart/api.py": "import shop.cart.models\nimport shop.util\n",
    "shop/stock/jobs.py": "import other.bridge\n",
    "shop/cart/models.py": "import shop.stock.models\n",
}
CONTRACTS = """
[importlinter]
root_package = shop
include_external_packages = True
exclude_type_checking_imports = True
[importlinter:contract:1]
name = layers
type = layers
containers = shop.cart
layers =
    api
    web | jobs
    (optional)
    models : _secret
exhaustive = true
[importlinter:contract:2]
name = independence
type = independence
modules = shop.*.web
[importlinter:contract:3]
name = forbidden
type = forbidden
source_modules = shop.stock
forbidden_modules =
    shop.*
    yaml
    json
ignore_imports =
    shop.stock.* -> shop.util
[importlinter:contract:4]
name = direct
type = forbidden
source_modules = shop.*.api
forbidden_modules =
    shop.*.web
    shop.*.web.**
allow_indirect_imports = true
as_packages = false
[importlinter:contract:5]
name = protected
type = protected
protected_modules = shop.*.jobs
allowed_importers = shop.cart.web
[importlinter:contract:6]
name = acyclic
type = acyclic_siblings
ancestors = shop
[importlinter:contract:7]
name = private
type = private_modules
"""


def test_import_linter(tmp_path):
    files = SHOP | {".importlinter": CONTRACTS}
    files["shop/stock/jobs.py"] += "import shop.util\n"
    assert assert_agreement(tmp_path, files, "import-linter", 200) == {
        *("layers", "independence", "forbidden", "direct", "protected", "acyclic", "private")
    }


TACH = """
layers = ["top", { name = "middle", closed = true }, "bottom"]
root_module = "%s"
[[modules]]
path = "shop.cart"
layer = "top"
depends_on = [{ path = "shop.cart.web", deprecated = true }]
[[modules]]
path = "shop.cart.web"
cannot_depend_on = ["shop.stock.**"]
layer = "middle"
[[modules]]
path = "shop.stock.*"
depends_on = ["shop.stock.models"]
[[modules]]
path = "shop.stock.jobs"
layer = "bottom"
unchecked = true
[[modules]]
path = "shop.util"
utility = true
depends_on = []
[[interfaces]]
from = ["shop.cart"]
expose = ["api.*", "models.build_.*"]
[[interfaces]]
from = ["shop.stock.models"]
expose = ["value"]
visibility = ["shop.stock.api"]
[external]
exclude = ["requests"]
"""


@pytest.mark.parametrize("root_module", ["ignore", "allow"])
def test_tach(tmp_path, root_module):
    files = SHOP | {
        "tach.toml": TACH % root_module,
        "pyproject.toml": '[project]\nname = "shop"\ndependencies = []\n',
    }
    assert assert_agreement(tmp_path, files, "tach", 300) == {"module", "interface", "external"}


APP = script_files(
    *(f"src/features/{name}/{part}" for name in ("cart", "user") for part in ("index", "model", "api/load")),
    *("src/ui/Button/Button", "src/ui/Button/style", "src/ui/Card/index", "src/ui/Card/Card.test"),
    *("src/app/main", "src/app/routes", "src/lib/time", "src/lib/legacy/date"),
) | {
    "src/app/routes.ts": 'import { value as a } from "../features/cart";\nexport const value = a;\n',
    "src/features/cart/index.ts": 'export { value } from "../../lib/time";\n',
    "tsconfig.json": '{"compilerOptions": {"module": "preserve"}}',
}


def test_dependency_cruiser(tmp_path):
    def rule(name, start, to):
        return {"name": name, "severity": "error", "from": start, "to": to}

    base = [
        rule(
            "features",
            {"path": "^src/features/([^/]+)/"},
            {"path": "^src/features/", "pathNot": ["^src/features/$1/", "index\\.ts$"]},
        ),
        rule(
            "internals",
            {"pathNot": "^src/ui"},
            {"path": "/[A-Z]\\w*/", "pathNot": "/(\\w+)/(\\1|index)\\.ts$"},
        ),
        rule("tests", {}, {"path": "\\.(test|spec)\\.[jt]sx?$", "dependencyTypesNot": ["type-only"]}),
        rule("core", {"path": "^src/(ui|lib)"}, {"dependencyTypes": ["core"], "pathNot": "^punycode$"}),
        rule("static", {"path": "^src/lib"}, {"path": "^src/app", "dynamic": False}),
        rule("upwards", {}, {"ancestor": True}),
    ]
    own = {
        "extends": "./base.json",
        "forbidden": [{"name": "tests", "severity": "warn"}],
        "allowed": [
            {"from": {"path": "^src/(\\w+)/"}, "to": {"path": "^src/($1|features|lib)/"}},
            {"from": {}, "to": {"path": "^fs$"}},
        ],
        "options": {"tsPreCompilationDeps": True, "exclude": "legacy"},
    }
    files = APP | {
        "base.json": json.dumps({"forbidden": base}),
        ".dependency-cruiser.cjs": f"module.exports = {json.dumps(own)};",
    }
    names = assert_agreement(tmp_path, files, "dependency-cruiser", 200, within=["src"])
    assert names == {each["name"] for each in base} | {"not-in-allowed"}


ELEMENTS = [
    {"type": "api", "pattern": "features/*/api", "capture": ["feature"]},
    {"type": "feature", "pattern": "features/*", "capture": ["feature"]},
    {"type": "component", "pattern": "ui/*", "capture": ["name"]},
    {"type": "app", "pattern": "src/app/*.ts", "mode": "full"},
]
RESOLVER = {"import/resolver": {"node": {"extensions": [".ts"]}}}


def test_legacy_eslint_with_its_plugins(tmp_path):
    zones = [
        {"target": f"./src/features/{name}", "from": "./src/features", "except": [f"./{name}"]}
        for name in ("cart", "user")
    ] + [
        {
            "target": ["./src/ui/**/*", "./src/lib"],
            "from": "./src/{app,features}/**/*",
            "except": ["**/index.ts"],
        }
    ]
    types = [
        {"from": "app", "allow": "*"},
        {"from": ["feature", "api"], "allow": ["component", ["api", {"feature": "${from.feature}"}]]},
        {"from": [["feature", {"feature": "cart"}]], "allow": "feature", "importKind": "type"},
        {"from": "component", "allow": [["component", {"name": "!Button"}]]},
    ]
    rules = {
        "import/no-restricted-paths": ["error", {"zones": zones}],
        "import/no-cycle": "error",
        "no-restricted-imports": [
            "warn",
            {"paths": ["fs"], "patterns": ["**/API/*", "!**/user/api/*", "legacy"]},
        ],
        "boundaries/element-types": [2, {"default": "disallow", "rules": types}],
        "boundaries/entry-point": [
            2,
            {
                "default": "allow",
                "rules": [
                    {"target": "component", "disallow": "*"},
                    {"target": "component", "allow": "(index|Button).ts"},
                ],
            },
        ],
        "boundaries/external": [2, {"default": "allow", "rules": [{"from": "feature", "disallow": ["fs"]}]}],
        "boundaries/no-unknown": 2,
    }
    config = {
        "root": True,
        "parser": "@typescript-eslint/parser",
        "plugins": ["import", "boundaries"],
        "settings": {
            **RESOLVER,
            "import/extensions": [".ts"],
            "boundaries/elements": ELEMENTS,
            "boundaries/ignore": ["**/*.test.ts"],
        },
        "ignorePatterns": ["legacy/"],
        "overrides": [{"files": "*.ts", "excludedFiles": "main.ts", "rules": rules}],
    }
    files = APP | {
        ".eslintrc.json": json.dumps(config),
        "src/ui/Card/.eslintrc.yml": "rules:\n  no-restricted-imports: off\n",
        "package.json": '{"devDependencies": {"eslint-plugin-boundaries": "^5.0.1"}}',
    }
    assert assert_agreement(tmp_path, files, "eslint", 300, "legacy", within=["src"]) == set(rules)


FLAT = """
import { defineConfig, globalIgnores } from "eslint/config";
import parser from "@typescript-eslint/parser";
import boundaries from "eslint-plugin-boundaries";
const patterns = [
  { regex: "^(\\\\.\\\\./){2,}LIB/", allowTypeImports: true },
  { group: ["fs"], importNames: ["readFile"] },
];
const restricted = { rules: { "no-restricted-imports": ["error", { patterns }] } };
export default defineConfig(
  globalIgnores(["**/legacy/"]),
  { files: ["**/*.ts"], languageOptions: { parser }, plugins: { boundaries }, settings: %s },
  { files: ["src/{features,ui}/**"], ignores: ["**/*.test.ts"], extends: [restricted] },
  { files: ["**/api/**"],
    rules: { "no-restricted-imports": ["error", { paths: [{ name: "fs", allowImportNames: ["value"] }] }] } },
  { rules: { "boundaries/dependencies": ["error", { default: "disallow", policies: [
    { from: { element: { type: "app" } }, allow: { to: { element: { types: ["feature", "component"] } } } },
    { from: { element: { type: "feature" } },
      allow: { to: { element: { type: "api",
        captured: { feature: "{{ from.element.captured.feature }}" } } } } },
    { from: { element: { type: "api" } },
      allow: { to: { element: { type: "*" } }, dependency: { kind: "type" } } },
  ] }] } },
);
"""


def test_flat_eslint(tmp_path):
    files = APP | {"eslint.config.mjs": FLAT % json.dumps({**RESOLVER, "boundaries/elements": ELEMENTS})}
    names = assert_agreement(tmp_path, files, "eslint", 250, "flat", within=["src"])
    assert names == {"no-restricted-imports", "boundaries/dependencies"}


NX = """
import nx from "@nx/eslint-plugin";
import parser from "@typescript-eslint/parser";
export default [{ files: ["**/*.ts"], languageOptions: { parser }, plugins: { "@nx": nx }, rules: {
  "@nx/enforce-module-boundaries": ["error", { allow: ["@shop/loose"], depConstraints: [
    { sourceTag: "type:app", onlyDependOnLibsWithTags: ["*"] },
    { sourceTag: "type:feature", onlyDependOnLibsWithTags: ["type:ui", "type:u*l"] },
    { allSourceTags: ["type:ui", "shared"], notDependOnLibsWithTags: ["/^type:feat/"] },
    { sourceTag: "type:util", onlyDependOnLibsWithTags: [] },
  ] }],
} }];
"""


def assert_same_verdicts(root, files, node_modules, plants, expected):
    """`plants` are files, each with an import to add. `expected` are those that both tools report."""
    repo = Repo(root, {**files, ".gitignore": "node_modules\n"})
    (root / "node_modules").symlink_to(TOOLS / node_modules / "node_modules")
    verdicts = compare(repo.root, "eslint", plants=[Plant(path, code, "") for path, code in plants])
    assert [(each.plant[:2], each.ours) for each in verdicts] == [
        (each.plant[:2], each.theirs) for each in verdicts
    ]
    assert [each.plant[:2] for each in verdicts if each.theirs] == expected


def test_nx_entry_points_lazy_libraries_and_declared_dependencies(tmp_path):
    names = ("shell", "page", "chart", "state", "base", "forms")
    files = script_files(*(f"libs/{name}/src/{part}" for name in names for part in ("index", "inner")))
    files |= script_files("libs/page/src/extra", "libs/forms/testing/index", "libs/forms/testing/fake")
    aliases = {f"@shop/{name}": [f"./libs/{name}/src/index.ts"] for name in names}
    aliases["@shop/page/extra"] = ["./libs/page/src/extra.ts"]
    aliases["@shop/forms/testing"] = ["./libs/forms/testing/index.ts"]
    manifests = {
        "page": {"exports": {".": "./src/index.ts", "./extra": {"default": "./src/extra.ts"}}},
        "state": {"dependencies": {"@shop/base": "*"}},
    }
    for name in names:
        files[f"libs/{name}/project.json"] = json.dumps({"name": name, "projectType": "library"})
        manifest = {"name": f"@shop/{name}", "version": "1.0.0", **manifests.get(name, {})}
        files[f"libs/{name}/package.json"] = json.dumps(manifest)
    files |= {
        "nx.json": '{"pluginsConfig": {"@nx/js": {"analyzeSourceFiles": true}}}',
        "package.json": '{"name": "shop", "workspaces": ["libs/*"]}',
        "tsconfig.base.json": json.dumps({"compilerOptions": {"paths": aliases}}),
        "tsconfig.json": '{"extends": "./tsconfig.base.json"}',
        "eslint.config.mjs": re.sub(
            r"\{ allow:.*\] \}\]", "{ enforceBuildableLibDependency: true }]", NX, flags=re.DOTALL
        ),
        "libs/chart/project.json": '{"projectType": "library", "targets": {"build": {"command": "true"}}}',
        "libs/forms/testing/ng-package.json": '{"lib": {"entryFile": "index.ts"}}',
        "libs/shell/src/routes.ts": 'import("@shop/page");\n',
        "libs/page/src/plot.ts": 'import("@shop/chart");\n',
        "libs/forms/src/uses.ts": 'import "@shop/state";\n',
    }
    broken = [
        ("libs/shell/src/inner.ts", 'import "@shop/page";'),
        ("libs/shell/src/inner.ts", 'import { value as a } from "@shop/chart";'),
        ("libs/shell/src/inner.ts", 'import "libs/base/src/index";'),
        ("libs/page/src/inner.ts", 'import "@shop/page";'),
        ("libs/forms/testing/fake.ts", 'import "@shop/forms/testing";'),
        ("libs/forms/src/inner.ts", 'import "@shop/forms";'),
        ("libs/base/src/inner.ts", 'import "@shop/state";'),
        ("libs/chart/src/inner.ts", 'import "@shop/base";'),
        ("libs/base/src/inner.ts", 'import "@shop/forms";'),
    ]
    kept = [
        ("libs/shell/src/inner.ts", 'import type { A } from "@shop/page";'),
        ("libs/shell/src/inner.ts", 'export * from "@shop/page";'),
        ("libs/shell/src/inner.ts", 'require("@shop/page");'),
        ("libs/shell/src/inner.ts", 'import "@shop/page/extra";'),
        ("libs/state/src/inner.ts", 'import "@shop/page";'),
        ("libs/page/src/inner.ts", 'import "@shop/page/extra";'),
        ("libs/page/src/extra.ts", 'import "@shop/page";'),
        ("libs/forms/testing/fake.ts", 'import "@shop/forms";'),
        ("libs/forms/src/inner.ts", 'import "@shop/forms/testing";'),
    ]
    assert_same_verdicts(tmp_path, files, "flat", broken + kept, broken)


def test_nx(tmp_path):
    tags = {
        "apps/web": ["type:app"],
        "libs/cart": ["type:feature"],
        "libs/user": ["type:feature"],
        "libs/ui": ["type:ui", "shared"],
        "libs/time": ["type:util"],
        "libs/loose": [],
        "libs/bare": [],
    }
    aliases = {f"@shop/{folder[5:]}": [f"./{folder}/src/index.ts"] for folder in tags}
    files = script_files(*(f"{folder}/src/{name}" for folder in tags for name in ("index", "inner")))
    for folder, own in tags.items():
        kind = "application" if folder.startswith("apps") else "library"
        files[f"{folder}/project.json"] = json.dumps({"name": folder[5:], "projectType": kind, "tags": own})
    files |= {
        "nx.json": '{"pluginsConfig": {"@nx/js": {"analyzeSourceFiles": true}}}',
        "package.json": '{"name": "shop"}',
        "tsconfig.base.json": json.dumps({"compilerOptions": {"paths": aliases}}),
        "tsconfig.json": '{"extends": "./tsconfig.base.json"}',
        "eslint.config.mjs": NX,
        "libs/cart/src/inner.ts": 'import { value } from "@shop/time";\n',
        "libs/names.ts": "".join(f'export * from "{alias}";\n' for alias in aliases),
    }
    assert assert_agreement(tmp_path, files, "eslint", 200, "flat", within=["apps", "libs"])


def test_eslint_does_not_restrict_a_type_that_names_a_module(tmp_path):
    config = """import parser from "@typescript-eslint/parser";
    export default [{ files: ["**/*.ts"], languageOptions: { parser },
      rules: { "no-restricted-imports": ["error", "fs"] } }];"""
    plants = [Plant("src/a.ts", code, "fs") for code in ('import "fs";', 'let a: typeof import("fs");')]
    files = script_files("src/a", "src/b") | {"eslint.config.mjs": config}
    assert_agreement(tmp_path, files, "eslint", len(plants), "flat", plants=plants)


def test_a_legacy_configuration_below_a_flat_one_is_not_read(tmp_path):
    def forbidding(name):
        return {"rules": {"no-restricted-imports": ["error", name]}}

    files = script_files("src/a", "pkg/b", "pkg/c") | {
        "eslint.config.mjs": f"export default [{json.dumps({'files': ['**/*.ts'], **forbidding('fs')})}];",
        "pkg/package.json": json.dumps({"eslintConfig": forbidding("path")}),
    }
    plants = [
        Plant(path, f'import "{name}";', name) for path in ("src/a.ts", "pkg/b.ts") for name in ("fs", "path")
    ]
    assert_agreement(tmp_path, files, "eslint", len(plants), "flat", plants=plants)
