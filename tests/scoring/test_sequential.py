"""The stopping rule: its guarantee, what it saves, and how a stopped study is scored."""

import random
from collections import defaultdict
from dataclasses import replace
from statistics import fmean

import pytest

from driftgate.gates.gate import INTERRUPTED
from driftgate.records.schema import validate
from driftgate.scoring.score import score
from driftgate.scoring.sequential import gate_stops, in_order
from driftgate.scoring.sequential_bounds import count_range
from driftgate.scoring.table import Outcome
from driftgate.study.results.items import EXCLUDED
from tests.support import scored
from tests.support.scored import MISSING, item, table
from tests.support.sequential import FIXED, LIMIT, MISS_RATES, corpus, sequential, simulate


@pytest.mark.parametrize("risk", [0.025, 0.2])
def test_no_count_is_ever_left_out_more_often_than_the_risk(risk):
    """Exact, over every order of 60 items."""
    total, worst = 60, 0
    for count in range(total + 1):
        alive = {0: 1.0}
        for n in range(total):
            after = defaultdict(float)
            for x, chance in alive.items():
                hit = (count - x) / (total - n)
                after[x + 1] += chance * hit
                after[x] += chance * (1 - hit)
            alive = {x: p for x, p in after.items() if p and count_range(x, n + 1, total, risk).most >= count}
        worst = max(worst, 1 - sum(alive.values()))
    assert risk / 2 < worst <= risk


def test_it_takes_at_most_half_the_calls_with_the_same_power():
    results = {rate: simulate(rate, 200, 60) for rate in MISS_RATES}
    assert fmean(each.calls for each in results.values()) <= 0.5
    assert results[0.03].passes >= results[0.03].fixed_passes > 0.7
    assert all(each.same_claim >= 0.98 and each.covered >= 0.95 for each in results.values())


def test_the_error_rate_at_the_limit_is_the_fixed_designs():
    at_limit = simulate(LIMIT, 200, 300)
    assert 0 < at_limit.passes <= at_limit.fixed_passes + 0.005
    assert at_limit.covered >= at_limit.fixed_covered


@pytest.mark.parametrize("count", [60, 200, 5000])
def test_a_gate_that_accepts_everything_is_refuted_within_40_items(count):
    items = corpus(random.Random(1), count, miss_rate=1, reject_rate=0)
    for seed in range(3):
        results = score(sequential(FIXED, seed), items)
        assert results["claim"]["refuted"] and results["sequential"]["stops"]["jev"] <= 40


def made_up_to(items, design, lengths):
    place = {name: n for n, name in enumerate(in_order((each.id for each in items), design.sequential.seed))}
    return [
        replace(
            each,
            calls={
                gate: calls if place[each.id] < lengths.get(gate, len(items)) else (MISSING,) * len(calls)
                for gate, calls in each.calls.items()
            },
        )
        for each in items
    ]


def test_a_stopped_gate_is_complete_and_calls_past_the_stop_change_no_figure():
    items, design = corpus(random.Random(2), 400, miss_rate=0), sequential(FIXED, 3)
    stop = gate_stops(design, items)["jev"]
    exact, over, short = (
        score(design, made_up_to(items, design, {"jev": stop + more})) for more in (0, 7, -1)
    )
    validate("results", exact, "results")
    assert exact["partial"] is None and {each["state"] for each in exact["criteria"]} == {"passes"}
    assert exact["calls"]["jev"]["planned"] == exact["calls"]["jev"]["made"] == stop < 200
    assert over == exact | {"sequential": exact["sequential"] | {"callsPastStop": {"jev": 7}}}
    assert short["partial"] and short["claim"]["refuted"] is None
    missed = exact["primary"]["gates"]["jev"]["missedDrift"]
    assert missed == exact["criteria"][0]["interval"] and 0.05 < missed["upper"] <= LIMIT


def test_a_gate_that_never_stops_gets_the_fixed_designs_figures():
    items = corpus(random.Random(4), 60, miss_rate=0, lint_miss_rate=0)
    results = score(sequential(FIXED, 1), items)
    assert results.pop("sequential")["stops"] == {}
    assert results == score(FIXED, items)


def test_a_gate_goes_on_for_the_cascade_until_that_is_decided():
    items = table(
        [item("RED", lint="GREEN")] * 170,
        [item("RED", reviewer=["ACCEPT"] * 3, lint="GREEN")] * 30,
        [item("GREEN")] * 200,
    )
    design = sequential(scored.design(), 5)
    assert set(gate_stops(design, made_up_to(items, design, {"reviewer": 0}))) == {"laya"}
    stops = gate_stops(design, items)
    assert stops["laya"] < stops["jev"] == stops["reviewer"] < 400
    results = score(design, made_up_to(items, design, stops))
    assert results["partial"] is None and results["sequential"]["stops"]["cascade"] == stops["jev"]
    assert [each["state"] for each in results["criteria"]] == ["passes"] * 5


def test_a_refuted_gate_stops_at_once_and_leaves_its_other_criteria_undecided():
    items = table([item("RED", jev=0.01)] * 100, [item("GREEN")] * 100)
    design = sequential(scored.design(), 5)
    assert gate_stops(design, made_up_to(items, design, {"reviewer": 0, "laya": 0}))["jev"] <= 40
    results = score(design, made_up_to(items, design, gate_stops(design, items)))
    states = {each["id"]: each["state"] for each in results["criteria"]}
    assert results["partial"] is None and results["claim"]["refuted"]
    assert states["jev-false-reject"] is None


def test_an_outage_at_the_start_stops_no_gate_but_its_own_refusals_do():
    items, design = corpus(random.Random(5), 200, miss_rate=0), sequential(FIXED, 2)
    first = in_order((each.id for each in items), 2)[:10]

    def stop_after(failure):
        failed = {"jev": (Outcome(failure=failure),)}
        return gate_stops(
            design, [replace(each, calls=failed) if each.id in first else each for each in items]
        )

    assert stop_after("refusal") == {"jev": 10}
    for failure in ("http-529", INTERRUPTED, EXCLUDED):
        assert stop_after(failure).get("jev", 200) > 100


def test_the_order_depends_on_the_seed_alone():
    ids = [f"c{number}" for number in range(50)]
    assert in_order(ids, 1) == in_order(reversed(ids), 1) != in_order(ids, 2)
