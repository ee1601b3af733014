import ast
import json
import os
import re
import subprocess
from collections import Counter
from contextlib import chdir

import pytest

import driftgate
from driftgate.bundled import EXPERIMENTS
from driftgate.study.generate.python import PYTHON
from driftgate.study.generate.script import SCRIPT
from driftgate.trees.folder import FolderTree
from driftgate.trees.patch import apply_patch
from tests.support.cli import DRIFTGATE, run
from tests.support.compiler import compile_errors
from tests.support.generated import (
    PYTHON_RULES,
    PYTHON_SHOP,
    files_in,
    generate,
    labelled,
    read_json,
    service,
)
from tests.support.repos import Repo


def patches(study):
    return {file.stem: file.read_bytes() for file in sorted(study.glob("corpus/*.patch"))}


def drift(manifest):
    return [item for item in manifest["items"] if item["intent"] == "drift"]


def assert_labels_are_as_intended(study, manifest):
    labels = labelled(study)
    for item in manifest["items"]:
        label = labels[item["id"]]
        assert label["label"] == ("RED" if item["intent"] == "drift" else "GREEN"), item
        assert set(item["targets"]) <= set(label["rules"])


@pytest.fixture(scope="module")
def typescript(tmp_path_factory):
    folder = tmp_path_factory.mktemp("typescript")
    # Both twins of a default import need a module that has one.
    places = ("infra/system", "infra", "domain", "app")
    default_export = {
        f"src/{each}/ids.ts": "export default function nextId() {\n  return 1;\n}\n" for each in places
    }
    return folder / "study", generate(
        folder / "study", Repo(folder / "repo", service(**default_export)).root, "--items", 400
    )


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python")
    return folder / "study", generate(
        folder / "study", Repo(folder / "repo", PYTHON_SHOP).root, "--items", 200
    )


@pytest.fixture(params=["typescript", "python"])
def either(request):
    return request.getfixturevalue(request.param)


def test_half_break_a_rule_and_many_of_the_rest_are_near_misses(either):
    study, manifest = either
    items = manifest["items"]
    assert len(drift(manifest)) * 2 == len(items) == len(set(patches(study).values()))
    assert len(items) / 4 < sum(item["nearMiss"] for item in items) < len(items) / 2
    assert_labels_are_as_intended(study, manifest)


def test_every_rule_gets_an_even_share(either):
    study, manifest = either
    shares = Counter(rule for item in drift(manifest) for rule in item["targets"])
    assert len(shares) == (study / "driftgate.toml").read_text().count("[[rule]]")
    assert max(shares.values()) - min(shares.values()) <= 1


def test_size_wording_and_path_are_at_chance(either):
    leakage = either[1]["generator"]["tells"]
    assert leakage["size"] < 0.55
    assert max(leakage["wording"], leakage["path"]) < 0.62


def test_every_way_of_writing_a_script_import_breaks_a_rule(typescript):
    study, manifest = typescript
    assert {form.name for form in SCRIPT.forms} - {item["form"] for item in drift(manifest)} == {"jsdoc"}
    assert {"module", "package", "chain", "bridge"} <= {item.get("route") for item in drift(manifest)}
    aliased = [patches(study)[item["id"]] for item in drift(manifest) if item.get("spelling") == "alias"]
    assert aliased and all(b"@/" in patch for patch in aliased)


@pytest.mark.parametrize("exports", [{}, {"exports": {"./db": "./src/infra/db.js"}}])
def test_javascript_has_jsdoc_imports_and_names_its_own_package_only_by_its_exports(tmp_path, exports):
    files = {
        f"src/{path}.js": "export const a = 1;\n" for path in ("domain/a", "domain/b", "infra/db", "util/c")
    }
    package = {"name": "shop", "imports": {"#u/*": "./src/util/*"}, **exports}
    files["package.json"] = json.dumps(package, indent=2)
    files["driftgate.toml"] = '[[rule]]\nid = "pure"\nin = "src/domain/**"\nforbid_imports = "src/infra/**"'
    manifest = generate(tmp_path / "study", Repo(tmp_path / "repo", files).root, "--items", 120)
    assert "jsdoc" in {item["form"] for item in drift(manifest)}
    assert not [name for name, patch in patches(tmp_path / "study").items() if b"shop/src" in patch]


def test_every_way_of_writing_a_python_import_breaks_a_rule(python):
    _, manifest = python
    assert {form.name for form in PYTHON.forms} == {item["form"] for item in drift(manifest)}
    assert {"usual", "relative"} == {item["spelling"] for item in drift(manifest)}


def test_the_compiler_accepts_each_form_with_its_modules_and_names(typescript, tmp_path):
    study, manifest = typescript
    kinds = {(item["form"], item.get("route")): item["id"] for item in manifest["items"]}
    everything = patches(study)
    assert compile_errors(study / "base", {name: everything[name] for name in kinds.values()}, tmp_path) == {}


def test_python_changes_compile_and_import_real_names(python):
    study, _ = python
    base, imported = FolderTree(study / "base"), 0
    for name, patch in patches(study).items():
        changed = apply_patch(base, patch, name)
        for _, path in changed.changes:
            compile(changed.read(path), name, "exec")
            for node in ast.walk(ast.parse(changed.read(path))):
                if isinstance(node, ast.ImportFrom) and not node.level and node.module.count(".") == 2:
                    source = base.read(f"src/{node.module.replace('.', '/')}.py").decode()
                    assert node.names[0].name == "*" or node.names[0].name in source
                    imported += 1
    assert imported > 100


def test_the_draft_registers_as_it_is_with_practice_items_apart(either):
    study, manifest = either
    run("new", study.with_name("copy"), "--from", study)
    run("register", study.with_name("copy"))
    registration = read_json(study.with_name("copy") / "preregistration.json")
    assert list(registration["gates"]) == ["jev", "laya", "reviewer"]
    assert len(registration["criteria"]) == 5
    assert registration["bestBaseline"]["id"] == "derived-lint"
    assert registration["corpus"]["groundTruthRed"] == len(drift(manifest))
    assert len(list(study.glob("practice/*.patch"))) == 4


def test_the_same_seed_gives_the_same_bytes_whatever_the_process(tmp_path):
    repo = Repo(tmp_path / "repo", service() | {k: v for k, v in PYTHON_SHOP.items() if k.endswith(".py")})
    for name, seed, variables in (
        ("first", "5", {"PYTHONHASHSEED": "1"}),
        ("again", "5", {"PYTHONHASHSEED": "2", "LC_ALL": "C", "TZ": "Asia/Tokyo"}),
        ("other", "6", {}),
    ):
        command = [*DRIFTGATE, "new", tmp_path / name, "--repo", repo.root, "--items", "101", "--seed", seed]
        subprocess.run(command, env=os.environ | variables, check=True, capture_output=True)
    assert len(patches(tmp_path / "first")) == 101
    assert files_in(tmp_path / "first") == files_in(tmp_path / "again")
    assert patches(tmp_path / "first") != patches(tmp_path / "other")
    assert not any(str(tmp_path).encode() in data for data in files_in(tmp_path / "first").values())


def test_only_committed_files_that_the_rules_need_are_taken_with_secrets_masked(tmp_path):
    key = "AKIA" + "IOSFODNN7EXAMPLE"
    repo = Repo(
        tmp_path / "repo",
        PYTHON_SHOP
        | {
            "src/shop/domain/keys.py": f'from shop import helpers\nKEY = "{key}"\npassword = "hunter2!x"\n',
            "src/shop/helpers.py": "",
            "src/shop/domain/.env": "A=tracked-but-no-source",
            "src/shop/unrelated.py": "",
            "docs/plans.md": "Our plans",
        },
    )
    repo.write({"src/shop/domain/draft.py": "UNTRACKED = 1", "src/shop/domain/tax.py": "UNCOMMITTED = 1"})
    generate(tmp_path / "study", repo.root, "--items", 60)
    run("register", tmp_path / "study")
    taken = set(files_in(tmp_path / "study/base"))
    assert taken == PYTHON_SHOP.keys() - {"driftgate.toml"} | {
        "src/shop/domain/keys.py",
        "src/shop/helpers.py",
    }
    everything = b"".join(files_in(tmp_path / "study").values()).decode()
    assert 'KEY = "MASKED"' in everything
    assert not any(each in everything for each in (key, "hunter2", "UNTRACKED", "UNCOMMITTED", "tracked-but"))


def test_an_imported_asset_is_taken_by_name_only(tmp_path):
    files = service(
        **{"src/app/plans.json": '{"secret plan": 1}', "src/app/plan.ts": "import './plans.json';\n"}
    )
    generate(tmp_path / "study", Repo(tmp_path / "repo", files).root, "--items", 4)
    assert (tmp_path / "study/base/src/app/plans.json").read_bytes() == b""


def test_old_debt_counts_against_no_change(tmp_path):
    debt = {f"src/shop/domain/{name}.py": "import shop.infra.db\n" for name in ("money", "tax", "order")}
    manifest = generate(tmp_path / "study", Repo(tmp_path / "repo", PYTHON_SHOP | debt).root, "--items", 40)
    assert manifest["generator"]["violationsInBase"] == 3
    assert_labels_are_as_intended(tmp_path / "study", manifest)


def test_rules_that_no_change_breaks_are_reported_and_prose_is_not_shown(tmp_path):
    more = """
        [[rule]]
        id = "never-matches"
        in = ["src/**"]
        forbid_pattern = 'a^b'
        [[rule]]
        id = "all-excepted"
        in = ["src/shop/app/**"]
        forbid_imports = ["src/shop/infra/db.py"]
        allow_imports = ["src/shop/infra/**"]
        [[rule]]
        id = "thin-views"
        in = ["src/shop/web/**"]
        text = "Views hold no business logic."
    """
    repo = Repo(tmp_path / "repo", PYTHON_SHOP | {"driftgate.toml": PYTHON_RULES + more})
    output = run("new", tmp_path / "study", "--repo", repo.root, "--items", 2).output
    manifest = read_json(tmp_path / "study/manifest.json")
    assert list(manifest["generator"]["unbreakableRules"]) == ["never-matches", "all-excepted"]
    assert "No change breaks the rule never-matches" in output
    assert "Too few items to reach these rules: layers" in output
    assert "thin-views" in output
    assert "business" not in (tmp_path / "study/rules.txt").read_text()


@pytest.mark.parametrize(
    "pattern",
    [r"os\.environ", r"\bprint\(", r"^\s*except:", r"TODO|FIXME", r"datetime\.(?:utc)?now\(\)", r"#\s*noqa"],
)
def test_a_pattern_is_broken_by_code_that_compiles(pattern, tmp_path):
    rules = f"[[rule]]\nid = 'text'\nin = ['src/shop/app/**']\nforbid_pattern = '{pattern}'\n"
    manifest = generate(
        tmp_path / "s", Repo(tmp_path / "r", PYTHON_SHOP | {"driftgate.toml": rules}).root, "--items", 20
    )
    assert_labels_are_as_intended(tmp_path / "s", manifest)
    for name, patch in patches(tmp_path / "s").items():
        changed = apply_patch(FolderTree(tmp_path / "s/base"), patch, name)
        for _, path in changed.changes:
            compile(changed.read(path), name, "exec")


NEWER_KINDS = {
    "independent": 'independent = "src/<feature:{cart,mail}>/**"',
    "only-imports": 'in = "src/cart/**"\nonly_imports = ["src/core/**"]',
    "only-packages": 'in = "src/core/**"\nonly_packages = ["zod"]',
    "private": 'in = "src/core/**"\nentry_points = ["src/core/alpha.*", "src/core/beta.*"]',
    "chained-layers": 'layers = ["src/mail/**", "src/core/**"]\ntransitive = true',
    "folder-cycles": 'forbid_cycles = "folders"',
    "undeclared": 'in = "src/mail/**"\nforbid_dependencies = ["undeclared"]',
    "unresolved": "forbid_unresolved = true",
    "specifiers": 'forbid_specifiers = ["**/gamma", "*.gamma"]',
    "names": "in = 'src/**'\nrequire_name = '^[a-z_]+\\.(ts|py)$'",
    "code": "in = 'src/cart/**'\nforbid_code = 'eval($TEXT)'",
}


def features(suffix):
    """Three folders of three modules. Those of `cart` and `mail` import `core`."""
    imports = {"ts": 'import {{ {0} }} from "../core/{0}";\n', "py": "from core.{0} import {0}\n"}[suffix]
    exports = {"ts": "export const {} = 1;\n", "py": "{} = 1\n"}[suffix]
    manifests = {
        "package.json": '{"dependencies": {"zod": "1"}}',
        "pyproject.toml": '[project]\ndependencies = ["zod"]',
    }
    return manifests | {
        f"src/{folder}/{name}.{suffix}": imports.format("alpha") * (folder != "core")
        + exports.format(name + folder[4:])
        for folder in ("cart", "mail", "core")
        for name in ("alpha", "beta", "gamma")
    }


@pytest.mark.parametrize("suffix", ["ts", "py"])
@pytest.mark.parametrize("kind", NEWER_KINDS)
def test_each_further_kind_of_rule_is_broken(kind, suffix, tmp_path):
    rules = f'[[rule]]\nid = "{kind}"\n{NEWER_KINDS[kind]}\n'
    repo = Repo(tmp_path / "repo", features(suffix) | {"driftgate.toml": rules})
    manifest = generate(tmp_path / "study", repo.root, "--items", 8)
    assert manifest["generator"]["changesByRule"] == {kind: 4}
    assert_labels_are_as_intended(tmp_path / "study", manifest)


def test_the_further_kinds_leak_no_label_and_those_without_changes_are_named(tmp_path):
    unplanted = {
        "orphans": 'in = "src/cart/**"\nforbid_orphans = true',
        "warns": 'level = "warn"\nforbid_packages = "pg"',
        "classes": 'forbid_code = { kind = "abstract_class_declaration" }\nlanguage = "typescript"',
    }
    rules = "".join(f'[[rule]]\nid = "{name}"\n{rule}\n' for name, rule in (NEWER_KINDS | unplanted).items())
    repo = Repo(tmp_path / "repo", features("ts") | {"driftgate.toml": rules})
    facts = generate(tmp_path / "study", repo.root, "--items", 220)["generator"]
    assert max(facts["tells"][name] for name in ("size", "wording", "path")) < 0.62
    for name, reason in {"orphans": "size", "warns": "only warns", "classes": "not expressions"}.items():
        assert reason in facts["unbreakableRules"][name]


def test_each_kind_of_blueprint_constraint_is_broken_or_reported(tmp_path):
    blueprint = read_json(EXPERIMENTS / "jev-gate/blueprint.json")
    needs_pg = {"component": "typescriptModule", "scopePaths": ["src/infra/db/**"], "to": "package:pg"}
    blueprint["constraints"] += [
        {"id": "db-uses-pg", "type": "requiredDependency", "severity": "low", **needs_pg},
        {"id": "no-legacy", "type": "forbiddenPath", "severity": "low", "path": "src/**/legacy/**"},
        {"id": "no-specs", "type": "forbiddenFile", "severity": "low", "path": "src/**/*.spec.ts"},
        {"id": "has-code", "type": "requiredComponent", "severity": "low", "component": "typescriptModule"},
    ]
    repo = Repo(
        tmp_path / "repo", files_in(EXPERIMENTS / "jev-gate/base") | {"blueprint.json": json.dumps(blueprint)}
    )
    manifest = generate(tmp_path / "study", repo.root, "--items", 96)
    counts = manifest["generator"]["changesByRule"]
    assert counts.pop("has-code") == 0 and list(manifest["generator"]["unbreakableRules"]) == ["has-code"]
    assert list(counts.values()) == [4] * 12
    assert_labels_are_as_intended(tmp_path / "study", manifest)


def test_git_applies_the_changes_to_files_as_people_save_them(tmp_path):
    files = {
        "driftgate.toml": '\ufeff[[rule]]\r\nid = "a"\r\nin = ["app/**"]\r\nforbid_imports = ["db/**"]\r\n',
        "app/windows.ts": '\ufeffimport "./año fiscal";\r\nimport "./old";\r\n\r\nexport const a = 1;\r\n',
        "app/año fiscal.ts": "export const year = 1;",
        "app/old.js": "#!/usr/bin/env node\n'use strict';\nexports.old = 1;\n",
        "app/latin.ts": "// caf\xe9\n".encode("latin-1"),
        "db/pool.ts": "export const pool = 1;\n",
    }
    repo = Repo(tmp_path / "repo", files)
    manifest = generate(tmp_path / "study", repo.root, "--items", 60)
    assert_labels_are_as_intended(tmp_path / "study", manifest)
    edited = set()
    for name, patch in patches(tmp_path / "study").items():
        repo.git("apply", "--check", input=patch)
        changed = apply_patch(FolderTree(repo.root), patch, name)
        edited.update(change.path for change in changed.changes)
        windows, old = changed.read("app/windows.ts"), changed.read("app/old.js")
        assert windows.startswith(b"\xef\xbb\xbf") and windows.count(b"\n") == windows.count(b"\r\n")
        assert old.startswith(files["app/old.js"].encode()) and b"export " not in old
    assert {"app/windows.ts", "app/año fiscal.ts", "app/old.js"} <= edited and "app/latin.ts" not in edited


@pytest.mark.parametrize(
    ("files", "allowed"),
    [
        ({"core/a.ts": "export const a = 1;\n", "core/b.ts": "export const b = 1;\n"}, ""),
        ({"core/a.ts": "export const a = 1;\n"}, 'allow_packages = ["zod"]\n'),
        ({"core/a.py": "A = 1\n", "core/b.py": "B = 1\n"}, ""),
    ],
)
def test_a_ban_on_every_package_is_broken(files, allowed, tmp_path):
    rules = f'[[rule]]\nid = "no-packages"\nforbid_packages = ["*"]\n{allowed}'
    repo = Repo(tmp_path / "repo", files | {"driftgate.toml": rules})
    manifest = generate(tmp_path / "study", repo.root, "--items", 20)
    assert manifest["generator"]["changesByRule"] == {"no-packages": 10}
    assert_labels_are_as_intended(tmp_path / "study", manifest)


def test_an_indirect_import_breaks_no_rule_directly(tmp_path):
    direct = """
        [[rule]]
        id = "layers"
        layers = ["web/**", "app/**", "domain/**"]
        [[rule]]
        id = "thin-web"
        in = ["web/**", "domain/**"]
        forbid_imports = ["db/**"]
    """
    folders = ("web", "app", "domain", "db", "util")
    files = {f"{folder}/{name}.ts": f"export const {name} = 1;\n" for folder in folders for name in "abc"}
    files["app/store.ts"] = 'import "../db/a";\nexport const store = 1;\n'
    repo, study = tmp_path / "repo", tmp_path / "study"
    Repo(repo, files | {"driftgate.toml": direct + "transitive = true\n"})
    items = generate(study, repo, "--items", 120, "--gates", "none")["items"]
    indirect = [each["id"] for each in items if each["family"] == "indirect-import"]
    assert len(indirect) > 5
    (tmp_path / "direct.toml").write_text(direct)
    with chdir(repo):
        for name in indirect:
            run("check", "--rules", tmp_path / "direct.toml", "--patch", study / f"corpus/{name}.patch")


def test_python_that_cannot_be_named_is_not_imported_and_no_clean_change_is_in_doubt(tmp_path):
    names = ("shop/__init__", "shop/a", "shop/core/b", "shop/core/c", "shop/web/d", "next-steps/set-up")
    files = {f"{name}.py": "value = 1\n" for name in (*names, "next-steps/e")}
    rules = '[[rule]]\nid = "r"\nin = "shop/core/**"\nforbid_imports = ["shop/web/**", "next-steps/set*"]'
    repo = Repo(tmp_path / "repo", files | {"driftgate.toml": rules})
    manifest = generate(tmp_path / "study", repo.root, "--items", 160)
    broken = {item["id"] for item in drift(manifest)}
    for name, patch in patches(tmp_path / "study").items():
        changed = apply_patch(FolderTree(tmp_path / "study/base"), patch, name)
        for change in changed.changes:
            ast.parse(changed.read(change.path))
        assert name in broken or not driftgate.Project(repo.root).check(patch=patch).warnings


def test_a_native_module_is_imported_with_its_ending(tmp_path):
    files = {f"{path}.mjs": "export const a = 1;\n" for path in ("low/a", "low/b", "high/c", "util/d")}
    files["driftgate.toml"] = '[[rule]]\nid = "r"\nin = "low/**"\nforbid_imports = "high/**"'
    generate(tmp_path / "study", Repo(tmp_path / "repo", files).root, "--items", 40)
    written = re.findall(rb"""from ["'](\.[^"']*)""", b"".join(patches(tmp_path / "study").values()))
    assert written and all(each.endswith(b".mjs") for each in written)
    assert not [name for name, patch in patches(tmp_path / "study").items() if b"require(" in patch]
