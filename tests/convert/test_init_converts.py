"""What `init` writes and says, for configurations as people keep them."""

import json
import os
from contextlib import chdir

import pytest

from driftgate.compat.peers import node
from tests.support.cli import run
from tests.support.peers import peer
from tests.support.repos import Repo
from tests.support.shop import check

SHOP = {f"shop/{name}.py": "" for name in ("__init__", "web/__init__", "core/__init__")}
INI = """[importlinter]
root_package = shop
[importlinter:contract:tiers]
name = Tiers
type = layers
layers =
  shop.web
  shop.core
"""
TOML = """[tool.importlinter]
root_package = "shop"
[[tool.importlinter.contracts]]
id = "tiers"
name = "Tiers"
type = "layers"
layers = ["shop.web", "shop.core"]
"""
APP = {
    "src/ui/page.ts": 'import "../db/pool";\n',
    "src/db/pool.ts": "",
    "package.json": '{"dependencies": {"pg": "8"}}',
}
DB_RULE = {
    "name": "db",
    "comment": "Keep it low.",
    "severity": "error",
    "from": {"path": "^src/db/"},
    "to": {"path": "^src/ui/"},
}
NO_PG = {"rules": {"no-restricted-imports": ["error", "pg"]}}


@pytest.fixture
def with_node(monkeypatch):
    monkeypatch.setenv("PATH", f"{peer('node') / 'env/bin'}{os.pathsep}{os.environ['PATH']}")


def cruiser(*rules, **config):
    return {".dependency-cruiser.json": json.dumps({"forbidden": rules, **config})}


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize(
    ("name", "text"), [(".importlinter", INI), ("setup.cfg", INI), ("pyproject.toml", TOML)]
)
def test_each_form_of_import_linter_gives_the_same_rule(convert, name, text, saved):
    project = convert({f"api/{path}": each for path, each in {**SHOP, name: saved(text)}.items()})
    assert list(project.rules) == ["tiers"]
    assert project.rules["tiers"]["source"] == f"api/{name}: Tiers"
    assert project.rules["tiers"]["layers"] == ["api/shop/web/**", "api/shop/core/**"]
    assert project.broken_by("api/shop/core/a.py", "import shop.web\n") == {"tiers"}


def test_in_a_subfolder_paths_start_there(convert):
    files = {**APP, **cruiser({**DB_RULE, "to": {"path": "^src/[u-v]i+/"}})}
    project = convert({f"web/{path}": text for path, text in files.items()}, "web")
    assert project.broken_by("web/src/db/a.ts", 'import "../ui/page";\n') == {"db"}


def test_what_cannot_be_converted_is_listed_in_the_output_and_the_file(tmp_path):
    licence = {"name": "licence", "from": {}, "to": {"licenseNot": "MIT"}}
    Repo(tmp_path, APP | cruiser(DB_RULE, licence, {**DB_RULE, "name": "off", "severity": "ignore"}))
    with chdir(tmp_path):
        output = run("init").stdout
    assert "Found 2 rules of other tools, and converted 1 exactly." in output
    assert (
        "Not converted:\n  .dependency-cruiser.json: licence: driftgate has nothing like `licenseNot`"
        in output
    )
    assert "# Not converted: .dependency-cruiser.json: licence" in (tmp_path / "driftgate.toml").read_text()


def test_the_level_and_the_comment_are_kept(convert):
    project = convert(APP | cruiser(DB_RULE, {**DB_RULE, "name": "soft", "severity": "info"}))
    assert [(each.get("level"), each["why"]) for each in project.rules.values()] == [
        (None, "Keep it low."),
        ("warn", "Keep it low."),
    ]


def test_a_misspelt_severity_is_not_taken_for_a_warning(convert):
    project = convert(APP | cruiser({**DB_RULE, "severity": "Error"}))
    assert project.statuses() == {"db": "unconverted"}


def test_exemptions_for_files_that_do_not_exist_yet_are_kept_without_a_warning(convert):
    project = convert(
        APP | cruiser({**DB_RULE, "from": {"path": "^src/(db|cache)/", "pathNot": r"\.spec\.ts$"}})
    )
    assert check(project.folder, "--all")["warnings"] == []
    assert project.allows("src/db/a.spec.ts", 'import "../ui/page";\n')
    assert project.broken_by("src/cache/a.ts", 'import "../ui/page";\n') == {"db"}


def test_packages_cycles_and_required_imports_of_dependency_cruiser(convert):
    rules = [
        {
            "name": "pg",
            "severity": "error",
            "from": {"path": "^src/ui"},
            "to": {"path": "node_modules/(pg|@aws-sdk)/"},
        },
        {"name": "loop", "severity": "error", "from": {}, "to": {"circular": True}},
    ]
    required = [
        {"name": "base", "severity": "error", "module": {"path": "page\\.ts$"}, "to": {"path": "pool"}}
    ]
    project = convert(APP | cruiser(*rules, required=required))
    assert project.broken_by("src/ui/a.ts", 'import "@aws-sdk/client-s3";\n') == {"pg"}
    assert project.allows("src/ui/a.ts", 'import "pg-format";\nimport type { A } from "pg";\n')
    assert project.broken_by("src/db/pool.ts", 'import "../ui/page";\n') == {"loop"}
    assert project.broken_by("src/ui/new-page.ts", "") == {"base"}


def test_only_the_folders_that_the_scripts_cruise_are_governed(convert):
    scripts = {"package.json": '{"scripts": {"lint": "tsc && depcruise src --output-type err"}}'}
    project = convert(APP | scripts | cruiser({**DB_RULE, "from": {}}))
    assert project.allows("tools/a.ts", 'import "../src/ui/page";\n')
    assert project.broken_by("src/a.ts", 'import "./ui/page";\n') == {"db"}


def test_zones_that_differ_in_one_folder_become_one_rule(convert):
    names = ("cart", "user", "stock")
    zones = [{"target": f"./src/{name}", "from": "./src", "except": [f"./{name}"]} for name in names]
    config = json.dumps({"rules": {"import/no-restricted-paths": [2, {"zones": zones}]}})
    files = {f"apps/{app}/src/{name}/a.ts": "" for app in ("web", "admin") for name in (*names, "free")}
    project = convert(files | {f"apps/{app}/.eslintrc.json": config for app in ("web", "admin")})
    assert list(project.rules) == ["no-restricted-paths"]
    assert project.broken_by("apps/web/src/user/b.ts", 'import "../cart/a";\n')
    assert project.allows("apps/web/src/user/b.ts", 'import "./a";\nimport "../../../admin/src/cart/a";\n')
    assert project.allows("apps/web/src/free/b.ts", 'import "../cart/a";\n')


def test_names_of_files_and_folders(convert):
    rules = {
        "check-file/filename-naming-convention": [
            2,
            {"**/*.ts": "KEBAB_CASE"},
            {"ignoreMiddleExtensions": True},
        ],
        "check-file/folder-naming-convention": [2, {"src/**/": "KEBAB_CASE"}],
    }
    project = convert(APP | {".eslintrc.json": json.dumps({"rules": rules})})
    assert project.allows("src/my-part/my-page.Test.ts", "")
    assert project.broken_by("src/MyPart/myPage.ts", "") == {"file-names", "folder-names"}


def test_a_program_is_read_in_a_fresh_clone_through_the_repositorys_own_packages(convert, with_node):
    shared = f"""
        import ts from "typescript-eslint";
        import * as globals from "globals";
        export default ts.config(...ts.configs.strict, {{ languageOptions: {{ ...globals.node }} }},
          {{ files: ["src/ui/**"], extends: [{json.dumps(NO_PG)}] }});
    """
    files = {
        "eslint.config.mjs": 'import base from "@shop/lint";\nconsole.log(1);\nexport default [...base];',
        "lint/package.json": '{"name": "@shop/lint", "type": "module", "exports": "./rules.js"}',
        "lint/rules.js": shared,
    }
    project = convert(APP | files)
    assert "Running eslint.config.mjs with Node" in project.result.stderr
    assert "typescript-eslint" in project.reasons()
    assert project.broken_by("src/ui/a.ts", 'import "pg";\n') == {"no-restricted-imports"}
    assert project.allows("src/ui/a.ts", 'require("pg");\nimport "pg/lib";\n')
    assert project.allows("src/db/a.ts", 'import "pg";\n')


@pytest.mark.parametrize(
    ("program", "reason"),
    [
        ('module.exports = [{rules: {"no-restricted-imports": [2, require("bans")]}}]', "depends on bans"),
        (f'module.exports = require("preset")({json.dumps(NO_PG)})', "it is not installed"),
        ('throw new Error("no luck")', "it failed in Node: no luck"),
        ("process.exit(0)", "Node stopped"),
        ("for (;;);", "did not finish"),
    ],
)
def test_a_program_without_a_result_is_listed_and_rules_are_inferred(
    convert, with_node, monkeypatch, program, reason
):
    monkeypatch.setattr(node, "SECONDS", 1 if "for" in program else node.SECONDS)
    project = convert(APP | {"eslint.config.cjs": program})
    assert set(project.statuses().values()) == {"unconverted"}
    assert reason in project.reasons()
    assert "Proposed by" in project.text


def test_a_program_gets_no_key_and_a_fixtures_is_not_run(convert, with_node, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "secret")
    rule = f"{{...{json.dumps(DB_RULE)}, comment: JSON.stringify(process.env)}}"
    files = {
        ".dependency-cruiser.cjs": f"module.exports = {{forbidden: [{rule}]}}",
        "test/fixtures/.dependency-cruiser.cjs": 'require("fs").writeFileSync("ran", "")',
        "test/fixtures/eslint.config.cjs": 'require("fs").writeFileSync("ran", "")',
    }
    project = convert(APP | files)
    assert "PATH" in project.text and "secret" not in project.text
    assert not (project.folder / "test/fixtures/ran").exists()


def test_data_needs_no_node_and_a_program_says_that_it_does(convert, monkeypatch):
    monkeypatch.setattr(node.shutil, "which", lambda _: None)
    project = convert(APP | cruiser(DB_RULE) | {"eslint.config.js": ""})
    assert list(project.rules) == ["db"]
    assert "Node is not installed" in project.reasons()


def test_text_from_a_configuration_stays_text(convert):
    hostile = {"name": 'a"\n[[rule]]\nid = "x', "from": {}, "to": {"license": "x"}}
    project = convert(APP | cruiser({**DB_RULE, "comment": 'one\n"""\\ two'}, hostile))
    assert [each["why"] for each in project.rules.values()] == ['one\n"""\\ two']


def test_prose_rules_and_their_judge_follow_the_converted_ones(tmp_path):
    Repo(tmp_path, APP | cruiser(DB_RULE) | {"AGENTS.md": "- Never put SQL in a page component.\n"})
    with chdir(tmp_path):
        assert "--judge" in run("init", "--judge", "nobody", exit_code=2).stderr
        assert "1 converted rule and 1 prose rule" in run("init", "--judge", "jev").stdout
    assert "[cascade" in (tmp_path / "driftgate.toml").read_text()
    check(tmp_path, "--all", "--exact-only")


def test_a_program_that_fails_for_want_of_a_package_names_it(convert, with_node):
    program = 'import ts from "typescript"; throw new Error(ts.readConfigFile("x").error.messageText);'
    converted = convert(APP | cruiser(DB_RULE) | {"eslint.config.mjs": program})
    assert "depends on typescript, which is not installed" in converted.reasons()


def test_a_change_to_a_manifest_or_a_lazy_import_alone_can_break_an_nx_rule(convert):
    files = {
        "nx.json": '{"plugins": ["@nx/jest/plugin", {"plugin": "@nx/eslint/plugin"}]}',
        "package.json": '{"workspaces": ["libs/*"]}',
        ".eslintrc.json": json.dumps(
            {"rules": {"@nx/enforce-module-boundaries": ["error", {"enforceBuildableLibDependency": True}]}}
        ),
        **{f"libs/{name}/package.json": json.dumps({"name": name, "main": "index.js"}) for name in "ab"},
        "libs/a/index.js": 'import "b";\n',
        "libs/b/index.js": "",
    }
    converted = convert(files)
    assert "unconverted" not in converted.statuses().values()
    manifest = '{"name": "b", "main": "index.js", "dependencies": {"a": "*"}}'
    assert converted.broken_by("libs/b/package.json", manifest) == {"nx-cycles"}
    assert converted.broken_by("libs/a/routes.js", 'import("b");') == {"nx-lazy-loaded-libraries"}


@pytest.mark.parametrize(
    ("declared", "status"), [({}, "partial"), ({"eslint-plugin-boundaries": "5"}, "exact")]
)
def test_a_guess_at_the_version_of_boundaries_is_named(convert, declared, status):
    config = {
        "settings": {
            "boundaries/elements": [{"type": name, "pattern": f"src/{name}"} for name in ("ui", "db")]
        },
        "rules": {"boundaries/element-types": [2, {"default": "disallow"}]},
    }
    manifest = json.dumps({"devDependencies": declared})
    converted = convert(APP | {".eslintrc.json": json.dumps(config), "package.json": manifest})
    assert converted.statuses() == {"boundaries/element-types": status}


def test_a_module_stays_under_its_contract_when_it_grows_into_a_package(tmp_path):
    files = {".importlinter": INI, "shop/__init__.py": "", "shop/web.py": "", "shop/core.py": "x = 1\n"}
    repo = Repo(tmp_path, files)
    with chdir(tmp_path):
        run("init")
    repo.commit()
    repo.write({"shop/core.py": None, "shop/core/__init__.py": "x = 1\n"})
    assert check(tmp_path)["warnings"] == []
    repo.write({"shop/core/tax.py": "import shop.web\n"})
    check(tmp_path, exit_code=1)


def test_a_language_that_no_converted_rule_governs_gets_proposed_ones(convert):
    python = {"shop/web/a.py": "import shop.core.b\n", "shop/core/b.py": ""}
    project = convert(APP | cruiser(DB_RULE) | python)
    assert project.broken_by("src/db/a.ts", 'import "../ui/page";\n') == {"db"}
    assert project.broken_by("shop/core/c.py", "import shop.web.a\n") == {"layers:shop"}


def test_a_missing_preset_is_named_though_nothing_converts(convert, with_node):
    program = 'import preset from "some-preset";\nexport default [...preset];'
    assert "some-preset" in convert(APP | {"eslint.config.mjs": program}).reasons()
