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


@pytest.mark.parametrize("reviewer", ["nina", "driftgate"])
def test_from_gives_a_draft_with_the_chosen_reviewer(reviewer, tmp_path):
    run("new", tmp_path / "copy", "--from", "jev-gate", "--reviewer", reviewer)
    draft = read_json(tmp_path / "copy/preregistration.json")
    assert (draft["experiment"]["status"], draft["gates"]["reviewer"]["tool"]) == ("draft", reviewer)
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


def drafted(repo, folder, *options):
    printed = run("new", folder, "--repo", repo, "--items", 8, *options).stdout
    run("register", folder)
    return read_json(folder / "preregistration.json"), printed


def concurrencies(draft):
    return {name: gate.get("concurrency", 1) for name, gate in draft["gates"].items()}


def test_a_generated_study_asks_typesafe_eight_at_a_time_and_a_copy_keeps_the_protocol(repo, tmp_path):
    draft, _ = drafted(repo, tmp_path / "own")
    assert draft["gates"]["jev"]["endpoint"] == "https://api.typesafe.ai/v1/systemone"
    assert concurrencies(draft) == {"jev": 8, "laya": 1, "reviewer": 8}
    assert draft["retryProtocol"]["turnedAwayMaxAttempts"] > 1
    run("new", tmp_path / "copy", "--from", "jev-gate")
    copy = read_json(tmp_path / "copy/preregistration.json")
    assert copy["gates"]["jev"]["endpoint"] == "https://jev-ai.pro/api/v1/systemone"
    assert set(concurrencies(copy).values()) == {1} and "turnedAwayMaxAttempts" not in copy["retryProtocol"]


def test_any_model_can_be_either_stage(repo, tmp_path):
    gates = "slow=messages-reviewer:claude-x@20270101,Fast=chat:Qwen3:8b@http://localhost:11434/v1"
    draft, printed = drafted(repo, tmp_path / "s", "--gates", gates, "--price", "slow=3,15")
    assert [gate["model"] for gate in draft["gates"].values()] == ["Qwen3:8b", "claude-x@20270101"]
    assert (draft["cascade"]["fastGate"], draft["cascade"]["escalateTo"]) == ("Fast", "slow")
    assert concurrencies(draft) == {"Fast": 1, "slow": 8}
    assert draft["cost"]["slow"]["usdPerMillionOutputTokens"] == 15
    assert len(draft["criteria"]) == 5 and "has no price" not in printed


def test_a_hosted_model_without_a_price_is_named(repo, tmp_path):
    draft, printed = drafted(repo, tmp_path / "s", "--gates", "gpt=chat:gpt-x,laya", "--concurrency", 3)
    assert concurrencies(draft) == {"gpt": 3, "laya": 1}
    assert "gpt has no price" in printed


def test_a_folder_outside_git_can_be_studied_but_has_no_history(tmp_path):
    write_tree(MemoryTree({path: text.encode() for path, text in PYTHON_SHOP.items()}), tmp_path / "plain")
    assert (
        "not in a git"
        in run("new", tmp_path / "s", "--repo", tmp_path / "plain", "--history", 1, exit_code=2).output
    )
    assert "Wrote" in run("new", tmp_path / "s", "--repo", tmp_path / "plain", "--items", 2).output


def test_a_draft_names_the_gates_that_its_verdict_waits_for(tmp_path):
    assert (
        "every gate has run: jev, laya, reviewer." in run("new", tmp_path / "a", "--from", "jev-gate").output
    )
    assert "every gate" not in run("new", tmp_path / "b", "--from", "lint-gate").output


def test_an_archive_is_unpacked_before_it_is_copied(tmp_path):
    (tmp_path / "study.tar").touch()
    assert "tar -xf" in run("new", tmp_path / "copy", "--from", tmp_path / "study.tar", exit_code=2).output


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
        (["--repo", ".", "--gates", "a=chatt:m"], "expected a kind among"),
        (["--repo", ".", "--gates", "a=chat:m@localhost:11434"], "must start with http"),
        (["--repo", ".", "--gates", "a=chat:m@ftp://host"], "must start with http"),
        (["--repo", ".", "--gates", "a=chat:m@http://localhost/v1?api-key=abc"], "holds a key"),
        (["--repo", ".", "--gates", "a=chat:m,a=chat:n"], "two gates are called a"),
        (["--repo", ".", "--gates", "cascade=chat:m,reviewer", "--items", "2"], "is taken"),
        (["--repo", ".", "--price", "jev=cheap"], "--price: expected"),
        (["--repo", ".", "--price", "jev=nan"], "--price: expected"),
        (["--repo", ".", "--price", "gpt=1", "--items", "2"], "no gate 'gpt'"),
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
        (
            {"driftgate.toml": "[[rule]]\nid = 'logins'\nforbid_pattern = '://[a-z]+:[a-z]+@'\n"},
            'rule "logins" looks like a secret',
        ),
        ({"src/shop/domain/tax.py": 'x = 1\ntext = """\nimport os\n'}, "tax.py:2"),
    ],
)
def test_a_repository_that_gives_no_study_says_why(files, message, tmp_path):
    repo = Repo(tmp_path / "repo", PYTHON_SHOP | files)
    assert message in run("new", tmp_path / "study", "--repo", repo.root, exit_code=2).output
    assert not (tmp_path / "study").exists()


def test_a_glob_for_uncommitted_files_says_that_they_do_not_count(repo, tmp_path):
    (repo / "src/shop/jobs.py").write_text("")
    (repo / "driftgate.toml").write_text(
        '[[rule]]\nid = "a"\nin = "src/shop/jobs.py"\nforbid_cycles = true\n'
    )
    assert "only the last commit" in run("new", tmp_path / "study", "--repo", repo, exit_code=2).output


@pytest.mark.parametrize(
    ("rule", "pattern"),
    [
        ("ts-ignore", "@ts-(ignore|nocheck)"),
        ("console.log", r"console\.log"),
        ("exports", "export default"),
        ("ascii", r"[^\x00-\x7f]"),
        ("logins", "[:]//[a-z]+:[a-z]+@"),
    ],
)
def test_one_everyday_pattern_gives_a_study_that_registers(rule, pattern, tmp_path):
    rules = f"[[rule]]\nid = '{rule}'\nforbid_pattern = '{pattern}'\n"
    repo = Repo(tmp_path / "repo", {"driftgate.toml": rules, "a.ts": "export const a = 1;\n"})
    run("new", tmp_path / "study", "--repo", repo.root, "--items", 60, "--gates", "none")
    assert "30 RED and 30 GREEN" in run("register", tmp_path / "study").stdout
    assert (tmp_path / "study/driftgate.toml").read_text() == rules


def test_a_handful_of_changes_gets_no_figures_for_its_tells(repo, tmp_path):
    printed = run("new", tmp_path / "study", "--repo", repo, "--items", 2).stdout
    assert "1 change that breaks a rule and 1 clean one" in printed
    assert "Too few changes to measure" in printed and "ROC" not in printed
