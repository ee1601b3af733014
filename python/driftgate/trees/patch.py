"""A tree plus a patch, in memory."""

from itertools import groupby
from typing import NamedTuple

from driftgate.errors import InputError
from driftgate.trees.binary import apply_binary
from driftgate.trees.changed import ChangedTree, FileChange, stored_bytes
from driftgate.trees.diff import MAX_PATCH_BYTES, FileDiff
from driftgate.trees.diff_reader import parse_diff
from driftgate.trees.git import GitError
from driftgate.trees.git_trees import LINK_MODE, SUBMODULE_MODE
from driftgate.trees.hunks import HunkApplier, HunkMismatch
from driftgate.trees.memory import MemoryTree
from driftgate.trees.paths import decode_path, parents
from driftgate.trees.tree import Tree

MAX_RESULT_BYTES = 4 * MAX_PATCH_BYTES


class _File(NamedTuple):
    data: bytes
    is_link: bool
    origin: str | None
    """Its path in the base."""


def apply_patch(base: Tree, patch: bytes, source: str) -> ChangedTree:
    """Raises InputError, naming `source`, if the patch does not apply or points outside the tree."""
    patching = _Patching(base, source)
    diffs = [diff for diff in parse_diff(patch, source) if diff.mode != SUBMODULE_MODE]
    for _, commit in groupby(diffs, key=lambda diff: diff.commit):
        patching.apply(list(commit))
    return patching.result()


class _Patching:
    def __init__(self, base: Tree, source: str) -> None:
        self._base = base
        self._source = source
        self._files: dict[str, _File | None] = {}
        self._written = 0
        self._hunks = HunkApplier()

    def apply(self, diffs: list[FileDiff]) -> None:
        """Within one commit, order is free: a rename or copy starts from the file as it was before."""
        moved = [diff for diff in diffs if diff.old_path and diff.new_path and diff.old_path != diff.new_path]
        sources = {diff.old_path: self._existing(diff) for diff in moved}
        for diff in moved:
            if diff.old_path and not diff.copied:
                self._files[diff.old_path] = None
        deleted = {diff.old_path for diff in diffs if diff.new_path is None}
        for diff in diffs:
            if diff.old_path is None:
                old = None
            elif diff.new_path in (None, diff.old_path):
                old = self._existing(diff)
                self._files[diff.old_path] = None
            else:
                old = sources[diff.old_path]
            new = self._patched(old, diff)
            if diff.new_path is None:
                if new.data:
                    raise self._error(
                        diff.path, "the patch deletes it, but it holds more than the patch removes"
                    )
            elif self._exists(diff.new_path):
                order = " before the patch deletes it" if diff.new_path in deleted else ""
                raise self._error(diff.path, f"it already exists{order}")
            else:
                self._files[diff.new_path] = new

    def result(self) -> ChangedTree:
        files = {path: file for path, file in self._files.items() if file}
        origins = {path: file.origin for path, file in files.items()}
        claimed: set[str | None] = {origin for path, origin in origins.items() if origin == path}
        for path, origin in origins.items():
            if origin != path:
                origins[path] = None if origin in claimed else origin
                claimed.add(origin)
        vacated = {path for path in self._files if path in self._base.paths() and path not in claimed}
        changes = []
        for path, origin in origins.items():
            # A file deleted and made again is one changed file.
            changes.append(FileChange(path if origin is None and path in vacated else origin, path))
        changes += [FileChange(path, None) for path in vacated.difference(change[0] for change in changes)]
        after = MemoryTree(
            {path: file.data for path, file in files.items() if not file.is_link},
            {path: decode_path(file.data) for path, file in files.items() if file.is_link},
        )
        changed = ChangedTree(self._base, changes, after)
        for path in files:
            if path not in self._base.paths():
                self._check_room(changed, path)
        return changed

    def _error(self, path: str, problem: str) -> InputError:
        return InputError(f"{self._source}: does not apply to {path}: {problem}.")

    def _exists(self, path: str) -> bool:
        return self._files[path] is not None if path in self._files else path in self._base.paths()

    def _existing(self, diff: FileDiff) -> _File:
        path = diff.old_path or ""
        if not self._exists(path):
            linked = any(self._base.link_target(folder) is not None for folder in parents(path))
            raise self._error(path, "it is beyond a symbolic link" if linked else "there is no such file")
        is_link = self._base.link_target(path) is not None
        return self._files.get(path) or _File(stored_bytes(self._base, path), is_link, path)

    def _patched(self, old: _File | None, diff: FileDiff) -> _File:
        is_link = diff.mode == LINK_MODE if diff.mode else bool(old and old.is_link)
        if old and old.is_link != is_link:
            raise self._error(diff.path, "one is a symbolic link and the other a file")
        data = old.data if old else b""
        if diff.binary is not None:
            data = b"" if diff.new_path is None else self._binary(old, diff)
        elif diff.hunks:
            try:
                data = self._hunks.apply(data, diff.hunks)
            except HunkMismatch as mismatch:
                raise self._error(diff.path, str(mismatch)) from None
        self._written += len(data)
        if self._written > MAX_RESULT_BYTES:
            raise InputError(f"{self._source}: writes more than the limit of {MAX_RESULT_BYTES // 2**20} MiB")
        if is_link and diff.new_path and (not data or b"\0" in data):
            raise self._error(diff.path, "the symbolic link has no valid target")
        return _File(data, is_link, old.origin if old and not diff.copied else None)

    def _binary(self, old: _File | None, diff: FileDiff) -> bytes:

        if not diff.binary:
            raise self._error(diff.path, "its contents are left out. Make the patch with `git diff --binary`")
        try:
            return apply_binary(diff.path, old.data if old else None, diff.header, diff.binary)
        except (GitError, ValueError):
            raise self._error(
                diff.path, "the binary data is damaged, or was made from another file"
            ) from None

    def _check_room(self, changed: ChangedTree, path: str) -> None:
        for folder in parents(path):
            if self._exists(folder):
                kind = "a file" if changed.link_target(folder) is None else "a symbolic link"
                raise self._error(path, f"it is beyond {folder}, which is {kind}")
        if changed.children(path):
            raise self._error(path, "it is a folder")
