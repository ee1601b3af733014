"""Trees whose files are git objects."""

import os
import re
from collections.abc import Set

from driftgate.errors import InputError
from driftgate.trees.git import Folder, Git, GitError, git
from driftgate.trees.head_start import OBJECTS, start
from driftgate.trees.paths import LazyPaths, check_size, child, decode_path, read_through_links

LINK_MODE = "120000"
SUBMODULE_MODE = "160000"
_FOLDER_MODE = "40000"


class Objects:
    """Reads objects through one git process, which starts when the first is asked for."""

    def __init__(self, repo: Folder) -> None:
        self.repo = repo
        # By process id: a forked worker may not share its parent's pipes.
        self._readers: dict[int, Git] = {}

    def _reader(self) -> Git:
        owner = os.getpid()
        if owner not in self._readers:
            self._readers[owner] = start(OBJECTS, os.fspath(self.repo))
        return self._readers[owner]

    def read(self, object_id: str, path: str) -> bytes:
        process = self._reader().process
        assert process.stdin and process.stdout
        process.stdin.write(f"{object_id}\n".encode())
        process.stdin.flush()
        header = process.stdout.readline().split()
        try:
            if len(header) != 3:
                raise InputError(f"{path}: the repository lacks its object {object_id}. Run `git fetch`.")
            check_size(path, int(header[2]))
        except InputError:
            self._readers.pop(os.getpid()).stop()
            raise
        data: bytes = process.stdout.read(int(header[2]))
        process.stdout.read(1)
        return data


Entry = tuple[str, str]
"""A file's mode and object id."""


class StoredTree:
    """Reads the files that `_entry` knows."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects

    def paths(self) -> Set[str]:
        raise NotImplementedError

    def children(self, folder: str) -> Set[str]:
        raise NotImplementedError

    def read(self, path: str) -> bytes:
        entry = self._entry(path)
        if entry is None or entry[0] == LINK_MODE:
            return read_through_links(self, path)
        return self._stored(path, entry)

    def link_target(self, path: str) -> str | None:
        entry = self._entry(path)
        return decode_path(self._stored(path, entry)) if entry and entry[0] == LINK_MODE else None

    def _entry(self, path: str) -> Entry | None:
        raise NotImplementedError

    def _stored(self, path: str, entry: Entry) -> bytes:
        return self._objects.read(entry[1], path)


class CommitTree(StoredTree):
    """The whole repository at a commit, wherever in it `repo` is. A submodule is no file of it.

    A folder is read when something in it is first asked for, so a few files cost the same in any repository.
    """

    def __init__(self, repo: Folder | Objects, rev: str) -> None:
        """With Objects, `rev` must be a full object id."""
        if not isinstance(repo, Objects):
            try:
                found = git(
                    "rev-parse", "--verify", "--end-of-options", f"{rev}^{{tree}}", cwd=repo, as_user=True
                )
            except GitError as error:
                raise InputError(f"{repo}: cannot read {rev}: {error}") from None
            repo, rev = Objects(repo), found.decode().strip()
        super().__init__(repo)
        self._rev = rev
        self._find_entries = re.compile(rb"(\d+) ([^\0]+)\0(.{%d})" % (len(rev) // 2), re.DOTALL).findall
        self._folders: dict[str, dict[str, Entry]] = {}
        self._listed: Set[str] | None = None
        self._paths = LazyPaths(self._entry, self._list)

    def paths(self) -> Set[str]:
        return self._listed or self._paths

    def children(self, folder: str) -> Set[str]:
        return self._folder(folder).keys()

    def _entry(self, path: str) -> Entry | None:
        folder, slash, name = path.rpartition("/")
        entry = self._folder(folder).get(name) if folder or not slash else None
        return None if entry is None or entry[0] == _FOLDER_MODE else entry

    def _folder(self, folder: str) -> dict[str, Entry]:
        if folder not in self._folders:
            if "" not in self._folders:
                self._folders[""] = self._read_folder(f"{self._rev}^{{tree}}", ".")
            entries, path = self._folders[""], ""
            for name in folder.split("/") if folder else ():
                mode, object_id = entries.get(name, ("", ""))
                if mode != _FOLDER_MODE:
                    return self._folders.setdefault(folder, {})
                path = child(path, name)
                if path not in self._folders:
                    self._folders[path] = self._read_folder(object_id, path)
                entries = self._folders[path]
        return self._folders[folder]

    def _read_folder(self, object_id: str, path: str) -> dict[str, Entry]:
        found = self._find_entries(self._objects.read(object_id, path))
        entries = ((decode_path(name), (mode.lstrip(b"0").decode(), raw.hex())) for mode, name, raw in found)
        return {name: entry for name, entry in entries if entry[0] != SUBMODULE_MODE}

    def _list(self) -> Set[str]:
        if self._listed is None:
            listing = git("ls-tree", "-rz", "--full-tree", self._rev, cwd=self._objects.repo, as_user=True)
            width = len(f"100644 blob {self._rev}\t")
            lines = decode_path(listing).split("\0")[:-1]
            self._listed = {line[width:] for line in lines if not line.startswith(SUBMODULE_MODE)}
        return self._listed
