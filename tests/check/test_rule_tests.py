"""`driftgate test`."""

import json
from contextlib import chdir

import pytest

import driftgate
from driftgate.rules.kinds import DEMANDS
from tests.support.cli import run
from tests.support.repos import Repo
from tests.support.shop import FILES, RULES

TREES = {
    "ts": {
        "package.json": '{"devDependencies": {"vitest": "1"}}',
        **{f"src/{path}.ts": "" for path in ("high/a", "high/index", "low/a", "low/b")},
        "src/high/b.ts": 'import "../low/a";\nimport "zod";\n',
    },
    "py": {
        "pyproject.toml": '[project]\nname = "x"\ndependencies = []\n[dependency-groups]\ndev = ["pytest"]\n',
        **{f"src/{path}.py": "" for path in ("high/a", "high/__init__", "low/__init__", "low/a", "low/b")},
        "src/high/b.py": "import low.a\nimport zod\n",
    },
}
LOW = 'in = "src/low/**"\n'
BREAKABLE = [
    LOW + 'forbid_imports = "src/high/**"',
    LOW + 'forbid_imports = "src/high/**"\nignore_kinds = ["runtime"]\nlevel = "warn"',
    LOW + 'forbid_imports = "**/*_spec.*"',
    LOW + 'forbid_imports = "src/generated/**"',
    LOW + 'forbid_packages = "scikit-learn"',
    LOW + "only_imports = []",
    LOW + 'only_packages = ["zod"]',
    'layers = ["src/high/**", "src/low/**"]\ntransitive = true',
    'independent = "src/<name>/**"',
    LOW + 'only_importable_by = ["src/other/**"]',
    'in = "src/high/**"\nentry_points = ["src/high/a.*"]',
    "forbid_cycles = true",
    'forbid_cycles = "folders"',
    'forbid_cycles = ["src/high/**", "src/low/**"]',
    'in = "src/high/b.*"\nrequire_imports = "src/low/**"',
    'in = "src/high/b.*"\nrequire_packages = "zod"',
    LOW + "forbid_orphans = true",
    LOW + 'reachable_from = "src/high/**"',
    LOW + 'forbid_dependencies = ["undeclared"]',
    LOW + 'forbid_dependencies = ["dev"]',
    LOW + "forbid_unresolved = true",
    LOW + 'forbid_specifiers = ["../**", "..*"]',
    LOW + 'forbid_names = { specifier = "zod", names = ["any*"] }',
    LOW + 'only_names = { module = "src/high", names = ["api"] }',
    LOW + "require_importers = { at_least = 2 }",
    LOW + 'keep_lazy = "src/<name>/**"\n[[rule.example]]\npath = "src/low/x.ts"\nexpect = "fail"\n'
    'code = "import(\'../high/y\'); import \'../high/y\';"\nfiles = { "src/high/y.ts" = "" }',
    'forbid_files = "**/legacy/**"',
    LOW + "require_name = '^[a-z_]+\\.'",
    LOW + "forbid_pattern = 'env\\.[A-Z]+\\b'",
    LOW + "forbid_code = 'fetch($$$ARGS)'",
]


def results(folder):
    return [(each.example, each.status, each.message) for each in driftgate.Project(folder).test()]


def example(path, code, expect, more=""):
    return f"[[rule.example]]\npath = '{path}'\ncode = '{code}'\nexpect = '{expect}'\n{more}\n"


@pytest.mark.parametrize("language", TREES)
def test_every_kind_of_rule_is_shown_to_be_able_to_fail(tmp_path, language):
    assert [key for key in DEMANDS if not any(f"{key} =" in rule for rule in BREAKABLE)] == ["text"]
    rules = "".join(f'[[rule]]\nid = "{number}"\n{rule}\n' for number, rule in enumerate(BREAKABLE))
    repo = Repo(tmp_path, TREES[language] | {"driftgate.toml": rules, ".gitignore": "generated/\n"})
    tests = driftgate.Project(tmp_path).test()
    assert sum(each.example is None for each in tests) == len(BREAKABLE)
    assert [BREAKABLE[int(each.rule)] for each in tests if each.status != "passed"] == []
    assert repo.git("status", "--porcelain") == b""


@pytest.mark.parametrize(
    "rule",
    [
        'in = "src/lwo/**"\nforbid_imports = "src/high/**"',
        'in = "src/lwo/**"\nforbid_pattern = "x"',
        LOW + 'except = "src/**"\nforbid_packages = "pg"',
        LOW + 'forbid_imports = "src/hihg/**"',
        LOW + 'forbid_imports = "src/high/a.ts"\nallow_imports = "src/high/**"',
        LOW + 'forbid_imports = "src/high/**"\nallow_edges = [{ from = "src/**", to = "src/**" }]',
        LOW + 'forbid_packages = "pg"\nallow_packages = "pg"',
        'layers = ["src/**", "src/low/**"]',
    ],
)
def test_a_rule_that_cannot_fail_fails_the_test(tmp_path, rule):
    Repo(tmp_path, TREES["ts"] | {"driftgate.toml": f'[[rule]]\nid = "idle"\n{rule}\n'})
    with chdir(tmp_path):
        assert run("test", exit_code=1).stdout.startswith("FAIL [idle] cannot fail: ")


def test_examples_run_against_the_real_tree(tmp_path):
    bad = 'import "../infra/db";'
    examples = [
        example("src/domain/a.ts", bad, "fail"),
        example("src/domain/a.ts", 'import "./order";', "pass"),
        example("src/domain/a.ts", 'import "../infra/new";', "fail", 'files = { "src/infra/new.ts" = "" }'),
        example("src/domain/old.ts", bad, "fail"),
        example("src/domain/a.ts", bad, "pass"),
        example("src/domain/a.ts", 'import "./order";', "fail"),
        example("src/http/a.ts", bad, "fail"),
        example("src/domain/a.ts", "`", "pass"),
        example("src/domain", "", "pass"),
    ]
    Repo(tmp_path, FILES | {"src/domain/old.ts": bad, "driftgate.toml": RULES + "".join(examples)})
    found = results(tmp_path)
    assert [status for _, status, _ in found] == ["passed"] * 4 + ["failed"] * 5 + ["passed"]
    assert found[4][2].startswith('should pass, but src/domain/a.ts:1: imports "../infra/db"')
    assert "asks nothing" in found[6][2] and "cannot be read" in found[7][2]
    assert found[-1] == (None, "passed", "can fail: example 1 breaks it")
    with chdir(tmp_path):
        assert json.loads(run("test", "--json", exit_code=1).stdout)["verdict"] == "fail"


def test_what_cannot_be_tested_is_said_and_does_not_fail(tmp_path):
    prose = '[[rule]]\nid = "words"\ntext = "Errors say what to do."\n' + example("a.ts", "x", "fail")
    by_kind = '[[rule]]\nid = "no-classes"\nforbid_code = { kind = "class_declaration" }\n'
    repo = Repo(tmp_path, FILES | {"driftgate.toml": by_kind + prose})
    with chdir(tmp_path):
        lines = run("test").stdout.splitlines()
    assert lines[0].startswith("skip [no-classes] no violation could be planted")
    assert lines[1].startswith("skip [words] example 1: only a model")
    assert lines[2] == "0 passed, 0 failed, 2 skipped."
    repo.write({"driftgate.toml": prose + example("a.ts", "y", "pass") + example("a.ts", "z", "pass")})
    with chdir(tmp_path):
        skipped, summary = run("test").stdout.splitlines()
    assert (skipped.startswith("skip [words] examples 1 to 3:"), summary[-10:]) == (True, "3 skipped.")
    repo.write({"driftgate.toml": by_kind + example("a.ts", "class A {}", "fail")})
    assert [status for _, status, _ in results(tmp_path)] == ["passed", "passed"]


def test_each_demand_of_a_rule_must_be_able_to_fail(tmp_path):
    rule = '[[rule]]\nid = "two"\nforbid_imports = "nowhere/**"\nforbid_pattern = "TODO"\n'
    Repo(tmp_path, FILES | {"driftgate.toml": rule + example("a.ts", "// TODO", "fail")})
    assert [status for _, status, _ in results(tmp_path)] == ["passed", "failed", "passed"]


def test_each_demand_of_a_rule_is_named(tmp_path):
    rule = f'[[rule]]\nid = "a"\n{LOW}forbid_packages = "pg"\nforbid_unresolved = true\n'
    Repo(tmp_path, TREES["ts"] | {"driftgate.toml": rule})
    [first, second] = (message for _, _, message in results(tmp_path))
    assert "package pg" in first and "leads nowhere" in second
