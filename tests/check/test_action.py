"""The Action's script, in clones made as actions/checkout makes them."""

import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.claude import SYSTEM_PATH
from tests.support.peers import ROOT
from tests.support.repos import Repo
from tests.support.shop import BAD_IMPORT, RULES

A, OLD = "src/domain/a.ts", "src/domain/old.ts"
ANNOTATION = f"::error file={A},line=1,"
STEP = yaml.safe_load((ROOT / "action.yml").read_bytes())["runs"]["steps"][-1]
NO_COMMIT = "0" * 40


@pytest.fixture
def act(repo, tmp_path):
    """Checks out one commit at depth 1, runs the step there, and gives its status and output."""
    (tmp_path / "driftgate").symlink_to(Path(sys.executable).parents[1])
    repo.git("config", "uploadpack.allowAnySHA1InWant", "true")
    repo.commit({OLD: BAD_IMPORT})

    def run(commit, **variables):
        clone = Repo(tmp_path / "clone")
        clone.git("remote", "add", "origin", repo.root.as_uri())
        clone.git("fetch", "--quiet", "--depth=1", "origin", commit)
        clone.git("switch", "--quiet", "--detach", commit)
        env = dict.fromkeys(STEP["env"], "") | {"DEFAULT_BRANCH": "main", **variables}
        env |= {"PATH": SYSTEM_PATH, "RUNNER_TEMP": str(tmp_path), "DRIFTGATE_CACHE": str(tmp_path / "cache")}
        command = ["bash", "-eo", "pipefail", "-c", STEP["run"]]
        done = subprocess.run(command, cwd=clone.root, env=env, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    return run


def branch(repo, *changes):
    """Commits each change on a new branch, and goes back to main."""
    repo.git("switch", "--quiet", "--create", "topic")
    tip = [repo.commit(change) for change in changes][-1]
    repo.git("switch", "--quiet", "main")
    return tip


def assert_blocks_only_the_new_file(status, output):
    assert (status, ANNOTATION in output, OLD in output) == (1, True, False), output


def test_a_rule_that_main_gained_after_the_branch_left_applies_to_the_merge_commit(repo, act):
    stale = repo.commit()
    tip = branch(repo, {A: 'import "redis";\n'})
    repo.commit({"driftgate.toml": RULES.replace('"pg"', '"pg", "redis"')})
    repo.git("switch", "--quiet", "--detach")
    repo.git("merge", "--quiet", "--no-edit", "topic")
    merge = repo.git("rev-parse", "HEAD").decode().strip()
    assert_blocks_only_the_new_file(*act(merge, EVENT_BASE=stale, PULL_REQUEST_HEAD=tip))


def test_a_pull_requests_own_head_is_compared_with_its_base_branch(repo, act):
    tip = branch(repo, {A: BAD_IMPORT}, {"one": ""}, {"two": ""})
    moved_on = repo.commit({"three": ""})
    assert_blocks_only_the_new_file(
        *act(tip, EVENT_BASE=moved_on, PULL_REQUEST_HEAD=tip, GITHUB_BASE_REF="main")
    )


def test_a_push_of_several_commits(repo, act):
    before = repo.commit()
    tip = [repo.commit(change) for change in ({A: BAD_IMPORT}, {"one": ""}, {"two": ""})][-1]
    assert_blocks_only_the_new_file(*act(tip, EVENT_BASE=before, GITHUB_REF_NAME="main"))


@pytest.mark.parametrize("before", [NO_COMMIT, "1" * 40])
def test_a_new_or_force_pushed_branch_is_compared_with_the_default_one(repo, act, before):
    tip = branch(repo, {A: BAD_IMPORT}, {"one": ""})
    assert_blocks_only_the_new_file(*act(tip, EVENT_BASE=before, GITHUB_REF_NAME="topic"))


def test_a_force_push_to_the_default_branch_says_how_little_it_could_check(repo, act):
    status, output = act(repo.commit({A: BAD_IMPORT}), EVENT_BASE="1" * 40, GITHUB_REF_NAME="main")
    assert_blocks_only_the_new_file(status, output)
    assert "only its last commit is checked" in output


@pytest.mark.parametrize(
    ("base", "status", "text"),
    [
        ("origin/main", 1, ANNOTATION),
        ("HEAD", 0, "Pass: 0 changed files"),
        (NO_COMMIT, 1, "in the whole tree"),
        ("", 1, "in the whole tree"),
        ("$(echo HEAD) --all", 2, "there is no commit $(echo HEAD) --all"),
    ],
)
def test_a_base_that_the_workflow_names(repo, act, base, status, text):
    returned, output = act(branch(repo, {A: BAD_IMPORT}), BASE=base)
    assert (returned, text in output) == (status, True), output


@pytest.mark.parametrize("base", ["main", "v1", "HEAD~1"])
def test_a_named_base_that_the_checkout_lacks_is_fetched(repo, act, base):
    repo.git("tag", "--annotate", "--message=One", "v1")
    assert_blocks_only_the_new_file(*act(branch(repo, {A: BAD_IMPORT}), BASE=base))


@pytest.mark.parametrize("update", [("merge", "--no-edit"), ("rebase",)])
def test_a_push_does_not_answer_for_what_it_takes_from_the_default_branch(repo, act, update):
    before = branch(repo, {"one": ""})
    repo.commit({"src/domain/mains.ts": BAD_IMPORT})
    repo.git("switch", "--quiet", "topic")
    repo.git(*update, "--quiet", "main")
    status, output = act(repo.commit({A: BAD_IMPORT}), EVENT_BASE=before, GITHUB_REF_NAME="topic")
    assert_blocks_only_the_new_file(status, output)
    assert "mains.ts" not in output


def test_a_push_to_a_branch_does_not_answer_for_its_earlier_pushes(repo, act):
    before = branch(repo, {"src/domain/earlier.ts": BAD_IMPORT}, {"one": ""})
    repo.commit({"two": ""})
    repo.git("switch", "--quiet", "topic")
    status, output = act(repo.commit({A: BAD_IMPORT}), EVENT_BASE=before, GITHUB_REF_NAME="topic")
    assert_blocks_only_the_new_file(status, output)
    assert "earlier.ts" not in output
