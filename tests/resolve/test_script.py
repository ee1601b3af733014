import pytest

from driftgate.errors import SourceError
from driftgate.languages import Import
from tests.support.languages import language_resolver
from tests.support.layouts import targets_of, tree_of

DB = "module:src/infra/db.ts"
ALIAS = {"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}


def resolved(specifier, files=None, importer="src/domain/a.ts", computed=False):
    tree = tree_of({"src/infra/db.ts": "", "src/infra/logo.svg": ""} | (files or {}))
    return targets_of(language_resolver(tree), importer, specifier, computed=computed)


@pytest.mark.parametrize(
    ("specifier", "expected"),
    [
        ("../infra/db.js", [DB]),
        ("..\\infra\\db", [DB]),
        ("ts-loader!../infra/db", [DB]),
        ("raw-loader!../infra/db", ["asset:src/infra/db.ts"]),
        ("/src/infra/db", [DB]),
        ("../infra/logo.svg?url", ["asset:src/infra/logo.svg"]),
        ("../infra/gone.js", ["missing:src/infra/gone.js", "missing:src/infra/gone.ts"]),
        ("../../../x", ["missing:../x"]),
        ("pg/lib/x", ["package:pg"]),
        ("npm:@a/b@1/c", ["package:@a/b"]),
        ("virtual:routes", ["virtual:virtual:routes"]),
        ("fs/promises", ["builtin:fs"]),
        ("node:test", ["builtin:test"]),
        ("src/infra/db", [DB]),
        ("@infra/db", [DB]),
    ],
)
def test_with_no_configuration(specifier, expected):
    assert resolved(specifier) == expected


@pytest.mark.parametrize(
    "specifier", ["@/infra/gone", "~/gone", "#gone", "$lib/gone", "/etc/x", "file:///x", ""]
)
def test_an_alias_that_nothing_defines_and_no_file_ends_in_is_unresolved(specifier):
    assert resolved(specifier) == [f"unresolved:{specifier}"]


def test_a_path_in_another_letter_case_is_judged_as_macos_reads_it():
    assert "missing:src/infra/db.ts" in resolved("../Infra/DB")


def test_a_declaration_file_comes_with_its_javascript():
    files = {"src/domain/b.d.ts": "", "src/domain/b.js": ""}
    assert resolved("./b", files) == ["module:src/domain/b.d.ts", "module:src/domain/b.js"]
    assert (
        resolved("./b.d.ts", files)
        == resolved("./b", files, "src/domain/b.js")
        == ["module:src/domain/b.d.ts"]
    )


@pytest.mark.parametrize(
    "files",
    [
        {"tsconfig.json": ALIAS},
        {"jsconfig.json": ALIAS},
        {"tsconfig.json": '\ufeff{ // "a\r\n"compilerOptions":{/* , */"paths":{"@/*":["./src/*",],}, },}'},
        {"tsconfig.json": {}, "src/tsconfig.json": {"compilerOptions": {"paths": {"@/*": ["./*"]}}}},
        {"tsconfig.json": {"extends": ["@tsconfig/node20", "./base"]}, "base.json": ALIAS},
        {
            "tsconfig.json": {"files": [], "references": [{"path": "./tools"}, {"path": "./app.json"}]},
            "tools/tsconfig.json": {"compilerOptions": {"paths": {"@/*": ["./*"]}}},
            "app.json": {"include": ["src/**/*.ts"], **ALIAS},
        },
        {
            "package.json": {"workspaces": ["config"]},
            "tsconfig.json": {"extends": "@shop/config/base"},
            "config/package.json": {"name": "@shop/config"},
            "config/base.json": {"compilerOptions": {"paths": {"@/*": ["${configDir}/src/*"]}}},
        },
    ],
)
def test_the_governing_tsconfig_is_found_without_being_named(files):
    assert resolved("@/infra/db", files) == [DB]
    assert resolved("@/infra/logo.svg", files) == ["module:src/infra/logo.svg"]
    assert resolved("@/infra/gone", files)[:2] == ["missing:src/infra/gone", "missing:src/infra/gone.ts"]


def test_an_alias_that_looks_like_a_package_and_leads_nowhere_is_judged_by_its_path():
    files = {"tsconfig.json": {"compilerOptions": {"paths": {"@shop/*": ["./src/*"], "*": ["./types/*"]}}}}
    assert resolved("@shop/gone", files)[0] == "missing:src/gone"
    assert resolved("zod", files) == ["package:zod"]
    declared = files | {"package.json": {"dependencies": {"@shop/gone": "1"}}}
    assert resolved("@shop/gone", declared) == ["package:@shop/gone"]


def test_while_an_extended_file_is_missing_only_declared_names_are_packages():
    files = {
        "tsconfig.json": {"extends": "./.generated/tsconfig.json"},
        "package.json": {"dependencies": {"pg": ""}},
    }
    assert resolved("pg", files) == ["package:pg"]
    assert resolved("store/db", files) == ["package:store", "unresolved:store/db"]


def test_a_missing_file_under_base_url_is_judged_by_its_path():
    files = {"tsconfig.json": {"compilerOptions": {"baseUrl": "src"}}}
    assert resolved("infra/db", files) == [DB]
    assert "missing:src/infra/gone.ts" in resolved("infra/gone", files)


def test_a_package_installed_under_another_name_has_both():
    tree = tree_of({"package.json": {"dependencies": {"db": "npm:pg@8"}}})
    [target] = language_resolver(tree).resolve("a.ts", Import("db/pool", 1, "import"))
    assert (target.name, target.package, target.aliases) == ("pg", "pg/pool", ("db",))


def test_package_imports_lead_everywhere_that_a_condition_can():
    imports = {"#db": {"node": "./dist/infra/db.js", "default": "pg"}, "#loop": "#loop"}
    assert resolved("#db", {"package.json": {"imports": imports}}) == [DB, "package:pg"]
    assert resolved("#loop", {"package.json": {"imports": imports}}) == ["unresolved:#loop"]


@pytest.mark.parametrize(
    "root",
    [
        {"package.json": {"workspaces": ["./libs/*/"]}},
        {"package.json": {"workspaces": {"packages": ["{apps,libs}/**", "!libs/old"]}}},
        {"pnpm-workspace.yaml": "\ufeffpackages:\r\n  - 'libs/*'  # all\r\n  - '!**/old'\r\n"},
        {"app/package.json": {"dependencies": {"@shop/db": "file:../libs/db"}}},
    ],
)
@pytest.mark.parametrize(
    ("subpath", "manifest", "tsconfig", "source"),
    [
        ("", {"exports": "./src/main.ts"}, {}, "src/main.ts"),
        ("", {"main": "lib/main.js"}, {}, "src/main.ts"),
        ("", {}, {}, "src/index.ts"),
        (
            "/pool",
            {"exports": {"./*": {"types": "./dist/*.d.ts", "import": "./dist/esm/*.mjs"}}},
            {},
            "src/pool.ts",
        ),
        (
            "/pool",
            {"exports": {"./pool": "./o/pool.js"}},
            {"outDir": "o", "rootDir": "code"},
            "code/pool.tsx",
        ),
        ("/src/pool", {"exports": {".": "./dist/index.js"}}, {}, "src/pool.ts"),
    ],
)
def test_a_workspace_package_leads_to_its_source_before_it_is_built(
    root, subpath, manifest, tsconfig, source
):
    member = {
        "package.json": {"name": "@shop/db", **manifest},
        "tsconfig.json": {"compilerOptions": tsconfig},
    }
    files = root | {f"libs/db/{path}": text for path, text in (member | {source: ""}).items()}
    [target] = language_resolver(tree_of(files)).resolve(
        "app/a.ts", Import(f"@shop/db{subpath}", 1, "import")
    )
    assert (target.kind, target.name, target.package) == ("module", f"libs/db/{source}", f"@shop/db{subpath}")


WORKSPACE = {
    "package.json": {"workspaces": ["libs/*", "!libs/old"], "imports": {"#i/*": "./src/infra/*.js"}},
    "libs/db/package.json": {"name": "@shop/db", "main": "bundle.js"},
    "libs/old/package.json": {"name": "old"},
    "tsconfig.json": ALIAS,
}


def test_output_that_cannot_be_traced_may_be_any_file_of_its_package():
    assert resolved("@shop/db", WORKSPACE) == ["path-prefix:libs/db/"]


def test_a_folder_that_the_workspace_leaves_out_is_no_member():
    assert resolved("old", WORKSPACE) == ["package:old"]


@pytest.mark.parametrize(
    ("prefix", "expected"),
    [
        ("", ["path-prefix:", "package-prefix:"]),
        ("../infra/", ["path-prefix:src/infra/"]),
        ("./locale-", ["path-prefix:src/domain/locale-"]),
        ("..", ["path-prefix:"]),
        ("@/infra/", ["path-prefix:src/infra/"]),
        ("#i/", ["path-prefix:src/infra/"]),
        ("@shop/", ["package-prefix:@shop/", "path-prefix:libs/db/"]),
        ("@shop/db/", ["path-prefix:libs/db/"]),
        ("dayjs/locale/", ["package:dayjs", "package-prefix:dayjs/locale/"]),
        ("p", ["package-prefix:p"]),
        ("~/", ["unresolved:~/<computed>"]),
    ],
)
def test_a_computed_import_reaches_what_its_prefix_allows(prefix, expected):
    assert resolved(prefix, WORKSPACE, computed=True) == expected


@pytest.mark.parametrize(
    ("path", "text", "problem"),
    [
        ("tsconfig.json", '{\n/* a\n b */ "extends": }', "3: not valid JSON"),
        ("tsconfig.json", "{} /* " * 50_000, "not valid JSON"),
        ("tsconfig.json", '"\\' * 100_000, "not valid JSON"),
        ("tsconfig.json", "[" * 100_000, "nested too deeply"),
        ("tsconfig.json", '{"compilerOptions": {"baseUrl": 1}}', "`baseUrl` must be a string"),
        ("package.json", "[]", "expected a JSON object"),
        ("pnpm-workspace.yaml", "packages: [", "not valid YAML"),
    ],
    ids=range(7),
)
def test_a_broken_configuration_is_refused_by_name(path, text, problem):
    with pytest.raises(SourceError, match=problem) as raised:
        resolved("pg", {path: text, "libs/pg/package.json": {"name": "pg"}})
    assert raised.value.path == path


@pytest.mark.parametrize("specifier", ["../../db", "../../db/dist/index.js", "../../db/dist/index"])
def test_a_relative_path_to_unbuilt_output_is_traced_to_its_source(specifier):
    files = {"db/package.json": {"main": "dist/index.js"}, "db/src/index.ts": ""}
    assert resolved(specifier, files)[0] == "module:db/src/index.ts"


@pytest.mark.parametrize("inside", ["pg", "pg/lib/index.js", ".pnpm/pg@8/node_modules/pg/lib"])
def test_a_relative_path_into_node_modules_is_that_package(inside):
    assert "package:pg" in resolved(f"../../node_modules/{inside}")
