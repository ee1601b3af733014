"""Keeps an import graph between runs, as plain JSON."""

import io
import json
from collections.abc import Mapping, Set
from itertools import islice
from typing import Any, NamedTuple, Protocol, runtime_checkable

from driftgate.cache_entry import CacheEntry
from driftgate.graph.invalidation import PathChanges
from driftgate.graph.source_file import SourceFile, pack, to_json, unpack
from driftgate.trees.paths import decode_path, encode_path, index_folders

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
        self._answer = CacheEntry(f"{root}\0{slot}\0answer")

    def is_quick_to_read(self) -> bool:
        """Whether there is a graph that is read sooner than a resolver starts."""
        return 0 < self._graph.size() < _QUICKLY_READ_BYTES

    def read(self, settings: str) -> StoredGraph | None:
        """The graph that was stored under the same settings."""
        stored = self._graph.read(settings)
        if stored is None:
            return None
        lines = io.BytesIO(stored)
        identity, packed, asked, complete_for = json.loads(lines.readline())
        # The edges are JSON already. They stay so until a rule asks for them.
        files = unpack(packed | {"edges": [line[:-1] for line in islice(lines, len(packed["paths"]))]})
        listed = decode_path(lines.read()).split("\0")
        versions = dict(zip(listed[: len(listed) // 2], listed[len(listed) // 2 :], strict=False))
        return StoredGraph(identity, versions, files, set(asked), complete_for)

    def write(self, settings: str, graph: StoredGraph) -> None:
        packed = pack(graph.files.values())
        edges = packed.pop("edges")
        summary = to_json([graph.identity, packed, [*graph.asked], graph.complete_for])
        self._graph.write(settings, b"\n".join([summary, *edges, _listing(graph.versions)]))

    def answer(self, question: str, versions: Mapping[str, str]) -> Any:
        """What was last worked out from the whole tree, if the question and the files were these."""
        # Compared in full, since a checksum of them could agree by chance.
        stored, key = self._answer.read(""), _answer_key(question, versions)
        return json.loads(stored[len(key) :]) if stored and stored.startswith(key) else None

    def keep_answer(self, question: str, versions: Mapping[str, str], answer: Any) -> None:
        self._answer.write("", _answer_key(question, versions) + to_json(answer))


def _answer_key(question: str, versions: Mapping[str, str]) -> bytes:
    return b"%s%s\0" % (to_json([question, len(versions)]), _listing(versions))


def _listing(versions: Mapping[str, str]) -> bytes:
    """The paths, then their versions. Neither can hold a NUL."""
    return encode_path("\0".join([*versions, *versions.values()]))
