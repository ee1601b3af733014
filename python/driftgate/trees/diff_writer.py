"""Writes one file's change in git's format, without git, whose output varies with version and settings."""

import re
from collections.abc import Iterator

from driftgate.trees.binary import blob_id, encode_literal, is_binary
from driftgate.trees.changed import ChangedTree, FileChange, stored_bytes
from driftgate.trees.diff import Hunk, split_lines
from driftgate.trees.edits import Edit, find_edits
from driftgate.trees.quoting import quote
from driftgate.trees.tree import Tree

_CONTEXT = 3
_HEADING = re.compile(rb"[A-Za-z_$]")


def write_diff(changed: ChangedTree) -> bytes:
    """The change in git's format: the same bytes on every machine."""
    return b"".join(diff_file(changed, change) for change in changed.changes)


def diff_file(changed: ChangedTree, change: FileChange) -> bytes:
    old_path, new_path = change
    old_mode = _mode(changed.base, old_path)
    new_mode = _mode(changed, new_path)
    if old_mode and new_mode and old_mode != new_mode:
        return diff_file(changed, FileChange(old_path, None)) + diff_file(changed, FileChange(None, new_path))
    old = stored_bytes(changed.base, old_path) if old_path else b""
    new = stored_bytes(changed, new_path) if new_path else b""
    if old_path == new_path and old == new:
        return b""

    old_name, new_name = quote(f"a/{old_path or new_path}"), quote(f"b/{new_path or old_path}")
    text = b"diff --git %s %s\n" % (old_name, new_name)
    if not old_path:
        text += b"new file mode %s\n" % new_mode
    elif not new_path:
        text += b"deleted file mode %s\n" % old_mode
    elif old_path != new_path:
        text += b"rename from %s\nrename to %s\n" % (quote(old_path), quote(new_path))
        if old == new:
            return text

    binary = is_binary(old) or is_binary(new)
    digits = 40 if binary else 7
    ids = [
        blob_id(data)[:digits] if path else b"0" * digits for path, data in ((old_path, old), (new_path, new))
    ]
    text += b"index %s%s\n" % (b"..".join(ids), b" " + new_mode if old_path and new_path else b"")
    if binary:
        return text + encode_literal(new)
    if old == new:
        return text
    text += _side(b"---", old_name if old_path else b"/dev/null")
    text += _side(b"+++", new_name if new_path else b"/dev/null")
    return text + b"".join(hunk.text for hunk in diff_lines(split_lines(old), split_lines(new)))


def _mode(tree: Tree, path: str | None) -> bytes:
    if path is None:
        return b""
    return b"100644" if tree.link_target(path) is None else b"120000"


def _side(mark: bytes, name: bytes) -> bytes:
    return b"%s %s%s\n" % (mark, name, b"\t" if b" " in name else b"")


def diff_lines(old: list[bytes], new: list[bytes]) -> Iterator[Hunk]:
    groups: list[list[Edit]] = []
    for edit in find_edits(old, new):
        if groups and edit[0] - groups[-1][-1][1] <= 2 * _CONTEXT:
            groups[-1].append(edit)
        else:
            groups.append([edit])
    heading, searched = b"", 0
    for group in groups:
        old_start = at = max(group[0][0] - _CONTEXT, 0)
        new_start = group[0][2] - (group[0][0] - old_start)
        lines: list[bytes] = []
        for old_from, old_to, new_from, new_to in group:
            lines += (b" " + line for line in old[at:old_from])
            lines += (b"-" + line for line in old[old_from:old_to])
            lines += (b"+" + line for line in new[new_from:new_to])
            at = old_to
        lines += (b" " + line for line in old[at : at + _CONTEXT])
        if above := next(filter(_HEADING.match, reversed(old[searched:old_start])), None):
            heading = b" " + above[:80].decode(errors="ignore").encode().rstrip()
        searched = old_start
        yield Hunk(old_start + bool(old), new_start + bool(new), tuple(lines), heading)
