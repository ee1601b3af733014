"""The files on disk are those that `git add --all` would stage."""

import os
import shutil

import pytest

from driftgate.trees.changed import stored_bytes
from driftgate.trees.repository import Repository
from tests.support.repos import Repo

FILES = {"a.ts": "a", "src/deep/b.ts": "b", "src/deep/tab\tline\n.ts": "c", "other/deep/b.ts": "other"}


def folder_to_link(root):
    shutil.rmtree(root / "src")
    (root / "src").symlink_to("other")


def folder_to_ignored_link_that_leaves(root):
    (root / "src").rename(root.parent / "outside")
    (root / "src").symlink_to("../outside")
    (root / ".git/info/exclude").write_text("src\n")


def folder_to_file(root):
    shutil.rmtree(root / "src")
    (root / "src").write_text("now a file")


def file_to_folder(root):
    (root / "a.ts").unlink()
    (root / "a.ts").mkdir()
    (root / "a.ts/inner.ts").write_text("inner")


def file_to_link(root):
    (root / "a.ts").unlink()
    (root / "a.ts").symlink_to("src/deep/b.ts")


def deletion(root):
    (root / "src/deep/b.ts").unlink()


def ignoring_a_tracked_file(root):
    (root / ".gitignore").write_text("*.ts\n")
    (root / "new.ts").write_text("ignored")


def contents(tree):
    return {path: stored_bytes(tree, path) for path in tree.paths()}


@pytest.mark.parametrize(
    "change",
    [
        folder_to_link,
        folder_to_ignored_link_that_leaves,
        folder_to_file,
        file_to_folder,
        file_to_link,
        deletion,
        ignoring_a_tracked_file,
    ],
)
def test_after_a_change_of_kind(tmp_path, change):
    repo = Repo(tmp_path / "repo", FILES)
    change(repo.root)
    with Repository.find(str(repo.root)) as repository:
        on_disk = contents(repository.working_tree())
        assert on_disk == contents(repository.commit(repo.commit()))


def test_a_pipe_and_a_nested_repository_are_no_files(tmp_path):
    repo = Repo(tmp_path / "repo", FILES)
    Repo(repo.root / "nested", {"x.ts": ""})
    (repo.root / "a.ts").unlink()
    os.mkfifo(repo.root / "a.ts")
    with Repository.find(str(repo.root)) as repository:
        assert set(repository.working_tree().paths()) == FILES.keys() - {"a.ts"}


def test_a_link_that_git_checked_out_as_a_plain_file_is_read_as_one(tmp_path):
    repo = Repo(tmp_path / "repo", FILES)
    file_to_link(repo.root)
    repo.commit()
    repo.git("config", "core.symlinks", "false")
    (repo.root / "a.ts").unlink()
    repo.git("checkout", "a.ts")
    with Repository.find(str(repo.root)) as repository:
        assert repository.working_tree().read("a.ts") == b"src/deep/b.ts"
