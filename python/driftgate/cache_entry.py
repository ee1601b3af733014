"""One file in the user's cache folder.

An entry is data behind a checksum. One that is missing, damaged or from other code is ignored, and one that
cannot be written is dropped, so the cache changes how long a check takes and nothing else.
"""

import os
import sys
import zlib
from contextlib import suppress
from functools import cache
from threading import get_ident

from driftgate.cache_folder import cache_folder
from driftgate.version import __version__

MOST_BYTES = 256 * 2**20
_PACKAGE = os.path.dirname(__file__)
_CODE_THAT_IS_CACHED = ("compat/instructions", "graph", "languages", "rules", "trees")


class CacheEntry:
    def __init__(self, name: str) -> None:
        self._name = name
        self._folder = os.path.join(cache_folder(), "graphs")
        self._path = os.path.join(self._folder, _checksums(ascii(name).encode()))

    def size(self) -> int:
        """In bytes, or 0 if there is none."""
        try:
            return os.stat(self._path).st_size
        except OSError:
            return 0

    def read(self, key: str) -> bytes | None:
        """What the same code wrote under the same key."""
        try:
            with open(self._path, "rb") as file:
                seal, body = file.readline(100), file.read(MOST_BYTES)
        except OSError:
            return None
        return body if seal == self._seal(key, body) else None

    def write(self, key: str, body: bytes) -> None:
        """Replaces the entry in one step, so a reader or a kill meets the old one or the new."""
        draft = f"{self._path}.{os.getpid()}.{get_ident()}"
        try:
            os.makedirs(self._folder, mode=0o700, exist_ok=True)
            with open(draft, "wb") as file:
                file.writelines((self._seal(key, body), body))
            os.replace(draft, self._path)
            self._evict()
        except OSError:
            with suppress(OSError):
                os.unlink(draft)

    def _seal(self, key: str, body: bytes) -> bytes:
        made_by = ascii((self._name, __version__, sys.version, _code_stamps()))
        whole_key = f"{made_by}{key}".encode(errors="backslashreplace")
        return f"{_checksums(whole_key)} {zlib.crc32(body):08x} {len(body)}\n".encode()

    def _evict(self) -> None:
        """Deletes the oldest entries, and what killed processes left, until the rest fit."""
        entries = [(entry.stat(), entry.path) for entry in os.scandir(self._folder)]
        total = 0
        for facts, path in sorted(entries, key=lambda entry: entry[0].st_mtime_ns, reverse=True):
            total += facts.st_size
            if total > MOST_BYTES:
                os.unlink(path)


def _checksums(data: bytes) -> str:
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


@cache
def _code_stamps() -> list[tuple[str, int, int]]:
    """A checkout's code changes without its version number, and a library's without driftgate's.

    They are taken once, since a process goes on running the code that it has loaded.
    """
    libraries = (folder for folder in sys.path if folder.endswith("-packages") and os.path.isdir(folder))
    stamps = [(folder, 0, os.stat(folder).st_mtime_ns) for folder in libraries]
    pending = [os.path.join(_PACKAGE, name) for name in _CODE_THAT_IS_CACHED]
    while pending:
        for entry in os.scandir(pending.pop()):
            if entry.name.endswith(".py"):
                stamps.append((entry.path, entry.stat().st_size, entry.stat().st_mtime_ns))
            elif entry.is_dir() and entry.name != "__pycache__":
                pending.append(entry.path)
    return sorted(stamps)
