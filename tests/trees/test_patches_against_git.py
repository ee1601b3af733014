"""Holds our reading, applying and writing of patches to git's own, on seeded random changes."""

import random
import shutil
import subprocess

import pytest

from driftgate.errors import InputError
from driftgate.trees.changed import ChangedTree, stored_bytes
from driftgate.trees.diff_reader import parse_diff
from driftgate.trees.diff_writer import write_diff
from driftgate.trees.folder import FolderTree
from driftgate.trees.git import GitError, git
from driftgate.trees.git_trees import CommitTree
from driftgate.trees.memory import MemoryTree
from driftgate.trees.patch import apply_patch
from driftgate.trees.paths import index_folders
from driftgate.trees.write import write_tree
from tests.support.repos import Repo

NAMES = [
    "a.ts",
    "b c.ts",
    "año fiscal.ts",
    'q"uote.ts',
    "tab\there",
    "b/a.ts",
    "a/b c/d.ts",
    "x b/y",
    "é/ü.py",
]
LINES = [
    b"a",
    b"b",
    b"",
    b"}",
    b"-- x",
    b"++ y",
    b"@@ -1 +1 @@",
    b"\\ z",
    b"diff --git a/x b/x",
    b"\xff",
    b"l\rm",
]


def text(rng, end=None):
    end = end or rng.choice([b"\n", b"\n", b"\r\n"])
    lines = (
        rng.choice([*LINES, b"line %d" % rng.randrange(99)]) + end for _ in range(rng.choice([0, 1, 5, 40]))
    )
    data = b"".join(lines)
    return data.removesuffix(end) if rng.random() < 0.25 else data


def edited(rng, data):
    lines = data.splitlines(keepends=True)
    for _ in range(rng.randint(1, 3)):
        at = rng.randint(0, len(lines))
        lines[at : at + rng.randint(0, 2)] = [rng.choice(LINES) + b"\n" for _ in range(rng.randint(0, 2))]
    return b"".join(lines)


def contents(tree):
    return {path: (stored_bytes(tree, path), tree.link_target(path) is not None) for path in tree.paths()}


def change_at_random(rng, root, binary=True):
    for name in rng.sample(NAMES, 4):
        file, other = root / name, root / rng.choice(NAMES)
        action = rng.choice(["edit", "edit", "edit", "delete", "rename", "copy", "mode", "link", "binary"])
        file.parent.mkdir(parents=True, exist_ok=True)
        other.parent.mkdir(parents=True, exist_ok=True)
        if file.is_symlink() or (file.exists() and action == "delete"):
            file.unlink()
        elif not file.exists():
            file.write_bytes(text(rng))
        elif action in ("rename", "copy") and not other.exists() and not other.is_symlink():
            other.write_bytes(rng.choice([file.read_bytes(), edited(rng, file.read_bytes())]))
            if action == "rename":
                file.unlink()
        elif action == "mode":
            file.chmod(file.stat().st_mode ^ 0o111)
        elif action == "link" and binary:
            file.unlink()
            file.symlink_to("elsewhere")
        elif action == "binary" and binary:
            file.write_bytes(file.read_bytes() + b"\0" + rng.randbytes(rng.choice([1, 300])))
        else:
            file.write_bytes(edited(rng, file.read_bytes()))


def git_apply(tree, patch, folder):
    """The files after `git apply`, or None if it refuses."""
    shutil.rmtree(folder, ignore_errors=True)
    write_tree(tree, folder)
    try:
        git("--git-dir=none", "apply", cwd=folder, input=patch)
    except GitError:
        return None
    return contents(FolderTree(folder))


@pytest.mark.parametrize("seed", range(3))
def test_every_kind_of_git_patch_gives_the_commit_it_was_made_from(tmp_path, seed):
    rng = random.Random(seed)
    repo = Repo(tmp_path / "repo", {name: text(rng) for name in NAMES[:6]})
    first = base = CommitTree(repo.root, "HEAD")
    for _ in range(25):
        change_at_random(rng, repo.root)
        after = CommitTree(repo.root, repo.commit())
        flags = rng.choice(
            [[], ["--no-prefix"], ["-C", "-C"], ["--no-renames"], ["-U1"], ["--src-prefix=old/"]]
        )
        patch = repo.git("diff", "--binary", *flags, "HEAD~", "HEAD")
        changed = apply_patch(base, patch, "p")
        assert contents(changed) == contents(after), patch
        assert b"".join(file.text for file in parse_diff(patch)) == patch
        folders = index_folders(after.paths())
        assert all(changed.children(name) == folders.get(name, set()) for name in index_folders(NAMES))
        assert git_apply(base, write_diff(changed), tmp_path / "ours") == contents(after), write_diff(changed)
        base = after
    series = repo.git("format-patch", "--stdout", "HEAD~25")
    assert contents(apply_patch(first, series, "p")) == contents(base)


def test_hunks_land_where_git_puts_them_in_a_file_that_has_moved_on(tmp_path):
    rng = random.Random(7)
    outcomes = set()
    for _ in range(300):
        old = b"".join(rng.choices([b"a\n", b"b\n", b"c\n"], [5, 2, 1], k=rng.choice([3, 12, 40])))
        patch = write_diff(ChangedTree.of(MemoryTree({"f": old}), {"f": edited(rng, old)}))
        if not patch:
            continue
        base = MemoryTree({"f": rng.choice([edited(rng, old), b"a\n" * rng.randint(1, 9) + old, old + old])})
        try:
            ours = contents(apply_patch(base, patch, "p"))
        except InputError:
            ours = None
        assert ours == git_apply(base, patch, tmp_path / "git"), (base.read("f"), patch)
        outcomes.add(ours is None)
    assert outcomes == {True, False}


def test_plain_diff_gives_the_folder_it_was_made_from(tmp_path):
    rng = random.Random(11)
    for _ in range(25):
        for side in ("old", "new"):
            shutil.rmtree(tmp_path / side, ignore_errors=True)
        base = MemoryTree({name: b"first\n" + text(rng) for name in NAMES[:6]})
        write_tree(base, tmp_path / "old")
        write_tree(base, tmp_path / "new")
        change_at_random(rng, tmp_path / "new", binary=False)
        patch = subprocess.run(["diff", "-ruN", "old", "new"], cwd=tmp_path, capture_output=True).stdout
        # To `diff -N`, an empty file and no file are the same.
        ours, theirs = (
            {path: file for path, file in contents(tree).items() if file[0]}
            for tree in (apply_patch(base, patch, "p"), FolderTree(tmp_path / "new"))
        )
        assert ours == theirs, patch


def test_our_diff_of_an_ordinary_change_is_gits_byte_for_byte(tmp_path):
    body = "".join(f"  const value{number} = {number};\n" for number in range(30))
    source = f"export function total() {{\n{body}}}\n"
    files = {"src/a b.ts": source, "gone.ts": "x"}
    change = {
        "src/a b.ts": source.replace("= 9;", "= 0;").replace("= 20;", "= 0;") + "\nfunction more() {\n}\n",
        "gone.ts": None,
        "ñ.ts": "y\n",
    }
    repo = Repo(tmp_path, files)
    ours = ChangedTree.of(
        CommitTree(tmp_path, "HEAD"), {path: new and new.encode() for path, new in change.items()}
    )
    assert write_diff(ours) == repo.patch(change)


@pytest.mark.parametrize("kinds", [3, 150, 10**9])
def test_a_long_file_with_scattered_changes_is_diffed_and_git_applies_it(tmp_path, kinds):
    rng = random.Random(kinds)
    old = [b"line %d\n" % rng.randrange(kinds) for _ in range(20_000)]
    new = list(old)
    for _ in range(200):
        at, source = rng.randrange(len(new)), rng.randrange(len(old))
        new[at : at + rng.randint(0, 3)] = old[source : source + rng.randint(0, 3)]
    changed = ChangedTree.of(MemoryTree({"f": b"".join(old)}), {"f": b"".join(new)})
    patch = write_diff(changed)
    assert git_apply(changed.base, patch, tmp_path) == contents(changed)
    if kinds > len(old):
        assert len(list(parse_diff(patch)[0].added_lines())) <= 600
