"""JSON records: one spelling when written, and checked against their schema both ways."""

import json
import math
from collections import Counter
from pathlib import Path
from typing import Any

from driftgate.errors import InputError
from driftgate.records.atomic import write_atomically
from driftgate.records.hashing import sha256
from driftgate.records.json_text import dump_json as dump_json
from driftgate.records.schema import validate

Record = dict[str, Any]

# A command reads the same file several times, and validating takes far longer than parsing.
_known_valid: set[tuple[str, str]] = set()


def decode_text(data: bytes, source: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{source}: byte {error.start} is not UTF-8. Save the file as UTF-8.") from None


def parse_json(data: bytes, source: str) -> Any:
    """Stricter than `json.loads`: a repeated key or a number that is not finite would be misread."""
    try:
        return _STRICT.decode(decode_text(data, source))
    except RecursionError:
        raise InputError(f"{source}: nested too deeply") from None
    except ValueError as error:
        raise InputError(f"{source}: not valid JSON: {error}") from None


def parse_record(kind: str, data: bytes, source: str) -> Record:
    record: Record = parse_json(data, source)
    if (kind, sha256(data)) not in _known_valid:
        validate(kind, record, source)
        note_valid(kind, data)
    return record


def note_valid(kind: str, data: bytes) -> None:
    """`data` spells a record that has just passed its schema."""
    _known_valid.add((kind, sha256(data)))


def read_record(kind: str, path: Path) -> Record:
    try:
        return parse_record(kind, path.read_bytes(), str(path))
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None


def dump_record(kind: str, record: Record, source: str) -> bytes:
    validate(kind, record, source)
    note_valid(kind, data := dump_json(record))
    return data


def write_record(kind: str, path: Path, record: Record) -> None:
    write_atomically(path, dump_record(kind, record, str(path)))


def unique_keys(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} appears twice in one object")
    return record


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number


_STRICT = json.JSONDecoder(object_pairs_hook=unique_keys, parse_float=_finite, parse_constant=_finite)
