"""Old violations stay old through ordinary refactoring, and new ones are seen however they are written."""

import json
from contextlib import chdir

import pytest

from tests.support.cli import run
from tests.support.shop import BAD_IMPORT, RULES, check, found, warned

A, DB, TOML = "src/domain/a.ts", "src/infra/db.ts", "driftgate.toml"
OLD = BAD_IMPORT + 'export const a = "a";\nexport const b = db + 2;\n'
POOL = "export const db = 1;\n"


def rule(demand):
    return f'[[rule]]\nid = "r"\nin = "src/domain/**"\n{demand}\n'


@pytest.mark.parametrize(
    "change",
    [
        {A: None, "src/domain/a.mts": BAD_IMPORT + "export class Rewritten {}\n"},
        {A: None, "src/domain/a/index.ts": 'import "../../infra/db";\n'},
        {A: None, "src/domain/x/b.ts": OLD.replace('"', "'").replace(";", "").replace("../", "../../")},
        {DB: None, "src/infra/db/pool.ts": POOL, "src/infra/db/index.ts": 'export * from "./pool";\n'},
        {A: 'export * from "./b";\n', "src/domain/b.ts": OLD},
        {DB: 'export * from "./pool";\n', "src/infra/pool.ts": POOL, A: OLD.replace("/db", "/pool")},
    ],
    ids=[
        "another ending",
        "grown into a folder",
        "moved and formatted",
        "target split up",
        "shim",
        "target's shim",
    ],
)
def test_a_reworked_file_keeps_its_old_violation(repo, change):
    repo.commit({A: OLD})
    repo.write(change)
    assert warned(repo.root) == []
    assert len(found(repo.root, "--all")) == 1


@pytest.mark.parametrize("code", [BAD_IMPORT, 'import.meta.glob("../infra/*.ts");\n'])
def test_an_old_import_that_comes_to_lead_to_one_more_file_adds_nothing(repo, code):
    repo.commit({A: code, "package.json": json.dumps({"dependencies": {"react-native": "*"}})})
    repo.write({"src/infra/db.ios.ts": ""})
    assert warned(repo.root) == []
    assert len(found(repo.root, "--all")) == 2


def test_one_more_module_in_an_old_python_import_is_new(repo):
    repo.commit({"src/infra/a.py": "", "src/infra/b.py": "", "src/domain/a.py": "from infra import a\n"})
    repo.write({"src/domain/a.py": "from infra import a, b\n"})
    assert found(repo.root) == ["src/domain/a.py:1"]


def test_a_copy_of_a_file_that_stays_is_new(repo):
    repo.commit({A: OLD})
    repo.write({A: OLD + "export const c = 3;\n", "src/domain/b.ts": OLD})
    assert found(repo.root) == ["src/domain/b.ts:1"]


@pytest.mark.parametrize(
    "data", [b'<?xml version="1.0"?>\n<TS>Don\'t</TS>\n', b"G@\0`".ljust(188, b"\xff") * 3]
)
def test_a_translation_or_a_video_that_ends_in_ts_is_no_script(repo, data):
    repo.write({A: data})
    assert warned(repo.root) == []


def test_a_rewritten_file_answers_for_a_new_target(repo):
    repo.commit({A: OLD, "src/infra/mail.ts": ""})
    repo.write({A: None, "src/domain/a.mts": BAD_IMPORT + 'import "../infra/mail";\n'})
    assert found(repo.root) == ["src/domain/a.mts:2"]


def test_a_rule_is_renamed_together_with_its_waivers(repo):
    waived = "// driftgate-allow domain-is-pure: until billing moves\n" + BAD_IMPORT
    repo.commit({A: waived})
    repo.write({TOML: RULES.replace("domain-is-pure", "pure"), A: waived.replace("domain-is-pure", "pure")})
    assert [kind for kind, _ in warned(repo.root)] == ["waiver"]
    repo.write({"src/domain/b.ts": BAD_IMPORT})
    assert found(repo.root) == ["src/domain/b.ts:1"]


@pytest.mark.parametrize(
    ("argument", "status"),
    [
        ('__dirname + "/../infra/db"', 1),
        ("`${__dirname}/../infra/db`", 1),
        ('path.join(__dirname, "..", "infra", "db")', 1),
        ('resolve(\n  import.meta.dirname,\n  "../infra",\n  name,\n)', 1),
        ('path.join(__dirname, "order")', 0),
        ('path.join(__dirname, "plugins", name)', 0),
    ],
)
def test_a_path_that_is_built_on_the_files_own_folder(repo, argument, status):
    repo.write({A: f"require({argument});\n"})
    assert check(repo.root, exit_code=status)["warnings"] == []


@pytest.mark.parametrize(
    "argument", ['path.join(__dirname, "x", name, "..")', 'path.join(__dirname, "x").replace(a, b)']
)
def test_such_a_path_that_may_lead_anywhere_is_unverified(repo, argument):
    repo.write({A: f"require({argument});\n"})
    assert [kind for kind, _ in warned(repo.root)] == ["unverified"]


def test_a_worker_imports_scripts(repo):
    repo.write({"src/domain/worker.js": 'importScripts("vendor.js", "../infra/db.js");\n'})
    assert found(repo.root) == ["src/domain/worker.js:1"]


def test_a_linked_folder_needs_no_manifest(repo):
    repo.commit({"package.json": json.dumps({"dependencies": {"store": "link:./src/infra"}})})
    repo.write({A: 'import "store/db";\n'})
    assert found(repo.root) == [f"{A}:1"]


@pytest.mark.parametrize("demand", ["forbid_unresolved = true", 'only_imports = "src/*.gen.ts"'])
def test_generated_code_may_be_imported_before_and_after_a_build(repo, demand):
    repo.commit({TOML: rule(demand), ".gitignore": "*.gen.ts\n"})
    for build in ({}, {"src/routes.gen.ts": ""}):
        repo.write({A: 'import "../routes.gen.js";\n', **build})
        assert warned(repo.root) == warned(repo.root, "--all") == []
    repo.write({A: 'import "../routes.js";\n'})
    assert found(repo.root) == [f"{A}:1"]


def test_a_module_that_protoc_writes_can_be_forbidden(repo):
    files = {"src/domain/a.py": "", "src/api/__init__.py": "", ".gitignore": "*_pb2.py\n"}
    repo.commit({TOML: rule('forbid_imports = "**/*_pb2.py"'), **files})
    repo.write({"src/domain/a.py": "from api import version\n"})
    assert warned(repo.root) == []
    repo.write({"src/domain/a.py": "from api import orders_pb2\n"})
    assert found(repo.root) == ["src/domain/a.py:1"]


def test_a_package_that_is_mapped_to_a_folder(repo):
    mapping = '[tool.setuptools.package-dir]\nstore = "src/infra"\n'
    repo.commit({"pyproject.toml": mapping, "src/infra/__init__.py": "", "src/infra/sql.py": ""})
    repo.write({"src/domain/a.py": "import store.sql\n"})
    assert found(repo.root) == ["src/domain/a.py:1"]


@pytest.mark.parametrize(
    "manifest",
    [
        {"requirements.txt": "-r deps/base.txt\n"},
        {"pyproject.toml": '[tool.setuptools.dynamic]\ndependencies = { file = "deps/base.txt" }\n'},
    ],
)
def test_dependencies_in_an_included_file(repo, manifest):
    files = {"deps/base.txt": "httpx\n-r base.txt\n", "requirements-dev.txt": "-r deps/tools.txt\n"}
    demand = rule('forbid_dependencies = ["undeclared", "dev"]')
    repo.commit({TOML: demand, "deps/tools.txt": "ruff\n", **files, **manifest})
    repo.write({"src/domain/a.py": "import httpx\nimport ruff\nimport numpy\n"})
    assert found(repo.root) == ["src/domain/a.py:2", "src/domain/a.py:3"]
    repo.commit()
    repo.write({"deps/base.txt": "numpy\n"})
    assert found(repo.root) == ["src/domain/a.py:1"]


@pytest.mark.parametrize("transitive", ["true", "false"])
@pytest.mark.parametrize(
    "change",
    [
        {A: None, "src/domain/b.ts": OLD},
        {DB: None, "src/infra/pool.ts": POOL, A: OLD.replace("/db", "/pool")},
        {DB: None, "src/infra/db/pool.ts": POOL, "src/infra/db/index.ts": 'export * from "./pool";\n'},
        {A: 'export * from "./b";\n', "src/domain/b.ts": OLD},
    ],
    ids=["importer", "target", "target split up", "shim"],
)
def test_an_import_that_was_allowed_by_name_may_move_but_no_other_comes_with_it(repo, change, transitive):
    exception = f'allow_edges = [{{from = "{A}", to = "{DB}"}}]\ntransitive = {transitive}'
    repo.commit({A: OLD, DB: POOL, TOML: rule(f'forbid_imports = "src/infra/**"\n{exception}')})
    repo.write(change)
    check(repo.root)
    repo.write({"src/domain/new.ts": 'import "../infra/db";\nimport "../infra/pool";\n'})
    assert {place.partition(":")[0] for place in found(repo.root)} == {"src/domain/new.ts"}


def test_a_move_that_empties_one_choice_of_a_glob_is_named(repo):
    demand = 'forbid_imports = "src/{infra,http,never}/**"'
    repo.commit({DB: POOL, "src/http/a.ts": "", TOML: rule(demand)})
    repo.write({A: "export {};\n"})
    assert warned(repo.root) == []
    repo.git("mv", "src/infra", "src/store")
    [(kind, message)] = warned(repo.root)
    assert kind == "stale-rule"
    assert message.startswith('the choice "src/infra/**"') and message.endswith('"src/store/**".')


def test_one_broken_manifest_does_not_bury_its_error_in_warnings(repo):
    files = {f"src/domain/f{number}.ts": 'import "pg";\n' for number in range(30)}
    repo.commit(files | {"package.json": "{}"})
    repo.write({"package.json": "{},"})
    with chdir(repo.root):
        lines = run("check", exit_code=2).output.splitlines()
    assert len(lines) < 10
    assert "package.json:1: not valid JSON" in lines[-1]


def test_a_long_list_of_files_does_not_bury_a_message(repo):
    globs = json.dumps(["src/domain/**", *(f"!src/domain/left-out-{number}/**" for number in range(40))])
    repo.commit({TOML: f'[[rule]]\nid = "r"\nin = {globs}\nforbid_packages = "pg"'})
    repo.write({A: 'import "pg";'})
    [violation] = check(repo.root, exit_code=1)["violations"]
    assert violation["message"] == 'imports "pg". These files must not import the package pg.'


def test_a_message_leaves_out_the_exceptions_of_other_files(repo):
    repo.commit(
        {TOML: rule(f'forbid_packages = "pg"\nallow_edges = [{{from = "{DB}", to_packages = "pg"}}]')}
    )
    repo.write({A: 'import "pg";'})
    [violation] = check(repo.root, exit_code=1)["violations"]
    assert violation["message"] == 'imports "pg". Files in src/domain/** must not import the package pg.'


def test_a_module_whose_name_looks_like_a_distributions_gives_no_warning(repo):
    repo.commit({TOML: rule('forbid_packages = ["PyQt6", "PyOther"]'), "src/domain/a.py": ""})
    repo.write({"src/domain/a.py": "x = 1\n"})
    assert [message.split()[0] for _, message in warned(repo.root)] == ['"PyOther"']
