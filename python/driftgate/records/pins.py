"""Files pinned by their SHA-256, and lists of them that `sha256sum -c` reads."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from driftgate.errors import InputError
from driftgate.records.hashing import sha256

Read = Callable[[str], bytes]

_LINE = re.compile(r"([0-9a-f]{64}) [ *](.+)")


def pin(paths: Iterable[str], read: Read) -> dict[str, str]:
    return {path: sha256(read(path)) for path in sorted(paths)}


def broken_pins(pins: Mapping[str, str], read: Read) -> Iterator[str]:
    """One message for each file that is missing or differs, starting with its path."""
    for path, pinned in pins.items():
        try:
            data = read(path)
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
            yield f"{path}: missing"
            continue
        except InputError as error:
            yield f"{path}: cannot be read: {error}"
            continue
        if (found := sha256(data)) == pinned:
            continue
        with_lf = data.replace(b"\r\n", b"\n")
        if pinned in (sha256(with_lf), sha256(with_lf.replace(b"\n", b"\r\n"))):
            yield f"{path}: changed, but only its line ends differ (see git's core.autocrlf)"
        else:
            yield f"{path}: changed: pinned {pinned[:16]}, found {found[:16]}"


def dump_pin_list(pins: Mapping[str, str]) -> bytes:
    for path in pins:
        if re.search(r"[\\\n\r\ud800-\udfff]", path):
            raise InputError(f"{path!r}: a pinned file's name must be UTF-8, with no backslash or line end")
    return "".join(f"{digest}  {path}\n" for path, digest in sorted(pins.items())).encode()


def parse_pin_list(data: bytes, source: str) -> dict[str, str]:
    pins = {}
    for number, line in enumerate(data.splitlines(), 1):
        if not (match := _LINE.fullmatch(line.decode(errors="replace"))):
            raise InputError(f"{source}: line {number}: expected a SHA-256, two spaces and a path")
        pins[match[2]] = match[1]
    return pins
