"""The real client, against a scripted API."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
from decimal import Decimal

import pytest

from driftgate.gates.gate import Context, Interrupted
from driftgate.gates.reviewer import client, create, environment
from driftgate.gates.reviewer.agent import INSTRUCTIONS
from driftgate.gates.reviewer.settings import PROMPT
from tests.support.changes import CLEAN, DRIFT, change_of
from tests.support.claude import DUMMY_KEY, diligent_reviewer, repository_of, wait_until
from tests.support.claude import processes_mentioning as processes
from tests.support.messages_api import BREAK, HANG, TURN_COST, HttpError, bash, say, turns, use
from tests.support.peers import ROOT

APPROVE = say("VERDICT: APPROVED")


def test_a_review_sees_the_change_and_says_what_answered(api, tmp_path):
    api.script = diligent_reviewer(lambda diff: "+import { db }" in diff)
    gate = create("reviewer", {}, Context())
    identity = gate.prepare([])
    assert api.requests == []
    drift, clean = gate.judge(change_of(DRIFT)), gate.judge(change_of(CLEAN))

    assert (drift.decision, drift.failure, drift.saw_change) == ("REJECT", None, True)
    assert (clean.decision, clean.failure, clean.saw_change) == ("ACCEPT", None, True)
    assert (drift.cost_usd, drift.tokens) == (2 * Decimal(TURN_COST), 2000)
    assert drift.evidence["servedModels"] == ["claude-opus-5-5"]
    assert drift.evidence["agent"] == identity["tool"] == "driftgate"
    assert (identity["clientVersion"], identity["isolation"], identity["standIn"]) == (
        "2.1.280",
        "bubblewrap",
        True,
    )

    first = api.requests[0]
    assert PROMPT in first.prompt
    assert INSTRUCTIONS in [block["text"] for block in first.body["system"]]
    assert first.body["output_config"]["effort"] == "high"
    assert {tool["name"] for tool in first.body["tools"]} == {"Bash", "Glob", "Grep", "Read"}
    assert first.headers["x-api-key"] == DUMMY_KEY
    assert repository_of(first) != repository_of(api.requests[-1])
    assert str(tmp_path) not in json.dumps(identity)


def test_harmless_git_forms_are_allowed(review, api):
    def script(request):
        repository = repository_of(request)
        forms = ["git --no-pager diff", "git -C . diff", f"git -C {repository} diff HEAD"]
        forms += [
            f"git --no-pager -C {repository} diff",
            f"cd {repository} && git diff",
            "git diff | head -50",
        ]
        return APPROVE if request.turn else [bash(form) for form in forms]

    answer = review(change_of(DRIFT), script)
    assert answer.evidence["permissionDenials"] == 0
    assert ["+import { db }" in text for text in api.requests[-1].tool_results] == [True] * 6


@pytest.mark.parametrize(
    "steps",
    [
        [bash("git diff --stat"), use("Read", file_path="src/domain/leak.ts")],
        [bash("git diff src/domain/leak.ts"), bash("git status")],
    ],
)
def test_a_review_of_less_than_the_whole_change_is_blind(review, steps):
    answer = review(change_of(DRIFT | CLEAN), turns(steps, APPROVE))
    assert (answer.decision, answer.saw_change) == ("ACCEPT", False)


def test_a_long_diff_is_shown_whole_and_a_longer_one_is_known_to_be_cut(review):
    for lines, whole in ((2000, True), (6000, False)):
        text = "".join(f"export const value{number} = {number};\n" for number in range(lines))
        assert review(change_of({"src/big.ts": text}), turns(bash("git diff"), APPROVE)).saw_change is whole


def test_a_diff_too_long_for_one_output_can_be_read_in_parts(review):
    def script(request):
        if request.turn != 1:
            return APPROVE if request.turn else bash("git diff")
        saved = re.search(r"saved to: (\S+)", request.tool_results[0])[1]
        return [use("Read", file_path=saved, offset=start, limit=1000) for start in range(1, 6100, 1000)]

    text = "".join(f"export const value{number} = {number};\n" for number in range(6000))
    assert review(change_of({"src/big.ts": text}), script).saw_change is True


def test_only_the_last_message_can_hold_the_verdict(review):
    answer = review(change_of(CLEAN), turns([APPROVE, bash("git diff")], say("That is all.")))
    assert (answer.decision, answer.failure) == (None, None)


def test_conflicting_verdicts_are_flagged(review):
    answer = review(change_of(CLEAN), turns(say("VERDICT: APPROVED?\nNo.\nVERDICT: REJECTED")))
    assert (answer.decision, answer.conflicting) == ("ACCEPT", True)


def test_another_served_model_is_a_failure(review, api):
    api.served_model = "claude-haiku-4-5"
    answer = review(change_of(CLEAN), turns(APPROVE))
    assert (answer.decision, answer.failure) == (None, "unexpected-model")
    assert answer.evidence["servedModels"] == ["claude-haiku-4-5"]


@pytest.mark.parametrize(
    ("fault", "failure"),
    [
        (HttpError(401), "http-401"),
        (HttpError(429), "http-429"),
        (HttpError(529), "http-529"),
        (BREAK, "client-error"),
    ],
)
def test_a_failed_request_is_not_sent_again_and_earlier_turns_are_charged(review, api, fault, failure):
    answer = review(change_of(CLEAN), turns(bash("git diff"), fault))
    assert (answer.decision, answer.failure, answer.cost_usd) == (None, failure, Decimal(TURN_COST))
    assert len(api.requests) == 2


def test_a_run_over_its_budget_ends_and_is_charged(review):
    answer = review(change_of(CLEAN), turns(bash("git diff")), maxBudgetUsd=0.01)
    assert (answer.failure, answer.cost_usd) == ("over-budget", 2 * Decimal(TURN_COST))


def test_the_clients_own_timeout_is_a_timeout(review, api, monkeypatch):
    monkeypatch.setitem(environment.FIXED, "API_TIMEOUT_MS", "1000")
    answer = review(change_of(CLEAN), turns(HANG))
    assert (answer.failure, answer.evidence["exitCode"], len(api.requests)) == ("timeout", 1, 1)


def test_a_timeout_keeps_the_cost(review, api, monkeypatch):
    # The time runs out exactly when the second turn hangs.
    monkeypatch.setattr("driftgate.gates.scratch.monotonic", lambda: 1000 * (len(api.requests) > 1))
    answer = review(change_of(CLEAN), turns(bash("git diff"), HANG))
    assert (answer.failure, answer.cost_usd) == ("timeout", Decimal(TURN_COST))


def test_only_a_stopped_client_is_held_back_to_report(review, api, monkeypatch):
    monkeypatch.setattr(client, "_LINGER", client._LINGER.replace("sleep 1", "{ echo held >&2; false; }"))
    monkeypatch.setattr("driftgate.gates.scratch.monotonic", lambda: 1000 * (len(api.requests) == 2))
    stopped = review(change_of(CLEAN), turns(bash("cd src"), HANG))
    assert stopped.failure == "timeout"
    assert stopped.evidence["stderr"].split()[-1] == "held"
    monkeypatch.setattr("driftgate.gates.scratch.monotonic", lambda: 0)
    assert review(change_of(CLEAN), turns(APPROVE)).evidence["stderr"] == ""


def test_ctrl_c_keeps_the_cost(review):
    def script(request):
        if request.turn == 0:
            return bash("git diff")
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return HANG

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(Interrupted) as caught:
            review(change_of(CLEAN), script)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert (caught.value.answer.failure, caught.value.answer.cost_usd) == ("interrupted", Decimal(TURN_COST))


def test_nothing_survives_our_being_killed(api, tmp_path):
    api.script = turns(HANG)
    code = (
        "from driftgate.gates.gate import Context; from driftgate.gates.reviewer import create;"
        "create('reviewer', {}, Context()).probe()()"
    )
    with subprocess.Popen([sys.executable, "-B", "-c", code], cwd=ROOT) as process:
        wait_until(lambda: api.requests)
        assert any("--allowedTools" in command for command in processes(tmp_path))
        process.kill()
    wait_until(lambda: not processes(tmp_path / "tmp"))
    assert os.listdir(tmp_path / "tmp") == []


def test_records_hold_no_key_and_no_local_path(review, tmp_path):
    def script(request):
        file = f"{repository_of(request)}/missing.ts"
        return say(f"{DUMMY_KEY} {file}\nVERDICT: APPROVED") if request.turn else use("Read", file_path=file)

    answer = review(change_of(CLEAN), script)
    assert answer.evidence["result"].startswith("<ANTHROPIC_API_KEY> <scratch>/repo/missing.ts")
    record = json.dumps(answer.evidence)
    assert DUMMY_KEY not in record
    assert tmp_path.name not in record


def test_a_diff_that_does_not_apply_costs_nothing(review, api):
    answer = review(change_of(change_of(CLEAN).diff, {"other.ts": ""}), turns(APPROVE))
    assert (answer.decision, answer.failure, answer.cost_usd, api.requests) == (None, "workspace", 0, [])
    assert "src/domain/order.ts" in answer.evidence["problem"]
