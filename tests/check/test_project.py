"""The gate from Python."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import driftgate
from tests.support.repos import Repo
from tests.support.shop import BAD_IMPORT, FILES, RULES

A, B, ORDER = "src/domain/a.ts", "src/domain/b.ts", "src/domain/order.ts"


def places(result):
    assert not result.errors
    return [(each.rule, each.path, each.line) for each in result.violations]


def paths(result):
    return [path for _, path, _ in places(result)]


def test_every_mode(repo, tmp_path):
    patch = repo.patch({A: BAD_IMPORT})
    (tmp_path / "a.patch").write_bytes(patch)
    with driftgate.Project(repo.root / "src") as project, open(tmp_path / "a.patch", "rb") as opened:
        assert project.check().verdict == "pass"
        results = [project.check(patch=each) for each in (patch, tmp_path / "a.patch", opened)]
        snapshot = project.snapshot()
        repo.write({A: BAD_IMPORT})
        assert project.check(staged=True).exit_code == 0
        repo.git("add", A)
        results += [project.check(), project.check(staged=True), project.check(all=True)]
        repo.commit()
        results += [project.check(base="HEAD~"), project.check(since=snapshot), project.replay(1)[0].result]
    for result in results:
        assert (places(result), result.exit_code) == ([("domain-is-pure", A, 1)], 1)


def test_what_cannot_be_decided_is_a_result_and_misuse_is_raised(repo, tmp_path):
    [error] = driftgate.Project(tmp_path / "nowhere").check().errors
    assert "no such folder" in error.message
    assert driftgate.Project(repo.root).check(base="mian").verdict == "error"
    with pytest.raises(ValueError, match="staged and all"):
        driftgate.Project(repo.root).check(staged=True, all=True)
    with pytest.raises(driftgate.DriftgateError, match="not in a git repository"):
        driftgate.Project(tmp_path).snapshot()


def test_threads_share_a_project_and_each_gets_its_own_answer(repo):
    patches = {f"src/domain/{n}.ts": repo.patch({f"src/domain/{n}.ts": BAD_IMPORT}) for n in range(8)}
    with driftgate.Project(repo.root) as project, ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda patch: project.check(patch=patch), patches.values())
        assert [paths(result) for result in results] == [[path] for path in patches]


NOTHING_LEFT = """
import gc, os, driftgate
gc.disable()
project = driftgate.Project(".")
modes = [{}, {"all": True}, {"base": "HEAD~"}, {"base": "no"}, {"patch": b"?"}]
kept = [project.check(**mode) for mode in modes]
kept += [project.check(since=project.snapshot()), project.replay()]
try:
    print(os.waitpid(-1, os.WNOHANG))
except ChildProcessError:
    print("none")
"""


def test_no_process_outlives_a_call(repo):
    repo.commit({A: BAD_IMPORT})
    done = subprocess.run([sys.executable, "-c", NOTHING_LEFT], cwd=repo.root, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("none\n", "")


def test_the_root_package_and_the_help_do_not_load_the_gate():
    command = [sys.executable, "-X", "importtime", "-m", "driftgate", "--help"]
    assert "driftgate.rules.analysis" not in subprocess.run(command, capture_output=True, text=True).stderr
    assert all(getattr(driftgate, name).__doc__ for name in driftgate.__all__)
    with pytest.raises(AttributeError):
        driftgate.Projcet  # noqa: B018


def test_a_snapshot_excuses_what_was_dirty_and_covers_what_is_committed_later(repo):
    repo.write({A: BAD_IMPORT, "src/http/orders.ts": None, "data.bin": bytes(range(256))})
    (repo.root / "src/domain/link.ts").symlink_to("order.ts")
    stamps = {file: file.lstat().st_mtime_ns for file in repo.root.rglob("*")}
    project = driftgate.Project(repo.root)
    snapshot = driftgate.Snapshot.from_json(project.snapshot().to_json())
    assert {file: file.lstat().st_mtime_ns for file in repo.root.rglob("*")} == stamps
    assert project.check(since=snapshot).changed_files == 0
    repo.commit({B: BAD_IMPORT})
    repo.write({A: BAD_IMPORT + 'import "pg";\n'})
    result = project.check(since=snapshot)
    assert [(path, line) for _, path, line in places(result)] == [(A, 2), (B, 1)]
    assert result.changed_files == 2


def test_undoing_an_uncommitted_mending_adds_the_violation_again(repo):
    repo.commit({A: BAD_IMPORT})
    repo.write({A: "// mended\n"})
    project = driftgate.Project(repo.root)
    snapshot = project.snapshot()
    repo.git("restore", A)
    assert (paths(project.check()), paths(project.check(since=snapshot))) == ([], [A])


def test_the_rules_at_the_snapshot_apply_even_before_the_first_commit(tmp_path):
    repo = Repo(tmp_path, FILES, commit=False)
    project = driftgate.Project(tmp_path)
    snapshot = project.snapshot()
    repo.commit({"driftgate.toml": RULES.replace("infra", "http"), A: BAD_IMPORT})
    assert paths(project.check(since=snapshot)) == [A]


def test_a_large_file_is_not_copied_and_counts_only_once_it_changes(repo):
    padding = "//" + "x" * 5 * 2**20
    repo.write({A: BAD_IMPORT + padding})
    project = driftgate.Project(repo.root)
    snapshot = project.snapshot()
    assert len(snapshot.to_json()) < 1000
    assert project.check(since=snapshot).changed_files == 0
    os.truncate(repo.root / A, len(BAD_IMPORT))
    assert paths(project.check(since=snapshot)) == [A]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        '{"commit": "--all", "files": {}, "links": {}, "large": {}}',
        '{"commit": null, "files": {}, "links": {}, "large": {"../outside": "1 1"}}',
    ],
)
def test_a_damaged_snapshot_is_refused(text):
    with pytest.raises(driftgate.DriftgateError, match="damaged"):
        driftgate.Snapshot.from_json(text)
