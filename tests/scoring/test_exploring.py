"""The threshold sweep, calibration and tuning."""

import pytest

from driftgate.scoring.costs import Costs
from driftgate.scoring.explore import calibration, errors_by, sweep
from driftgate.scoring.judgements import judge_all, paired
from driftgate.scoring.score import score
from driftgate.scoring.tuning import split, tune
from tests.support.scored import FAILED, design, item, noisy_table, table

DESIGN = design()


def test_each_point_of_the_sweep_is_what_registering_that_threshold_would_score():
    items = noisy_table(60, 3, gaps=True)
    judged = judge_all(DESIGN, items)
    for setting in sweep(
        DESIGN.cascade, paired(judged["jev"], judged["reviewer"]), Costs(DESIGN, items), DESIGN.z
    ):
        moved = design(lambda r, setting=setting: r["cascade"].update(confidenceThreshold=setting.threshold))
        document = score(moved, items)
        cascade = document["primary"]["gates"]["cascade"]
        rates = [cascade[key] for key in ("missedDrift", "falseReject", "escalation")]
        assert list(setting[1:]) == [*rates, document["meanCostPerChange"]["cascade"]]


def test_calibration_bins_by_tenths():
    items = table(
        [item("RED", 0.3), item("GREEN", 0.3), item("RED", 1), item("RED", 0.9), item("RED", FAILED)]
    )
    curve = calibration(judge_all(DESIGN, items)["jev"], DESIGN.z)
    assert [(p, red["x"], red["n"]) for p, red in curve.bins] == [(0.3, 1, 2), (0.95, 2, 2)]
    assert curve.brier == pytest.approx((0.49 + 0.09 + 0.01) / 4)
    assert curve.expected_error == pytest.approx((0.2 + 0.05) / 2)


def test_an_item_counts_in_each_of_its_groups():
    judged = judge_all(DESIGN, table([item("RED", 0.2), item("RED"), item("GREEN", 0.8)]))
    groups = errors_by(lambda each: ["all", each.id], "RED", judged, DESIGN.z)
    found = {group: (rates["jev"]["x"], rates["jev"]["n"]) for group, rates in groups.items()}
    assert found == {"all": (1, 2), "c00001": (1, 1), "c00002": (0, 1)}


def test_the_halves_are_apart_and_even_in_each_label():
    first, second = split(noisy_table(200, 1))
    assert len({each.id for each in first + second}) == 200
    assert [sum(each.label == "RED" for each in half) for half in (first, second)] == [50, 50]


def test_tuning_escalates_just_the_answers_that_cannot_be_trusted():
    items = table([item("RED", 0.3)] * 10, [item("RED", 0.75)] * 90, [item("GREEN", 0.25)] * 100)
    tuning = tune(DESIGN, items, "jev", "reviewer")
    assert tuning.succeeded
    assert 0.7 < tuning.chosen.threshold <= 0.75
    assert tuning.held_out.missed["x"] == 0
    assert tuning.chosen.escalated["x"] + tuning.held_out.escalated["x"] == 10


def test_the_held_out_half_has_no_say_in_the_threshold_but_can_fail_it():
    good = table([item("RED")] * 40, [item("GREEN")] * 40)
    held_out = {each.id for each in split(good)[1]}
    poor = table([item("RED", 0.05)] * 40, [item("GREEN")] * 40)
    mixed = [two if one.id in held_out else one for one, two in zip(good, poor, strict=True)]
    before, after = (tune(DESIGN, items, "jev", "reviewer") for items in (good, mixed))
    assert after.chosen == before.chosen
    assert (before.succeeded, after.succeeded, after.held_out.missed["x"]) == (True, False, 20)


def test_no_threshold_saves_a_gate_that_knows_nothing():
    items = table([item("RED", 0.4)] * 40, [item("GREEN", 0.4)] * 40)
    assert tune(DESIGN, items, "jev", "reviewer").chosen.unmet
    assert tune(DESIGN, items, "jev", None).chosen.unmet


def test_without_a_reviewer_the_decision_threshold_is_tuned():
    tuning = tune(DESIGN, table([item("RED", 0.4)] * 40, [item("GREEN", 0.2)] * 40), "jev", None)
    assert (tuning.succeeded, tuning.chosen.threshold) == (True, 0.4)
