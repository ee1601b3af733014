import json
from dataclasses import replace
from decimal import Decimal

import pytest

from driftgate.scoring.score import score
from driftgate.study.results.items_csv import Marks, read_items, write_items
from tests.support.answered import answer, sure
from tests.support.cli import run
from tests.support.scored import design, item, noisy_table, review, saved, table, typed
from tests.support.studies import small_study

ITEMS = table([item("RED", 0.97), item("GREEN", 0.03)])


def edited(folder, *changes, exit_code=0, edit=None):
    arguments = saved(folder, ITEMS)
    text = arguments[-1].read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    arguments[-1].write_text(text)
    if edit:
        registration = json.loads(arguments[0].read_bytes())
        edit(registration)
        arguments[0].write_text(json.dumps(registration))
    result = run("score", *arguments, "--json", exit_code=exit_code)
    return result.stderr if exit_code else json.loads(result.stdout)


@pytest.mark.parametrize("seed", range(5))
def test_a_written_table_scores_to_the_same_result(seed):
    items = noisy_table(40, seed, gaps=True)
    again = read_items(write_items(design(), items), "items.csv", design())
    assert score(design(), again) == score(design(), items)


def test_a_cost_that_does_not_follow_from_the_tokens_is_kept():
    items = table([item("RED", replace(typed(0.9), cost_usd=Decimal("0.125"))), item(None)])
    assert read_items(write_items(design(), items), "items.csv", design()) == items


@pytest.mark.parametrize("cell", ["", "NaN", "true", "1.2", "-0.1"])
def test_a_cell_that_is_no_probability_abstains(tmp_path, cell):
    document = edited(tmp_path, (",0.97,", f",{cell},"))
    assert document["partial"] is None
    assert document["primary"]["gates"]["jev"]["abstentionRate"]["red"]["x"] == 1


def test_an_empty_cost_is_unknown_and_not_free(tmp_path):
    cost = edited(tmp_path, ("0.97,1000", "0.97,"))["costPer1000"]["jev"]
    assert cost == {"usd": 0.242, "callsWithCost": 1, "callsWithoutCost": 1}


@pytest.mark.parametrize("failure", ["not-run", "Not Run"])
def test_not_run_makes_the_run_partial(tmp_path, failure):
    document = edited(tmp_path, ("0.97,1000,", f",,{failure}"))
    assert (document["partial"], document["claim"]) == (
        {"reason": "jev made 1 of 2 calls"},
        {"refuted": None},
    )


def test_a_spreadsheet_in_another_locale_gives_the_same_result(tmp_path):
    changes = [
        (",", ";"),
        (".", ","),
        ("\n", "\r\n"),
        ("id;", "\ufeffResults\r\n;;\r\nID;"),
        ("REJECTED", "Rejected"),
    ]
    assert edited(tmp_path, *changes) == edited(tmp_path)


def test_missing_values_as_r_writes_them_are_empty_cells(tmp_path):
    assert edited(tmp_path, (",,", ",NA,"), (",,", ",NA,")) == edited(tmp_path)


def test_the_columns_of_a_single_run_need_no_number(tmp_path):
    def one_run(registration):
        registration["gates"]["reviewer"]["k"] = 1

    assert edited(tmp_path, ("reviewer_1_", "reviewer_"), edit=one_run) == edited(tmp_path, edit=one_run)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("c00002", "c00001"), "table.csv:3: id: expected an id that no other row has"),
        (("drift,RED", "drift,PINK"), "table.csv:2: label: expected RED or GREEN"),
        (("0.97", "likely"), "table.csv:2: jev_p: expected a number, found 'likely'"),
        (("APPROVED", "LGTM"), "table.csv:3: reviewer_1_verdict: expected APPROVED or REJECTED"),
        ((",0.2,", ",-0.2,"), "reviewer_1_total_cost_usd: expected a number from 0"),
        ((",1000,", ",10.5,"), "jev_input_tokens: expected a whole number"),
        (("reviewer_3_verdict", "other"), "no column named reviewer_3_verdict"),
        (("jev_input_tokens", "other"), "no column named jev_input_tokens"),
        (("heuristic_lint", "other"), "no column named heuristic_lint"),
    ],
)
def test_a_bad_table_is_refused_with_its_line_and_column(tmp_path, change, message):
    assert message in edited(tmp_path, change, exit_code=2)


def test_a_table_needs_a_registration_and_a_folder_needs_no_table(tmp_path):
    registration, *items = saved(tmp_path, ITEMS)
    assert "--items" in run("score", registration, exit_code=2).stderr
    assert ".tar alone" in run("score", tmp_path, *items, exit_code=2).stderr


def test_marks_survive_a_table_and_its_rewriting(tmp_path):
    blind = replace(review("ACCEPT"), saw_change=False)
    torn = replace(review("REJECT"), saw_change=True, conflicting=True)
    items = table([item("RED", reviewer=[blind, torn, "REJECT"]), item("GREEN")])
    registration, _, first = saved(tmp_path, items)
    first.write_bytes(write_items(design(), items, Marks(("jev",), "spend-cap")))
    run("report", registration, "--items", first, "--out", tmp_path / "again")
    for each in (first, tmp_path / "again/items.csv"):
        document = json.loads(run("score", registration, "--items", each, "--json").stdout)
        assert document["standIns"] == ["jev"]
        assert (document["partial"], document["claim"]["refuted"]) == ({"reason": "spend-cap"}, None)
        assert [document["calls"]["reviewer"][mark] for mark in ("blind", "conflicting")] == [1, 1]


def test_a_stand_ins_table_is_still_a_stand_ins(tmp_path):
    study = small_study(tmp_path / "study")
    answer(study, "jev", sure, standIn=True)
    run("report", study)
    table = (study / "preregistration.json", "--items", study / "results/items.csv")
    assert "a stand-in answered for jev" in " ".join(run("score", *table).stdout.split())
