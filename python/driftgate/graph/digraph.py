"""A directed graph that is explored on demand. Searches go a level at a time, as set operations."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Set
from typing import Generic, TypeVar

from driftgate.memo import Memo

Node = TypeVar("Node", bound=Hashable)


class Graph(Generic[Node]):
    def __init__(
        self, expand: Callable[[Node], frozenset[Node]], prepare: Callable[[Set[Node]], None]
    ) -> None:
        """`expand` gives a node's successors. `prepare` is told of many nodes before they are expanded."""
        self._expand = expand
        self._prepare = prepare
        self.successors = Memo(self._explore)
        self._predecessors: dict[Node, set[Node]] = defaultdict(set)
        self._borrowed: Mapping[Node, set[Node]] = {}

    def inherit(self, earlier: "Graph[Node]", stale: Iterable[Node]) -> None:
        """Takes over all that `earlier` has explored, but for the edges out of `stale` nodes.

        The two share sets from then on, so `earlier` must not go on to explore a stale node.
        """
        self.successors.update(earlier.successors)
        self._predecessors = defaultdict(set, earlier._predecessors)
        self._borrowed = earlier._predecessors
        for node in stale:
            for successor in self.successors.pop(node, ()):
                self._own_predecessors(successor).discard(node)

    def reach(self, starts: Iterable[Node]) -> set[Node]:
        """The starts, and all that they lead to."""
        reached: set[Node] = set()
        for level in _levels(starts, self.successors):
            self._prepare(level)
            reached |= level
        return reached

    def levels_towards(self, ends: Iterable[Node], within: Set[Node] | None = None) -> Iterator[set[Node]]:
        """The explored nodes at each distance from `ends`, starting with those."""
        return _levels(ends, self._predecessors, within)

    def ancestors(self, ends: Iterable[Node], within: Set[Node] | None = None) -> set[Node]:
        return set().union(*self.levels_towards(ends, within))

    def components(self, nodes: Collection[Node]) -> dict[Node, set[Node]]:
        """For each of `nodes`, those that it both leads to and is reached from (Kosaraju)."""
        pending = self.ancestors(nodes, self.reach(nodes))
        order = nodes if len(nodes) == 1 else reversed(self._postorder(set(pending)))
        found: dict[Node, set[Node]] = {}
        for node in order:
            if node in pending:
                component = self.ancestors([node], pending)
                pending -= component
                found |= dict.fromkeys(component, component)
        return found

    def _postorder(self, unvisited: set[Node]) -> list[Node]:
        order = []
        while unvisited:
            root = unvisited.pop()
            stack = [(root, iter(self.successors[root]))]
            while stack:
                for node in stack[-1][1]:
                    if node in unvisited:
                        unvisited.remove(node)
                        stack.append((node, iter(self.successors[node])))
                        break
                else:
                    order.append(stack.pop()[0])
        return order

    def _explore(self, node: Node) -> frozenset[Node]:
        successors = self._expand(node)
        for successor in successors:
            self._own_predecessors(successor).add(node)
        return successors

    def _own_predecessors(self, node: Node) -> set[Node]:
        nodes = self._predecessors[node]
        if nodes is self._borrowed.get(node):
            nodes = self._predecessors[node] = set(nodes)
        return nodes


def _levels(
    starts: Iterable[Node], edges: Mapping[Node, Set[Node]], within: Set[Node] | None = None
) -> Iterator[set[Node]]:
    level = set(starts)
    seen = set(level)
    while level:
        yield level
        level = set().union(*map(edges.__getitem__, level)) - seen
        if within is not None:
            level &= within
        seen |= level
