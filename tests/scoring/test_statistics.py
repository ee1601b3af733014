"""Properties of the intervals, and the planned power against simulation."""

import math
import random
import statistics

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftgate.scoring.criteria import paired_state, single_rate_state
from driftgate.scoring.design import Criterion
from driftgate.scoring.intervals import Pairs, newcombe, percentile, wilson
from driftgate.scoring.power import Trial

Z = 1.959963984540054
SINGLE = Criterion("single", "single-rate", "missedDrift", "gate", 0.1)
PAIRED = Criterion("paired", "paired-difference", "missedDrift", "gate", 0, compared_with="other")

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
counts = st.integers(0, 5000)
tables = st.builds(Pairs, counts, counts, counts, counts).filter(sum)


def simulated_pairs(chance, n, first, other):
    return Pairs.of((chance.random() < first, chance.random() < other) for _ in range(n))


@seeded
@given(counts, counts, st.floats(0.5, 4))
def test_wilson_bounds_are_where_the_score_test_turns(x, rest, z):
    n = x + rest + 1
    estimate, lower, upper = wilson(x, n, z)
    assert 0 <= lower <= estimate <= upper <= 1
    for bound in (lower, upper):
        assert n * (estimate - bound) ** 2 == pytest.approx(z * z * bound * (1 - bound), abs=1e-9)
    assert wilson(n - x, n, z).upper == pytest.approx(1 - lower)
    assert wilson(2 * x, 2 * n, z).upper < upper


@seeded
@given(tables)
def test_newcombe_holds_its_estimate_and_mirrors_when_the_gates_swap(pairs):
    estimate, lower, upper = newcombe(pairs, Z)
    assert -1 <= lower <= estimate <= upper <= 1
    assert newcombe(pairs._replace(b=pairs.c, c=pairs.b), Z) == pytest.approx((-estimate, -upper, -lower))


@seeded
@given(st.builds(Pairs, *[st.integers(1, 30)] * 4))
def test_phi_is_the_correlation_of_the_two_gates(pairs):
    first = [1] * (pairs.a + pairs.b) + [0] * (pairs.c + pairs.d)
    other = [1] * pairs.a + [0] * pairs.b + [1] * pairs.c + [0] * pairs.d
    assert pairs.phi == pytest.approx(statistics.correlation(first, other), abs=1e-12)


def test_newcombe_covers_the_true_difference_of_correlated_gates():
    chance, covered = random.Random(1), 0
    cells = [(True, True), (True, False), (False, True), (False, False)]
    for _ in range(2000):
        _, lower, upper = newcombe(Pairs.of(chance.choices(cells, [0.2, 0.15, 0.05, 0.6], k=100)), Z)
        covered += lower <= 0.1 <= upper
    assert covered / 2000 == pytest.approx(0.95, abs=0.015)


@seeded
@given(st.lists(st.floats(0, 1e6), min_size=2, max_size=40))
def test_percentiles_interpolate_linearly(values):
    deciles = statistics.quantiles(values, n=10, method="inclusive")
    assert [percentile(sorted(values), q) for q in (0.5, 0.9)] == pytest.approx([deciles[4], deciles[8]])


def test_thirty_items_cannot_establish_a_tenth_but_thirty_five_can():
    trial = Trial(SINGLE, Z, 0)
    assert (trial.most_errors(30), trial.power(30)) == (-1, 0)
    assert trial.fewest_items() == trial.items_needed(0.8) == math.ceil(Z * Z * 0.9 / 0.1) == 35


@pytest.mark.parametrize("rate", [0.01, 0.03, 0.05])
def test_single_rate_power_is_the_exact_binomial_and_holds_beyond_the_size_needed(rate):
    trial = Trial(SINGLE, Z, rate)
    needed = trial.items_needed(0.8)
    passing = [x for x in range(needed + 1) if single_rate_state(SINGLE, x, needed, Z) == "passes"]
    exact = sum(math.comb(needed, x) * rate**x * (1 - rate) ** (needed - x) for x in passing)
    assert trial.power(needed) == pytest.approx(exact)
    assert trial.power(needed - 1) < 0.8 <= min(trial.power(n) for n in range(needed, 2 * needed))


def test_paired_power_agrees_with_simulation():
    trial, chance = Trial(PAIRED, Z, 0.03, 0.1), random.Random(2)
    needed = trial.items_needed(0.8)
    states = [paired_state(PAIRED, simulated_pairs(chance, needed, 0.03, 0.1), Z) for _ in range(1500)]
    assert states.count("passes") / 1500 == pytest.approx(0.8, abs=0.04)


def test_no_size_helps_a_gate_that_is_not_better():
    assert Trial(SINGLE, Z, 0.1).items_needed(0.8) is None
    assert Trial(PAIRED, Z, 0, 0).fewest_items() is None
