"""Splits a diff into parts that fit a model. Every line is in exactly one part: nothing is cut."""

from collections.abc import Sequence

from driftgate.trees.diff import FileDiff

Part = tuple[FileDiff, ...]
"""Whole files, or some hunks of one file under its header."""


def split_diff(files: Sequence[FileDiff], max_bytes: int) -> list[Part]:
    """Neighbours stay together while they fit. A hunk that alone is too large is a part of its own."""
    parts: list[Part] = []
    room = 0
    for file in files:
        for piece in _pieces(file, max_bytes):
            size = len(piece.text)
            if parts and size <= room and parts[-1][-1].path != piece.path:
                parts[-1] += (piece,)
                room -= size
            else:
                parts.append((piece,))
                room = max_bytes - size
    return parts


def _pieces(file: FileDiff, max_bytes: int) -> list[FileDiff]:
    pieces = []
    start, size = 0, len(file.header)
    for at, hunk in enumerate(file.hunks):
        if at > start and size + len(hunk.text) > max_bytes:
            pieces.append(file._replace(hunks=file.hunks[start:at]))
            start, size = at, len(file.header)
        size += len(hunk.text)
    return [*pieces, file._replace(hunks=file.hunks[start:])]


def halve(part: Part) -> list[Part]:
    """Two smaller parts, for a model that refused this one; none if it is a single hunk."""
    if len(part) > 1:
        return [part[: len(part) // 2], part[len(part) // 2 :]]
    [file] = part
    middle = len(file.hunks) // 2
    halves = (file.hunks[:middle], file.hunks[middle:]) if middle else ()
    return [(file._replace(hunks=hunks),) for hunks in halves]


def part_text(part: Part) -> bytes:
    return b"".join(file.text for file in part)
