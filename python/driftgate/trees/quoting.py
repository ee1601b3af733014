"""File names as patches spell them: in double quotes with C escapes, when they are not plain ASCII."""

import re

from driftgate.trees.paths import decode_path, encode_path

QUOTED = rb'"(?:[^"\\]|\\[abtnvfr"\\]|\\[0-3][0-7]{2})*"'
_ESCAPES = {
    bytes([raw]): bytes([letter]) for raw, letter in zip(b'\a\b\t\n\v\f\r"\\', b'abtnvfr"\\', strict=True)
}
_RAW = {letter: raw for raw, letter in _ESCAPES.items()}


def quote(path: str) -> bytes:
    name = encode_path(path)
    escaped = re.sub(rb'[^ -~]|["\\]', lambda m: b"\\" + _ESCAPES.get(m[0], b"%03o" % m[0][0]), name)
    return name if escaped == name else b'"%s"' % escaped


def unquote(name: bytes) -> str:
    if name.startswith(b'"') and re.fullmatch(QUOTED, name):
        name = re.sub(rb"\\([0-7]{3}|.)", lambda m: _RAW.get(m[1]) or bytes([int(m[1], 8)]), name[1:-1])
    return decode_path(name)
