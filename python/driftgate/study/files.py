"""A study's files, each read once, so that the bytes that were hashed are the bytes that get used."""

import io
from collections.abc import Set
from pathlib import Path
from typing import IO, Protocol, runtime_checkable

from driftgate.errors import InputError
from driftgate.records.documents import Record, parse_record
from driftgate.records.hashing import sha256
from driftgate.trees.folder import FolderTree
from driftgate.trees.tree import Tree


@runtime_checkable
class _Streaming(Protocol):
    def open(self, path: str) -> IO[bytes]: ...


class StudyFiles:
    """A Tree that refuses symbolic links: what one points at is not pinned."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._paths = set(tree.paths())
        self._read: dict[str, bytes] = {}
        self._records: dict[str, Record] = {}

    def paths(self) -> Set[str]:
        return self._paths

    def children(self, folder: str) -> Set[str]:
        return self._tree.children(folder)

    def link_target(self, path: str) -> str | None:
        return None

    def read(self, path: str) -> bytes:
        if path not in self._read:
            self._check_plain(path)
            self._read[path] = self._tree.read(path)
        return self._read[path]

    def hold(self, *folders: str) -> None:
        """Reads these folders' files now, so that forked processes see the very bytes that get hashed."""
        for path in self._paths:
            if path.partition("/")[0] in folders and self._tree.link_target(path) is None:
                self.read(path)

    def open(self, path: str) -> IO[bytes]:
        """A file of any size, such as the journal, to be read in pieces."""
        if path not in self._read:
            self._check_plain(path)
            if isinstance(self._tree, FolderTree):
                return Path(self._tree.root, path).open("rb")
            if isinstance(self._tree, _Streaming):
                return self._tree.open(path)
        return io.BytesIO(self.read(path))

    def require(self, path: str) -> bytes:
        if path not in self._paths:
            raise InputError(f"{path}: missing from the study's folder")
        return self.read(path)

    def record(self, kind: str, path: str) -> Record:
        if path not in self._records:
            self._records[path] = parse_record(kind, self.require(path), path)
        return self._records[path]

    def sha256(self, path: str) -> str:
        return sha256(self.require(path))

    def stage(self, path: str, data: bytes) -> None:
        """From now on `path` reads as `data`. Nothing is written."""
        self._paths.add(path)
        self._read[path] = data
        self._records.pop(path, None)

    def _check_plain(self, path: str) -> None:
        if path not in self._paths:
            raise FileNotFoundError(f"{path}: missing")
        if self._tree.link_target(path) is not None:
            raise InputError(f"{path} is a symbolic link. A study holds only plain files.")
