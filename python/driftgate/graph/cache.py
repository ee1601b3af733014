"""Keeps an import graph between runs, as plain JSON."""

import json
from collections.abc import Mapping, Set
from typing import NamedTuple, Protocol, runtime_checkable

from driftgate.graph.cache_entry import CacheEntry
from driftgate.graph.invalidation import PathChanges
from driftgate.graph.source_file import SourceFile, pack, unpack
from driftgate.trees.paths import index_folders

_QUICKLY_READ_BYTES = 8 * 2**20


@runtime_checkable
class VersionedTree(Protocol):
    """A tree that can say, without reading its files, whether they are what they were."""

    @property
    def identity(self) -> str:
        """Names all of its contents, as a commit's id does, or is empty."""

    def versions(self) -> Mapping[str, str]:
        """For each path, a token that changes whenever its content does, or "" if that is not sure."""


class StoredGraph(NamedTuple):
    """What an earlier run learnt of a tree."""

    identity: str
    versions: Mapping[str, str]
    files: dict[str, SourceFile]
    asked: Set[str]
    complete_for: str
    """The globs all of whose source files are among `files`, if any."""

    def changes_to(self, versions: Mapping[str, str]) -> PathChanges:
        """How a tree with these versions differs from the stored one."""
        old = self.versions
        differing = {path for path, token in versions.items() if not token or token != old.get(path)}
        added, deleted = differing - old.keys(), old.keys() - versions.keys()
        tokens = (side.get(path, "") for path in differing | deleted for side in (old, versions))
        has_links = any(token.startswith("link") for token in tokens)
        kept = index_folders(old).keys() & index_folders(versions).keys() if added or deleted else set()
        edited = differing - added
        return PathChanges(added, deleted, edited, edited, frozenset(), has_links, kept.__contains__)


class GraphCache:
    """`slot` tells apart the trees of one repository that are worth keeping side by side."""

    def __init__(self, root: str, slot: str) -> None:
        self._graph = CacheEntry(f"{root}\0{slot}")
        self.answer = CacheEntry(f"{root}\0{slot}\0answer")
        """What was last worked out from the whole tree."""

    def is_quick_to_read(self) -> bool:
        """Whether there is a graph that is read sooner than a resolver starts."""
        return 0 < self._graph.size() < _QUICKLY_READ_BYTES

    def read(self, settings: str) -> StoredGraph | None:
        """The graph that was stored under the same settings."""
        text = self._graph.read(settings)
        if text is None:
            return None
        # The edges are JSON already. They stay text until a rule asks for them.
        summary, *edges = text.split("\n")
        identity, paths, versions, packed, asked, complete_for = json.loads(summary)
        files = unpack(packed | {"edges": edges})
        return StoredGraph(identity, dict(zip(paths, versions, strict=True)), files, set(asked), complete_for)

    def write(self, settings: str, graph: StoredGraph) -> None:
        packed, versions = pack(graph.files.values()), graph.versions
        edges = packed.pop("edges")
        summary = [
            graph.identity,
            [*versions],
            [*versions.values()],
            packed,
            [*graph.asked],
            graph.complete_for,
        ]
        self._graph.write(settings, "\n".join([json.dumps(summary, separators=(",", ":")), *edges]))
