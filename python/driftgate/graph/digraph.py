"""A directed graph that is explored on demand. Searches go a level at a time, as set operations."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Set

from driftgate.memo import Memo


class Digraph:
    def __init__(
        self, expand: Callable[[str], Set[str]], prepare: Callable[[Set[str]], object] = len
    ) -> None:
        """`expand` gives a node's successors. `prepare` is told of many nodes before they are expanded."""
        self.successors = Memo(expand)
        self._prepare = prepare
        self._predecessors: dict[str, set[str]] = defaultdict(set)
        self._reversed: set[str] = set()
        self._components: dict[str, set[str]] = {}

    def reach(self, starts: Iterable[str]) -> set[str]:
        """The starts, and all that they lead to."""
        reached: set[str] = set()
        for level in _levels(starts, self.successors):
            self._prepare(level)
            reached |= level
        return reached

    def levels_towards(self, ends: Iterable[str], within: Set[str] | None = None) -> Iterator[set[str]]:
        """The explored nodes at each distance from `ends`, starting with those."""
        if len(self._reversed) < len(self.successors):
            for node in self.successors.keys() - self._reversed:
                for successor in self.successors[node]:
                    self._predecessors[successor].add(node)
            self._reversed.update(self.successors)
        return _levels(ends, self._predecessors, within)

    def ancestors(self, ends: Iterable[str], within: Set[str] | None = None) -> set[str]:
        """The ends, and the explored nodes that lead to one."""
        return set().union(*self.levels_towards(ends, within))

    def shortest_path(self, start: str, levels: list[set[str]]) -> list[str] | None:
        """From `start` to the first of `levels_towards`, if it is in one of them. Ties go by name."""
        distance = next((number for number, level in enumerate(levels) if start in level), None)
        if distance is None:
            return None
        path = [start]
        for level in reversed(levels[:distance]):
            path.append(min(level & self.successors[path[-1]]))
        return path

    def components(self, nodes: Collection[str]) -> Mapping[str, set[str]]:
        """For each of `nodes` at least, those that it both leads to and is reached from (Kosaraju)."""
        nodes = [node for node in nodes if node not in self._components]
        pending = self.ancestors(nodes, self.reach(nodes)) if nodes else set()
        for node in nodes if len(nodes) == 1 else reversed(self._postorder(set(pending))):
            if node in pending:
                is_alone = pending.isdisjoint(self._predecessors[node])
                component = {node} if is_alone else self.ancestors([node], pending)
                pending -= component
                self._components |= dict.fromkeys(component, component)
        return self._components

    def _postorder(self, unvisited: set[str]) -> list[str]:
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


def _levels(
    starts: Iterable[str], edges: Mapping[str, Set[str]], within: Set[str] | None = None
) -> Iterator[set[str]]:
    level = set(starts)
    seen = set(level)
    while level:
        yield level
        level = set().union(*map(edges.__getitem__, level)) - seen
        if within is not None:
            level &= within
        seen |= level
