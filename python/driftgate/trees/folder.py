"""The files under a folder on disk."""

import os
import stat
import time
from collections.abc import Callable, Iterable, Mapping, Set
from typing import TYPE_CHECKING

from driftgate.trees.paths import Listing, check_size, read_through_links

if TYPE_CHECKING:
    from pathlib import Path

# Some file systems keep times this coarsely, so a second edit within it could leave them as they were.
_CLOCK_STEP_NS = 2_000_000_000


class FolderTree(Listing):
    """Listed once, when it is made. It leaves out `.git`, and whatever is neither a file nor a link."""

    identity = ""

    def __init__(self, root: "Path | str", keeps: Callable[[str], bool] | None = None) -> None:
        """`keeps` is asked about each path, files and folders alike."""
        self.root = root
        self._links: dict[str, str] = {}
        files = []
        folders = [""]
        for folder in folders:
            with os.scandir(os.path.join(root, folder)) as entries:
                for entry in entries:
                    path = folder + entry.name
                    if entry.name == ".git" or (keeps and not keeps(path)):
                        continue
                    if entry.is_symlink():
                        self._links[path] = os.readlink(entry)
                    elif entry.is_dir():
                        folders.append(path + "/")
                    elif entry.is_file():
                        files.append(path)
        self._paths = frozenset(files).union(self._links)

    def paths(self) -> Set[str]:
        return self._paths

    def read(self, path: str) -> bytes:
        if path not in self._paths or path in self._links:
            return read_through_links(self, path)
        return read_file(f"{self.root}/{path}", path)

    def link_target(self, path: str) -> str | None:
        return self._links.get(path)

    def versions(self) -> Mapping[str, str]:
        paths = sorted(self._paths)
        return dict.fromkeys(paths, "") | disk_versions(str(self.root), paths)


def disk_versions(root: str, paths: Iterable[str]) -> dict[str, str]:
    """For each file, a token that changes whenever the file does. It is "" where that cannot be promised.

    A path that is neither a file nor a link is left out.
    """
    settled = time.time_ns() - _CLOCK_STEP_NS
    versions = {}
    for path in paths:
        try:
            facts = os.lstat(f"{root}/{path}")
        except OSError as error:
            if not isinstance(error, FileNotFoundError | NotADirectoryError):
                versions[path] = ""  # Whoever reads it will say why it cannot be.
            continue
        if stat.S_ISREG(facts.st_mode):
            changed, written = facts.st_ctime_ns, facts.st_mtime_ns
            is_settled = changed < settled and written < settled
            versions[path] = f"{facts.st_size} {written} {changed} {facts.st_ino}" if is_settled else ""
        elif stat.S_ISLNK(facts.st_mode):
            versions[path] = f"link {os.readlink(f'{root}/{path}')}"
    return versions


def read_file(location: str, name: str) -> bytes:
    """A file on disk, within the size limit. `name` is what an error calls it."""
    with open(location, "rb", buffering=0) as file:
        check_size(name, os.fstat(file.fileno()).st_size)
        return file.readall()
