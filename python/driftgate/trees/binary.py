"""Binary files in patches."""

import base64
import hashlib
import re
import string
import tempfile
import zlib
from pathlib import Path

from driftgate.trees.git import git
from driftgate.trees.paths import check_size

_LENGTH_LETTERS = (string.ascii_uppercase + string.ascii_lowercase).encode()
_LINE_BYTES = len(_LENGTH_LETTERS)
_STORED_BLOCK = 0xFFFF


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:8000]


def blob_id(data: bytes) -> bytes:
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest().encode()


def encode_literal(data: bytes) -> bytes:
    """Stored rather than compressed, because compressed bytes differ between builds of zlib."""
    stream = bytearray(b"\x78\x01")
    for at in range(0, len(data) or 1, _STORED_BLOCK):
        block = data[at : at + _STORED_BLOCK]
        stream.append(at + _STORED_BLOCK >= len(data))
        stream += len(block).to_bytes(2, "little") + (len(block) ^ 0xFFFF).to_bytes(2, "little") + block
    stream += zlib.adler32(data).to_bytes(4)
    chunks = (stream[at : at + _LINE_BYTES] for at in range(0, len(stream), _LINE_BYTES))
    lines = (
        b"%c%s\n" % (_LENGTH_LETTERS[len(each) - 1], base64.b85encode(each, pad=True)) for each in chunks
    )
    return b"GIT binary patch\nliteral %d\n%s\n" % (len(data), b"".join(lines))


def apply_binary(path: str, old: bytes | None, header: bytes, encoded: bytes) -> bytes:
    """Lets git decode the data, under a fixed file name. Raises GitError, or ValueError for damaged data."""
    _check_sizes(path, encoded)
    ids = re.search(rb"^index \w+\.\.\w+", header, re.MULTILINE)
    if ids is None:
        raise ValueError("it has no index line")
    created = b"new file mode 100644\n" if old is None else b""
    with tempfile.TemporaryDirectory(prefix="driftgate-") as folder:
        file = Path(folder, "file")
        if old is not None:
            file.write_bytes(old)
        patch = b"diff --git a/file b/file\n%s%s\n%s" % (created, ids[0], encoded)
        # A git folder that does not exist keeps git from finding a repository above this one.
        git("--git-dir=none", "apply", cwd=folder, input=patch)
        return file.read_bytes()


def _check_sizes(path: str, encoded: bytes) -> None:
    """Refuses what would unpack past the size limit, before git unpacks it."""
    for size in re.findall(rb"^(?:literal|delta) (\d{1,30})", encoded, re.MULTILINE):
        check_size(path, int(size))
    _, method, *lines = encoded.split(b"\n", 22)[:22]
    if not method.startswith(b"delta"):
        return
    # A delta opens with the old and the new size, seven bits to a byte.
    packed = b"".join(base64.b85decode(line[1:]) for line in lines[: [*lines, b""].index(b"")])
    try:
        opening = zlib.decompressobj().decompress(packed, 20)
    except zlib.error as error:
        raise ValueError(error) from None
    for number in re.findall(rb"[\x80-\xff]*[\0-\x7f]", opening)[:2]:
        check_size(path, sum((byte & 0x7F) << 7 * place for place, byte in enumerate(number)))
