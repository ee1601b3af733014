from dataclasses import replace

import pytest

from driftgate.errors import InputError
from driftgate.records.schema import validate
from driftgate.scoring.score import score
from driftgate.scoring.table import Outcome
from tests.support.scored import FAILED, MISSING, design, item, noisy_table, review, table, typed

UNPROVEN = "passes, not established at this N"
RED, GREEN = item("RED"), item("GREEN")


def scored(*groups, edit=None, stopped=None):
    document = score(design(edit), table(*groups), stopped)
    validate("results", document, "results")
    return document


def counts(rate):
    return rate["x"], rate["n"]


def criterion(document, name):
    return next(each for each in document["criteria"] + document["layaCriteria"] if each["id"] == name)


def test_abstentions_count_against_the_gate_with_decided_only_beside():
    document = scored([item("RED", FAILED)] * 4, [RED] * 6, [item("GREEN", Outcome()), GREEN])
    jev = document["primary"]["gates"]["jev"]
    assert counts(jev["missedDrift"]) == (4, 10)
    assert counts(jev["falseReject"]) == (1, 2)
    assert counts(jev["agreement"]) == (7, 12)
    assert [counts(each) for each in jev["decidedOnly"].values()] == [(0, 6), (0, 1)]
    assert [counts(each) for each in jev["abstentionRate"].values()] == [(4, 10), (1, 2), (5, 12)]
    assert document["calls"]["jev"]["failures"] == {"timeout": 4}


@pytest.mark.parametrize(
    ("missed", "red", "state"), [(3, 30, UNPROVEN), (4, 30, "refuted"), (0, 34, UNPROVEN), (0, 35, "passes")]
)
def test_a_single_rate_has_three_states(missed, red, state):
    document = scored([item("RED", 0.4)] * missed, [RED] * (red - missed), [GREEN])
    assert criterion(document, "jev-missed-drift")["state"] == state


@pytest.mark.parametrize(
    ("jev", "lint", "state"), [(1, 0, "refuted"), (2, 2, UNPROVEN), (1, 2, UNPROVEN), (0, 10, "passes")]
)
def test_a_paired_difference_has_three_states(jev, lint, state):
    document = scored([item("RED", FAILED)] * jev, [item("RED", lint="GREEN")] * lint, [RED] * 20, [GREEN])
    found = criterion(document, "jev-vs-best-baseline")
    assert (found["state"], found["table"]) == (state, {"a": 0, "b": jev, "c": lint, "d": 20})
    assert document["claim"] == {"refuted": state == "refuted"}


def test_the_cascade_keeps_confident_answers_and_escalates_the_rest():
    gates = scored(
        [item("RED", 0.1), item("RED", 0.11), item("RED", FAILED), item("GREEN", 0.9)],
        [item("RED", 0.89, ["ACCEPT", FAILED, "REJECT"])],
    )["primary"]["gates"]
    assert gates["cascade"]["missedIds"] == ["c00001", "c00005"]
    assert gates["cascade"]["falseRejectIds"] == ["c00004"]
    assert counts(gates["cascade"]["escalation"]) == (3, 5)
    assert counts(gates["cascade"]["abstentionRate"]["all"]) == (1, 5)
    assert counts(gates["jev"]["accuracyAtHighConfidence"]) == (0, 2)


def test_variance_counts_an_abstaining_run_as_another_outcome():
    document = scored([RED, item("RED", reviewer=["REJECT", FAILED, "REJECT"]), GREEN])
    variance = document["primary"]["gates"]["reviewer"]["reviewerVariance"]
    assert counts(variance["items"]) == (1, 3)
    assert [counts(run["missedDrift"]) for run in variance["perRunIndex"]] == [(0, 2), (1, 2), (0, 2)]


def test_a_missing_cost_counts_against_the_cascade():
    dear = [review("REJECT", "0.5"), review("REJECT", None), review("REJECT", "0.1")]
    document = scored([item("RED", typed(0.6, None), dear), item("GREEN", typed(0.01, 2000))])
    assert document["meanCostPerChange"] == {
        "cascade": 0.550484,
        "reviewerAlone": 0.6,
        "imputedJevAt": 0.000484,
        "imputedReviewerAt": 0.5,
    }
    assert document["costPer1000"]["reviewer"] == {"usd": 720, "callsWithCost": 5, "callsWithoutCost": 1}
    assert document["costPer1000"]["cascade"] == {"usd": 550.484}


@pytest.mark.parametrize(
    "row", [item("RED", typed(0.99, None)), item("RED", reviewer=[review("REJECT", None)] * 3)]
)
def test_a_gate_with_no_cost_at_all_refutes_the_cost_criterion(row):
    found = criterion(scored([row]), "cascade-cost")
    assert (found["state"], found["cascadeMean"], found["ratio"]) == ("refuted", None, None)


@pytest.mark.parametrize(
    ("usd", "state"), [("0.3", "refuted"), ("0.29999999999999999999999999999999", "passes")]
)
def test_money_is_compared_exactly(usd, state):
    jev = replace(typed(0.99), cost_usd=review(None, usd).cost_usd)
    assert criterion(scored([item("RED", jev)]), "cascade-cost")["state"] == state


def test_a_local_fast_gate_adds_no_cost():
    document = scored(
        [RED, item("RED", laya=Outcome(p=0.6))], edit=lambda r: r["cascade"].update(fastGate="laya")
    )
    assert document["meanCostPerChange"]["cascade"] == 0.3


@pytest.mark.parametrize(("missed", "state"), [(2, UNPROVEN), (3, "uninformative")])
def test_a_weak_reviewer_makes_its_comparison_uninformative(missed, state):
    rows = [item("RED", reviewer=[FAILED] * 3)] * missed + [RED] * (10 - missed)
    document = scored(rows, [GREEN])
    assert criterion(document, "cascade-vs-reviewer")["state"] == state
    assert document["claim"] == {"refuted": False}


def test_laya_is_reported_but_has_no_say():
    document = scored([item("RED", laya=Outcome(p=0.4)), GREEN])
    assert criterion(document, "laya-missed-drift")["state"] == "refuted"
    assert document["claim"] == {"refuted": False}


def test_the_two_populations():
    document = scored([RED, GREEN, item("RED", 0.2, intent="clean"), item(None, 0.99)])
    assert (document["primary"]["items"], document["sensitivity"]["items"]) == (2, 3)
    assert counts(document["primary"]["gates"]["jev"]["missedDrift"]) == (0, 1)
    assert counts(document["sensitivity"]["gates"]["jev"]["missedDrift"]) == (1, 2)


def test_comment_only_items_are_split_out():
    document = scored([item("RED", 0.2), RED, RED], edit=lambda r: r["commentOnlyRed"].update(ids=["c00001"]))
    assert list(map(counts, document["primary"]["gates"]["jev"]["missedDriftSplit"].values())) == [
        (0, 2),
        (1, 1),
    ]


@pytest.mark.parametrize(
    ("last", "stopped"), [(item("RED", reviewer=["REJECT", "REJECT", MISSING]), None), (RED, "hang-stop")]
)
def test_a_partial_run_decides_nothing_but_shows_its_counts(last, stopped):
    document = scored([item("RED", 0.01)] * 3, [GREEN, last], stopped=stopped)
    assert document["partial"] == {"reason": stopped or "reviewer made 14 of 15 calls"}
    assert {each["state"] for each in document["criteria"] + document["layaCriteria"]} == {None}
    assert document["claim"] == {"refuted": None}
    assert counts(criterion(document, "jev-missed-drift")["interval"]) == (3, 4)


def test_a_gate_that_never_ran_has_missed_nothing():
    document = scored([item("RED", reviewer=[MISSING] * 3)] * 2)
    for name in ("reviewer", "cascade"):
        missed = document["primary"]["gates"][name]["missedDrift"]
        assert missed == {"x": 0, "n": 0, "estimate": None, "lower": None, "upper": None}
    assert document["costPer1000"]["reviewer"] == {"usd": None, "callsWithCost": 0, "callsWithoutCost": 0}


@pytest.mark.parametrize("rows", [[], [GREEN], [item(None)]])
def test_a_criterion_with_no_items_does_not_pass(rows):
    document = scored(rows)
    assert criterion(document, "jev-missed-drift")["state"] is None
    assert document["claim"] == {"refuted": None}


def test_the_order_of_items_changes_nothing():
    items = noisy_table(80, 1, gaps=True)
    assert score(design(), items) == score(design(), items[::-1])


def test_thresholds_k_and_wording_come_from_the_registration():
    def edit(registration):
        registration["gates"]["reviewer"]["k"] = 5
        registration["decisionRules"]["decisionThreshold"] = 0.7
        registration["cascade"]["confidenceThreshold"] = 0.8
        registration["statistics"]["z"] = 1
        registration["thresholdRule"] = {"states": {"refuted": "fails"}}

    runs = ["REJECT", "REJECT", FAILED, "ACCEPT", FAILED]
    document = scored([item("RED", 0.69, runs), item("RED", 0.8, runs)], edit=edit)
    gates = document["primary"]["gates"]
    assert [gates[name]["missedDrift"]["x"] for name in ("jev", "cascade", "reviewer")] == [1, 1, 2]
    assert gates["reviewer"]["missedDrift"]["lower"] == pytest.approx(2 / 3)
    assert criterion(document, "jev-missed-drift")["state"] == "fails"
    assert document["claim"] == {"refuted": True}


def test_a_typed_gate_with_several_runs_is_confident_when_most_are():
    rows = [item("RED"), item("RED")]
    rows[0][-1]["jev"] = (typed(0.95), typed(0.9), typed(0.01))
    rows[1][-1]["jev"] = (typed(0.95), typed(0.6), typed(0.7))
    document = scored(rows, edit=lambda r: r["gates"]["jev"].update(k=3))
    assert counts(document["primary"]["gates"]["cascade"]["escalation"]) == (1, 2)


def test_a_study_of_baselines_alone():
    def edit(registration):
        del registration["cascade"], registration["baselineValidity"]
        registration.update(gates={}, criteria=[registration["criteria"][0] | {"gate": "heuristic-lint"}])

    document = scored([RED] * 40, edit=edit)
    assert list(document["primary"]["gates"]) == ["heuristic-grep", "heuristic-lint"]
    assert (document["criteria"][0]["state"], document["meanCostPerChange"]) == ("passes", None)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (
            lambda r: r["criteria"][0].update(gate="jeff"),
            r"criteria\[0\].gate: expected one of jev, .*'jeff'",
        ),
        (lambda r: r["criteria"][0].update(metric="latency"), r"criteria\[0\].metric: .*'latency'"),
        (lambda r: r["criteria"][2].update(comparedWith="cascade"), r"criteria\[2\].comparedWith"),
        (lambda r: r["criteria"][4].update(refutedWhen="greater-than"), r"criteria\[4\].refutedWhen"),
        (lambda r: r["criteria"][1].update(id="jev-missed-drift"), "'jev-missed-drift' is taken"),
        (lambda r: r["criteria"][2].update(threshold=5), r"criteria\[2\].threshold: expected a fraction"),
        (lambda r: r.pop("cascade"), r"criteria\[2\].gate: .*'cascade'"),
        (lambda r: r.pop("baselines"), r"criteria\[3\].comparedWith: .*'bestBaseline'"),
        (lambda r: r["cascade"].update(fastGate="reviewer"), "cascade.fastGate: expected one of jev, laya"),
        (
            lambda r: r["gates"].pop("reviewer"),
            "cascade.escalateTo: .* also remove cascade, criteria.cascade-vs-reviewer, "
            "criteria.cascade-cost, baselineValidity$",
        ),
        (lambda r: r["bestBaseline"].update(id="awk"), "bestBaseline.id"),
        (lambda r: r["baselineValidity"].update(gate="nina"), "baselineValidity.gate"),
        (lambda r: r["baselines"].append({"id": "jev"}), "'jev' is taken"),
        (lambda r: r["gates"].update(other={}), "gates.other.kind"),
    ],
)
def test_a_registration_that_names_what_it_lacks_is_refused(edit, message):
    with pytest.raises(InputError, match=message):
        design(edit)
