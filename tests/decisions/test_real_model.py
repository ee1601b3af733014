"""SmolLM2-135M-Instruct under a real Ollama. This tests the protocol; so small a model judges nothing."""

import json
from dataclasses import replace

import pytest

from tests.support.cli import run
from tests.support.generated import PYTHON_SHOP
from tests.support.model_gates import CHANGE, MIXED, QUESTION, flaw, gate
from tests.support.ollama import CONTEXT_TOKENS, MODEL, ollama, sdk_problems
from tests.support.repos import Repo
from tests.support.studies import journal
from tests.support.suites import case, frozen_suite, score


@pytest.fixture(scope="module")
def chat(tmp_path_factory):
    with ollama(tmp_path_factory.mktemp("ollama")) as base_url:
        yield {"kind": "chat", "model": MODEL, "endpoint": base_url, "timeoutSeconds": 600}


def test_a_study_runs_from_new_to_audit_with_no_key_and_no_price(chat, tmp_path):
    study, repo = tmp_path / "study", Repo(tmp_path / "repo", PYTHON_SHOP).root
    run("new", study, "--repo", repo, "--items", 4, "--gates", f"small=chat:{MODEL}@{chat['endpoint']}")
    run("register", study)
    run("run", study, "--allow-spend")
    run("score", study)
    run("audit", study)

    lines = journal(study)
    counted = {line["sha256"] for line in lines if line.get("mode") == "counted" and line["gate"] == "small"}
    outcomes = [line for line in lines if line.get("intent") in counted]
    assert len({outcome["p"] for outcome in outcomes}) == 4
    assert all(each["evidence"]["pFrom"] == {"q": "logprobs"} and each["outputTokens"] for each in outcomes)
    replies = [("chat", "reply", json.loads(each["evidence"]["reply"])) for each in outcomes]
    assert sdk_problems(replies) == [None] * 4


def test_several_questions_each_get_a_p_from_one_reply(chat):
    answer = gate(chat).ask(CHANGE.state, dict.fromkeys("abc", QUESTION))
    assert answer.evidence["pFrom"] == dict.fromkeys("abc", "logprobs")
    assert len(set(answer.probabilities.values())) == 3


def test_an_input_that_ollama_cuts_in_silence_is_an_abstention(chat):
    change = replace(CHANGE, rules_text=CHANGE.rules_text * (CONTEXT_TOKENS // 8))
    answer = gate(chat).judge(change)
    assert (answer.evidence["status"], answer.failure, answer.p) == (200, "input-cut", None)
    assert answer.too_long and flaw(chat, answer, change) is None


def test_a_review_is_read_and_audited(chat):
    settings = chat | {"kind": "chat-reviewer", "maxOutputTokens": 100}
    answer = gate(settings).judge(CHANGE)
    assert answer.decision or answer.failure in ("no-evidence", "output-cut")
    assert flaw(settings, answer) is None


def test_a_suite_gets_a_choice_and_a_score(chat, tmp_path):
    only = case("a", expected={"urgent": True, "team": "payments", "impact": 2})
    folder = frozen_suite(tmp_path, {"domains": {"zoo": {"questions": MIXED}}, "cases": [only]}, chat)
    run("suite", "run", folder, "--allow-spend")
    assert [row["status"] for row in score(folder)["rows"]] == ["valid"] * 3
    run("audit", folder)
