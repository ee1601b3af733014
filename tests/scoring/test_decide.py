import itertools

import pytest

from driftgate.scoring.baselines import best_baseline
from driftgate.scoring.decide import call_decision, confidence, is_confident, majority, typed_decision
from driftgate.scoring.table import Outcome


def test_a_half_rejects():
    assert [typed_decision(p) for p in (0, 0.49999999999999994, 0.5, 1)] == ["ACCEPT"] * 2 + ["REJECT"] * 2


@pytest.mark.parametrize("p", [float("nan"), float("inf"), True, "0.7", 1.2, -0.1, None])
def test_what_is_no_probability_abstains(p):
    assert typed_decision(p) is None
    assert not is_confident(p)


def test_confidence_is_exact_at_every_threshold():
    for p, threshold in itertools.product(range(101), range(50, 101)):
        assert is_confident(p / 100, threshold / 100) == (max(p, 100 - p) >= threshold), (p, threshold)
        assert confidence(p / 100) == max(p, 100 - p) / 100
    assert not is_confident(0.10000000000000002)
    assert not is_confident(1e-300, 1)


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        (["ACCEPT", None, "REJECT"], None),
        (["ACCEPT", None, None], None),
        (["ACCEPT", "ACCEPT", None], "ACCEPT"),
        (["REJECT", "REJECT", "ACCEPT"], "REJECT"),
        (["REJECT", "REJECT", "ACCEPT", "ACCEPT"], None),
    ],
)
def test_a_majority_is_more_than_half_of_all_runs(runs, expected):
    assert {majority(order) for order in itertools.permutations(runs)} == {expected}


def test_a_failed_call_abstains_whatever_it_answered():
    assert call_decision(Outcome(p=0.99, failure="excluded")) is None


def test_the_best_baseline_misses_least_then_rejects_least_then_sorts_first():
    labels = {"r": "RED", "g": "GREEN"}
    lax, strict = {"r": "GREEN", "g": "GREEN"}, {"r": "RED", "g": "RED"}
    assert best_baseline({"a": lax, "b": strict}, labels) == "b"
    assert best_baseline({"b": strict, "d": labels, "c": labels}, labels) == "c"
    assert best_baseline({}, labels) is None
