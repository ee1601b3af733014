"""What the judges that follow chains of imports share."""

from collections.abc import Collection, Iterable, Set
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

from driftgate.engine.judges.judge import Judge, SomeRule
from driftgate.errors import InputError
from driftgate.graph.digraph import Graph

_END_STEPS = 20


class ChainJudge(Judge[SomeRule]):
    follows_chains = True

    def steps(self, path: Any) -> frozenset[Any]:
        """Where a chain can go from a source file."""
        raise NotImplementedError

    def spread(self, earlier: Self, path: str, gains_only: bool) -> Iterable[Any]:
        """The files whose violations may differ because this one's imports do."""
        raise NotImplementedError

    @cached_property
    def graph(self) -> Graph[Any]:
        return Graph(self._steps_if_source, self._prepare)

    _is_explored = False

    def explore(self) -> None:
        """Only after this does the graph know every governed file that leads to a given one."""
        if not self._is_explored:
            self.graph.reach(self._unexplored or self.all_governed)
            self._is_explored = True

    _unexplored: Set[str] = frozenset()

    def inherit(self, earlier: Self, stale: Set[str]) -> None:
        earlier._prepare(stale)
        for path in stale:
            with suppress(InputError):
                earlier.graph.successors[path]
        self.graph.inherit(earlier.graph, stale)
        if earlier._is_explored:
            self._unexplored = stale

    def affected(self, earlier: Self, stale: Set[str], gains_only: bool) -> Collection[str]:
        found = set() if gains_only else set(stale)
        try:
            self._prepare(stale)
            for path in stale:
                self.graph.successors[path]
            for path in stale:
                found.update(self.spread(earlier, path, gains_only))
        except InputError:
            # Only a full search tells whether a governed file leads to the one that cannot be read.
            return self.all_governed
        return self.governed(found)

    def _steps_if_source(self, node: Any) -> frozenset[Any]:
        return self.steps(node) if isinstance(node, str) and self.snapshot.is_source(node) else frozenset()

    def _prepare(self, nodes: Set[Any]) -> None:
        if not self.graph.successors.keys() >= nodes:
            is_source = self.snapshot.is_source
            self.snapshot.prefetch(node for node in nodes if isinstance(node, str) and is_source(node))


def shortened(chain: tuple[str, ...]) -> tuple[str, ...]:
    """A long chain's two ends. Whole chains for every file of a deep tree would take quadratic room."""
    return chain if len(chain) <= 2 * _END_STEPS + 1 else (*chain[:_END_STEPS], "...", *chain[-_END_STEPS:])
