"""Trees whose files are git objects."""

import os
import weakref
from collections.abc import Set

from driftgate.errors import InputError
from driftgate.trees.git import Folder, Git, GitError
from driftgate.trees.paths import Listing, check_size, decode_path, read_through_links

LINK_MODE = "120000"
SUBMODULE_MODE = "160000"


class Objects:
    """Reads objects through one git process, which starts when the first is asked for."""

    def __init__(self, repo: Folder) -> None:
        self.repo = repo
        # By process id: a forked worker may not share its parent's pipes.
        self._readers: dict[int, Git] = {}

    def start(self) -> Git:
        owner = os.getpid()
        if owner not in self._readers:
            self._readers[owner] = Git("cat-file", "--batch", cwd=self.repo, as_user=True)
            weakref.finalize(self, self._readers[owner].stop)
        return self._readers[owner]

    def read(self, object_id: str, path: str) -> bytes:
        process = self.start().process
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


class ObjectTree(Listing):
    """`entries` maps each path to "MODE blob ID", and whatever follows that, as `git ls-tree` prints it."""

    def __init__(self, objects: Objects, entries: dict[str, str]) -> None:
        self._objects = objects
        self._entries = entries

    def paths(self) -> Set[str]:
        return self._entries.keys()

    def read(self, path: str) -> bytes:
        entry = self._entries.get(path)
        if entry is None or entry.startswith(LINK_MODE):
            return read_through_links(self, path)
        return self._stored(path, entry)

    def link_target(self, path: str) -> str | None:
        entry = self._entries.get(path, "")
        return decode_path(self._stored(path, entry)) if entry.startswith(LINK_MODE) else None

    def _stored(self, path: str, entry: str) -> bytes:
        return self._objects.read(entry.split(maxsplit=3)[2], path)


class CommitTree(ObjectTree):
    """The whole repository at a commit, wherever in it `repo` is. A submodule is no file of it."""

    def __init__(self, repo: Folder, rev: str) -> None:
        try:
            listing = list_commit(repo, rev).output()
        except GitError as error:
            raise InputError(f"{repo}: cannot read {rev}: {error}") from None
        super().__init__(Objects(repo), commit_entries(listing))


def list_commit(repo: Folder, rev: str) -> Git:
    return Git("ls-tree", "-rz", "--full-tree", "--end-of-options", rev, cwd=repo, as_user=True)


def commit_entries(listing: bytes) -> dict[str, str]:
    text = decode_path(listing)
    lines = text.split("\0")[:-1]
    if text.startswith(SUBMODULE_MODE) or f"\0{SUBMODULE_MODE}" in text:
        lines = [line for line in lines if not line.startswith(SUBMODULE_MODE)]
    # What comes before the path has one width in every line that is left.
    width = lines[0].index("\t") + 1 if lines else 0
    return {line[width:]: line for line in lines}
