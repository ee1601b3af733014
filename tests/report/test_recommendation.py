"""What every form of the report recommends, and what it says of failed calls and early stops."""

import json
import re

import pytest

from driftgate.bundled import EXPERIMENTS
from driftgate.records.figures import Reference
from driftgate.report.study import recommendation
from driftgate.scoring.recommend import candidates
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


def test_abstentions_are_not_passed_off_as_wrong_answers(tmp_path):
    red = [missed_by("laya", "lint")] * 98 + [item("RED", FAILED, lint="GREEN")] * 2
    for text in reports(tmp_path, red, [item("GREEN")] * 100):
        assert "jev let through 2 of 100" in text and "That counts 2 abstentions against it." in text


def test_a_dearer_gate_with_fewer_errors_is_named(tmp_path):
    for text in reports(
        tmp_path, [missed_by("laya")] * 40, [item("GREEN")] * 39, [item("GREEN", lint="RED")]
    ):
        assert "For fewer false rejects: jev let through 0 of 40" in text
        assert "Its difference from heuristic-lint in false rejects could be chance." in text


def test_each_kind_of_error_names_its_own_best_gate_and_a_clear_gap_is_not_called_chance(tmp_path):
    red = [missed_by("laya", "lint", "reviewer")] * 2 + [missed_by("laya")] * 98
    green = [item("GREEN", jev=0.99, lint="RED")] * 12 + [item("GREEN")] * 88
    for text in reports(tmp_path, red, green):
        assert "For fewer misses: jev let through 0 of 100" in text
        assert "For fewer false rejects: reviewer let through 2 of 100" in text
        assert "in missed drift could be chance" in text and "false rejects could be chance" not in text


@pytest.mark.parametrize(
    ("green", "advice"),
    [(item("GREEN"), "supports heuristic-lint"), (item("GREEN", lint="RED"), "need not meet that")],
)
def test_a_gate_refuted_only_by_a_comparison_is_accounted_for(tmp_path, green, advice):
    red = [missed_by("laya", "reviewer", "jev")] + [missed_by("laya", "reviewer")] * 59

    def without_cascade(registration):
        registration["criteria"] = [each for each in registration["criteria"] if each["gate"] == "jev"]
        del registration["cascade"]

    for text in reports(tmp_path, red, [green] * 60, edit=without_cascade):
        assert "errors were within the limits, but it is refuted by jev-vs-best-baseline." in text
        assert "Its difference from heuristic-lint in missed drift could be chance." in text
        assert advice in text and "let none of them block" not in text


def test_a_gate_that_was_cut_short_is_not_treated_as_refuted(tmp_path):
    def sequential(registration):
        registration["sequential"] = {"rule": "confidence-sequence", "seed": 1, "risk": RISK}

    # Jev's misses stop it, but it is unsure of each, so the cascade has none.
    unsure = item("RED", 0.4, laya=FAILED, lint="GREEN")
    red = [unsure] * 30 + [missed_by("laya", "lint")] * 70
    for text in reports(tmp_path, red, [item("GREEN")] * 100, edit=sequential):
        assert "stopped before decided" in text
        assert "The evidence favours cascade, but does not yet establish it." in text


def test_a_baseline_leads_to_a_command_that_exists_and_labels_that_show_are_a_caveat(tmp_path):
    service, study = EXPERIMENTS / "jev-gate", tmp_path / "study"
    run(
        "new",
        study,
        "--repo",
        service / "base",
        "--items",
        40,
        "--gates",
        "none",
        "--rules",
        service / "blueprint.json",
    )
    manifest = json.loads((study / "manifest.json").read_text())
    manifest["generator"]["tells"]["wording"] = 0.99
    (study / "manifest.json").write_text(json.dumps(manifest))
    draft = json.loads((study / "preregistration.json").read_text())
    for criterion in draft["criteria"]:
        criterion["threshold"] = 0.9
    (study / "preregistration.json").write_text(json.dumps(draft))
    run("register", study)
    text = run("score", study).stdout
    assert "A gate could score above chance by wording alone." in text
    assert "supports derived-lint" in text and "Next: run `driftgate check` on each change." in text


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
    run("report", study)
    for text in (run("score", study).stdout, (study / "results/report.html").read_text()):
        assert re.search(r"jev did not run\. It needs .*--allow-spend", text)


def test_an_early_stop_is_shown_as_a_complete_result(tmp_path):
    def sequential(registration):
        registration["sequential"] = {"rule": "confidence-sequence", "seed": 1, "risk": RISK}

    for text in reports(tmp_path, [missed_by("jev")] * 100, [item("GREEN")] * 100, edit=sequential):
        assert "The claim is refuted" in text and "partial" not in text
        assert "Stopped early by the registered rule, which is a complete result: jev after" in text
        assert "stopped before decided" in text


def test_after_a_stop_a_comparison_says_which_items_it_counts(tmp_path):
    def only_the_comparison(registration):
        registration["sequential"] = {"rule": "confidence-sequence", "seed": 1, "risk": RISK}
        registration["criteria"] = [registration["criteria"][3]]

    for text in reports(tmp_path, [missed_by("jev")] * 50, [item("GREEN")] * 50, edit=only_the_comparison):
        assert "s 0 on those items." in text


def test_a_report_still_audits_when_a_later_release_picks_another_gate(tmp_path, monkeypatch):
    groups = [missed_by("laya")] * 29, [missed_by("laya", "lint")], [item("GREEN")] * 30
    earlier = reports(tmp_path, *groups)[1]
    monkeypatch.setattr(recommendation, "candidates", lambda *given: candidates(*given)[::-1])
    later = reports(tmp_path, *groups)[1]
    assert "favours heuristic-lint" in earlier and "favours reviewer" in later
    reference = Reference({"report.md": later.encode()}, has_stand_in=False)
    assert list(reference.contradictions("report.md", earlier.encode())) == []
