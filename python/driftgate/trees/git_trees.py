"""Trees whose files are git objects."""

import os
import re
from collections.abc import Mapping, Set
from functools import cached_property

from driftgate.cache_entry import CacheEntry
from driftgate.errors import InputError, SourceError
from driftgate.trees.git import Folder, Git, GitError, git
from driftgate.trees.paths import LazyPaths, check_size, child, decode_path, read_through_links

LINK_MODE = "120000"
SUBMODULE_MODE = "160000"
_FOLDER_MODE = "40000"
_NO_FILE = ("000000", SUBMODULE_MODE, "040000")
_QUICKLY_LISTED_BYTES = 50_000
_MOST_KEPT_BYTES = 16_384

Entry = tuple[str, str]
"""A file's mode and object id."""
Entries = dict[str, Entry | None]
"""By path, its entry, or None where the file is gone."""


def file_entry(mode: str, object_id: str) -> Entry | None:
    """None for a mode that is no file's: a folder, a submodule, or nothing."""
    return None if mode in _NO_FILE else (mode, object_id)


class MissingObject(SourceError):
    """A file that git lists and does not have, as in a partial clone. It may be there next time."""


class Objects:
    """A repository's objects, read through one git process, and the other git commands running in it."""

    def __init__(self, repo: Folder) -> None:
        self.repo = repo
        # By process id: a forked worker may not share its parent's pipes.
        self._readers: dict[int, Git] = {}
        self._started: list[Git] = []
        self._folders: dict[str, dict[str, Entry]] = {}
        self._read_before: set[str] = set()
        self._kept: dict[str, bytes] = {}

    def start(self, *args: str) -> Git:
        """Starts a command with the user's settings. `close` ends it if nobody has waited for it."""
        self._started = [each for each in self._started if each.process.returncode is None]
        self._started.append(Git(*args, cwd=self.repo, as_user=True))
        return self._started[-1]

    def close(self) -> None:
        """Ends every process. A later read starts a new one."""
        self._readers.clear()
        while self._started:
            self._started.pop().stop()

    def read(self, object_id: str, path: str) -> bytes:
        """An object's bytes. `path` is what an error calls it."""
        if object_id in self._kept:
            return self._kept[object_id]
        data = self._from_git(object_id, path)
        # A replay reads the same manifests for many commits. Most other files are read once.
        if object_id in self._read_before and len(data) <= _MOST_KEPT_BYTES:
            self._kept[object_id] = data
        self._read_before.add(object_id)
        return data

    def _from_git(self, object_id: str, path: str) -> bytes:
        owner = os.getpid()
        if owner not in self._readers:
            self._readers[owner] = self.start("cat-file", "--batch")
        process = self._readers[owner].process
        assert process.stdin and process.stdout
        process.stdin.write(f"{object_id}\n".encode())
        process.stdin.flush()
        header = process.stdout.readline().split()
        try:
            if len(header) != 3:
                raise MissingObject(path, 1, f"the repository lacks its object {object_id}. Run `git fetch`.")
            check_size(path, int(header[2]))
        except InputError:
            self._readers.pop(owner).stop()
            raise
        data: bytes = process.stdout.read(int(header[2]))
        process.stdout.read(1)
        return data

    def folder(self, object_id: str, path: str) -> dict[str, Entry]:
        """The entries of a tree object or a commit, by name. Commits share the folders that are the same."""
        if object_id not in self._folders:
            pattern = rb"(?s)0?(\d+) ([^\0]+)\0(.{%d})" % (len(object_id) // 2)
            found = re.findall(pattern, self.read(f"{object_id}^{{tree}}", path))
            entries = ((decode_path(name), (mode.decode(), raw.hex())) for mode, name, raw in found)
            self._folders[object_id] = {name: each for name, each in entries if each[0] != SUBMODULE_MODE}
        return self._folders[object_id]


class StoredTree:
    """Reads the files that `entry` knows."""

    def __init__(self, objects: Objects) -> None:
        self.objects = objects

    def paths(self) -> Set[str]:
        raise NotImplementedError

    def children(self, folder: str) -> Set[str]:
        raise NotImplementedError

    def entry(self, path: str) -> Entry | None:
        raise NotImplementedError

    def read(self, path: str) -> bytes:
        entry = self.entry(path)
        if entry is None or entry[0] == LINK_MODE:
            return read_through_links(self, path)
        return self._stored(path, entry)

    def link_target(self, path: str) -> str | None:
        entry = self.entry(path)
        return decode_path(self._stored(path, entry)) if entry and entry[0] == LINK_MODE else None

    def _stored(self, path: str, entry: Entry) -> bytes:
        return self.objects.read(entry[1], path)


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
        self.identity = rev
        """Two trees with one identity hold the same files."""
        self._folders: dict[str, dict[str, Entry]] = {}
        self._listing: Git | bytes | None = None
        self._cache: CacheEntry | None = None
        self._listed: Set[str] | None = None
        self._paths = LazyPaths(self.entry, self._list)

    def paths(self) -> Set[str]:
        return self._listed or self._paths

    def children(self, folder: str) -> Set[str]:
        return self._folder(folder).keys()

    def entry(self, path: str) -> Entry | None:
        folder, slash, name = path.rpartition("/")
        entry = self._folder(folder).get(name) if folder or not slash else None
        return None if entry is None or entry[0] == _FOLDER_MODE else entry

    def versions(self) -> Mapping[str, str]:
        """For each path, a token that changes whenever its content does. A link's starts with "link"."""
        start, end = len("100644 blob "), len(f"100644 blob {self.identity}")
        return {
            line[end + 1 :]: f"link {line[start:end]}" if line.startswith(LINK_MODE) else line[start:end]
            for line in self._lines
        }

    def followed_by(self, commit: str, entries: Entries) -> "CommitTree":
        """The tree of a commit that differs from this one by these entries. It is not listed afresh."""
        following = CommitTree(self.objects, commit)
        listed = set(self._listed or self._list())
        listed -= entries.keys()
        following._listed = listed | {path for path in entries if entries[path]}
        return following

    def start_listing(self, cache: CacheEntry | None = None) -> None:
        """Has git list every path, beside whatever else is running, unless the cache has the listing."""
        if self._listing is None:
            self._cache = cache
            cached = cache and cache.read(self.identity)
            self._listing = cached or self.objects.start("ls-tree", "-rz", "--full-tree", self.identity)

    @cached_property
    def _lines(self) -> list[str]:
        self.start_listing()
        if isinstance(self._listing, Git):
            self._listing = self._listing.output()
            if self._cache and len(self._listing) > _QUICKLY_LISTED_BYTES:
                self._cache.write(self.identity, self._listing)
        listing = decode_path(self._listing or b"")
        lines = listing.split("\0")[:-1]
        has_submodules = f"{SUBMODULE_MODE} commit " in listing
        return [line for line in lines if not line.startswith(SUBMODULE_MODE)] if has_submodules else lines

    def _list(self) -> Set[str]:
        width = len(f"100644 blob {self.identity}\t")
        # In git's order, which is nearly sorted already.
        self._listed = dict.fromkeys([line[width:] for line in self._lines]).keys()
        return self._listed

    def _folder(self, folder: str) -> dict[str, Entry]:
        if folder not in self._folders:
            entries, path = self.objects.folder(self.identity, "."), ""
            for name in folder.split("/") if folder else ():
                mode, object_id = entries.get(name, ("", ""))
                if mode != _FOLDER_MODE:
                    entries = {}
                    break
                path = child(path, name)
                entries = self.objects.folder(object_id, path)
            self._folders[folder] = entries
        return self._folders[folder]
