"""Splits a diff into parts that fit a model. Every line is in exactly one part: nothing is cut."""

import re
from collections.abc import Sequence

from driftgate.trees.changed import ChangedTree
from driftgate.trees.diff import FileDiff, Hunk, split_lines

Part = tuple[FileDiff, ...]
"""Whole files, or some hunks of one file under its header."""

_FEWEST_LINES_TO_HALVE = 16
_POSITIONS = re.compile(rb"^index \w+\.\.\w+.*\n|^(@@) [-+\d, ]+ @@", re.MULTILINE)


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


def halve_hunk(part: Part) -> list[Part]:
    """The halves of a single hunk that change something. None if it is too short to judge in halves."""
    [file] = part
    if not file.hunks or len(file.hunks[0].lines) < _FEWEST_LINES_TO_HALVE:
        return []
    [hunk] = file.hunks
    middle = len(hunk.lines) // 2
    first = hunk._replace(lines=hunk.lines[:middle])
    old_start, new_start = hunk.old_start + len(first.old_lines), hunk.new_start + len(first.new_lines)
    halves = first, Hunk(old_start, new_start, hunk.lines[middle:], hunk.heading)
    return [
        (file._replace(hunks=(each,)),) for each in halves if any(line[:1] != b" " for line in each.lines)
    ]


def part_text(part: Part) -> bytes:
    return b"".join(file.text for file in part)


def shown_text(part: Part) -> bytes:
    """Without line numbers and object ids, so that a part reads the same after an edit elsewhere."""
    return _POSITIONS.sub(rb"\1", part_text(part))


def paths_of(part: Part) -> tuple[str, ...]:
    return tuple(dict.fromkeys(file.path for file in part))


def single_hunks(part: Part) -> list[Part]:
    """Each hunk as a part of its own. A file without hunks, such as a renamed one, is one too."""
    return [
        (file._replace(hunks=file.hunks[at : at + 1]),) for file in part for at in range(len(file.hunks) or 1)
    ]


def narrowed(changed: ChangedTree, part: Part) -> ChangedTree:
    """The change that makes only the part's edits, to a base that already has all the others."""
    paths = paths_of(part)
    focused = changed.focus(lambda change: change.path in paths)
    before: dict[str, bytes | None] = {}
    changes = []
    for change in focused.changes:
        hunks = [hunk for file in part if file.path == change.path for hunk in file.hunks]
        is_link = any(tree.link_target(change.path) is not None for tree in (changed, changed.base))
        if hunks and change.new_path and not is_link:
            undone = _without(changed.read(change.new_path), hunks)
            if undone or change.old_path:
                change = change._replace(old_path=change.old_path or change.new_path)
                before[change.old_path or ""] = undone
        changes.append(change)
    return ChangedTree(ChangedTree.of(focused.base, before), changes, changed)


def _without(data: bytes, hunks: Sequence[Hunk]) -> bytes:
    lines = split_lines(data)
    for hunk in sorted(hunks, key=lambda hunk: -hunk.new_start):
        start = max(hunk.new_start - 1, 0)
        lines[start : start + len(hunk.new_lines)] = hunk.old_lines
    return b"".join(lines)
