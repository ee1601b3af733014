"""Keeps an import graph between runs, in the user's cache folder.

An entry is plain JSON behind a checksum. One that is missing, damaged or from other code is ignored, and one
that cannot be written is dropped, so the cache changes how long a check takes and nothing else.
"""

import json
import os
import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from threading import get_ident
from typing import NamedTuple, Protocol, runtime_checkable

from driftgate import __version__
from driftgate.cache_folder import cache_folder
from driftgate.graph.invalidation import PathChanges
from driftgate.graph.source_file import SourceFile, pack, unpack
from driftgate.trees.paths import encode_path, index_folders

MOST_BYTES = 256 * 2**20
_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_CODE_THAT_LINKS = ("graph", "languages", "trees")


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
    asked: set[str]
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
        return PathChanges(added, deleted, edited, edited, has_links, kept.__contains__)


class GraphCache:
    """One entry. `slot` tells apart the trees of one repository that are worth keeping side by side."""

    def __init__(self, root: str, slot: str) -> None:
        self._folder = os.path.join(cache_folder(), "graphs")
        self._name = f"{root}\0{slot}"
        name = encode_path(self._name)
        self._path = os.path.join(self._folder, f"{zlib.crc32(name):08x}{zlib.adler32(name):08x}")

    def read(self, settings: str) -> StoredGraph | None:
        """The graph that was stored under the same settings, by the same code."""
        try:
            with open(self._path, "rb") as file:
                seal, body = file.readline(100), file.read(MOST_BYTES)
        except OSError:
            return None
        if seal != self._seal(body, settings):
            return None
        # The edges are JSON already. They stay text until a rule asks for them.
        summary, *edges = body.decode().split("\n")
        identity, versions, packed, asked, complete_for = json.loads(summary)
        return StoredGraph(identity, versions, unpack(packed | {"edges": edges}), set(asked), complete_for)

    def write(self, settings: str, graph: StoredGraph) -> None:
        packed = pack(graph.files.values())
        edges = packed.pop("edges")
        summary = [graph.identity, graph.versions, packed, list(graph.asked), graph.complete_for]
        body = "\n".join([json.dumps(summary, separators=(",", ":")), *edges]).encode()
        draft = f"{self._path}.{os.getpid()}.{get_ident()}"
        try:
            os.makedirs(self._folder, mode=0o700, exist_ok=True)
            with open(draft, "wb") as file:
                file.writelines((self._seal(body, settings), body))
            os.replace(draft, self._path)
            self._evict()
        except OSError:
            with suppress(OSError):
                os.unlink(draft)

    def _seal(self, body: bytes, settings: str) -> bytes:
        """Differs if the entry is damaged, or was made for another repository, settings or version."""
        key = ascii((self._name, settings, __version__, sys.version, sorted(_code_stamps()))).encode()
        return b"%08x %08x %08x %d\n" % (zlib.crc32(key), zlib.adler32(key), zlib.crc32(body), len(body))

    def _evict(self) -> None:
        """Deletes the oldest entries, and what killed processes left, until the rest fit."""
        entries = [(entry.stat(), entry.path) for entry in os.scandir(self._folder)]
        total = 0
        for facts, path in sorted(entries, key=lambda entry: entry[0].st_mtime_ns, reverse=True):
            total += facts.st_size
            if total > MOST_BYTES:
                os.unlink(path)


def _code_stamps() -> Iterator[tuple[str, int, int]]:
    """A checkout's code changes without its version number."""
    pending = [os.path.join(_PACKAGE, name) for name in _CODE_THAT_LINKS]
    while pending:
        for entry in os.scandir(pending.pop()):
            if entry.name.endswith(".py"):
                yield entry.path, entry.stat().st_size, entry.stat().st_mtime_ns
            elif entry.is_dir() and entry.name != "__pycache__":
                pending.append(entry.path)
