"""A directed graph that is explored on demand. Searches go a level at a time, as set operations."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Set
from itertools import filterfalse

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
        self._components: dict[str, frozenset[str]] = {}
        self._parts: dict[frozenset[str], Digraph] = {}

    def reach(self, starts: Iterable[str]) -> set[str]:
        """The starts, and all that they lead to."""
        reached: set[str] = set()
        for level in _levels(starts, self.successors):
            self._prepare(level)
            reached |= level
        return reached

    def levels_towards(self, ends: Iterable[str]) -> Iterator[set[str]]:
        """The explored nodes at each distance from `ends`, starting with those."""
        if len(self._reversed) < len(self.successors):
            for node in self.successors.keys() - self._reversed:
                for successor in self.successors[node]:
                    self._predecessors[successor].add(node)
            self._reversed.update(self.successors)
        return _levels(ends, self._predecessors)

    def ancestors(self, ends: Iterable[str]) -> set[str]:
        """The ends, and the explored nodes that lead to one."""
        return set().union(*self.levels_towards(ends))

    def among(self, nodes: Set[str]) -> "Digraph":
        """The part of the graph that has only these nodes, explored."""
        part = Digraph(lambda node: nodes & self.successors[node])
        part.reach(nodes)
        return part

    def component_of(self, node: str) -> "Digraph":
        """The part of the graph that both leads to a node and is reached from it."""
        component = self._components.get(node) or self.components([node])[node]
        if component not in self._parts:
            self._parts[component] = self.among(component)
        return self._parts[component]

    def shortest_path(self, start: str, levels: list[set[str]]) -> list[str] | None:
        """From `start` to the first of `levels_towards`, if it is in one of them. Ties go by name."""
        path: list[str] = []
        for level in reversed(levels):
            if path:
                path.append(min(level & self.successors[path[-1]]))
            elif start in level:
                path.append(start)
        return path or None

    def components(self, nodes: Collection[str]) -> Mapping[str, frozenset[str]]:
        """For each of `nodes` at least, those that it both leads to and is reached from.

        This is Gabow's search: `roots` marks where, among the open nodes, a component may still start.
        """
        done = self._components
        nodes = [node for node in nodes if node not in done]
        self.reach(nodes)
        open_nodes: list[str] = []
        places: dict[str, int] = {}
        roots: list[int] = []
        stack = [(-1, filterfalse(done.__contains__, nodes))]
        while stack:
            place, following = stack[-1]
            for node in following:
                if node not in places:
                    places[node] = len(open_nodes)
                    roots.append(len(open_nodes))
                    stack.append((len(open_nodes), filterfalse(done.__contains__, self.successors[node])))
                    open_nodes.append(node)
                    break
                while roots[-1] > places[node]:
                    roots.pop()
            else:
                stack.pop()
                if roots and roots[-1] == place:
                    component = frozenset(open_nodes[roots.pop() :])
                    del open_nodes[place:]
                    for node in component:
                        done[node] = component
        return done


def _levels(starts: Iterable[str], edges: Mapping[str, Set[str]]) -> Iterator[set[str]]:
    level = set(starts)
    seen = set(level)
    while level:
        yield level
        level = set().union(*map(edges.__getitem__, level)) - seen
        seen |= level
