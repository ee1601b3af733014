import os

import pytest

from driftgate.errors import InputError
from driftgate.trees import paths
from driftgate.trees.changed import ChangedTree, FileChange
from driftgate.trees.folder import FolderTree
from driftgate.trees.git import git
from driftgate.trees.git_trees import CommitTree
from driftgate.trees.memory import MemoryTree
from driftgate.trees.renames import find_renames
from driftgate.trees.subtree import SubTree
from driftgate.trees.write import write_tree
from tests.support.repos import Repo

FILES = {"src/a.ts": b"a", "src/deep/b.ts": b"b"}
LINKS = {"alias": "src/deep", "src/up.ts": "../src/a.ts", "escape": "../secret", "loop": "loop", "root": "/"}


@pytest.fixture(params=["memory", "folder", "commit", "subtree", "changed"])
def tree(request, tmp_path):
    (tmp_path / "secret").write_text("secret")
    repo = Repo(tmp_path / "repo", FILES, commit=False)
    for path, target in LINKS.items():
        (repo.root / path).symlink_to(target)
    if request.param == "commit":
        return CommitTree(repo.root, repo.commit())
    os.mkfifo(repo.root / "pipe")
    return {
        "memory": MemoryTree(FILES, LINKS),
        "folder": FolderTree(repo.root),
        "subtree": SubTree(FolderTree(tmp_path), "repo"),
        "changed": ChangedTree.of(
            MemoryTree({"src/a.ts": b"", "old/x/y": b""}, LINKS), {**FILES, "old/x/y": None}
        ),
    }[request.param]


def test_every_tree_shows_the_same_files(tree):
    assert not any(
        path in tree.paths() for path in ("src", "/alias", "src//a.ts", "alias/b.ts", "src/a.ts/x")
    )
    assert set(tree.paths()) == {*FILES, *LINKS}
    assert set(paths.walk(tree, "src")) == {*FILES, "src/up.ts"}
    assert (tree.read("alias/b.ts"), tree.read("src/up.ts")) == (b"b", b"a")
    assert (tree.link_target("alias"), tree.link_target("src/a.ts")) == ("src/deep", None)
    assert tree.children("") == {"src", "alias", "escape", "loop", "root"}
    assert (tree.children("src"), tree.children("none")) == ({"a.ts", "deep", "up.ts"}, set())


def test_no_tree_reads_outside_itself(tree, tmp_path):
    for path in (
        "escape",
        "../secret",
        f"root{tmp_path}/secret",
        f"{tmp_path}/secret",
        "loop",
        "src",
        ".git/HEAD",
    ):
        with pytest.raises(FileNotFoundError):
            tree.read(path)


def test_writing_a_tree_leaves_out_the_links_that_leave_it(tmp_path):
    write_tree(MemoryTree(FILES, LINKS), tmp_path)
    assert FolderTree(tmp_path).paths() == {*FILES, "alias", "src/up.ts"}
    with pytest.raises(InputError, match="outside"):
        write_tree(MemoryTree({"../x": b""}), tmp_path / "other")


def test_a_file_past_the_limit_is_refused_and_the_next_is_still_read(tmp_path, monkeypatch):
    Repo(tmp_path, {"large": "x" * 101, "small": "x"})
    monkeypatch.setattr(paths, "MAX_FILE_BYTES", 100)
    for tree in (FolderTree(tmp_path), CommitTree(tmp_path, "HEAD")):
        with pytest.raises(InputError, match="large:1: 101 bytes is over the limit"):
            tree.read("large")
        assert tree.read("small") == b"x"


def test_git_ignores_the_users_settings(tmp_path, monkeypatch):
    repo = Repo(tmp_path / "repo", {"a": "1\n"})
    (tmp_path / ".gitconfig").write_text("[diff]\nnoprefix = true\n")
    (tmp_path / "git").mkdir()
    (tmp_path / "git/attributes").write_text("* -diff\n")
    for name in ("HOME", "XDG_CONFIG_HOME", "GIT_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    repo.write({"a": "2\n"})
    assert git("diff", cwd=repo.root).endswith(b"+++ b/a\n@@ -1 +1 @@\n-1\n+2\n")


def test_renames_are_found_by_content_and_never_by_name_alone():
    long = b"".join(b"line %d\n" % number for number in range(10))
    base = MemoryTree({"a/x": b"same", "a/y": b"same", "long": long, "a/short": b"./x", "gone": b"2"})
    files = {"b/y": b"same", "b/x": b"same", "edited": long + b"more\n", "b/short": b"../x", "b/gone": b"4"}
    assert set(find_renames(ChangedTree.of(base, dict.fromkeys(base.paths()) | files)).changes) == {
        ("a/x", "b/x"),
        ("a/y", "b/y"),
        ("long", "edited"),
        ("a/short", "b/short"),
        ("gone", None),
        (None, "b/gone"),
    }


def test_a_focused_change_has_the_rest_in_its_base():
    changed = ChangedTree.of(MemoryTree({"a": b"1", "b": b"1"}), {"a": b"2", "b": None, "c": b"2"})
    part = changed.focus(lambda change: change.path == "a")
    assert part.changes == (FileChange("a", "a"),)
    assert {path: part.base.read(path) for path in part.base.paths()} == {"a": b"1", "c": b"2"}
    assert {path: part.read(path) for path in part.paths()} == {"a": b"2", "c": b"2"}
