"""Trees whose files are git objects."""

import weakref
from collections.abc import Mapping, Set

from driftgate.errors import InputError
from driftgate.trees.git import Folder, Git, GitError, git
from driftgate.trees.paths import Listing, check_size, decode_path, read_through_links

LINK_MODE = "120000"
SUBMODULE_MODE = "160000"


class Objects:
    """Reads objects through one git process, which starts when the first is asked for."""

    def __init__(self, repo: Folder) -> None:
        self._repo = repo
        self._git: Git | None = None

    def read(self, object_id: str, path: str) -> bytes:
        if self._git is None:
            self._git = Git("cat-file", "--batch", cwd=self._repo, as_user=True)
            weakref.finalize(self, _stop, self._git)
        process = self._git.process
        assert process.stdin and process.stdout
        process.stdin.write(f"{object_id}\n".encode())
        process.stdin.flush()
        header = process.stdout.readline().split()
        try:
            if len(header) != 3:
                raise InputError(f"{path}: the repository lacks its object {object_id}. Run `git fetch`.")
            check_size(path, int(header[2]))
        except InputError:
            _stop(self._git)
            self._git = None
            raise
        data: bytes = process.stdout.read(int(header[2]))
        process.stdout.read(1)
        return data


def _stop(running: Git) -> None:
    with running.process:
        running.process.kill()


class ObjectTree(Listing):
    """`entries` maps each path to its mode and object id. A submodule is no file of this tree."""

    def __init__(self, objects: Objects, entries: Mapping[str, tuple[str, str]]) -> None:
        self._objects = objects
        self._entries = {path: entry for path, entry in entries.items() if entry[0] != SUBMODULE_MODE}

    def paths(self) -> Set[str]:
        return self._entries.keys()

    def read(self, path: str) -> bytes:
        entry = self._entries.get(path)
        if entry is None or entry[0] == LINK_MODE:
            return read_through_links(self, path)
        return self._objects.read(entry[1], path)

    def link_target(self, path: str) -> str | None:
        entry = self._entries.get(path)
        if entry is None or entry[0] != LINK_MODE:
            return None
        return decode_path(self._objects.read(entry[1], path))


class CommitTree(ObjectTree):
    """The whole repository at a commit, wherever in it `repo` is."""

    def __init__(self, repo: Folder, rev: str) -> None:
        try:
            listing = git("ls-tree", "-rz", "--full-tree", "--end-of-options", rev, cwd=repo, as_user=True)
        except GitError as error:
            raise InputError(f"{repo}: cannot read {rev}: {error}") from None
        entries = {}
        for line in decode_path(listing).split("\0")[:-1]:
            facts, _, path = line.partition("\t")
            mode, _, object_id = facts.split()
            entries[path] = (mode, object_id)
        super().__init__(Objects(repo), entries)
