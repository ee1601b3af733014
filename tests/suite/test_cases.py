import json
import re
from collections import Counter

import pytest

from tests.support.cli import run
from tests.support.fake_jev import FakeJev
from tests.support.suites import (
    BUNDLED,
    QUESTIONS,
    bundled_cases,
    case,
    copy_bundled,
    frozen_suite,
    reply,
    score,
    write_suite,
)

UNUSED = "http://127.0.0.1:9/v1/systemone"


def refusal(folder, cases, *configurations):
    output = run(
        "suite", "freeze", write_suite(folder, cases, *configurations or [UNUSED]), exit_code=2
    ).stderr
    assert not (folder / "freeze.json").exists()
    return output


def test_the_bundled_cases_have_the_balance_of_the_protocol():
    document = bundled_cases()
    assert list(document["domains"]) == ["development", "devops", "support"]
    for name, domain in document["domains"].items():
        expected = [each["expected"] for each in document["cases"] if each["domain"] == name]
        assert [each["type"] for each in domain["questions"].values()] == ["choice", "noul", "score"]
        assert len(domain["questions"]["blockage"]["criteria"]) == 3
        assert Counter(each["risk"] for each in expected) == {True: 3, False: 3}
        assert Counter(each["blockage"] for each in expected) == {0: 2, 1: 2, 2: 2}
        assert "unknown" in [each["category"] for each in expected]
    assert {tag for each in document["cases"] for tag in each.get("tags", [])} == {
        "resolved-failure",
        "negation",
    }
    assert not re.search("refund|cancel", json.dumps(document), re.IGNORECASE)
    assert document["labelledBy"].startswith("model-labelled")


def test_the_bundled_suite_is_frozen_with_the_three_configurations_of_the_protocol(tmp_path):
    folder = copy_bundled(tmp_path / "suite")
    frozen = json.loads(run("suite", "freeze", folder, "--json").stdout)
    assert (folder / "freeze.json").read_bytes() == (BUNDLED / "freeze.json").read_bytes()
    assert list(frozen["files"]) == ["cases.json", "protocol.md", "suite.json"]
    jev, english, typed = json.loads((folder / "suite.json").read_text())["configurations"]
    assert (jev["model"], jev["endpoint"]) == (
        "typesafe/jev-1.13",
        "https://openrouter.ai/api/alpha/decisions",
    )
    assert (english["model"], typed["model"]) == ("english", "typed-decisions")
    assert english["revision"] == typed["revision"]


@pytest.mark.parametrize(
    ("unbalance", "message"),
    [
        (lambda d: d["cases"][0]["expected"].update(risk=False), 'exactly 3 with "risk" = "true", found 2'),
        (lambda d: d["cases"][6]["expected"].update(blockage=0), 'exactly 2 with "blockage" = "0", found 3'),
        (lambda d: d["cases"][4]["expected"].update(category="feature"), '"category" = "unknown", found 0'),
        (lambda d: d["cases"].pop(), 'domain "support": the balance declares 6 cases, found 5'),
        (lambda d: d["domains"].update(more={"questions": QUESTIONS}), "declares 3 domains, found 4"),
        (lambda d: [each.pop("tags", None) for each in d["cases"]], 'tagged "negation", found none'),
        (lambda d: d["balance"]["questionTypes"].pop(), "questions of the types"),
        (lambda d: d["balance"]["exactlyPerDomain"].update(rsik={}), 'a question "rsik", found none'),
    ],
)
def test_freeze_checks_the_declared_balance(tmp_path, unbalance, message):
    document = bundled_cases()
    unbalance(document)
    assert message in refusal(tmp_path, document)


@pytest.mark.parametrize(
    "bad",
    [
        {"expected": {"topic": "bee", "risk": True, "level": 1}},
        {"expected": {"topic": "ant", "risk": "true", "level": 1}},
        {"expected": {"topic": "ant", "risk": 1, "level": 1}},
        {"expected": {"topic": "ant", "risk": True, "level": 3}},
        {"expected": {"topic": "ant", "risk": True, "level": True}},
        {"expected": {"topic": "ant", "risk": True}},
        {"expected": {"topic": "ant", "risk": True, "level": 1, "more": 1}},
        {"expected": {"topic": "ant", "risk": True, "level": 0.5}},
        {"domain": "farm"},
        {"state": " "},
        {"state": 7},
        {"state": json.loads("[" * 50 + "]" * 50)},
        {"state": "\ud800"},
        {"rationale": None},
    ],
)
def test_every_bad_case_is_named_by_its_id(tmp_path, bad):
    cases = [case("fine"), case("first") | bad, case("second") | bad]
    output = refusal(tmp_path, {"domains": {"zoo": {"questions": QUESTIONS}}, "cases": cases})
    assert re.findall(r'case "(\w+)"', output) == ["first", "second"]


def test_repeated_ids_and_bad_questions_and_settings_are_named(tmp_path):
    assert 'case "a": 2 cases have this id' in refusal(tmp_path, [case("a"), case("a")])
    assert "case number 1" in refusal(tmp_path, {"domains": {"zoo": {"questions": QUESTIONS}}, "cases": [5]})
    one_level = {"zoo": {"questions": {"level": {"type": "score", "criteria": ["Only."]}}}}
    assert 'domain "zoo": questions.level.criteria' in refusal(
        tmp_path, {"domains": one_level, "cases": [case("a")]}
    )
    twice = {"id": "same", "kind": "laya", "model": "english"}
    assert "2 configurations have the id same" in refusal(tmp_path, [case("a")], twice, twice)
    assert "endpont" in refusal(tmp_path, [case("a")], {"kind": "systemone", "model": "m", "endpont": UNUSED})
    with_password = UNUSED.replace("//", "//me:secret@")
    assert "secret" not in refusal(tmp_path, [case("a")], with_password)


def test_a_suite_whose_results_could_not_be_read_back_is_refused(tmp_path):
    assert "Split the cases" in refusal(tmp_path, [case(str(n)) for n in range(600)], *[UNUSED] * 256)


def test_a_level_written_with_a_point_is_that_level(tmp_path):
    frozen_suite(tmp_path, [case("a", expected={"topic": "ant", "risk": True, "level": 2.0})], UNUSED)
    assert repr(score(tmp_path)["rows"][2]["expected"]) == "2"


def test_files_saved_on_windows_are_read_and_a_later_change_of_line_ends_is_named(tmp_path):
    folder = write_suite(tmp_path, [case("a")], UNUSED)
    text = json.dumps(json.loads((folder / "cases.json").read_text()), indent=1)
    (folder / "cases.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert "1 case and 1 configuration" in run("suite", "freeze", folder).stdout
    (folder / "cases.json").write_text(text, encoding="utf-8-sig")
    assert "only its line ends differ" in run("suite", "score", folder, exit_code=1).stderr


def test_no_call_is_made_before_the_freeze_or_after_an_edit(tmp_path):
    with FakeJev(lambda _: reply()) as server:
        folder = write_suite(tmp_path, [case("a")], server.url)
        assert "not frozen" in run("suite", "run", folder, "--allow-spend", exit_code=2).stderr
        assert "not frozen" in run("audit", folder, exit_code=2).stderr
        run("suite", "freeze", folder)
        write_suite(folder, [case("a", state="easier")], server.url)
        assert "cases.json: changed" in run("suite", "run", folder, "--allow-spend", exit_code=1).stderr
    assert server.requests == []


def test_a_freeze_can_be_replaced_only_until_the_first_call(tmp_path):
    with FakeJev(lambda _: reply()) as server:
        folder = frozen_suite(tmp_path, [case("a")], server.url)
        run("suite", "score", folder)
        frozen_suite(folder, [case("b")], server.url)
        run("audit", folder)
        run("suite", "run", folder, "--allow-spend")
    frozen = (folder / "freeze.json").read_bytes()

    write_suite(folder, [case("c")], server.url)
    assert "cases.json: changed" in run("suite", "freeze", folder, exit_code=1).stderr
    assert (folder / "freeze.json").read_bytes() == frozen
    (folder / "freeze.json").unlink()
    assert "can no longer change" in run("suite", "freeze", folder, exit_code=1).stderr


@pytest.mark.parametrize("field", ["spendCapUSD", "spend_cap_usd", "spendCap", "capUsd"])
def test_a_misspelt_cap_is_refused_and_a_note_is_not(tmp_path, field):
    write_suite(tmp_path, [case("a")], "http://127.0.0.1:1", **{field: 1})
    assert "the cap is spendCapUsd" in run("suite", "freeze", tmp_path, exit_code=2).stderr
    run("suite", "freeze", write_suite(tmp_path, [case("a")], "http://127.0.0.1:1", description="Ours."))
