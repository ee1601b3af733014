"""The files under a folder on disk."""

import os
from collections.abc import Callable, Set
from typing import TYPE_CHECKING

from driftgate.trees.paths import Listing, check_size, read_through_links

if TYPE_CHECKING:
    from pathlib import Path


class FolderTree(Listing):
    """Listed once, when it is made. It leaves out `.git`, and whatever is neither a file nor a link."""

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


def read_file(location: str, name: str) -> bytes:
    """A file on disk, within the size limit. `name` is what an error calls it."""
    with open(location, "rb", buffering=0) as file:
        check_size(name, os.fstat(file.fileno()).st_size)
        return file.readall()
