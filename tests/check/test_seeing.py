"""`explain` and `graph`."""

import json
import random
from contextlib import chdir

import pytest

import driftgate
from driftgate.records.schema import validate
from tests.support.cli import run
from tests.support.repos import Repo
from tests.support.shop import BAD_IMPORT, FILES, RULES

PROSE = '[[rule]]\nid = "plain-words"\nin = ["src/**"]\ntext = "Errors say what to do."\n'
NESTED = """[[rule]]
id = "no-http"
level = "warn"
why = "It is below."
in = ["domain/**"]
forbid_imports = ["http/**"]
"""


def said(folder, *arguments, exit_code=0):
    with chdir(folder):
        result = run(*arguments, exit_code=exit_code)
    return result.stderr if exit_code else result.stdout


def test_a_new_file_is_told_of_every_rule_from_any_folder(tmp_path):
    Repo(tmp_path, FILES | {"driftgate.toml": RULES + PROSE, "src/driftgate.toml": NESTED})
    assert said(tmp_path / "src/http", "explain", "../domain/tax.ts").splitlines() == [
        "src/domain/tax.ts (a new file) is under 3 rules:",
        "  [no-http] (only warns, src/driftgate.toml) Files in src/domain/** must not import src/http/**.",
        "    Why: It is below.",
        "  [domain-is-pure] (driftgate.toml) Files in src/domain/** must not import src/infra/** "
        "or the package pg.",
        "  [plain-words] (prose, driftgate.toml) Files in src/**: Errors say what to do.",
        "It must not import: src/http/, src/infra/",
        "It may import: src/domain/",
        "Forbidden packages: pg",
    ]
    document = json.loads(said(tmp_path, "explain", "--json", tmp_path / "src/domain/order.ts"))
    assert (document["exists"], document["mustNotImport"]) == (True, ["src/http/", "src/infra/"])
    assert said(tmp_path, "explain", "README.md") == "No rule governs README.md (a new file).\n"


@pytest.mark.parametrize("seed", range(3))
def test_what_a_file_may_import_is_what_check_lets_it(tmp_path, seed):
    rules = """
        [[rule]]
        id = "layers"
        layers = ["a/**", "b/**"]
        transitive = true
        allow_edges = [{ from = "b/0.ts", to = "a/1.ts" }]
        [[rule]]
        id = "private"
        in = ["c/**"]
        entry_points = ["c/0.ts"]
        [[rule]]
        id = "apart"
        independent = "<name:{a,d}>/**"
    """
    chance, paths = random.Random(seed), [f"{folder}/{number}.ts" for folder in "abcd" for number in range(3)]
    files = {path: f'import "../{chance.choice(paths)}";\n' * (path[0] in "cd") for path in paths}
    repo, project = Repo(tmp_path, files | {"driftgate.toml": rules}), driftgate.Project(tmp_path)
    for path in ("b/0.ts", "a/new.ts"):
        explanation, others = project.explain(path), [each for each in paths if each != path]
        for target in others:
            repo.write({path: f'import "../{target}";\n'})
            is_blocked = any(each.path == path for each in project.check(all=True).violations)
            assert target.startswith(tuple(explanation.must_not_import)) == is_blocked, (path, target)
            assert target.startswith(tuple(explanation.may_import)) != is_blocked, (path, target)
        repo.write({path: ""})


def test_two_paths_give_the_chain_between_them(tmp_path):
    order = '\nimport type { T } from "../util/log";\n'
    repo = Repo(tmp_path, FILES | {"src/domain/order.ts": order, "src/util/log.ts": BAD_IMPORT})
    chain = [
        "  src/domain/order.ts:2 imports src/util/log.ts (type-only)",
        "  src/util/log.ts:1 imports src/infra/db.ts",
    ]
    assert said(tmp_path, "explain", "src/domain", "src/infra/db.ts").splitlines() == [
        "src/domain reaches src/infra/db.ts in 2 imports:",
        *chain,
        "A direct import is forbidden by domain-is-pure.",
    ]
    assert said(tmp_path, "explain", "src/infra", "src/http").startswith("No chain of imports leads")
    repo.write({"driftgate.toml": None})
    assert said(tmp_path, "explain", "src/http/orders.ts", "src/infra").splitlines()[2:] == chain


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["explain", "src"], "is a folder"),
        (["explain", "../elsewhere.ts"], "outside the tree"),
        (["explain", "src/infra/db.ts", "src/nowhere.ts"], "no such file"),
        (["graph", "nowhere"], "no folder with"),
        (["graph", "--rules", "src/infra/db.ts"], "not valid TOML"),
    ],
)
def test_bad_arguments_are_explained(repo, arguments, complaint):
    assert complaint in said(repo.root, *arguments, exit_code=2)


def test_the_graph_marks_violations_in_both_formats(tmp_path):
    Repo(tmp_path, FILES | {"src/domain/tax.ts": BAD_IMPORT + 'import "pg";\n', "tests/a.ts": BAD_IMPORT})
    assert said(tmp_path, "graph").splitlines() == [
        "flowchart TD",
        '  n0["package#58;pg"]',
        '  n1["src/domain/"]',
        '  n2["src/http/"]',
        '  n3["src/infra/"]',
        '  n1 ==>|"1 - 1 violation of domain-is-pure"| n0',
        '  n1 ==>|"1 - 1 violation of domain-is-pure"| n3',
        '  n2 -->|"1"| n1',
        "  linkStyle 0,1 stroke:#d1242f,color:#d1242f",
    ]
    dot = said(tmp_path, "graph", "--format", "dot")
    assert '  n2 -> n1 [label="1"];\n' in dot
    assert '  n1 -> n3 [label="1 - 1 violation of domain-is-pure", color="#d1242f"' in dot
    shallow = json.loads(said(tmp_path, "graph", "--depth", 1, "--json"))
    assert {"name": "src/", "files": 4, "violations": 1} in shallow["nodes"]


@pytest.mark.parametrize(
    ("kind", "arguments", "lists"),
    [
        ("explain", ["explain", "src/domain/tax.ts"], ["rules", "mustNotImport", "packageBans"]),
        ("explain-route", ["explain", "src/domain/tax.ts", "src/infra"], ["steps", "forbiddenBy"]),
        ("graph", ["graph"], ["nodes", "arrows"]),
        ("test", ["test"], ["tests"]),
    ],
)
def test_json_fits_its_schema(tmp_path, kind, arguments, lists):
    Repo(tmp_path, FILES | {"driftgate.toml": RULES + PROSE, "src/domain/tax.ts": BAD_IMPORT})
    document = json.loads(said(tmp_path, *arguments, "--json"))
    validate(kind, document, "stdout")
    assert all(document[name] for name in lists)


def test_names_stay_text_in_a_graph(tmp_path):
    Repo(tmp_path, {'a"] --> <b>&lt;`\\N\n/x.ts': 'import "../b/y";\n', "b/y.ts": "", "b/broken.ts": "`"})
    label = "a#34;#93; --#62; #60;b#62;#38;lt#59;#96;#92;N#10;/"
    assert said(tmp_path, "graph").splitlines()[1] == f'  n0["{label}"]'
    assert (
        r'  n0 [label="a\"] --> <b>&amp;lt;`\\N /"];'
        in said(tmp_path, "graph", "--format", "dot").splitlines()
    )
    assert driftgate.Project(tmp_path).graph().unreadable == ["b/broken.ts"]


def test_underscores_are_not_read_as_emphasis(tmp_path):
    Repo(tmp_path, {"__a_b__/x.ts": ""})
    assert "#95;#95;a_b#95;#95;/" in said(tmp_path, "graph")


def test_a_flat_package_is_drawn_as_its_modules(tmp_path):
    Repo(tmp_path, {f"shop/m{number}.py": f"from . import m{number + 1}\n" for number in range(7)})
    arrows = driftgate.Project(tmp_path).graph().arrows
    assert [each[:2] for each in arrows] == [(f"shop/m{n}.py", f"shop/m{n + 1}.py") for n in range(6)]


def test_a_chain_from_a_file_that_cannot_be_read_is_refused(tmp_path):
    rules = '[[rule]]\nid = "a"\nforbid_packages = "pg"\n'
    Repo(tmp_path, {"driftgate.toml": rules, "a.ts": 'import "./b', "b.ts": ""})
    with chdir(tmp_path):
        result = run("explain", "a.ts", "b.ts", exit_code=2)
    assert "a.ts:1" in result.output


@pytest.mark.parametrize(
    ("rule", "files"),
    [
        ('in = "a/**"\nforbid_packages = "b"', {}),
        ('in = "low/**"\nforbid_imports = "b/**"\ntransitive = true', {"low/z.py": "import a.x\n"}),
    ],
    ids=["named as a package", "reached by an importer"],
)
def test_what_check_would_block_is_not_offered(tmp_path, rule, files):
    files = {
        "a/x.py": "",
        "b/y.py": "",
        "c/y.py": "",
        "driftgate.toml": f'[[rule]]\nid = "r"\n{rule}',
    } | files
    repo = Repo(tmp_path, files)
    project = driftgate.Project(tmp_path)
    explained = project.explain("a/x.py")
    assert "b/" in explained.must_not_import and "c/" in explained.may_import
    for name, verdict in (("b", "fail"), ("c", "pass")):
        repo.write({"a/x.py": f"import {name}.y\n"})
        assert project.check().verdict == verdict
