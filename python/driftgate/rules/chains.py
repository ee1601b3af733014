"""Forbidden things that a file reaches through other files."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Set
from itertools import pairwise
from typing import NamedTuple

from driftgate.graph.digraph import Digraph
from driftgate.graph.import_graph import ImportGraph
from driftgate.graph.source_file import Edge
from driftgate.languages.target import Target
from driftgate.memo import Memo
from driftgate.rules.imports import ImportRule
from driftgate.rules.policy import FREE, SPECIAL, Offence, Policy
from driftgate.rules.waivers import split_waived
from driftgate.trees.paths import folder_of, walk

_END_STEPS = 20


class Steps(NamedTuple):
    """Where chains go from one file."""

    sure: Set[str]
    unsure: Set[str] = frozenset()
    """The files that a computed or an ambiguous import may load."""
    ends: Set[Offence] = frozenset()

    def beyond(self, earlier: "Steps") -> "Steps":
        """The steps that an earlier version of the file did not take."""
        return Steps(self.sure - earlier.sure, self.unsure - earlier.unsure, self.ends - earlier.ends)


class Chain(NamedTuple):
    paths: tuple[str, ...]
    """From the first file to the one that imports the end."""
    line: int
    end: Offence
    """It is sure only if every step is."""


class Chains:
    """The chains of one graph that end at something which one policy forbids."""

    def __init__(
        self, graph: ImportGraph, rule: ImportRule, policy: Policy, obeys: Callable[[str], bool]
    ) -> None:
        """`obeys` says whether a file is under this policy."""
        self._obeys = obeys
        self._graph = graph
        self._rule = rule
        self._policy = policy
        self.steps = Memo(self._steps_from)
        self._lines = Memo(self._line)
        self._sure = Digraph(lambda path: self.steps[path].sure, graph.load)
        self._possible = Digraph(self._possible_steps, graph.load)

    def ends_from(self, starts: Iterable[str]) -> set[Offence]:
        return {end for path in self._possible.reach(starts) for end in self.steps[path].ends}

    def passes_through(self, starts: Iterable[str], path: str) -> bool:
        """Whether a chain surely leads from one of `starts` to a file."""
        return path in self._sure.reach(starts)

    def leading_to_an_end(self, starts: Collection[str]) -> set[str]:
        """Those of `starts` from which a chain surely ends at something forbidden."""
        last = [
            path for path in self._sure.reach(starts) if any(end.is_sure for end in self.steps[path].ends)
        ]
        return self._sure.ancestors(last).intersection(starts)

    def indirect(self, paths: Set[str]) -> Iterator[Chain]:
        """For each of `paths`, a shortest chain to each end that it does not import itself."""
        waived = {path: self._edges(path)[1] for path in paths if self._graph.file(path).mentions_waiver}
        behind_waivers = [step for edges in waived.values() for step in self._steps_of(edges).sure]
        reached = self._possible.reach([*paths, *behind_waivers])
        importers = defaultdict(set)
        for path in reached:
            for end in self.steps[path].ends:
                importers[end].add(path)
        if importers:
            self._sure.reach(reached)
        for end in sorted(importers, key=lambda end: end.target):
            remaining = set(paths) - importers[end]
            for digraph, is_sure in ((self._sure, end.is_sure), (self._possible, False)):
                for chain in self._shortest(digraph, importers[end], remaining):
                    remaining.remove(chain[0])
                    yield Chain(chain, self._lines[chain[0], chain[1]], end._replace(is_sure=is_sure))
            yield from self._behind(waived, importers[end], end)

    def _behind(self, waived: Mapping[str, list[Edge]], importers: set[str], end: Offence) -> Iterator[Chain]:
        """The chains that waivers cut. Reporting them shows that the waivers are in use."""
        for path, edges in waived.items():
            for edge in edges:
                levels = list(self._sure.levels_towards(importers))
                rests = (
                    self._sure.shortest_path(step, levels) for step in sorted(self._steps_of([edge]).sure)
                )
                for rest in filter(None, rests):
                    yield Chain(shortened((path, *rest)), edge.origin.line, end)

    def _shortest(self, digraph: Digraph, importers: set[str], wanted: set[str]) -> list[tuple[str, ...]]:
        levels = list(digraph.levels_towards(importers))
        chains: dict[str, tuple[str, ...]] = {path: (path,) for path in importers}
        found = []
        for distance, level in enumerate(levels):
            for path in sorted(level & wanted):
                steps = [path]
                while steps[-1] not in chains:
                    steps.append(min(levels[distance - len(steps)] & digraph.successors[steps[-1]]))
                for following, step in pairwise(reversed(steps)):
                    chains[step] = shortened((step, *chains[following]))
                found.append(chains[path])
        return found

    def _line(self, first_step: tuple[str, str]) -> int:
        path, step = first_step
        steps = ((edge, self._steps_of([edge])) for edge in self._edges(path)[0])
        return next(edge.origin.line for edge, each in steps if step in each.sure or step in each.unsure)

    def _possible_steps(self, path: str) -> Set[str]:
        steps = self.steps[path]
        return steps.sure | steps.unsure if steps.unsure else steps.sure

    def _edges(self, path: str) -> tuple[list[Edge], list[Edge]]:
        edges = self._rule.filter.seen(self._graph.file(path))
        return split_waived(self._graph, self._rule, path, edges) if self._obeys(path) else (list(edges), [])

    def _steps_from(self, path: str) -> Steps:
        file = self._graph.file(path)
        if file.unreadable:
            unknown = Target("unresolved", path, "it cannot be read")
            return Steps(frozenset(), ends=frozenset(self._policy.offences((unknown,))))
        if self._policy in file.memo:
            known: Steps = file.memo[self._policy]
            return known
        is_plain = not self._rule.filter and not file.mentions_waiver
        if is_plain and not any(map(self._policy.standing.__getitem__, file.targets)):
            steps = Steps(file.modules)
        else:
            steps = self._steps_of(self._edges(path)[0])
        # Where a computed import may lead depends on the tree. All else holds for as long as the file does.
        if not any(target.kind == "path-prefix" for target in file.targets):
            file.memo[self._policy] = steps
        return steps

    def _steps_of(self, edges: Iterable[Edge]) -> Steps:
        policy, sure, unsure, ends = self._policy, set(), set[str](), set[Offence]()
        for _, targets in edges:
            ends.update(policy.offences(targets))
            for target in targets:
                standing = policy.standing[target]
                if standing == FREE and target.kind == "module":
                    sure.add(target.name)
                elif standing == SPECIAL and not policy.allowed.covers(target):
                    unsure.update(each for each in self._candidates(target) if self._is_free(each))
        return Steps(sure, unsure, ends)

    def _candidates(self, target: Target) -> Iterable[str]:
        if target.kind == "path-prefix" and target.name:
            return (
                path
                for path in walk(self._graph.tree, folder_of(target.name))
                if path.startswith(target.name)
            )
        return [target.name] if target.kind == "module" else []

    def _is_free(self, path: str) -> bool:
        return self._policy.standing[Target("module", path)] == FREE


def shortened(chain: tuple[str, ...]) -> tuple[str, ...]:
    """A long chain's two ends. Whole chains for every file of a deep tree would take quadratic room."""
    return chain if len(chain) <= 2 * _END_STEPS + 1 else (*chain[:_END_STEPS], "...", *chain[-_END_STEPS:])
