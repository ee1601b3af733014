"""Ordinary work on a project whose domain must not import its infrastructure."""

import json

import pytest

from tests.support.peers import shared
from tests.support.repos import Repo
from tests.support.shop import BAD_IMPORT, FILES, RULES, check, found, modes, refusal, warned

A, B, DB, ORDER = "src/domain/a.ts", "src/domain/b.ts", "src/infra/db.ts", "src/domain/order.ts"
TOML = "driftgate.toml"
UNRELATED = {"README": "a change"}


def kinds(folder, *flags):
    return [kind for kind, _ in warned(folder, *flags)]


def passes_quietly(repo, change):
    for flags in modes(repo, change):
        assert warned(repo.root, *flags) == []


def test_a_file_under_except_is_deleted_and_later_its_entry(repo):
    repo.commit({TOML: RULES + f'except = ["{A}"]\n', A: BAD_IMPORT})
    for change in ({A: None}, UNRELATED):
        for flags in modes(repo, change):
            [(kind, message)] = warned(repo.root, *flags)
            assert (kind, A in message) == ("stale-rule", True)
    assert kinds(repo.root, "--all") == ["stale-rule"]
    passes_quietly(repo, {TOML: RULES})


def test_the_last_file_of_a_forbidden_folder_is_deleted(repo):
    repo.commit({TOML: RULES + RULES.replace("domain-is", "http-is").replace("src/domain", "src/http")})
    for change in ({DB: None}, UNRELATED):
        for flags in modes(repo, change):
            assert kinds(repo.root, *flags) == ["stale-rule"]  # once, though two rules name the folder


def test_files_can_be_forbidden_before_any_exists(repo):
    for flags in modes(repo, {TOML: RULES.replace('"src/infra/**"', '"src/infra/**", "**/*.spec.ts"')}):
        check(repo.root, *flags)
    repo.write({"src/http/a.spec.ts": "", A: 'import "../http/a.spec";'})
    assert found(repo.root) == [f"{A}:1"]


def test_ignored_generated_code_is_no_stale_glob_with_or_without_a_build(repo):
    repo.commit({".gitignore": "src/generated\n", TOML: RULES.replace("src/infra", "src/generated")})
    assert warned(repo.root) == []
    repo.write({"src/generated/client.ts": ""})
    assert warned(repo.root) == warned(repo.root, "--all") == []


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        (RULES.replace("forbid_imports", "forbid_import"), 'Did you mean "forbid_imports"'),
        (RULES.replace("domain/", "domian/"), 'Did you mean "src/domain/**"'),
        (
            RULES + '[[rule]]\nid = "l"\nlayers = ["src/htpp/**", "src/domain/**"]',
            'Did you mean "src/http/**"',
        ),
        ("[[rule]", "not valid TOML"),
    ],
    ids=["key", "in", "layers", "syntax"],
)
def test_a_slip_in_the_rule_file_is_stopped_and_its_revert_passes(repo, slip, words):
    for flags in modes(repo, {TOML: slip}):
        assert words in refusal(repo.root, *flags)
    for flags in modes(repo, {TOML: RULES}):
        check(repo.root, *flags)


def test_a_change_that_mends_the_rule_file_is_held_to_the_mended_rules(repo):
    repo.commit({TOML: "[[rule]"})
    repo.write({TOML: RULES})
    assert kinds(repo.root) == ["loosened"]
    repo.write({A: BAD_IMPORT})
    assert found(repo.root) == [f"{A}:1"]


def test_the_governed_folder_is_renamed_and_the_warning_gives_the_edit_that_mends_the_rule(repo):
    for flags in modes(repo, {ORDER: None, "src/core/order.ts": FILES[ORDER]}):
        [(_, message)] = warned(repo.root, *flags)
        assert message.endswith('replace "src/domain/**" with "src/core/**".')
    repo.commit(UNRELATED)
    for flags in (["--all"], []):
        assert warned(repo.root, *flags) == [("stale-rule", message)]
    passes_quietly(repo, {TOML: RULES.replace("src/domain/**", "src/core/**")})


def test_deleting_the_rule_file_is_stopped(repo):
    for flags in modes(repo, {TOML: None}):
        assert "deletes the rule file" in refusal(repo.root, *flags)


def test_dropping_a_key_passes_and_is_named(repo):
    for flags in modes(repo, {TOML: RULES.replace('forbid_imports = ["src/infra/**"]\n', "")}):
        assert warned(repo.root, *flags) == [
            (
                "loosened",
                'this change loosens the rules: `forbid_imports` is removed (it was "src/infra/**").',
            )
        ]


def test_a_file_moves_to_the_forbidden_folder_and_imports_its_new_neighbours(repo):
    body = "export const a = 1;\nexport const b = 2;\n"
    repo.commit({"src/domain/repo.ts": body})
    passes_quietly(repo, {"src/domain/repo.ts": None, "src/infra/repo.ts": 'import "./db";\n' + body})


def python_package(web, infra):
    return {
        TOML: f'[[rule]]\nid = "r"\nin = "shop/{web}/**"\nforbid_imports = "shop/{infra}/**"\n',
        "shop/__init__.py": "",
        f"shop/{web}/__init__.py": "",
        f"shop/{web}/admin/__init__.py": "",
        f"shop/{web}/views.py": f"import shop.{infra}\nfrom shop.{infra} import db\nVIEW = 1\nPAGE = 2\n",
        f"shop/{infra}/__init__.py": "",
        f"shop/{infra}/db.py": "POOL = 1\n",
    }


def test_two_folders_with_empty_init_files_are_renamed_together_with_their_rule(tmp_path):
    before = python_package("web", "infra")
    passes_quietly(Repo(tmp_path / "shop", before), dict.fromkeys(before) | python_package("api", "storage"))


@pytest.mark.parametrize("text", ["# Copyright 2020 The Shop\n", '"""Copyright 2020 The Shop."""\n', ""])
def test_an_init_file_that_says_nothing_is_not_the_rename_of_another(tmp_path, text):
    old, new = "shop/infra/old/__init__.py", "shop/infra/new/__init__.py"
    repo = Repo(
        tmp_path, python_package("web", "infra") | {old: text, "shop/web/a.py": "import shop.infra.old"}
    )
    repo.write({old: None, new: text, "shop/web/a.py": "import shop.infra.new"})
    assert found(repo.root) == ["shop/web/a.py:1"]
    assert check(repo.root, exit_code=1)["changedFiles"] == 3


def test_splitting_an_old_import_and_requoting_an_old_match_add_nothing(repo):
    rules = RULES + "forbid_pattern = 'process\\.env'\n"
    repo.commit({TOML: rules, A: 'import { db, type Row } from "../infra/db";\nprocess.env["HOME"];\n'})
    split = "import { db } from '../infra/db';\nimport type { Row } from '../infra/db';\n"
    passes_quietly(repo, {A: split + "process.env['HOME'];\n"})


def test_a_helper_that_loads_by_name_does_not_break_a_transitive_rule(tmp_path):
    files = python_package("web", "infra")
    helper = "from importlib import import_module\ndef load(name):\n    return import_module(name)\n"
    repo = Repo(tmp_path, files | {TOML: files[TOML] + "transitive = true\n", "shop/plugins.py": helper})
    repo.write({"shop/web/a.py": "from shop import plugins\n"})
    check(repo.root)


def test_an_import_that_cannot_be_told_warns_its_author_only_unless_the_rule_blocks_it(repo):
    for flags in modes(repo, {A: "import(name);\n"}):
        assert kinds(repo.root, *flags) == ["unverified"]
    passes_quietly(repo, {A: "// edited\nimport(name);\n"})
    repo.commit({TOML: RULES + 'unverified = "block"\n'})
    repo.write({B: "import(name);\n"})
    assert found(repo.root) == [f"{B}:1"]


@pytest.mark.parametrize("code", ["import(`../infra/${name}`);", 'import "https://esm.sh/pg";'])
def test_a_computed_path_and_a_web_address_are_imports(repo, code):
    repo.write({A: code})
    assert found(repo.root) == [f"{A}:1"]


def test_python_packages_by_the_names_that_they_are_installed_under(tmp_path):
    rules = (
        '[[rule]]\nid = "r"\nforbid_packages = ["SQLAlchemy", "PyYAML", "psycopg2-binary", "scikit-learn"]\n'
    )
    repo = Repo(tmp_path, {TOML: rules, "shop/__init__.py": ""})
    repo.write({"shop/a.py": "import sqlalchemy\nimport yaml\nimport psycopg2\nimport sklearn\n"})
    assert found(repo.root) == [f"shop/a.py:{line}" for line in (1, 2, 3, 4)]


def test_a_package_name_that_may_match_no_import_is_a_warning_until_one_matches(tmp_path):
    rules = '[[rule]]\nid = "r"\nforbid_packages = "Acme-Billing-Client"\n'
    repo = Repo(tmp_path, {TOML: rules, "shop/__init__.py": ""})
    repo.write({"shop/a.py": "import billing\n"})
    for flags in ([], ["--all"]):
        [(kind, message)] = warned(repo.root, *flags)
        assert (kind, "Acme-Billing-Client" in message) == ("unverified", True)
    repo.write({"shop/a.py": "import acme_billing_client\n"})
    assert check(repo.root, exit_code=1)["warnings"] == []


@pytest.mark.parametrize(
    ("glob", "words"),
    [
        ("src/domain", 'Did you mean "src/domain/**"'),
        ("src/Domain/", 'Did you mean "src/domain/**"'),
        ("src\\domain\\**", 'Did you mean "src/domain/**"'),
        ("domain/**", 'Did you mean "**/domain/**"'),
        ("src.domain", 'Did you mean "src/domain/**"'),
        ("*.toml", "no file in a language that driftgate reads"),
        ("lib/<name>/**", "matches no file"),
        ("re:^lib/", "matches no file"),
    ],
)
def test_whoever_writes_a_glob_that_governs_nothing_is_told_why(repo, glob, words):
    repo.write({TOML: RULES.replace('"src/domain/**"', f"'{glob}'")})
    assert words in refusal(repo.root)


@pytest.mark.parametrize(
    ("line", "stale"),
    [
        ("except = 'x/**'", 1),
        ("allow_imports = 'x/**'", 1),
        ("layers = ['src/**', 'x/**']", 1),
        ("allow_edges = [{from = 'x/**', to = 'y/**'}]", 2),
        ("only_imports = ['src/**', '!src/x/**']", 1),
        ("only_imports = ['src/<name>/**', '!src/http/**', 're:infra', 'src/{x,infra}/*.ts']", 0),
        ("forbid_files = '**/*.js'\nforbid_specifiers = '../../**'", 0),
    ],
)
def test_every_key_with_paths_can_go_stale(repo, line, stale):
    repo.commit({TOML: RULES + line})
    assert kinds(repo.root) == ["stale-rule"] * stale


def test_a_converted_rule_mentions_only_the_globs_that_the_change_empties(repo):
    rules = (
        RULES.replace('"src/domain/**"', '"src/domain/**", "lib/**"')
        + 'source = "x"\nexcept = "**/*.stories.*"'
    )
    repo.commit({TOML: None})
    passes_quietly(repo, {TOML: rules})
    repo.write({DB: None})
    assert kinds(repo.root) == ["stale-rule"]
    repo.commit()
    assert kinds(repo.root) == []
    repo.commit({ORDER: None})
    assert kinds(repo.root) == ["stale-rule"] * 2


def test_a_waiver_lets_an_import_through_and_is_named_once(repo):
    for flags in modes(repo, {A: "// driftgate-allow domain-is-pure: until the port exists\n" + BAD_IMPORT}):
        [(kind, message)] = warned(repo.root, *flags)
        assert (kind, "until the port exists" in message) == ("waiver", True)
    passes_quietly(repo, UNRELATED)


@pytest.mark.parametrize("number", range(23))
def test_inputs_from_other_tools_bug_reports(tmp_path, number):
    cases = json.loads(shared("cases.json").read_bytes())
    assert len(cases) == 23
    repo = Repo(tmp_path, cases[number]["base"])
    repo.write(cases[number]["change"])
    check(repo.root, exit_code=cases[number]["exit"])
