"""A folder as one .tar file: the same bytes everywhere, and read back without unpacking anything."""

import gzip
import io
import tarfile
import zlib
from collections.abc import Mapping
from pathlib import Path

from driftgate.errors import InputError

MOST_BYTES = 2**30
MOST_FILES = 500_000


def dump_archive(files: Mapping[str, bytes]) -> bytes:
    """Not compressed: zlib's output differs between its builds. Times, owners and modes are fixed."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.PAX_FORMAT, encoding="utf-8") as archive:
        for path in sorted(files):
            member = tarfile.TarInfo(path)
            member.size = len(files[path])
            archive.addfile(member, io.BytesIO(files[path]))
    return buffer.getvalue()


def read_archive(path: Path) -> dict[str, bytes]:
    """Every file, by its name. A link, a repeated name or an odd path could unpack to something else."""
    files: dict[str, bytes] = {}
    total = 0
    try:
        # Read first, and within the limit, since tarfile trusts the size that an extended header claims.
        with gzip.open(path) if path.suffix in (".gz", ".tgz") else path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
        _check_size(len(data), 0)
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:", encoding="utf-8") as archive:
            for count, member in enumerate(archive, 1):
                name = member.name.removeprefix("./")
                total += max(member.size, 0)
                _check_size(total, count)
                if member.isdir():
                    continue
                if {"", ".", ".."} & set(name.split("/")):
                    raise InputError(f"{name!r} points outside its folder")
                if name in files:
                    raise InputError(f"{name!r} is in it twice")
                if not member.isreg() or not (content := archive.extractfile(member)):
                    raise InputError(f"{name!r} is not a plain file")
                files[name] = content.read()
            # tarfile ends quietly at a damaged header, where tar skips it and unpacks what follows.
            if data[archive.offset :].strip(b"\0"):
                raise InputError("it is damaged, or holds more after its last file")
    except InputError as error:
        raise InputError(f"{path}: refused: {error}") from None
    except (
        tarfile.TarError,
        EOFError,
        gzip.BadGzipFile,
        zlib.error,
        ValueError,
        OverflowError,
        RecursionError,
    ):
        raise InputError(f"{path}: not a whole tar archive, as `driftgate pack` writes") from None
    return files


def _check_size(size: int, entries: int) -> None:
    if size > MOST_BYTES or entries > MOST_FILES:
        raise InputError(f"it holds more than {MOST_BYTES // 2**20} MiB or {MOST_FILES:,} entries")
