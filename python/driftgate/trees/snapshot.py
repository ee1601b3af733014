"""The working tree at one moment, kept outside the repository: a commit, and the files that differed."""

import binascii
import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from driftgate.errors import InputError
from driftgate.trees.arrivals import branch_tips
from driftgate.trees.changed import ChangedTree, FileChange, stored_bytes
from driftgate.trees.memory import MemoryTree
from driftgate.trees.paths import path_problem
from driftgate.trees.repository import Repository
from driftgate.trees.tree import Tree
from driftgate.trees.working import ON_DISK, EntryTree

_LARGEST_COPY = 4 * 2**20
_MOST_BYTES = 128 * 2**20


class Snapshot(NamedTuple):
    """A working tree as it was. It holds copies of uncommitted files, so keep it as private as they are."""

    commit: str | None
    files: Mapping[str, bytes | None]
    """The files that differed from the commit. None is a deleted one."""
    links: Mapping[str, str]
    """The same for symbolic links, with what each said."""
    large: Mapping[str, str]
    """Files too large to copy, with their size and time. If one changes, it is compared with the commit."""
    tips: Sequence[str] = ()
    """What the branches and tags pointed to. Commits that existed then are no later change's own."""

    def to_json(self) -> str:
        """The snapshot as text, for another process."""
        files = {
            path: None if data is None else binascii.b2a_base64(data, newline=False).decode()
            for path, data in self.files.items()
        }
        return json.dumps({**self._asdict(), "files": files})

    @classmethod
    def from_json(cls, text: str | bytes) -> "Snapshot":
        """Reads what `to_json` wrote. Raises InputError."""
        try:
            read = cls(**json.loads(text))
            files = {
                path: None if data is None else binascii.a2b_base64(data) for path, data in read.files.items()
            }
            commits = [read.commit or "0" * 40, *read.tips]
            is_sound = all(re.fullmatch("[0-9a-f]{40,64}", each) for each in commits) and not any(
                map(path_problem, [*files, *read.links.keys(), *read.large.keys()])
            )
        except (ValueError, TypeError, AttributeError, RecursionError):
            is_sound = False
        if not is_sound:
            raise InputError("the snapshot is damaged. Take a new one.")
        return read._replace(files=files)


def take_snapshot(repository: Repository) -> Snapshot:
    """The working tree now, untracked files included."""
    [changed] = repository.start_working_changes([repository.head])()
    files: dict[str, bytes | None] = {old: None for old, new in changed.changes if old and not new}
    targets = {new: changed.link_target(new) for _, new in changed.changes if new}
    links = {path: target for path, target in targets.items() if target is not None}
    stamps = {path: _stamp(repository, path) for path in targets.keys() - links.keys()}
    large, room = {}, _MOST_BYTES
    for path, (size, time) in sorted(stamps.items(), key=lambda each: each[1]):
        if size > min(_LARGEST_COPY, room):
            large[path] = f"{size} {time}"
        else:
            files[path] = changed.read(path)
            room -= size
    return Snapshot(repository.head, files, links, large, branch_tips(repository))


class SnapshotTree(ChangedTree):
    """The files that the working tree had when a snapshot was taken."""

    def __init__(self, repository: Repository, snapshot: Snapshot) -> None:
        self._commit = repository.commit(snapshot.commit)
        self._intact = {
            path
            for path, stamp in snapshot.large.items()
            if stamp == "{} {}".format(*_stamp(repository, path))
        }
        on_disk = EntryTree(repository.objects, dict.fromkeys(self._intact, ("100644", ON_DISK)))
        files = {path: data for path, data in snapshot.files.items() if data is not None}
        copied = [FileChange(None, path) for path in (*files, *snapshot.links)]
        restored = ChangedTree(on_disk, copied, MemoryTree(files, snapshot.links))
        paths = (*snapshot.files, *snapshot.links, *self._intact)
        changes = [FileChange(_held(self._commit, path), _held(restored, path)) for path in paths]
        super().__init__(self._commit, changes, restored)
        self.identity = "" if changes else self._commit.identity

    def versions(self) -> Mapping[str, str]:
        """The commit's tokens, and "" for each file that differed from it."""
        versions = {**self._commit.versions(), **{change.path: "" for change in self.changes}}
        return {path: versions[path] for path in self.paths()}

    def change_to(self, now: ChangedTree) -> ChangedTree:
        """The change from this tree to `now`, which is a change to the snapshot's commit."""
        changes = []
        for path in {change.path for change in (*self.changes, *now.changes)} - self._intact:
            change = FileChange(_held(self, path), _held(now, path))
            if stored_bytes(self, path) != stored_bytes(now, path) if all(change) else any(change):
                changes.append(change)
        return ChangedTree(self, changes, now)


def _held(tree: Tree, path: str) -> str | None:
    return path if path in tree.paths() else None


def _stamp(repository: Repository, path: str) -> tuple[int, int]:
    try:
        facts = os.lstat(f"{repository.root}/{path}")
    except OSError:
        return 0, 0
    return facts.st_size, facts.st_mtime_ns
