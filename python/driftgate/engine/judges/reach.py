"""Forbidden things that a file reaches through other files.

The graph's nodes are paths, and the forbidden targets at which chains end.
"""

from collections.abc import Collection, Iterable, Iterator, Set
from functools import cached_property
from itertools import pairwise
from typing import Self

from driftgate.engine.judges.chains import ChainJudge, shortened
from driftgate.engine.judges.imports import ImportJudge, identity, is_among, may_be_among
from driftgate.engine.violation import Violation
from driftgate.languages import Import
from driftgate.languages.target import Target
from driftgate.memo import Memo
from driftgate.rules.model import ImportRule

Node = str | Target


class ReachJudge(ChainJudge[ImportRule]):
    def steps(self, path: str) -> frozenset[Node]:
        return frozenset(self._first_imports[path]).union(end for _, end in self._direct.offences(path))

    def violations(self, paths: Collection[str]) -> Iterator[Violation]:
        """Each direct import counts, and each other end once, however many chains lead there."""
        yield from self._direct.violations(paths)
        wanted = set(paths)
        for end in sorted(_ends(self.graph.reach(wanted))):
            levels = list(self.graph.levels_towards([end]))
            chains: dict[str, tuple[str, ...]] = {path: (path, _name(end)) for path in levels[1]}
            for distance in range(2, len(levels)):
                for path in levels[distance] & wanted:
                    chain = self._chain(path, distance, levels, chains)
                    line = self._first_imports[path][chain[1]].line
                    problem = f"reaches {chain[-1]} through {' -> '.join(chain)}"
                    yield self.violation(path, line, problem, chain=chain, **identity(end))

    def spread(self, earlier: Self, path: str, gains_only: bool) -> Iterable[str]:
        before, after = earlier.graph.successors[path], self.graph.successors[path]
        ends = _ends(self.graph.reach(after - before))
        if not gains_only:
            ends |= _ends(earlier.graph.reach(before - after))
        elif ends:
            ends -= _ends(earlier.graph.reach(before))
        if ends:
            self.explore()
            return self.graph.ancestors([path])
        return [path] if _ends(after) else []

    def minds_new_file(self, path: str) -> bool:
        return self._direct.minds_new_file(path)

    def inherit(self, earlier: Self, stale: Set[str]) -> None:
        super().inherit(earlier, stale | earlier._open_ended)
        self._direct.inherit(earlier._direct, stale)
        self._passes = earlier._passes

    def affected(self, earlier: Self, stale: Set[str], gains_only: bool) -> Collection[str]:
        return super().affected(earlier, stale | earlier._open_ended, gains_only)

    def _chain(
        self, path: str, distance: int, levels: list[set[str]], chains: dict[str, tuple[str, ...]]
    ) -> tuple[str, ...]:
        """A shortest chain. `chains` holds those found so far, and the rest of this one is added to it."""
        steps = [path]
        while steps[-1] not in chains:
            steps.append(min(self.graph.successors[steps[-1]] & levels[distance - len(steps)]))
        for following, step in pairwise(reversed(steps)):
            chains[step] = shortened((step, *chains[following]))
        return chains[path]

    @cached_property
    def _first_imports(self) -> dict[str, dict[str, Import]]:
        return Memo(self._find_first_imports)

    def _find_first_imports(self, path: str) -> dict[str, Import]:
        """Each file through which a chain can go on from this one, with the import that first names it."""
        imports: dict[str, Import] = {}
        for origin, targets in self._direct.links(path):
            for target in targets:
                if target.kind == "module":
                    if self._passes[target]:
                        imports.setdefault(target.name, origin)
                elif target.kind == "path-prefix":
                    self._open_ended.add(path)
                    for name in self._files_after[target.name]:
                        imports.setdefault(name, origin)
        return imports

    @cached_property
    def _direct(self) -> ImportJudge:
        return ImportJudge(self.rule, self.snapshot)

    @cached_property
    def _passes(self) -> dict[Target, bool]:
        forbidden, allowed = self.rule.forbidden, self.rule.allowed
        return Memo(lambda target: not may_be_among(target, forbidden) and not is_among(target, allowed))

    @cached_property
    def _files_after(self) -> dict[str, list[str]]:
        def passable(prefix: str) -> list[str]:
            # With no prefix, the import itself may be anything that is forbidden.
            if not prefix:
                return []
            paths = (path for path in self.snapshot.files() if path.startswith(prefix))
            return [path for path in paths if self._passes[Target("module", path)]]

        return Memo(passable)

    @cached_property
    def _open_ended(self) -> set[str]:
        """Files with a computed import, whose steps change with the files that exist."""
        return set()


def _ends(nodes: Iterable[Node]) -> set[Target]:
    return {node for node in nodes if type(node) is Target}


def _name(end: Target) -> str:
    if end.kind.endswith("prefix"):
        return "a computed import"
    return f'the unresolved "{end.name}"' if end.kind == "unresolved" else end.name
