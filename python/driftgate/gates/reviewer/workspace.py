"""The scratch repository: the base as its one commit, and the change uncommitted, all of it in `git diff`."""

import os
import time
from collections.abc import Mapping, Set
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from driftgate.errors import InputError
from driftgate.gates.gate import Change
from driftgate.gates.reviewer.agent import Furnishing
from driftgate.gates.reviewer.inert import Names, shown_bytes
from driftgate.records.secret_signs import holds_secrets
from driftgate.records.secrets import WITHHELD
from driftgate.trees.changed import ChangedTree
from driftgate.trees.diff import FileDiff
from driftgate.trees.diff_reader import parse_diff
from driftgate.trees.git import Git, git
from driftgate.trees.git_trees import SUBMODULE_MODE
from driftgate.trees.patch import apply_patch
from driftgate.trees.paths import encode_path, parents, path_problem
from driftgate.trees.quoting import quote
from driftgate.trees.tree import Tree

RULES_FILE = "rules.txt"

_EXECUTABLE = "100755"
_CHANGED = b"# its content changed\n"
_BRANCH = "refs/heads/main"
# What `git init` would write, without waiting for it. The repository is thrown away, so nothing is synced.
_GIT_FILES = {
    "HEAD": f"ref: {_BRANCH}\n",
    "config": (
        "[core]\nrepositoryformatversion = 0\nbare = false\nlogAllRefUpdates = false\nquotePath = false\n"
        "compression = 0\nfsync = none\n[fastimport]\nunpackLimit = 0\n[checkout]\nworkers = 0\n"
    ),
    "info/attributes": "* diff\n",
}
_COMMIT_HEADER = f"commit {_BRANCH}\ncommitter base <base@invalid> 0 +0000\ndata 5\nbase\n".encode()


class _File(NamedTuple):
    data: bytes
    is_executable: bool = False


class _Commit(NamedTuple):
    base: Tree
    plain: Set[str]
    """The base's files that go in under their own names."""
    others: Mapping[str, _File]


def start_repository(repository: Path) -> None:
    for name in ("objects/pack", "refs/heads", "info"):
        (repository / ".git" / name).mkdir(parents=True)
    for name, text in _GIT_FILES.items():
        (repository / ".git" / name).write_text(text)


def install(repository: Path, furnishing: Furnishing) -> None:
    for path, data in furnishing.installed.items():
        _write(repository / path, _program_or_text(data))
    for path, target in furnishing.links.items():
        (repository / path).parent.mkdir(parents=True, exist_ok=True)
        (repository / path).symlink_to(target)


class Workspaces:
    """Builds scratch repositories. Most of the work is the commit, so the last one is kept in memory."""

    def __init__(self) -> None:
        self._last: tuple[_Commit, dict[str, bytes]] | None = None

    def build(self, repository: Path, change: Change, furnishing: Furnishing) -> str:
        """Returns what `git diff` shows there."""
        patch = encode_path(change.diff)
        old, new = _sides(apply_patch(change.base, patch, "the change"), parse_diff(patch))
        ours = {**furnishing.committed, RULES_FILE: encode_path(change.rules_text)}
        # Where a file and a folder trade places, adding the one would hide the other's deletion.
        folders = {folder for path in (*old, *new) for folder in parents(path)}
        names = Names([*ours, *furnishing.reserved], folders)
        old, new = ({names.shown(path): file for path, file in side.items()} for side in (old, new))
        plain = {path for path in change.base.paths() if names.shown(path) == path}
        others = {path: file for path, file in old.items() if path not in plain or file.is_executable}
        others |= {path: _program_or_text(data) for path, data in ours.items()}

        start_repository(repository)
        self._store(repository, _Commit(change.base, plain - others.keys(), others))
        git("read-tree", "--reset", "-u", "HEAD", cwd=repository)
        _trust_index(repository)
        _change(repository, old.keys(), new)
        install(repository, furnishing)
        return git("diff", cwd=repository).decode(errors="replace")

    def _store(self, repository: Path, commit: _Commit) -> None:
        folder, last = repository / ".git", self._last
        if last and last[0] == commit:
            for name, data in last[1].items():
                (folder / name).write_bytes(data)
        else:
            _import(repository, commit)
            made = (*folder.glob("objects/pack/*"), folder / _BRANCH)
            self._last = commit, {str(path.relative_to(folder)): path.read_bytes() for path in made}


def _import(repository: Path, commit: _Commit) -> None:
    plain = (
        (path, _File(WITHHELD if holds_secrets(path) else shown_bytes(commit.base, path)))
        for path in commit.plain
    )
    importing = Git("fast-import", "--quiet", "--depth=0", cwd=repository)
    with importing.process as process:
        assert process.stdin
        process.stdin.write(_COMMIT_HEADER)
        for path, file in chain(plain, commit.others.items()):
            mode = b"755" if file.is_executable else b"644"
            process.stdin.write(b"M %s inline %s\ndata %d\n" % (mode, quote(_checked(path)), len(file.data)))
            process.stdin.write(file.data)
        importing.output()


def _change(repository: Path, old: Set[str], new: Mapping[str, _File]) -> None:
    for path in old:
        (repository / path).unlink(missing_ok=True)
    for path, file in new.items():
        _write(repository / path, file)
        # Any time but that of the checkout, which would let an edit of the same size pass for no edit.
        os.utime(repository / path, (0, 1))
    if added := new.keys() - old:
        # Exactly the new paths: adding all would stage the deletions, and take them out of the diff.
        options = ("--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul")
        git("add", *options, cwd=repository, input=b"\0".join(map(encode_path, added)))
        _trust_index(repository)


def _trust_index(repository: Path) -> None:
    """git rereads every file that is as young as its index, which here would be all of them, each time."""
    os.utime(repository / ".git/index", (0, time.time() + 60))


def _sides(changed: ChangedTree, diffs: list[FileDiff]) -> tuple[dict[str, _File], dict[str, _File]]:
    """The touched files before and after. A tree holds no modes and no submodules, but the diff does."""
    old, new = {}, {}
    for old_path, new_path in changed.changes:
        before = shown_bytes(changed.base, old_path) if old_path else b""
        after = shown_bytes(changed, new_path) if new_path else b""
        if any(path and holds_secrets(path) for path in (old_path, new_path)):
            before, after = WITHHELD, WITHHELD + _CHANGED * (before != after)
        if old_path:
            old[old_path] = _File(before)
        if new_path:
            new[new_path] = _File(after)
    for diff in diffs:
        is_executable = diff.mode == _EXECUTABLE
        was_executable = is_executable != (b"\nold mode " in diff.header)
        for side, path, executable, lines in (
            (old, diff.old_path, was_executable, (line for hunk in diff.hunks for line in hunk.old_lines)),
            (new, diff.new_path, is_executable, (line for hunk in diff.hunks for line in hunk.new_lines)),
        ):
            if path and diff.mode == SUBMODULE_MODE:
                side[_checked(path)] = _File(b"".join(lines))
            elif path in side:
                side[path] = _File(side[path].data, executable)
    return old, new


def _program_or_text(data: bytes) -> _File:
    return _File(data, is_executable=data.startswith(b"#!"))


def _checked(path: str) -> str:
    if problem := path_problem(path):
        raise InputError(f"the path {path!r} {problem}")
    return path


def _write(path: Path, file: _File) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(file.data)
    if file.is_executable:
        path.chmod(0o755)
