import json

import pytest

from tests.support.answered import answer, said
from tests.support.cli import run
from tests.support.laya import tiny_repository, tiny_settings
from tests.support.studies import read_json, small_study


def planned(folder, *options):
    plan = json.loads(run("plan", folder, "--json", *options).stdout)
    return plan | {"criteria": {each["id"]: each for each in plan["criteria"]}}


def without_laya(registration):
    del registration["gates"]["laya"]
    registration.pop("reportedCriteria", None)


@pytest.fixture(scope="module")
def draft(tmp_path_factory):
    return small_study(tmp_path_factory.mktemp("plan") / "study", 30, 30, without_laya, registered=False)


def test_what_sixty_items_can_and_cannot_establish(draft):
    criteria = planned(draft)["criteria"]
    assert [name for name, each in criteria.items() if not each["canBeEstablished"]] == [
        "jev-missed-drift",
        "jev-vs-best-baseline",
    ]
    assert criteria["jev-missed-drift"]["fewestItems"] == 35
    assert criteria["jev-false-reject"]["mostErrors"] == 2
    assert criteria["cascade-vs-reviewer"]["comparedErrorsNeeded"] == 5
    assert "2 of 5 criteria cannot be established" in run("plan", draft).stdout


def test_a_worse_gate_or_more_power_needs_more_items(draft):
    def needed(*options):
        return planned(draft, *options)["criteria"]["jev-missed-drift"]["itemsNeeded"]

    assert (
        needed("--rate", 0)
        == 35
        < needed()
        < needed("--rate", 0.05)
        < needed("--rate", 0.05, "--power", 0.95)
    )
    assert needed("--rate", 0.1) is None


def test_the_expected_cost_is_held_against_the_cap(draft):
    assert planned(draft)["cost"]["withinCap"] is True
    cost = planned(draft, "--cost", "reviewer=0.6", "--cost", "jev=0.01")["cost"]
    assert (cost["expectedUsd"], cost["withinCap"]) == (108.6, False)
    assert "over the cap of $100.00" in run("plan", draft, "--cost", "reviewer=0.6").stdout


def test_calls_already_made_are_spent_not_expected(tmp_path):
    study = small_study(tmp_path / "study", edit=without_laya, registered=False)
    before = planned(study)["criteria"]
    assert "cannot be established" in run("register", study).stdout
    answer(study, "jev", lambda _: said(0.5))
    after = planned(study)
    assert after["criteria"] == before
    assert (after["cost"]["gates"]["jev"]["calls"], after["cost"]["spentUsd"]) == (0, 0.00121)


@pytest.mark.parametrize(
    "options", [("--cost", "nobody=1"), ("--cost", "jev"), ("--rate", "nan"), ("--power", 1)]
)
def test_bad_assumptions_are_refused(draft, options):
    assert options[0] in run("plan", draft, *options, exit_code=2).stderr


def test_inputs_are_measured_by_layas_tokenizer_or_said_not_to_be(tmp_path):
    study = small_study(
        tmp_path / "s", edit=lambda r: r["gates"].update(laya=tiny_settings()), registered=False
    )
    assert "laya: not counted. Laya's tokenizer is not on this machine" in run("plan", study).stdout
    with (study / f"corpus/{read_json(study / 'manifest.json')['items'][0]['id']}.patch").open("a") as patch:
        patch.write("diff --git a/n.md b/n.md\nnew file mode 100644\n--- /dev/null\n+++ b/n.md\n")
        patch.write("@@ -0,0 +1 @@\n+" + "word " * 1000 + "\n")
    assert "laya: 4 of 5 inputs fit." in run("plan", study, "--laya-weights", tiny_repository()).stdout


def test_a_size_is_called_enough_only_with_the_wanted_power(tmp_path):
    def false_rejects_only(registration):
        registration["criteria"] = [
            each for each in registration["criteria"] if each["id"] == "jev-false-reject"
        ]

    study = small_study(tmp_path / "study", 2, 30, false_rejects_only, registered=False)
    assert "are enough" in run("plan", study).stdout
    unlikely = " ".join(run("plan", study, "--rate", 0.1).stdout.split())
    assert "under 80% for jev-false-reject" in unlikely and "are enough" not in unlikely


def test_the_expected_time_follows_the_concurrency(draft, tmp_path):
    run("new", tmp_path / "wide", "--from", draft, "--concurrency", 10)
    alone, together = (planned(each)["cost"]["gates"]["reviewer"] for each in (draft, tmp_path / "wide"))
    assert alone["seconds"] == 10 * together["seconds"] == 180 * 35
    assert "min, 10 at once" in run("plan", tmp_path / "wide").stdout
