"""What git's index and status say of the files on disk."""

import os
import re
import stat
from collections.abc import Callable, Mapping, Set

from driftgate.trees.changed import ChangedTree, FileChange
from driftgate.trees.folder import disk_versions, read_file
from driftgate.trees.git_trees import LINK_MODE, Entries, Entry, Objects, StoredTree, file_entry
from driftgate.trees.paths import Listing, decode_path, encode_path
from driftgate.trees.quoting import quote

ON_DISK = "disk"
"""Stands for the object id of a file that must be read from the working tree."""
_FILE_ON_DISK, _LINK_ON_DISK = ("100644", ON_DISK), (LINK_MODE, ON_DISK)
_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")
_INDEX = ("ls-files", "-z", "--stage", "-v")
_STATUS = (
    "status", "-z", "--porcelain=v2", "--untracked-files=all", "--no-renames", "--ignore-submodules=all"
)  # fmt: skip


class EntryTree(Listing, StoredTree):
    """Files that are each either a git object or on disk."""

    identity = ""

    def __init__(self, objects: Objects, entries: Entries, on_disk: Mapping[str, str] | None = None) -> None:
        """`on_disk` has the versions of the files on disk. Without it, none can be cached."""
        super().__init__(objects)
        self._on_disk = on_disk or {}
        self._entries = {path: entry for path, entry in entries.items() if entry}

    def paths(self) -> Set[str]:
        return self._entries.keys()

    def entry(self, path: str) -> Entry | None:
        return self._entries.get(path)

    def versions(self) -> Mapping[str, str]:
        """For each path, a token that changes whenever its content does, or ""."""
        if len(self._on_disk) == len(self._entries):
            return self._on_disk
        return {
            path: self._on_disk.get(path, "")
            if object_id == ON_DISK
            else f"link {object_id}"
            if mode == LINK_MODE
            else object_id
            for path, (mode, object_id) in self._entries.items()
        }

    def _stored(self, path: str, entry: Entry) -> bytes:
        if entry[1] != ON_DISK:
            return super()._stored(path, entry)
        location = f"{self.objects.repo}/{path}"
        return _link_bytes(location) if entry[0] == LINK_MODE else read_file(location, path)


def with_entries(base: StoredTree, entries: Entries) -> ChangedTree:
    """The change that puts these entries into a tree."""
    changes = [
        FileChange(path if base.entry(path) else None, path if entry else None)
        for path, entry in entries.items()
        if entry != base.entry(path)
    ]
    return ChangedTree(base, changes, EntryTree(base.objects, entries))


class WorkingFiles:
    """A method that starts git returns a function that waits for it, so the caller can work meanwhile."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._root = objects.repo

    def tree(self) -> EntryTree:
        """The files on disk that git tracks or would add."""
        untracked, index = self._objects.start(*_UNTRACKED), self._objects.start(*_INDEX)
        listing = decode_path(index.output())
        width = listing.find("\t") + 1
        tracked = self._outside_links([line[width:] for line in listing.split("\0")[:-1]])
        versions = disk_versions(str(self._root), tracked)  # git is still looking for untracked files.
        versions |= disk_versions(str(self._root), decode_path(untracked.output()).split("\0")[:-1])
        # A sparse checkout has some files only in the index.
        sparse = re.findall(r"\0[Ss] (\d+) (\w+) 0\t([^\0]+)", f"\0{listing}")
        entries: Entries = {path: file_entry(mode, object_id) for mode, object_id, path in sparse}
        for path, version in versions.items():
            entries[path] = _LINK_ON_DISK if version.startswith("link") else _FILE_ON_DISK
        return EntryTree(self._objects, entries, versions)

    def start_status(self) -> Callable[[], Entries]:
        """The files that differ from HEAD, untracked ones included."""
        status, marks = self._objects.start(*_STATUS), self._objects.start("ls-files", "-z", "-v")

        def finish() -> Entries:
            hidden = self._hidden_edits() if re.search(rb"\0[a-zS]", b"\0" + marks.output()) else {}
            return self._status_entries(status.output()) | hidden

        return finish

    def _outside_links(self, paths: list[str]) -> list[str]:
        """A tracked file is gone if a link has taken the place of a folder above it."""
        folders: set[str] = set()
        level = set(paths)
        while level := {path.rpartition("/")[0] for path in level} - folders - {""}:
            folders |= level
        found = disk_versions(str(self._root), sorted(folders))
        links = tuple(f"{folder}/" for folder in found if found[folder].startswith("link"))
        return [path for path in paths if not path.startswith(links)] if links else paths

    def _unwatched_entry(self, path: str, tag: str, indexed: Entry | None) -> Entry | None:
        """For a file that git has been told not to look at. A sparse checkout has it only in the index."""
        return self._disk_entry(path) or (indexed if tag in "Ss" else None)

    def _hidden_edits(self) -> Entries:
        """Where the disk differs from the index, among files marked assume-unchanged or skip-worktree."""
        edits: Entries = {}
        unsure: dict[str, str] = {}
        listing = decode_path(self._objects.start(*_INDEX).output())
        for tag, mode, object_id, path in re.findall(r"\0([hsS]) (\d+) (\w+) 0\t([^\0]+)", f"\0{listing}"):
            indexed = file_entry(mode, object_id)
            entry = self._unwatched_entry(path, tag, indexed)
            if entry == indexed:
                continue
            edits[path] = entry
            if entry and entry[0] != LINK_MODE:
                unsure[path] = object_id
            elif entry and self._objects.read(object_id, path) == _link_bytes(f"{self._root}/{path}"):
                del edits[path]
        if unsure:
            # git hashes them, since it knows the line ends and filters that apply.
            names = b"".join(quote(path) + b"\n" for path in unsure)
            hashes = self._objects.start("hash-object", "--stdin-paths").output(names).decode().split()
            for (path, object_id), on_disk in zip(unsure.items(), hashes, strict=True):
                if object_id == on_disk:
                    del edits[path]
        return edits

    def _status_entries(self, output: bytes) -> Entries:
        entries: Entries = {}
        for line in decode_path(output).split("\0"):
            if line.startswith("1 "):
                _, states, _, _, index_mode, disk_mode, _, index_id, path = line.split(" ", 8)
                if states[1] != ".":
                    entries.setdefault(path, file_entry(disk_mode, ON_DISK) and self._disk_entry(path))
                else:
                    # As in the index. A sparse checkout may not have it on disk at all.
                    entries.setdefault(path, file_entry(index_mode, index_id))
            elif line.startswith(("? ", "u ")):
                path = line.split(" ", 1 if line[0] == "?" else 10)[-1]
                entries[path] = self._disk_entry(path)
        return entries

    def _disk_entry(self, path: str) -> Entry | None:
        try:
            mode = os.lstat(f"{self._root}/{path}").st_mode
        except (FileNotFoundError, NotADirectoryError):
            return None
        if stat.S_ISLNK(mode):
            return _LINK_ON_DISK
        return _FILE_ON_DISK if stat.S_ISREG(mode) else None


def _link_bytes(location: str) -> bytes:
    return encode_path(os.readlink(location))
