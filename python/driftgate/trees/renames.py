"""Pairs a change's deleted files with its new ones. git does this only for what has been staged."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Set
from posixpath import splitext

from driftgate.errors import InputError
from driftgate.trees.changed import ChangedTree, FileChange, stored_bytes
from driftgate.trees.paths import folder_of, name_of, parents
from driftgate.trees.tree import Tree

_SIMILAR = 0.5
# A line that many deleted files hold says little about any of them, and would make pairing quadratic.
_MAX_FILES_PER_LINE = 16
# Unrelated files share licence headers. These are the starts of comments once slashes are dropped.
_COMMENTS = (b"#", b"*", b'"""', b"<!--")
# What a formatter adds, drops or exchanges.
_FORMATTING = b"'\"`,;"
# Any folder may have a file of these names, so sharing one is no sign of being the same file.
_COMMON_STEMS = ("__init__", "index", "")

Pair = tuple[str, str]
Lines = dict[str, frozenset[int]]
"""By path, a hash of each of the file's lines of code."""


def find_renames(changed: ChangedTree, *, by_name: bool = False) -> ChangedTree:
    """The same change, with each deleted file that became a new one as a rename.

    The surest evidence comes first: the same lines, a folder that moved, half of the lines, another ending.
    With `by_name`, a name alone is enough for a file whose folder has gone and another has come.
    """
    # A patch's own renames are paired afresh: git takes any two empty files for one.
    olds, news = ({change[side] for change in changed.changes} - {None} for side in (0, 1))
    deleted, added = (sorted(filter(None, paths)) for paths in (olds - news, news - olds))
    if not (deleted and added):
        return changed
    pairing = _Pairing(changed, deleted, added)
    pairing.take(pairing.alike(_name_and_lines, only_one=True))
    pairing.take(pairing.with_their_folder(is_rewritten=False))
    pairing.take(pairing.alike(_name_and_lines))
    pairing.take(pairing.alike(lambda path, lines: lines))
    pairing.take(pairing.similar())
    pairing.take(pairing.alike(_without_ending, only_one=True))
    pairing.take(pairing.with_their_folder(is_rewritten=True))
    if by_name:
        pairing.take(pairing.by_name())
        pairing.take(pairing.with_their_folder(is_rewritten=True))
    changes = [FileChange(path, path) for path in olds & news]
    changes += [FileChange(*pair) for pair in pairing.pairs]
    changes += [FileChange(path, None) for path in pairing.gone]
    changes += [FileChange(None, path) for path in pairing.come]
    return ChangedTree(changed.base, changes, changed)


def taken_over(changed: ChangedTree) -> dict[str, str]:
    """For each file that stays only as a remnant, such as a re-export, the new file that has its code."""
    added = sorted(new for old, new in changed.changes if new and not old)
    edited = sorted(old for old, new in changed.changes if added and old and old == new)
    if not edited:
        return {}
    pairing = _Pairing(changed, edited, added)
    for path, lines in list(pairing.gone.items()):
        if len(lines & _lines(changed, path)) >= _SIMILAR * len(lines):
            del pairing.gone[path]
    pairing.take(pairing.similar())
    return dict(pairing.pairs)


def moved_paths(changed: ChangedTree) -> dict[str, str]:
    """Where each renamed or split file went, and each folder that the change empties into a new place."""
    files = {old: new for old, new in changed.changes if old and new and old != new}
    folders = _folder_moves(changed, files.items())
    split = splits_and_folds(
        changed.base, changed, {path for each in changed.changes for path in each if path}
    )
    return files | split | {old: new for old, new in folders.items() if not changed.base.children(new)}


def split_files(before: Tree, after: Tree, paths: Iterable[str]) -> dict[str, str]:
    """Each of `paths` that has given way to a new folder of its name, as `a.py` to `a`, with that folder."""
    gone = {path: splitext(path)[0] for path in paths if path not in after.paths() and path in before.paths()}
    return {
        path: folder
        for path, folder in gone.items()
        if after.children(folder) and not before.children(folder)
    }


def splits_and_folds(before: Tree, after: Tree, touched: Set[str]) -> dict[str, str]:
    """`a/**` for a file `a.py` that is split into a folder, and the reverse for a folder that is folded."""
    splits = {path: f"{folder}/**" for path, folder in split_files(before, after, touched).items()}
    return splits | {f"{folder}/**": path for path, folder in split_files(after, before, touched).items()}


def _folder_moves(changed: ChangedTree, renames: Iterable[Pair]) -> dict[str, str]:
    """For each folder that is gone, where most of its files went."""
    votes: Counter[Pair] = Counter()
    for old, new in renames:
        old, new = folder_of(old), folder_of(new)
        while old and new and not changed.children(old):
            votes[old, new] += 1
            if name_of(old) != name_of(new):
                break
            old, new = folder_of(old), folder_of(new)
    return dict(sorted(votes, key=lambda pair: (votes[pair], pair)))


def _name_and_lines(path: str, lines: frozenset[int]) -> Hashable:
    name = name_of(path)
    return (name, lines) if lines or name.partition(".")[0] not in _COMMON_STEMS else None


def _without_ending(path: str, _: object) -> str:
    """`a.js` may be rewritten as `a.ts`, and `a.py` may grow into `a/__init__.py`."""
    stem = splitext(path)[0]
    return folder_of(stem) if name_of(stem) in _COMMON_STEMS else stem


def _lines(tree: Tree, path: str) -> frozenset[int]:
    try:
        data = stored_bytes(tree, path)
    except (InputError, OSError):  # Such as a huge data file. A rule that needs to read it will say so.
        return frozenset()
    # A move changes the dots and slashes of relative imports, which may be all that a short file holds.
    bare = data.replace(b"//", b"#").translate(None, b"./ \t").splitlines()
    code = b"\n".join([line for line in bare if not line.startswith(_COMMENTS)])
    return frozenset(map(hash, filter(None, code.translate(None, _FORMATTING).split(b"\n"))))


class _Pairing:
    """The files that are still unpaired. Each method proposes pairs, best first."""

    def __init__(self, changed: ChangedTree, deleted: list[str], added: list[str]) -> None:
        self._changed = changed
        self.gone: Lines = {path: _lines(changed.base, path) for path in deleted}
        self.come: Lines = {path: _lines(changed, path) for path in added}
        self.pairs: list[Pair] = []

    def take(self, proposed: Iterable[Pair]) -> None:
        for old, new in list(proposed):
            if old in self.gone and new in self.come:
                self.pairs.append((old, new))
                del self.gone[old], self.come[new]

    def alike(self, key: Callable[[str, frozenset[int]], Hashable], only_one: bool = False) -> Iterator[Pair]:
        """Files with the same key, in the order of their paths. An empty key pairs nothing."""
        groups: dict[Hashable, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, files in enumerate((self.gone, self.come)):
            for path, lines in files.items():
                groups[key(path, lines)][side].append(path)
        for shared, (old, new) in groups.items():
            if shared and not (only_one and len(old) * len(new) > 1):
                yield from zip(old, new, strict=False)

    def with_their_folder(self, is_rewritten: bool) -> Iterator[Pair]:
        """Files at the same place in a folder that other pairs show to have moved."""
        moves = _folder_moves(self._changed, self.pairs)
        for old, lines in self.gone.items():
            for folder in filter(moves.__contains__, parents(old)):
                new = moves[folder] + old.removeprefix(folder)
                if new in self.come and (is_rewritten or self.come[new] == lines):
                    yield old, new

    def similar(self) -> Iterator[Pair]:
        holders = defaultdict(list)
        for path, lines in self.gone.items():
            for line in lines:
                holders[line].append(path)
        scored = []
        for new, lines in self.come.items():
            rare = (holders[line] for line in lines if 0 < len(holders.get(line, ())) <= _MAX_FILES_PER_LINE)
            hits = Counter(old for paths in rare for old in paths)
            for old in sorted(hits, key=lambda old: (-hits[old], old))[:_MAX_FILES_PER_LINE]:
                before = self.gone[old]
                share = len(lines & before) / max(len(lines), len(before))
                if share >= _SIMILAR or (name_of(old) == name_of(new) and before <= lines):
                    scored.append((name_of(old) != name_of(new), -share, old, new))
        return ((old, new) for _, _, old, new in sorted(scored))

    def by_name(self) -> Iterator[Pair]:
        """A name that only one file has among the folders that went, and one among those that came."""

        def name(path: str, _: object) -> str | None:
            other_side = self._changed if path in self.gone else self._changed.base
            return None if other_side.children(folder_of(path)) else name_of(path)

        return self.alike(name, only_one=True)
