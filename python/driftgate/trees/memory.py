"""Files held in memory."""

from collections.abc import Mapping, Set

from driftgate.trees.paths import Listing, read_through_links


class MemoryTree(Listing):
    def __init__(self, files: Mapping[str, bytes], links: Mapping[str, str] | None = None) -> None:
        self._files = files
        self._links = links or {}
        self._paths = frozenset(files).union(self._links)

    def paths(self) -> Set[str]:
        return self._paths

    def read(self, path: str) -> bytes:
        data = self._files.get(path)
        return read_through_links(self, path) if data is None else data

    def link_target(self, path: str) -> str | None:
        return self._links.get(path)
