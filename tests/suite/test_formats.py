"""A suite with a configuration in each wire format."""

import pytest

from tests.support.cli import run
from tests.support.fake_models import KINDS, FakeModel, completion
from tests.support.model_gates import PRICE
from tests.support.suites import case, frozen_suite, journal, score

LAST_OPTIONS = {"topic": "unknown", "risk": True, "level": 2}


@pytest.mark.parametrize("kind", KINDS)
def test_all_three_types_are_asked_in_one_call_scored_paid_for_and_audited(tmp_path, kind):
    with FakeModel() as server:
        cases = [case("a", expected=LAST_OPTIONS), case("b")]
        folder = frozen_suite(tmp_path, cases, server.settings(kind, **PRICE))
        run("suite", "run", folder, "--allow-spend")
    assert len(server.requests) == 1 + len(cases)
    assert [row["match"] for row in score(folder)["rows"]] == [True, True, True, False, True, False]
    assert all(float(line["costUsd"]) > 0 for line in journal(folder) if line["type"] == "outcome")
    run("audit", folder)


def test_a_question_that_a_chat_model_leaves_out_is_missing(tmp_path):
    with FakeModel() as server:
        server.answer = lambda body: completion(body, '{"q1": {"answer": "ant"}, "q3": {"answer": "7"}}')
        folder = frozen_suite(tmp_path, [case("a")], server.settings("chat"))
        run("suite", "run", folder, "--allow-spend")
    assert [row["status"] for row in score(folder)["rows"]] == ["valid", "missing", "missing"]
