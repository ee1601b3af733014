import json

import pytest

from driftgate.trees.memory import MemoryTree
from driftgate.trees.write import write_tree
from tests.support.cli import run
from tests.support.generated import PYTHON_SHOP, files_in, read_json
from tests.support.repos import Repo


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo", PYTHON_SHOP).root


@pytest.mark.parametrize(("reviewer", "tool"), [("nina", "nina"), ("builtin", "driftgate")])
def test_from_gives_a_draft_with_the_chosen_reviewer(reviewer, tool, tmp_path):
    run("new", tmp_path / "copy", "--from", "jev-gate", "--reviewer", reviewer)
    draft = read_json(tmp_path / "copy/preregistration.json")
    assert (draft["experiment"]["status"], draft["gates"]["reviewer"]["tool"]) == ("draft", tool)
    assert len(list(tmp_path.glob("copy/corpus/*.patch"))) == 60


@pytest.mark.parametrize(
    ("gates", "subject", "criteria"),
    [("none", "derived-lint", 2), ("laya", "laya", 3), ("reviewer,jev", "jev", 5)],
)
def test_the_criteria_follow_the_gates(gates, subject, criteria, repo, tmp_path):
    facts = json.loads(
        run("new", tmp_path / "s", "--repo", repo, "--items", 8, "--gates", gates, "--json").stdout
    )
    assert (facts["items"], facts["drift"]) == (8, 4)
    draft = read_json(tmp_path / "s/preregistration.json")
    assert (draft["criteria"][0]["gate"], len(draft["criteria"])) == (subject, criteria)
    run("register", tmp_path / "s")


def test_a_folder_outside_git_can_be_studied_but_has_no_history(tmp_path):
    write_tree(MemoryTree({path: text.encode() for path, text in PYTHON_SHOP.items()}), tmp_path / "plain")
    assert (
        "not in a git"
        in run("new", tmp_path / "s", "--repo", tmp_path / "plain", "--history", 1, exit_code=2).output
    )
    assert "Wrote" in run("new", tmp_path / "s", "--repo", tmp_path / "plain", "--items", 2).output


def test_nothing_is_overwritten(repo):
    before = files_in(repo)
    assert "already exists" in run("new", repo, "--repo", repo, "--items", 2, exit_code=2).output
    assert files_in(repo) == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "either --from or --repo"),
        (["--from", "jev-gate", "--repo", "."], "either --from or --repo"),
        (["--from", "jev-gate", "--items", "5"], "go with --repo"),
        (["--from", "jev-gaet"], "there are jev-gate"),
        (["--repo", ".", "--items", "0"], "needs --history"),
        (["--repo", ".", "--patches", "."], "go together"),
        (["--repo", ".", "--gates", "gpt"], "expected none"),
        (["--repo", "src"], "driftgate init"),
    ],
)
def test_a_wrong_request_says_what_is_expected(options, message, repo, monkeypatch):
    monkeypatch.chdir(repo)
    assert message in run("new", "../study", *options, exit_code=2).output
    assert not (repo.parent / "study").exists()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"driftgate.toml": '[[rule]]\nid = "a"\ntext = "Be kind."\n'}, "--patches"),
        (
            {"driftgate.toml": '[[rule]]\nid = "a"\nin = ["src/shop/domian/**"]\nforbid_cycles = true\n'},
            "domian",
        ),
        ({"driftgate.toml": '[[rule]]\nid = "a"\nforbid_pattern = "a^b"\n'}, "only 0 of 200"),
        ({"src/shop/domain/tax.py": 'x = 1\ntext = """\nimport os\n'}, "tax.py:2"),
    ],
)
def test_a_repository_that_gives_no_study_says_why(files, message, tmp_path):
    repo = Repo(tmp_path / "repo", PYTHON_SHOP | files)
    assert message in run("new", tmp_path / "study", "--repo", repo.root, exit_code=2).output
    assert not (tmp_path / "study").exists()
