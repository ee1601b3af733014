"""Tells the findings that a change adds from those that it only moves, respells or reformats."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cached_property, lru_cache
from itertools import product

from driftgate.languages import language_of
from driftgate.memo import Memo
from driftgate.rules.finding import Finding
from driftgate.trees.changed import ChangedTree
from driftgate.trees.paths import parents
from driftgate.trees.renames import split_files, taken_over
from driftgate.trees.tree import Tree

_Key = tuple[str, str, str, str]
# What a formatter adds, drops or exchanges.
_FORMATTING = re.compile(r"""[\s'"`,;()]+""")


class Difference:
    def __init__(
        self, changed: ChangedTree, origins: Mapping[str, str], counts_imports: bool = False
    ) -> None:
        """`origins` gives each renamed file's old path. With `counts_imports`, a repeated import is new."""
        self._renamed = {old: new for new, old in origins.items()}
        self._changed = changed
        self._counts_imports = counts_imports
        self._old_text, self._new_text = _texts(changed.base), _texts(changed)

    def former_paths(self, paths: Set[str]) -> set[str]:
        """The files in which these files' old findings were."""
        moved = {old for moves in (self._renamed, self._taken_over) for old in moves if moves[old] in paths}
        moved.update(self._pieces[path] for path in paths if path in self._pieces)
        return moved.union(paths - set(self._renamed.values()))

    def moved(self) -> Set[str]:
        """The files whose code is now in another file."""
        return {*self._renamed, *self._taken_over, *self._pieces.values()}

    @cached_property
    def _taken_over(self) -> Mapping[str, str]:
        return {} if self._counts_imports else taken_over(self._changed)

    @cached_property
    def _pieces(self) -> Mapping[str, str]:
        """For each new file in a folder that has taken the place of a file, that file."""
        changed = self._changed
        gone = (old for old, new in changed.changes if old and old != new and not self._counts_imports)
        folders = {folder: old for old, folder in split_files(changed.base, changed, gone).items()}
        added = (new for old, new in changed.changes if new and not old) if folders else ()
        return {path: folders[each] for path in added for each in parents(path) if each in folders}

    def without_seams(self, before: Iterable[Finding], after: Sequence[Finding]) -> list[Finding]:
        """Leaves out an import between two parts of one file that had a finding, unless it goes both ways.

        Such an import only lengthens a cycle that went through the whole file.
        """
        formerly = {new: old for old, new in {**self._taken_over, **self._renamed}.items()} | dict(
            self._pieces
        )
        had_findings = {each.path for each in before}
        edges = {(each.path, each.target) for each in after}

        def is_seam(path: str, target: str) -> bool:
            whole = formerly.get(path, path)
            return (
                whole == formerly.get(target, target)
                and whole in had_findings
                and (target, path) not in edges
            )

        return [each for each in after if not is_seam(each.path, each.target)]

    def added(self, before: Iterable[Finding], after: Iterable[Finding]) -> list[Finding]:
        """One rule's new findings."""
        wholes = {piece: self._renamed.get(old, old) for piece, old in self._pieces.items()}
        earlier, new = list(before), _grouped(after, wholes, wholes)
        # A file whose code has moved on is in both places, as an importer and as a target.
        all_moves = {**self._taken_over, **self._renamed} if earlier and new else {}
        moves = (all_moves, self._renamed) if all_moves else (all_moves,)
        old: dict[_Key, list[Finding]] = {}
        for paths, targets in product(moves, repeat=2):
            old |= _grouped(earlier, paths, targets)
        families = {each.family for key in old for each in (*old[key], *new.get(key, ())) if each.family}
        # An import that already broke the rule is no worse for leading to one more file.
        statements = {(each.kind, each.path, each.statement) for each in earlier if each.statement}
        added = []
        for key, findings in new.items():
            if key not in old:
                added += [
                    each
                    for each in findings
                    if each.family not in families
                    and (each.kind, each.path, each.statement) not in statements
                ]
            elif findings[0].excerpt or self._counts_imports:
                added += self._beyond(old[key], findings)
        return added

    def _beyond(self, old: list[Finding], new: list[Finding]) -> list[Finding]:
        """Of findings that each count, those that no old one accounts for."""
        for context in (1, 0, None):
            unmatched = defaultdict(list)
            for finding in old:
                unmatched[_surroundings(self._old_text, finding, context)].append(finding)
            remaining = []
            for finding in new:
                alike = unmatched[_surroundings(self._new_text, finding, context)]
                if alike:
                    alike.pop()
                else:
                    remaining.append(finding)
            old, new = [finding for alike in unmatched.values() for finding in alike], remaining
        return self._without_rewrapped(old, new) if old and new else new

    def _without_rewrapped(self, old: list[Finding], new: list[Finding]) -> list[Finding]:
        """A line that was split or joined overlaps an old one, and its code is no more often in the file."""
        before, after = (
            _FORMATTING.sub("", "".join(texts[side[0].path]))
            for texts, side in ((self._old_text, old), (self._new_text, new))
        )
        excerpts = Counter(_FORMATTING.sub("", finding.excerpt) for finding in old)

        def is_rewrapped(code: str) -> bool:
            is_overlapping = any(code in excerpt or excerpt in code for excerpt in excerpts)
            return bool(code) and is_overlapping and before.count(code) >= after.count(code)

        return [finding for finding in new if not is_rewrapped(_FORMATTING.sub("", finding.excerpt))]


def _grouped(
    findings: Iterable[Finding], paths: Mapping[str, str], targets: Mapping[str, str]
) -> dict[_Key, list[Finding]]:
    """By what makes two findings the same, once their files and targets are renamed as given."""
    groups = defaultdict(list)
    for finding in findings:
        path, target = paths.get(finding.path, finding.path), targets.get(finding.target, finding.target)
        groups[finding.kind, path, _module(target), finding.subject].append(finding)
    return groups


@lru_cache(maxsize=4096)
def _module(target: str) -> str:
    """Every way to spell one module is the same, so that creating an imported file adds nothing."""
    language = language_of(target)
    return language.module_of(target) if language else target


def _texts(tree: Tree) -> Mapping[str, list[str]]:
    return Memo(
        lambda path: tree.read(path).decode(errors="replace").split("\n") if path in tree.paths() else []
    )


def _surroundings(texts: Mapping[str, list[str]], finding: Finding, context: int | None) -> tuple[str, ...]:
    """The finding's code, with its line and this many lines around it, all without formatting."""
    start = max(finding.line - 1 - (context or 0), 0)
    lines = () if context is None else texts[finding.path][start : finding.line + context]
    return tuple(_FORMATTING.sub("", text) for text in (finding.excerpt, *lines))
