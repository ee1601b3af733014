"""A change moves files that a rule names, and leaves the rule as it was."""

import re

import pytest

from tests.support.repos import Repo
from tests.support.shop import check, found, warned

TOML = "driftgate.toml"
LAYERS = '[[rule]]\nid = "r"\nlayers = ["web/**", "core.ts"]\n'
CODE = "export const a = 1;\nexport const b = 2;\n"
UPWARD = 'import "../web/page";\n'
SPLITS = [
    {"core.ts": None, "core/index.ts": 'export * from "./inner";\n', "core/inner.ts": CODE},
    {"core.ts": None, "core/index.ts": CODE},
    {"core.ts": None, "core/index.ts": "export class Rewritten {}\n"},
]


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path, {TOML: LAYERS, "web/page.ts": "", "core.ts": CODE})


@pytest.mark.parametrize("split", SPLITS)
def test_the_advice_for_a_split_file_keeps_all_of_its_folder_under_the_rule(repo, split):
    repo.write(split)
    [(_, advice)] = warned(repo.root)
    old, new = re.search(r'replace "(.*)" with "(.*)"', advice).groups()
    repo.write({TOML: LAYERS.replace(old, new)})
    assert warned(repo.root) == []
    repo.write({"core/other.ts": UPWARD})
    assert found(repo.root) == found(repo.root, "--all") == ["core/other.ts:1"]


@pytest.mark.parametrize("move", [*SPLITS, {"core.ts": None, "lib/core.ts": CODE}])
def test_a_violation_that_comes_with_the_move_is_a_warning(repo, move):
    path = next(path for path, text in move.items() if text)
    repo.write(move | {path: move[path] + UPWARD})
    warnings = check(repo.root)["warnings"]
    assert [(each["kind"], each["path"]) for each in warnings] == [("unverified", path), ("stale-rule", TOML)]
    check(repo.root, "--all")


def test_an_old_violation_that_only_moves_is_no_news(repo):
    repo.commit({"core.ts": CODE + UPWARD.replace("..", ".")})
    repo.write({"core.ts": None, "lib/core.ts": CODE + UPWARD})
    assert [kind for kind, _ in warned(repo.root)] == ["stale-rule"]


def test_a_stranded_exception_does_not_fail_the_next_change(tmp_path):
    rules = """[[rule]]
        id = "r"
        layers = ["web/**", "core/**"]
        transitive = true
        allow_edges = [{ from = "lib/old.ts", to = "web/page.ts" }]
    """
    files = {"web/page.ts": "", "lib/old.ts": UPWARD, "lib/other.ts": UPWARD + CODE}
    repo = Repo(tmp_path, files | {TOML: rules, "core/a.ts": 'import "../lib/old";\n'})
    repo.write({"lib/old.ts": None, "lib/new.ts": UPWARD, "core/a.ts": 'import "../lib/new";\n'})
    check(repo.root)
    repo.commit()
    repo.write({"core/b.ts": 'import "./a";\n'})
    assert [kind for kind, _ in warned(repo.root)] == ["unverified", "stale-rule"]
    repo.write({"core/c.ts": UPWARD, "core/d.ts": 'import "../lib/other";\n'})
    assert found(repo.root) == ["core/c.ts:1", "core/d.ts:1"]
    repo.commit({TOML: rules.partition("allow_edges")[0]})
    repo.write({"core/e.ts": 'import "./a";\n'})
    assert found(repo.root) == ["core/e.ts:1"]


def test_only_files_that_a_rule_asks_something_of_are_said_to_be_unread(repo):
    repo.commit({TOML: LAYERS.replace("core.ts", "core*")})
    repo.write({"native/a.rs": ""})
    assert warned(repo.root) == []
    repo.write({"core.rs": ""})
    assert [kind for kind, _ in warned(repo.root)] == ["unverified"]


def advice_in(repo):
    [(_, message)] = warned(repo.root)
    return re.search(r'replace "(.*)" with "(.*)"', message).groups()


def test_a_converted_rule_goes_on_saying_where_a_layer_went(repo):
    banning = '[[rule]]\nid = "s"\nsource = "x"\nforbid_imports = ["db/**", "never/**"]\n'
    repo.commit({TOML: f'{LAYERS}source = "x"\n{banning}', "db/a.ts": "export class Pool {}\n"})
    repo.git("mv", "db", "store")
    assert advice_in(repo) == ("db/**", "store/**")
    repo.commit()
    repo.git("mv", "core.ts", "base.ts")
    repo.commit()
    assert advice_in(repo) == ("core.ts", "base.ts")


@pytest.mark.parametrize(
    ("glob", "move", "advised"),
    [
        ("core{.ts,/**}", ("core.ts", "base.ts"), "base{.ts,/**}"),
        ("lib/**", ("lib/a.ts", "lib.ts"), "lib.ts"),
    ],
)
def test_a_module_is_followed_however_it_is_spelled(repo, glob, move, advised):
    rules = LAYERS.replace("core.ts", glob)
    repo.commit({TOML: rules, "lib/a.ts": "export class A {}\n"})
    repo.git("mv", *move)
    assert advice_in(repo) == (glob, advised)
    repo.write({TOML: rules.replace(glob, advised)})
    assert warned(repo.root) == []


def test_a_layer_that_leaves_the_governed_files_is_told_so(repo):
    repo.commit({TOML: f'{LAYERS}in = ["web/**", "*.ts"]\n', "main.ts": ""})
    repo.write({"core.ts": None, "lib/core.ts": CODE})
    assert warned(repo.root)[0][1].endswith("They have also left the rule's `in`.")


@pytest.mark.parametrize("split", SPLITS[:2])
def test_an_exception_for_one_file_does_not_become_one_for_a_folder_unseen(repo, split):
    rules = '[[rule]]\nid = "r"\nforbid_imports = "web/**"\nexcept = "core.ts"\n'
    repo.commit({TOML: rules})
    repo.write(split | {TOML: rules.replace("core.ts", "core/**")})
    assert [kind for kind, _ in warned(repo.root)] == ["loosened"]


def test_an_exception_may_follow_its_file_a_commit_later(repo):
    rules = f'{LAYERS}allow_edges = [{{ from = "core.ts", to = "web/page.ts" }}]\n'
    repo.commit({TOML: rules, "web/page.ts": "export class Page {}\n"})
    repo.git("mv", "web/page.ts", "web/view.ts")
    repo.commit()
    repo.write({TOML: rules.replace("page", "view")})
    assert warned(repo.root) == []


def test_the_pieces_of_a_split_file_share_its_old_chains(tmp_path):
    rules = '[[rule]]\nid = "r"\nin = "core/**"\nforbid_packages = ["pg", "redis"]\ntransitive = true\n'
    code = "from pg import a, b\nx = 1\n"
    repo = Repo(tmp_path, {TOML: rules, "core/db.py": code})
    repo.write(
        {"core/db.py": None, "core/db/inner.py": code, "core/db/__init__.py": "from .inner import x\n"}
    )
    check(repo.root)
    assert found(repo.root, "--all").count("core/db/__init__.py:1") == 1
    repo.write({"core/db/other.py": "import redis\n"})
    assert found(repo.root) == ["core/db/other.py:1"]


def test_a_violation_that_comes_with_the_mending_of_a_stale_glob_is_a_warning(repo):
    repo.commit({"core.ts": None, "lib/core.ts": CODE})
    repo.write({"lib/core.ts": CODE + UPWARD, TOML: LAYERS.replace("core.ts", "lib/core.ts")})
    assert [(each["kind"], each["path"]) for each in check(repo.root)["warnings"]] == [
        ("unverified", "lib/core.ts")
    ]


def test_a_new_rule_warns_of_what_its_own_change_adds_and_of_nothing_older(repo):
    repo.commit({"web/old.ts": 'import "pg";\n'})
    rule = '[[rule]]\nid = "no-pg"\nforbid_packages = "pg"\n'
    repo.write({TOML: LAYERS + rule, "web/old.ts": CODE + 'import "pg";\n', "web/new.ts": 'import "pg";\n'})
    assert [(each["rule"], each["path"]) for each in check(repo.root)["warnings"]] == [
        ("no-pg", "web/new.ts")
    ]


def test_an_exception_that_follows_its_folder_loosens_nothing(tmp_path):
    rules = '[[rule]]\nid = "r"\nforbid_packages = "pg"\nexcept = "db/**"\n'
    repo = Repo(tmp_path, {TOML: rules, "db/a.ts": 'import "pg";\n', "b.ts": ""})
    repo.write({"db/a.ts": None, "store/a.ts": 'import "pg";\n', TOML: rules.replace("db/", "store/")})
    assert warned(repo.root) == []


def test_a_layer_that_moves_inside_a_higher_one_is_not_lost_in_silence(repo):
    rules = LAYERS.replace("core.ts", "web/core.ts")
    repo.commit({"core.ts": None, "web/core.ts": CODE, TOML: rules})
    [(kind, advice)] = warned(repo.root, "--all")
    assert kind == "stale-rule"
    [entry] = re.findall(r'ends in (".*")', advice)
    repo.commit({TOML: rules.replace('"web/**"', f'["web/**", {entry}]')})
    assert warned(repo.root, "--all") == []
    repo.write({"web/core.ts": CODE + UPWARD})
    assert found(repo.root) == ["web/core.ts:3"]


@pytest.mark.parametrize(
    ("demand", "is_told"),
    [
        ('layers = ["web/**", "core.ts"]', True),
        ('layers = ["web/**", "core.ts", "new*"]', False),
        ('in = "web/**"\nforbid_imports = "core.ts"', True),
        ('forbid_packages = "pg"\nallow_edges = [{ from = "core.ts", to_packages = "pg" }]', True),
        ('in = "web/**"\nonly_imports = "core.ts"', False),
    ],
)
def test_code_that_leaves_a_named_file_behind_a_re_export(repo, demand, is_told):
    repo.commit({TOML: f'[[rule]]\nid = "r"\n{demand}\n', "newer.ts": ""})
    repo.write({"core.ts": 'export * from "./new";\n', "new.ts": CODE})
    assert ['has moved to "new.ts"' in message for _, message in warned(repo.root)] == [True] * is_told
