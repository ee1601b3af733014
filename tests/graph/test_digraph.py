import random

import pytest

from driftgate.graph.digraph import Digraph


def closure(edges):
    reached = {node: {node} | edges[node] for node in edges}
    for through in edges:
        for node in edges:
            if through in reached[node]:
                reached[node] |= reached[through]
    return reached


@pytest.mark.parametrize("seed", range(40))
def test_components_are_the_nodes_that_reach_each_other_in_whatever_order_they_are_asked_for(seed):
    chance = random.Random(seed)
    nodes = [f"n{number}" for number in range(30)]
    edges = {node: set(chance.sample(nodes, chance.choice([0, 1, 1, 2, 3]))) for node in nodes}
    digraph, reached = Digraph(edges.__getitem__), closure(edges)
    for asked in (chance.sample(nodes, 1), chance.sample(nodes, 4), nodes):
        for node in asked:
            expected = {other for other in reached[node] if node in reached[other]}
            assert digraph.components(asked)[node] == expected
            assert digraph.component_of(node).ancestors([node]) == expected


def test_a_cycle_may_be_longer_than_pythons_stack():
    digraph = Digraph(lambda node: {str((int(node) + 1) % 20_000)})
    assert len(digraph.components(["0"])["7"]) == 20_000
