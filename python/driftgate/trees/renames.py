"""Pairs a change's deleted files with its new ones. git does this only for what has been staged."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import partial

from driftgate.trees.changed import ChangedTree, FileChange, stored_bytes
from driftgate.trees.paths import folder_of, name_of

_SIMILAR = 0.5
# A line that many deleted files hold says little about any of them, and would make pairing quadratic.
_MAX_FILES_PER_LINE = 16

Lines = dict[str, frozenset[int]]
"""By path, a hash of each of the file's lines."""
Key = Callable[[str, frozenset[int]], Hashable]


def find_renames(changed: ChangedTree, *, by_name: bool = False) -> ChangedTree:
    """Pairs files with the same lines, then those that share half. A file that keeps its name comes first.

    With `by_name`, a name alone is enough for a file whose folder has gone and another has come.
    """
    deleted = [old for old, new in changed.changes if old and not new]
    added = [new for old, new in changed.changes if new and not old]
    if not (deleted and added):
        return changed
    gone = {path: _lines(stored_bytes(changed.base, path)) for path in deleted}
    come = {path: _lines(stored_bytes(changed, path)) for path in added}
    changes = [change for change in changed.changes if all(change)]
    stages: list[Callable[[Lines, Lines], Iterator[tuple[str, str]]]] = [_moved, _identical, _similar]
    if by_name:
        stages.append(partial(_with_their_folder, changed))
    for find_pairs in stages:
        for old, new in list(find_pairs(gone, come)):
            if old in gone and new in come:
                changes.append(FileChange(old, new))
                del gone[old], come[new]
    changes += [FileChange(path, None) for path in gone] + [FileChange(None, path) for path in come]
    return ChangedTree(changed.base, changes, changed)


def _lines(data: bytes) -> frozenset[int]:
    # A move changes the dots and slashes of relative imports, which may be all that a short file holds.
    return frozenset(map(hash, filter(None, data.translate(None, b"./ \t").splitlines())))


def _alike(gone: Lines, come: Lines, key: Key) -> Iterator[tuple[list[str], list[str]]]:
    """The deleted and the new files that share each key, in the order of their paths."""
    groups: dict[Hashable, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, files in enumerate((gone, come)):
        for path, lines in files.items():
            groups[key(path, lines)][side].append(path)
    return iter(groups.values())


def _moved(gone: Lines, come: Lines) -> Iterator[tuple[str, str]]:
    for old, new in _alike(gone, come, lambda path, lines: (name_of(path), lines)):
        yield from zip(old, new, strict=False)


def _identical(gone: Lines, come: Lines) -> Iterator[tuple[str, str]]:
    for old, new in _alike(gone, come, lambda path, lines: lines or path):
        yield from zip(old, new, strict=False)


def _similar(gone: Lines, come: Lines) -> Iterator[tuple[str, str]]:
    holders = defaultdict(list)
    for path, lines in gone.items():
        for line in lines:
            holders[line].append(path)
    scored = []
    for new, lines in come.items():
        telling = (holders[line] for line in lines if 0 < len(holders.get(line, ())) <= _MAX_FILES_PER_LINE)
        hits = Counter(old for paths in telling for old in paths)
        for old in sorted(hits, key=lambda old: (-hits[old], old))[:_MAX_FILES_PER_LINE]:
            share = len(lines & gone[old]) / max(len(lines), len(gone[old]))
            if share >= _SIMILAR or (name_of(old) == name_of(new) and gone[old] <= lines):
                scored.append((name_of(old) != name_of(new), -share, old, new))
    return ((old, new) for _, _, old, new in sorted(scored))


def _with_their_folder(changed: ChangedTree, gone: Lines, come: Lines) -> Iterator[tuple[str, str]]:
    lost = {path: lines for path, lines in gone.items() if not changed.children(folder_of(path))}
    new = {path: lines for path, lines in come.items() if not changed.base.children(folder_of(path))}
    for old_paths, new_paths in _alike(lost, new, lambda path, lines: name_of(path)):
        yield from zip(old_paths, new_paths, strict=False)
