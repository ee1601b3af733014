from collections import Counter

import pytest

from driftgate.study.folder import Study
from driftgate.trees.patch import apply_patch
from tests.support.cli import run
from tests.support.generated import PYTHON_SHOP, files_in, generate, labelled
from tests.support.repos import Repo

ORDER = "src/shop/domain/order.py"


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo", PYTHON_SHOP)


def test_each_commit_is_a_change_to_its_own_parent_and_some_carry_a_plant(repo, tmp_path):
    commits = {}
    for number in range(12):
        text = f"{PYTHON_SHOP[ORDER]}\n\nVERSION = {number}\ntoken = 'old-secret-{number}'\n"
        commits[repo.commit({ORDER: text, "NEWS.md": str(number)})] = number
        repo.commit({"NEWS.md": "Only the news."})
    study = tmp_path / "study"
    manifest = generate(study, repo.root, "--items", 10, "--history", 8, "--gates", "none")
    real = [item for item in manifest["items"] if "commit" in item]
    assert len(manifest["items"]) == 18
    assert sorted(commits[item["commit"]] for item in real) == list(range(4, 12))
    assert Counter(item["family"] for item in real) == {
        "commit-with-violation": 4,
        "commit-with-clean-twin": 2,
        "real-commit": 2,
    }

    labels, corpus = labelled(study), Study.open(study).corpus
    for item in real:
        number, base = commits[item["commit"]], corpus.base_of(item["id"])
        assert item["base"] == repo.git("rev-parse", f"{item['commit']}^").decode().strip()
        assert f"VERSION = {number - 1}\n".encode() in base.read(ORDER)
        after = apply_patch(base, corpus.diff(item["id"]).encode(), item["id"])
        assert f"VERSION = {number}\n".encode() in after.read(ORDER)
        assert (labels[item["id"]]["label"] == "RED") == (item["family"] == "commit-with-violation")
    assert not any(b"old-secret" in data or b"NEWS" in data for data in files_in(study).values())
    run("register", study)
    run("run-all", study)
    run("audit", study)


def test_a_commit_that_really_broke_a_rule_is_red_and_a_rename_stays_one(repo, tmp_path):
    broke = repo.commit({ORDER: "import psycopg\n" + PYTHON_SHOP[ORDER]})
    mailer = PYTHON_SHOP["src/shop/infra/mail.py"]
    renamed = repo.commit({"src/shop/infra/mail.py": None, "src/shop/infra/post.py": mailer})
    output = run("new", tmp_path / "study", "--repo", repo.root, "--items", 0, "--history", 5).output
    assert "only 2 of the 5 commits" in output
    corpus = Study.open(tmp_path / "study").corpus
    items = {item["commit"]: item for item in corpus.entries}
    assert (items[broke]["intent"], items[broke]["targets"]) == ("drift", ["domain-is-pure"])
    assert labelled(tmp_path / "study")[items[broke]["id"]]["label"] == "RED"
    assert "rename to src/shop/infra/post.py" in corpus.diff(items[renamed]["id"])


def test_a_commit_that_cannot_be_judged_is_skipped_with_the_reason(repo, tmp_path):
    unreadable = repo.commit({ORDER: 'text = """never closed\nimport os\n'})
    repo.commit({ORDER: PYTHON_SHOP[ORDER]})
    huge = repo.commit({"src/shop/app/table.py": "ROW = 1\n" * 30_000})
    skipped = generate(tmp_path / "study", repo.root, "--items", 2, "--history", 3)["generator"][
        "skippedCommits"
    ]
    assert ORDER in skipped[unreadable] and "limit" in skipped[huge]
    run("register", tmp_path / "study")


def test_a_project_in_a_folder_of_its_repository_is_studied_alone(tmp_path):
    repo = Repo(tmp_path / "repo", {f"backend/{path}": text for path, text in PYTHON_SHOP.items()})
    repo.commit({f"backend/{ORDER}": PYTHON_SHOP[ORDER] + "X = 1\n", "other/x.py": "Y = 1\n"})
    generate(tmp_path / "study", repo.root / "backend", "--items", 0, "--history", 1)
    patch = (tmp_path / "study/corpus/c001.patch").read_text()
    assert f"+++ b/{ORDER}" in patch and "other" not in patch
