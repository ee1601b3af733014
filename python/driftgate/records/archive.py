"""A folder as one .tar file: the same bytes everywhere, and read back without unpacking anything."""

import gzip
import io
import mmap
import re
import tarfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any, Literal

from driftgate.errors import InputError

MOST_UNZIPPED_BYTES = 2**30
MOST_FILES = 500_000

_NOT_PADDING = re.compile(rb"[^\0]")
_DAMAGE = (
    tarfile.TarError,
    EOFError,
    gzip.BadGzipFile,
    zlib.error,
    ValueError,
    OverflowError,
    RecursionError,
)


class Archive(Mapping[str, bytes]):
    """The files of a tar archive, by name. Each is read only when it is asked for."""

    def __init__(self, tar: tarfile.TarFile, members: Mapping[str, tarfile.TarInfo]) -> None:
        self._tar = tar
        self._members = members

    def open(self, name: str) -> IO[bytes]:
        return tarfile.ExFileObject(self._tar, self._members[name])

    def __getitem__(self, name: str) -> bytes:
        with self.open(name) as file:
            return file.read()

    def __contains__(self, name: object) -> bool:
        return name in self._members

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)


def write_archive(output: IO[bytes], names: Iterable[str], open_file: Callable[[str], IO[bytes]]) -> None:
    """Not compressed: zlib's output differs between its builds. Times, owners and modes are fixed."""
    with tarfile.open(fileobj=output, mode="w", format=tarfile.PAX_FORMAT, encoding="utf-8") as archive:
        for name in sorted(names):
            with open_file(name) as file:
                member = tarfile.TarInfo(name)
                member.size = file.seek(0, io.SEEK_END)
                file.seek(0)
                archive.addfile(member, file)


def read_archive(path: Path) -> Archive:
    """Refuses a link, a repeated name and an odd path, since each could unpack to something else."""
    try:
        # tarfile trusts the size that an extended header claims, and a read from memory ends with the data.
        data = _unzipped(path) if path.suffix in (".gz", ".tgz") else _mapped(path)
        source: Any = io.BytesIO(data) if isinstance(data, bytes) else data
        tar = tarfile.TarFile(fileobj=source, encoding="utf-8")
        members = _members(tar)
        # tarfile ends quietly at a damaged header, where tar skips it and unpacks what follows.
        if _NOT_PADDING.search(data, tar.offset):
            raise InputError("it is damaged, or holds more after its last file")
    except InputError as error:
        raise InputError(f"{path}: refused: {error}") from None
    except _DAMAGE:
        raise InputError(f"{path}: not a whole tar archive, as `driftgate pack` writes") from None
    return Archive(tar, members)


class _Mapped(mmap.mmap):
    def seekable(self) -> Literal[True]:
        """tarfile asks before it seeks within a member, and mmap answers only from Python 3.13."""
        return True


def _mapped(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        return _Mapped(file.fileno(), 0, access=mmap.ACCESS_READ)


def _unzipped(path: Path) -> bytes:
    with gzip.open(path) as file:
        data = file.read(MOST_UNZIPPED_BYTES + 1)
    if len(data) > MOST_UNZIPPED_BYTES:
        raise InputError(
            f"it unzips to more than {MOST_UNZIPPED_BYTES // 2**20} MiB. Run gunzip on it first."
        )
    return data


def _members(tar: tarfile.TarFile) -> dict[str, tarfile.TarInfo]:
    members = {}
    for count, member in enumerate(tar, 1):
        name = member.name.removeprefix("./")
        if count > MOST_FILES:
            raise InputError(f"it holds more than {MOST_FILES:,} entries")
        if member.isdir():
            continue
        if {"", ".", ".."} & set(name.split("/")):
            raise InputError(f"{name!r} points outside its folder")
        if name in members:
            raise InputError(f"{name!r} is in it twice")
        if not member.isreg() or member.issparse() or member.size < 0:
            raise InputError(f"{name!r} is not a plain file")
        members[name] = member
    return members
