"""Finds the layers that the parts of a folder already keep.

One part goes above another only if it depends on it, directly or through other parts. Parts that have
nothing to do with each other are never ordered.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import chain, combinations, product
from typing import NamedTuple

from driftgate.check.proposing.containers import Container
from driftgate.graph.digraph import Digraph

MOST_EXCEPTIONS = 3
STRAY_RATIO = 5
"""An import against this many the other way is an exception to an order, not the lack of one."""
_MOST_LAYERS = 7
_MOST_IN_A_LAYER = 5
_MOST_PARTS = 40
_SMALLEST_GAIN = 0.02
"""The share of a rule's imports that a part must bring, to be worth naming."""
_SMALLEST_GAIN_OF_A_FILE = 0.06

Pair = tuple[str, str]
Layers = tuple[tuple[str, ...], ...]


class Dependency(NamedTuple):
    """One file's imports of another."""

    importer: str
    target: str
    is_type_only: bool


class Layering(NamedTuple):
    """An order of some parts of a container."""

    container: Container
    layers: Layers
    """From the top."""
    downward: Set[Dependency]
    """The imports that the order rests on."""
    upward: Set[Dependency]


class Order:
    """Which parts of a container stand above which."""

    def __init__(self, container: Container, dependencies: Iterable[Dependency]) -> None:
        self._container = container
        self._between = defaultdict[Pair, list[Dependency]](list)
        parts, instances = container.parts, container.instances
        for each in dependencies:
            higher, lower = parts.get(each.importer), parts.get(each.target)
            if (
                higher
                and lower
                and higher != lower
                and instances.get(each.importer) == instances.get(each.target)
            ):
                self._between[higher, lower].append(each)
        self._counts = Counter({pair: len(own) for pair, own in self._between.items()})
        self._loads = Counter(
            {pair: sum(not each.is_type_only for each in own) for pair, own in self._between.items()}
        )
        below = defaultdict[str, set[str]](set)
        for higher, lower in filter(self._is_one_way, self._between):
            below[higher].add(lower)
        digraph = Digraph(below.__getitem__)
        reached = {(part, lower) for part in list(below) for lower in digraph.reach([part]) - {part}}
        self._above = {
            pair
            for pair in reached
            if self._is_one_way(pair) and (self._counts[pair] or pair[::-1] not in reached)
        }

    def best_layering(self, covered: Set[Dependency]) -> Layering | None:
        """Layers that rest on as many imports as can be found greedily, not counting `covered`."""
        pairs = sorted(self._above)
        if not covered.isdisjoint(chain(*self._between.values())):
            # Loose files would fill a second order with noise.
            pairs = [pair for pair in pairs if self._container.main_parts >= set(pair)]
        gains = Counter({pair: len(set(self._between[pair]) - covered) for pair in pairs})
        weights = Counter[str]()
        for pair, gain in gains.items():
            weights.update(dict.fromkeys(pair, gain))
        parts = [part for part, _ in weights.most_common(_MOST_PARTS)]
        grown = [
            self._grown(((top,), (bottom,)), parts, gains)
            for (top, bottom), gain in gains.most_common(5)
            if gain
        ]
        if not grown:
            return None
        layers = max(grown, key=lambda layers: sum(gains[pair] for pair in _pairs(layers)))
        return Layering(
            self._container,
            tuple(tuple(sorted(layer)) for layer in layers),
            {each for pair in _pairs(layers) for each in self._between[pair]},
            {each for pair in _pairs(layers) for each in self._between[pair[::-1]]},
        )

    def _is_one_way(self, pair: Pair) -> bool:
        forward, back = self._counts[pair], pair[::-1]
        return self._loads[back] <= MOST_EXCEPTIONS and self._counts[back] * STRAY_RATIO <= forward

    def _grown(self, layers: Layers, parts: Sequence[str], gains: Mapping[Pair, int]) -> Layers:
        total = sum(gains[pair] for pair in _pairs(layers))
        while True:
            placed = {part for layer in layers for part in layer}
            options = [
                (sum(gains[pair] for pair in pairs), option)
                for part in parts
                if part not in placed
                for option, pairs in _placements(layers, part)
                if self._above.issuperset(pairs)
                and sum(gains[pair] for pair in pairs) > self._smallest_gain(part) * total
                and sum(self._loads[pair[::-1]] for pair in _pairs(option)) <= MOST_EXCEPTIONS
            ]
            if not options:
                return layers
            # Of two places that are as good, one in a layer that exists says less.
            gain, layers = max(options, key=lambda each: (each[0], -len(each[1])))
            total += gain

    def _smallest_gain(self, part: str) -> float:
        return _SMALLEST_GAIN if part in self._container.main_parts else _SMALLEST_GAIN_OF_A_FILE


def _pairs(layers: Layers) -> Iterator[Pair]:
    """Each part, with each part below it."""
    return (pair for higher, lower in combinations(layers, 2) for pair in product(higher, lower))


def _placements(layers: Layers, part: str) -> Iterator[tuple[Layers, list[Pair]]]:
    """The layers with a part added in each possible place, and the pairs that this orders."""
    for depth in range(len(layers) + 1):
        above = layers[:depth]
        choices: list[tuple[tuple[str, ...], Layers]] = (
            [((part,), layers[depth:])] if len(layers) < _MOST_LAYERS else []
        )
        if depth < len(layers) and len(layers[depth]) < _MOST_IN_A_LAYER:
            choices.append(((*layers[depth], part), layers[depth + 1 :]))
        for own, below in choices:
            pairs = [(each, part) for layer in above for each in layer]
            yield (*above, own, *below), pairs + [(part, each) for layer in below for each in layer]
