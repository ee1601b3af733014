"""Imports that lead back to their own file. A cycle may pass through any file that is not excepted."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import Self

from driftgate.engine.judges.chains import ChainJudge, shortened
from driftgate.engine.violation import Violation
from driftgate.languages import PYTHON_SUFFIXES
from driftgate.rules.model import CycleRule

# Showing a shortest way round for every import of a huge knot would take quadratic time.
_LONGEST_SEARCH = 100
_WIDEST_SEARCH = 2_000


class CycleJudge(ChainJudge[CycleRule]):
    def steps(self, path: str) -> frozenset[str]:
        return frozenset(self._first_lines(path))

    def violations(self, paths: Collection[str]) -> Iterator[Violation]:
        if not self._components.keys() >= set(paths):
            self._components |= self.graph.components(paths)
        for path in paths:
            if cyclic := self.graph.successors[path] & self._components[path]:
                for target, line in self._first_lines(path).items():
                    if target in cyclic:
                        yield self.violation(path, line, "", target=target)

    def explained(self, violation: Violation) -> Violation:
        path, chain = violation.path, [violation.path, violation.target]
        levels = self._levels_towards(path)
        distance = next((number for number, level in enumerate(levels) if violation.target in level), None)
        if distance is None:
            problem = f"imports {violation.target}, in a cycle among {len(self._components[path]):,} files"
        else:
            for level in reversed(levels[:distance]):
                chain.append(min(self.graph.successors[chain[-1]] & level))
            problem = f"is part of an import cycle: {' -> '.join(shortened(tuple(chain)))}"
        return super().explained(violation._replace(message=problem, chain=shortened(tuple(chain))))

    def spread(self, earlier: Self, path: str, gains_only: bool) -> Iterable[str]:
        before, after = earlier.graph.successors[path], self.graph.successors[path]
        if not gains_only:
            return () if before == after else self._component(path) | earlier._component(path)
        if path not in self._components and path not in self.graph.reach(after - before):
            return ()
        component = self._component(path)
        return [path] if component <= earlier._component(path) else component

    def _component(self, path: str) -> set[str]:
        if path not in self._components:
            self._components |= self.graph.components([path])
        return self._components[path]

    @cached_property
    def _components(self) -> dict[str, set[str]]:
        return {}

    _last_search: tuple[str, list[set[str]]] = ("", [])

    def _levels_towards(self, path: str) -> list[set[str]]:
        """One file's violations are explained in a row, and share this search."""
        if self._last_search[0] != path:
            levels, size = [], 0
            wanted = set(self.graph.successors[path] & self._components[path])
            for level in self.graph.levels_towards([path], self._components[path]):
                levels.append(level)
                size += len(level)
                wanted -= level
                if not wanted or size > _WIDEST_SEARCH or len(levels) > _LONGEST_SEARCH:
                    break
            self._last_search = path, levels
        return self._last_search[1]

    def _first_lines(self, path: str) -> dict[str, int]:
        """Each file that this one imports, with the line that first does so."""
        lines: dict[str, int] = {}
        for origin, targets in self.snapshot.links(path):
            for target in targets:
                if target.kind == "module" and not self._is_excepted(target.name):
                    lines.setdefault(target.name, origin.line)
        if path.endswith(PYTHON_SUFFIXES):
            lines.pop(path, None)  # `from . import name` in a package's own __init__.py.
        return lines

    def _is_excepted(self, path: str) -> bool:
        return bool(self.rule.files.exclude.matches(path))
