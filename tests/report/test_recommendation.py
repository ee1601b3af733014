"""What every form of the report recommends, and what it says of failed calls and early stops."""

import json

import pytest

from driftgate.scoring.sequential import RISK
from tests.support.cli import run
from tests.support.fake_jev import FakeJev
from tests.support.scored import FAILED, item, saved, table
from tests.support.studies import only_jev, small_study


def reports(folder, *groups, edit=None):
    arguments = saved(folder, table(*groups), edit)
    run("report", *arguments, "--out", folder)
    return [
        run("score", *arguments).stdout,
        *((folder / f"report.{kind}").read_text() for kind in ("md", "html")),
    ]


def missed_by(*gates):
    wrong = {"jev": 0.01, "laya": item("GREEN")[-1]["laya"][0], "reviewer": ["ACCEPT"] * 3, "lint": "GREEN"}
    return item("RED", **{gate: wrong[gate] for gate in gates})


@pytest.mark.parametrize(
    ("red", "advice", "more"),
    [
        ([missed_by("laya")] * 40, "supports heuristic-lint.", "at no cost per call"),
        ([missed_by("laya", "lint")] * 40, "supports jev.", "driftgate tune DIR --gate jev --alone"),
        (
            [missed_by("laya", "lint")] * 20,
            "favours jev, but does not yet establish it.",
            "still allow 16.1%",
        ),
        ([missed_by("laya", "lint", "jev")] * 40, "supports reviewer.", "$600.00 per 1,000"),
        (
            [missed_by("laya", "lint", "jev", "reviewer")] * 40,
            "supports none of these gates.",
            "let none of them block",
        ),
        # The free gate is within the limit, but only the dear one is shown to be.
        (
            [missed_by("laya", "lint", "jev")] * 3 + [missed_by("laya")] * 37,
            "supports reviewer.",
            "only unrefuted gate",
        ),
    ],
)
def test_the_cheapest_gate_that_the_evidence_supports_is_recommended(tmp_path, red, advice, more):
    for text in reports(tmp_path, red, [item("GREEN")] * 20):
        assert "Recommendation (not registered)" in text
        assert f"The evidence {advice}" in text and more in text


def test_a_dearer_gate_with_fewer_errors_is_named(tmp_path):
    for text in reports(
        tmp_path, [missed_by("laya")] * 40, [item("GREEN")] * 39, [item("GREEN", lint="RED")]
    ):
        assert "For fewer misses or false rejects: jev let through 0 of 40" in text


def test_the_headline_says_when_failed_calls_alone_refute_the_claim(tmp_path):
    def only_rates(registration):
        registration["criteria"] = registration["criteria"][:2]

    clean = [item("GREEN")] * 30
    for text in reports(tmp_path, [item("RED", FAILED)] * 4, [item("RED")] * 26, clean, edit=only_rates):
        assert "The claim is refuted by failed calls alone" in text
        assert "failed calls alone tip jev-missed-drift" in text and "refuted, by failed calls" in text
    real_misses = [item("RED", FAILED), *[item("RED", 0.01)] * 4]
    for text in reports(tmp_path, real_misses, [item("RED")] * 25, clean, edit=only_rates):
        assert "The claim is refuted" in text and "failed calls alone" not in text


def test_a_pass_that_rests_on_the_other_gates_failures_is_marked(tmp_path):
    down = item("RED", reviewer=[FAILED] * 3, lint="GREEN")
    for text in reports(tmp_path, [down] * 8, [item("RED"), item("GREEN")] * 40):
        assert "failed calls alone tip cascade-vs-reviewer" in text


def test_a_partial_study_says_why_each_gate_did_not_run(tmp_path):
    with FakeJev() as jev:
        study = small_study(tmp_path / "study", edit=only_jev(jev.url))
        run("run", study, exit_code=2)
    waiting = json.loads(run("score", study, "--json").stdout)["provenance"]["gates"]["jev"]["waiting"]
    run("report", study)
    for text in (run("score", study).stdout, (study / "results/report.html").read_text()):
        assert f"jev did not run. {waiting['reason']}" in text


def test_an_early_stop_is_shown_as_a_complete_result(tmp_path):
    def sequential(registration):
        registration["sequential"] = {"rule": "confidence-sequence", "seed": 1, "risk": RISK}

    for text in reports(tmp_path, [missed_by("jev")] * 100, [item("GREEN")] * 100, edit=sequential):
        assert "The claim is refuted" in text and "partial" not in text
        assert "Stopped early by the registered rule, which is a complete result: jev after" in text
        assert "stopped before decided" in text
