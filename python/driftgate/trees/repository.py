"""A user's git repository: its commits, its index and its working tree, as trees.

Every command here states each flag that a setting could change, and none writes to the repository.
"""

import os
import re
import stat
from collections.abc import Callable, Set

from driftgate.errors import InputError
from driftgate.trees.changed import ChangedTree, FileChange
from driftgate.trees.folder import read_file
from driftgate.trees.git import Git, GitError
from driftgate.trees.git_trees import LINK_MODE, SUBMODULE_MODE, CommitTree, Entry, Objects, StoredTree
from driftgate.trees.head_start import INDEX, LOCATION, MARKS, start
from driftgate.trees.memory import MemoryTree
from driftgate.trees.paths import Listing, decode_path, encode_path
from driftgate.trees.tree import Tree

_NO_FILE = ("000000", SUBMODULE_MODE, "040000")
_ON_DISK = "disk"
_RAW = ("-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=all")
_ON_DISK_BY_MODE = {mode: (mode, _ON_DISK) for mode in ("100644", "100755", LINK_MODE)}

Entries = dict[str, Entry | None]
"""By path, its entry, or None where the file is gone."""


class Repository:
    def __init__(self, root: str, prefix: str, head: str | None) -> None:
        self.root = root
        self.prefix = prefix
        """The folder that it was found from, relative to the root."""
        self.head = head
        """None before the first commit."""
        self._objects = Objects(root)
        self._commits: dict[str | None, Tree] = {}

    @classmethod
    def find(cls, folder: str) -> "Repository | None":
        try:
            root, prefix, head, *_ = decode_path(start(LOCATION, folder).output()).split("\n")
        except GitError as error:
            if "not a git repository (or any" in error.stderr:
                return None
            raise
        return cls(root, prefix.rstrip("/"), head or None)

    def merge_base(self, ref: str) -> str:
        if self.head is None:
            raise InputError("--base needs a first commit. Until then, run `driftgate check` without it.")
        try:
            return self._git("merge-base", "--end-of-options", ref, self.head).output().decode().strip()
        except GitError as error:
            unknown = error.status != 1
        problem = f"there is no commit {ref}" if unknown else f"HEAD and {ref} have no commit in common"
        if self._git("rev-parse", "--is-shallow-repository").output().strip() == b"true":
            raise InputError(
                f"{problem} in this shallow clone, so there is no merge base. Fetch every branch with "
                "`git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`, "
                "or give actions/checkout `fetch-depth: 0`."
            )
        raise InputError(f"{problem}. Check the name, or run `git fetch`." if unknown else f"{problem}.")

    def ignores(self, folder: str) -> bool:
        """Whether git sees no file in a folder."""
        return not self._git("ls-files", "--cached", "--others", "--exclude-standard", "--", folder).output()

    def commit(self, commit: str | None) -> Tree:
        if commit not in self._commits:
            self._commits[commit] = CommitTree(self._objects, commit) if commit else MemoryTree({})
        return self._commits[commit]

    # These start git and return a function that waits for it, so that the caller can work meanwhile.

    def start_working_tree(self, status: Git) -> Callable[[], Tree]:
        """The files on disk that git tracks or would add."""
        index = start(INDEX, self.root)

        def finish() -> Tree:
            entries = self._index_entries(index.output())
            entries |= self._status_entries(status.output(), clean_too=False)
            return _ObjectsOrDisk(self._objects, {path: entry for path, entry in entries.items() if entry})

        return finish

    def start_staged_change(self) -> Callable[[], ChangedTree]:
        since = self.head or self._git("hash-object", "-t", "tree", "--stdin").output().decode().strip()
        staged = self._git("diff-index", "--cached", *_RAW, since, "--")
        base = self.commit(self.head)
        return lambda: self._changed(base, _raw_entries(staged.output()))

    def start_working_change(self, since: str | None, status: Git) -> Callable[[], ChangedTree]:
        """The working tree, untracked files included, against HEAD or an earlier commit.

        `status` is the slowest step, so the caller starts it before the root is known.
        """
        is_earlier = since and since != self.head
        committed = self._git("diff-tree", "-r", *_RAW, f"{since}", "HEAD", "--") if is_earlier else None
        base, marks = self.commit(since), start(MARKS, self.root)

        def finish() -> ChangedTree:
            entries = _raw_entries(committed.output()) if committed else {}
            hidden = self._hidden_edits() if re.search(rb"\0[a-zS]", b"\0" + marks.output()) else {}
            return self._changed(base, entries | self._status_entries(status.output()) | hidden)

        return finish

    def _git(self, *args: str) -> Git:
        return Git(*args, cwd=self.root, as_user=True)

    def _changed(self, base: Tree, entries: Entries) -> ChangedTree:
        changes = (
            FileChange(path if path in base.paths() else None, path if entry else None)
            for path, entry in entries.items()
        )
        present = {path: entry for path, entry in entries.items() if entry}
        return ChangedTree(base, filter(any, changes), _ObjectsOrDisk(self._objects, present))

    def _index_entries(self, output: bytes) -> Entries:
        """Right for each tracked file that `git status` does not mention."""
        entries: Entries = {}
        for line in decode_path(output).split("\0")[:-1]:
            facts, _, path = line.partition("\t")
            if facts[0] == "H":
                entries[path] = _ON_DISK_BY_MODE.get(facts[2:8])
            else:
                tag, mode, object_id, _ = facts.split()
                entries[path] = self._unwatched_entry(path, tag, _entry(mode, object_id))
        return entries

    def _unwatched_entry(self, path: str, tag: str, indexed: Entry | None) -> Entry | None:
        """For a file that git has been told not to look at. A sparse checkout has it only in the index."""
        return self._disk_entry(path) or (indexed if tag in "Ss" else None)

    def _hidden_edits(self) -> Entries:
        """Where the disk differs from the index, among files marked assume-unchanged or skip-worktree."""
        from driftgate.trees.quoting import quote

        edits: Entries = {}
        unsure: dict[str, str] = {}
        listing = decode_path(start(INDEX, self.root).output())
        for tag, mode, object_id, path in re.findall(r"\0([hsS]) (\d+) (\w+) 0\t([^\0]+)", f"\0{listing}"):
            indexed = _entry(mode, object_id)
            if (entry := self._unwatched_entry(path, tag, indexed)) == indexed:
                continue
            edits[path] = entry
            if entry and entry[0] != LINK_MODE:
                unsure[path] = object_id
            elif entry and self._objects.read(object_id, path) == _link_bytes(f"{self.root}/{path}"):
                del edits[path]
        # git hashes them, since it knows the line ends and filters that apply.
        names = b"".join(quote(path) + b"\n" for path in unsure)
        hashes = self._git("hash-object", "--stdin-paths").output(names).decode().split() if names else []
        for (path, object_id), on_disk in zip(unsure.items(), hashes, strict=True):
            if object_id == on_disk:
                del edits[path]
        return edits

    def _status_entries(self, output: bytes, *, clean_too: bool = True) -> Entries:
        """Without `clean_too`, only where the disk differs from the index."""
        entries: Entries = {}
        for line in decode_path(output).split("\0"):
            if line.startswith("1 "):
                _, states, _, _, index_mode, disk_mode, _, index_id, path = line.split(" ", 8)
                if states[1] != ".":
                    entries.setdefault(path, None if disk_mode in _NO_FILE else self._disk_entry(path))
                elif clean_too:
                    # As in the index. A sparse checkout may not have it on disk at all.
                    entries.setdefault(path, _entry(index_mode, index_id))
            elif line.startswith(("? ", "u ")):
                path = line.split(" ", 1 if line[0] == "?" else 10)[-1]
                entries[path] = self._disk_entry(path)
        return entries

    def _disk_entry(self, path: str) -> Entry | None:
        try:
            mode = os.lstat(f"{self.root}/{path}").st_mode
        except (FileNotFoundError, NotADirectoryError):
            return None
        if stat.S_ISLNK(mode):
            return _entry(LINK_MODE, _ON_DISK)
        return _entry("100644", _ON_DISK) if stat.S_ISREG(mode) else None


class _ObjectsOrDisk(Listing, StoredTree):
    def __init__(self, objects: Objects, entries: dict[str, Entry]) -> None:
        super().__init__(objects)
        self._entries = entries

    def paths(self) -> Set[str]:
        return self._entries.keys()

    def _entry(self, path: str) -> Entry | None:
        return self._entries.get(path)

    def _stored(self, path: str, entry: Entry) -> bytes:
        if entry[1] != _ON_DISK:
            return super()._stored(path, entry)
        location = f"{self._objects.repo}/{path}"
        return _link_bytes(location) if entry[0] == LINK_MODE else read_file(location, path)


def _link_bytes(location: str) -> bytes:
    return encode_path(os.readlink(location))


def _entry(mode: str, object_id: str) -> Entry | None:
    return None if mode in _NO_FILE else (mode, object_id)


def _raw_entries(output: bytes) -> Entries:
    entries = {}
    fields = decode_path(output).split("\0")
    for facts, path in zip(fields[:-1:2], fields[1::2], strict=True):
        _, mode, _, object_id, state = facts.split()
        if state == "U":
            raise InputError(f"{path} has a merge conflict. Resolve it and `git add` it.")
        entries[path] = _entry(mode, object_id)
    return entries
