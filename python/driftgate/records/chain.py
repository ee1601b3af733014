"""Append-only, hash-chained JSON lines.

The rules this module keeps:
- A line is one object. Its last field, `sha256`, is the hash of all the line's bytes before that field.
- Its `prev` field is the `sha256` of the line above, or null on the first line.
- A last line with no line end and no valid hash was torn by a crash, and is set aside.
- Any other flaw is damage, and nothing is read past it.
- A chain is read a line at a time. A long line's evidence stays on disk until it is asked for.
"""

import io
import json
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, BinaryIO

from driftgate.errors import DriftgateError, InputError, Mismatch
from driftgate.records.documents import Record, note_valid, parse_json, parse_record
from driftgate.records.hashing import sha256
from driftgate.records.schema import validate

Opener = Callable[[], BinaryIO]

_BULKY_FIELD = "evidence"
_LONGEST_LINE_IN_MEMORY = 2**14


@dataclass
class Chain:
    entries: list[Record] = field(default_factory=list)
    torn: bytes = b""

    @property
    def head(self) -> str | None:
        return self.entries[-1]["sha256"] if self.entries else None

    def up_to(self, head: str | None) -> "Chain | None":
        """The chain as it was when `head` was its last line, if it ever was."""
        heads = [None, *(entry["sha256"] for entry in self.entries)]
        return Chain(self.entries[: heads.index(head)]) if head in heads else None


def parse_chain(kind: str, data: bytes, source: str) -> Chain:
    """The chain that `data` holds. Raises Mismatch if it is damaged."""
    return read_chain(kind, partial(io.BytesIO, data), source)


def read_chain(kind: str, open_file: Opener, source: str) -> Chain:
    """The chain in a file of any size. Raises Mismatch if it is damaged."""
    chain, offset = Chain(), 0
    with open_file() as file:
        for number, text in enumerate(file, 1):
            line = text.removesuffix(b"\n")
            if not _is_sealed(line):
                if line == text:
                    chain.torn = line
                    break
                is_crlf = _is_sealed(line.rstrip(b"\r"))
                cause = "only its line end differs (CRLF)" if is_crlf else "it was changed"
                raise Mismatch(f"{source}: line {number} does not match its own hash: {cause}")
            try:
                entry = parse_record(kind, line, f"{source}: line {number}")
            except InputError as error:
                raise Mismatch(str(error)) from None
            if entry["prev"] != chain.head:
                raise Mismatch(
                    f"{source}: line {number} does not follow the line above: one was removed or moved"
                )
            chain.entries.append(_lightened(entry, _Place(open_file, source, offset, len(line))))
            offset += len(text)
    return chain


@dataclass(frozen=True)
class _Place:
    open_file: Opener
    source: str
    offset: int
    length: int


class _Stored(Mapping[str, Any]):
    """A line's bulky field, read from its file again when it is needed."""

    def __init__(self, place: _Place, digest: str) -> None:
        self._load = partial(_bulky_field, place, digest)

    def __getitem__(self, name: str) -> Any:
        return self._load()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._load())

    def __len__(self) -> int:
        return len(self._load())


def _lightened(entry: Record, place: _Place) -> Record:
    if place.length <= _LONGEST_LINE_IN_MEMORY or not isinstance(entry.get(_BULKY_FIELD), dict):
        return entry
    return entry | {_BULKY_FIELD: _Stored(place, entry["sha256"])}


@lru_cache(maxsize=1)
def _bulky_field(place: _Place, digest: str) -> Record:
    with place.open_file() as file:
        file.seek(place.offset)
        line = file.read(place.length)
    if not (_is_sealed(line) and line.endswith(_seal(digest))):
        raise Mismatch(f"{place.source}: changed while it was being read")
    field: Record = parse_json(line, place.source)[_BULKY_FIELD]
    return field


class ChainFile:
    """A chain open for appending. Whoever opens it must hold the folder's lock."""

    def __init__(self, kind: str, path: Path) -> None:
        self._kind = kind
        self._path = path
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW, 0o666)
        self._file = os.fdopen(descriptor, "r+b", buffering=0)
        self._open: Opener = lambda: path.open("rb")
        try:
            self.chain = read_chain(kind, self._open, str(path))
        except BaseException:
            self._file.close()
            raise
        size = self._file.seek(0, os.SEEK_END)
        if self.chain.torn:
            self._file.truncate(size - len(self.chain.torn))
        elif size and os.pread(descriptor, 1, size - 1) != b"\n":
            self._file.write(b"\n")
        _sync_folder(path.parent)

    def append(self, fields: Record) -> Record:
        entry = {"prev": self.chain.head, **fields}
        body = json.dumps(entry, separators=(",", ":"), allow_nan=False).encode()[:-1]
        entry["sha256"] = sha256(body)
        validate(self._kind, entry, str(self._path))
        note_valid(self._kind, line := body + _seal(entry["sha256"]))
        place = _Place(self._open, str(self._path), self._file.seek(0, os.SEEK_END), len(line))
        unwritten = line + b"\n"
        try:
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]
        except OSError as error:
            raise DriftgateError(
                f"{self._path}: {error.strerror}. Mend that and run again; earlier lines are kept."
            ) from None
        self.chain.entries.append(_lightened(entry, place))
        return self.chain.entries[-1]

    def sync(self) -> None:
        os.fsync(self._file.fileno())

    def close(self) -> None:
        with self._file:
            self.sync()


def _seal(digest: str) -> bytes:
    return f',"sha256":"{digest}"}}'.encode()


_SEAL_LENGTH = len(_seal(sha256(b"")))


def _is_sealed(line: bytes) -> bool:
    return line[-_SEAL_LENGTH:] == _seal(sha256(line[:-_SEAL_LENGTH]))


def _sync_folder(folder: Path) -> None:
    # A new file is only as durable as its entry in the folder.
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
