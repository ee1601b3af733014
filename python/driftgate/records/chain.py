"""Append-only, hash-chained JSON lines.

The rules this module keeps:
- A line is one object. Its last field, `sha256`, is the hash of all the line's bytes before that field.
- Its `prev` field is the `sha256` of the line above, or null on the first line.
- A last line with no line end and no valid hash was torn by a crash, and is set aside.
- Any other flaw is damage, and nothing is read past it.
"""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from driftgate.errors import DriftgateError, InputError, Mismatch
from driftgate.records.documents import Record, note_valid, parse_record
from driftgate.records.hashing import sha256
from driftgate.records.schema import validate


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
    *lines, last = data.split(b"\n")
    chain = Chain()
    if _is_sealed(last):
        lines.append(last)
    else:
        chain.torn = last
    for number, line in enumerate(lines, 1):
        if not _is_sealed(line):
            cause = "only its line end differs (CRLF)" if _is_sealed(line.rstrip(b"\r")) else "it was changed"
            raise Mismatch(f"{source}: line {number} does not match its own hash: {cause}")
        try:
            entry = parse_record(kind, line, f"{source}: line {number}")
        except InputError as error:
            raise Mismatch(str(error)) from None
        if entry["prev"] != chain.head:
            raise Mismatch(
                f"{source}: line {number} does not follow the line above: one was removed or moved"
            )
        chain.entries.append(entry)
    return chain


class ChainFile:
    """A chain open for appending. Whoever opens it must hold the folder's lock."""

    def __init__(self, kind: str, path: Path) -> None:
        self._kind = kind
        self._path = path
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW, 0o666)
        self._file = os.fdopen(descriptor, "r+b", buffering=0)
        try:
            data = self._file.readall()
            self.chain = parse_chain(kind, data, str(path))
        except BaseException:
            self._file.close()
            raise
        if self.chain.torn:
            self._file.truncate(len(data) - len(self.chain.torn))
        elif data[-1:] not in (b"", b"\n"):
            self._file.write(b"\n")
        _sync_folder(path.parent)

    def append(self, fields: Record) -> Record:
        entry = {"prev": self.chain.head, **fields}
        body = json.dumps(entry, separators=(",", ":"), allow_nan=False).encode()[:-1]
        entry["sha256"] = sha256(body)
        validate(self._kind, entry, str(self._path))
        note_valid(self._kind, line := body + _seal(entry["sha256"]))
        unwritten = line + b"\n"
        try:
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]
        except OSError as error:
            raise DriftgateError(
                f"{self._path}: {error.strerror}. Mend that and run again; earlier lines are kept."
            ) from None
        self.chain.entries.append(entry)
        return entry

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
