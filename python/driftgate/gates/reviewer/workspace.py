"""The scratch repository: the base as its one commit, and the change uncommitted, all of it in `git diff`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from driftgate.errors import InputError
from driftgate.gates.gate import Change
from driftgate.gates.reviewer.agent import Furnishing
from driftgate.gates.reviewer.inert import Names, shown_bytes
from driftgate.trees.changed import ChangedTree
from driftgate.trees.diff import FileDiff, parse_diff
from driftgate.trees.git import Git, git
from driftgate.trees.git_trees import SUBMODULE_MODE
from driftgate.trees.patch import apply_patch
from driftgate.trees.paths import encode_path, parents, path_problem
from driftgate.trees.quoting import quote

RULES_FILE = "rules.txt"

_EXECUTABLE = "100755"
# What `git init` would write, without waiting for it. The repository is thrown away, so nothing is synced.
_GIT_FILES = {
    "HEAD": "ref: refs/heads/main\n",
    "config": (
        "[core]\nrepositoryformatversion = 0\nbare = false\nlogAllRefUpdates = false\nquotePath = false\n"
        "compression = 0\nfsync = none\n[fastimport]\nunpackLimit = 0\n[checkout]\nworkers = 0\n"
    ),
    "info/attributes": "* diff\n",
}
_COMMIT = b"commit refs/heads/main\ncommitter base <base@invalid> 0 +0000\ndata 5\nbase\n"


class _File(NamedTuple):
    data: bytes
    is_executable: bool = False


def start_repository(repository: Path) -> None:
    for name in ("objects/pack", "refs/heads", "info"):
        (repository / ".git" / name).mkdir(parents=True)
    for name, text in _GIT_FILES.items():
        (repository / ".git" / name).write_text(text)


def install(repository: Path, furnishing: Furnishing) -> None:
    for path, data in furnishing.installed.items():
        _write(repository / path, _File(data, is_executable=data.startswith(b"#!")))
    for path, target in furnishing.links.items():
        (repository / path).parent.mkdir(parents=True, exist_ok=True)
        (repository / path).symlink_to(target)


def build_workspace(repository: Path, change: Change, furnishing: Furnishing) -> None:
    patch = encode_path(change.diff)
    changed = apply_patch(change.base, patch, "the change")
    old, new = _sides(changed, parse_diff(patch))
    ours = {**furnishing.committed, RULES_FILE: encode_path(change.rules_text)}
    # Where a file and a folder trade places, adding the one would hide the other's deletion.
    folders = {folder for path in (*old, *new) for folder in parents(path)}
    names = Names([*ours, *furnishing.reserved], folders)
    untouched = (path for path in change.base.paths() if path not in old and names.shown(path) == path)
    old, new = ({names.shown(path): file for path, file in side.items()} for side in (old, new))
    base = {path: _File(shown_bytes(change.base, path)) for path in untouched}
    base |= old | {path: _File(data, data.startswith(b"#!")) for path, data in ours.items()}

    start_repository(repository)
    git("fast-import", "--quiet", cwd=repository, input=b"".join(_import_stream(base)))
    git("read-tree", "--reset", "-u", "HEAD", cwd=repository)
    for path in old:
        (repository / path).unlink(missing_ok=True)
    for path, file in new.items():
        _write(repository / path, file)
    if added := new.keys() - old.keys():
        # Exactly the new paths: adding all would stage the deletions, and take them out of the diff.
        listing = b"\0".join(map(encode_path, added))
        options = ("--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul")
        git("add", *options, cwd=repository, input=listing)
    install(repository, furnishing)


def start_diff(repository: Path) -> Git:
    """What the reviewer is meant to see."""
    return Git("diff", cwd=repository)


def _sides(changed: ChangedTree, diffs: list[FileDiff]) -> tuple[dict[str, _File], dict[str, _File]]:
    """The touched files before and after. A tree holds no modes and no submodules, but the diff does."""
    olds = (change.old_path for change in changed.changes if change.old_path)
    news = (change.new_path for change in changed.changes if change.new_path)
    old = {path: _File(shown_bytes(changed.base, path)) for path in olds}
    new = {path: _File(shown_bytes(changed, path)) for path in news}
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


def _import_stream(files: Mapping[str, _File]) -> Iterator[bytes]:
    yield _COMMIT
    for path, file in sorted(files.items()):
        mode = b"755" if file.is_executable else b"644"
        yield b"M %s inline %s\ndata %d\n" % (mode, quote(_checked(path)), len(file.data))
        yield file.data


def _checked(path: str) -> str:
    if problem := path_problem(path):
        raise InputError(f"the path {path!r} {problem}")
    return path


def _write(path: Path, file: _File) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(file.data)
    if file.is_executable:
        path.chmod(0o755)
