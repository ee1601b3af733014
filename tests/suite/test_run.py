import json
import subprocess
import threading

import pytest

from driftgate.suite.calls import PRACTICE
from tests.support.cli import DRIFTGATE, run
from tests.support.fake_jev import KEY, FakeJev
from tests.support.suites import (
    QUESTIONS,
    bundled_cases,
    case,
    copy_bundled,
    frozen_suite,
    journal,
    reply,
    score,
    write_suite,
)

CASES = [case("a"), case("b"), case("c")]


@pytest.fixture
def server():
    with FakeJev(lambda _: reply()) as server:
        yield server


def test_each_configuration_gets_one_request_a_case_identical_but_for_the_model(tmp_path, server):
    other = {"kind": "systemone", "endpoint": server.url, "model": "other"}
    folder = frozen_suite(tmp_path, [*CASES, case("d", state={"z": 1, "a": [2]})], server.url, other)
    run("suite", "run", folder, "--allow-spend")
    assert "already made" in run("suite", "run", folder, "--allow-spend").stderr

    states = ["state of a", "state of b", "state of c", {"z": 1, "a": [2]}]
    sent = [
        {"model": model, "state": state, "questions": QUESTIONS}
        for model in ("m", "other")
        for state in states
    ]
    assert json.dumps([each for each in server.requests if each["state"] != PRACTICE.state]) == json.dumps(
        sent
    )
    assert server.states[::5] == [PRACTICE.state] * 2


def test_the_bundled_jev_configuration_keeps_envelope_reply_and_version_but_no_key(tmp_path, server):
    cases = {each["state"]: each["expected"] for each in bundled_cases()["cases"]}

    def as_openrouter(body):
        if body["state"] == PRACTICE.state:
            return reply(usage={"cost": 0.001}) | {"id": KEY}
        right = cases[body["state"]]
        answers = {
            "category": {"type": "choice", "choice": right["category"]},
            "risk": {"type": "noul", "noul": 0.75 if right["risk"] else 0.25},
            "blockage": {"type": "score", "score": abs(right["blockage"] - 0.25)},
        }
        return {
            "id": KEY,
            "model": "typesafe/jev-1.13-20260917",
            "answers": answers,
            "usage": {"cost": 0.001},
        }

    server.answer = as_openrouter
    folder = copy_bundled(tmp_path / "suite")
    options = ("--configuration", "jev", "--endpoint", f"jev={server.url}", "--allow-spend")
    assert "OPENROUTER_API_KEY is not set" in run("suite", "run", folder, *options, exit_code=2).stderr
    output = run("suite", "run", folder, *options, env={"OPENROUTER_API_KEY": KEY}).output

    assert {each["Authorization"] for each in server.headers} == {f"Bearer {KEY}"}
    assert {each["model"] for each in server.requests} == {"typesafe/jev-1.13"}
    evidence = [line["evidence"] for line in journal(folder) if line["type"] == "outcome"]
    assert [each["request"] for each in evidence] == server.requests
    assert evidence[0]["reply"] == json.dumps(as_openrouter(server.requests[0])).replace(KEY, "[key]")
    assert KEY not in output + "".join(path.read_text() for path in (folder / "results").iterdir())

    results = score(folder)
    jev = results["configurations"]["jev"]
    assert [(jev[kind]["matches"], jev[kind]["n"]) for kind in ("choice", "noul", "score")] == [(18, 18)] * 3
    assert [each["noul"]["n"] for each in jev["domains"].values()] == [6, 6, 6]
    assert (jev["score"]["mae"], jev["servedModels"]) == (0.25, ["typesafe/jev-1.13-20260917"])
    assert results["ledger"]["totalUsd"] == "0.019"
    assert jev["standIn"]
    assert "A stand-in answered for jev" in output
    assert results["configurations"]["laya-english"]["choice"]["unavailable"] == 18
    assert results["partial"]


def test_nothing_is_sent_without_allow_spend(tmp_path, server):
    folder = frozen_suite(tmp_path, CASES, server.url)
    assert "--allow-spend" in run("suite", "run", folder, exit_code=2, env={"OPENROUTER_API_KEY": KEY}).stderr
    assert server.requests == []


def test_one_configuration_can_be_named_and_one_that_cannot_run_does_not_stop_the_rest(tmp_path, server):
    folder = frozen_suite(tmp_path, CASES, {"kind": "laya", "model": "nowhere"}, server.url, server.url)
    assert "it has m1, m2, m3" in run("suite", "run", folder, "--configuration", "m4", exit_code=2).stderr
    made = json.loads(run("suite", "run", folder, "--configuration", "m3", "--allow-spend", "--json").stdout)
    assert (made["callsMade"], made["skipped"]) == ({"m3": 3}, {})
    made = json.loads(run("suite", "run", folder, "--allow-spend", "--json").stdout)
    assert (made["callsMade"], list(made["skipped"]), made["partial"]) == ({"m2": 3}, ["m1"], True)


def test_the_cap_holds_across_runs(tmp_path, server):
    server.answer = lambda _: reply(usage={"cost": 0.3})
    folder = frozen_suite(tmp_path, [case(name) for name in "abcde"], server.url, spendCapUsd=1)
    for _ in range(2):
        assert "cap" in run("suite", "run", folder, "--allow-spend", exit_code=2).stderr
    results = score(folder)
    assert (len(server.requests), results["ledger"]["totalUsd"], results["partial"]) == (3, "0.9", True)


def test_a_failure_stays_unavailable_and_a_rerun_is_marked_and_never_replaces_it(tmp_path, server):
    server.answer = lambda body: {"state of a": 500, "state of b": reply(topic="zebra", level=7)}.get(
        body["state"], reply()
    )
    folder = frozen_suite(tmp_path, CASES, server.url)
    run("suite", "run", folder, "--allow-spend")
    first = score(folder)

    server.answer = lambda _: reply()
    run("suite", "run", folder, "--allow-spend")
    assert (
        "needs a reason" in run("suite", "run", folder, "--allow-spend", "--rerun", " ", exit_code=2).stderr
    )
    assert server.states == [PRACTICE.state, "state of a", PRACTICE.state, "state of b", "state of c"]
    for _ in range(2):
        output = run("suite", "run", folder, "--allow-spend", "--rerun", "the service was down").stdout
    assert server.states[5:] == [PRACTICE.state, "state of a"]

    after = score(folder)
    assert after["rows"] == first["rows"]
    assert [row["problem"] for row in after["rows"][:3]] == ["http-500"] * 3
    assert after["configurations"]["m1"]["noul"] == first["configurations"]["m1"]["noul"]
    assert [(row["case"], row["rerun"], row["match"]) for row in after["reruns"]] == [("a", 1, True)] * 3
    assert "the service was down" in output
    modes = [line["mode"] for line in journal(folder) if line["type"] == "intent"]
    assert modes == ["practice", "counted", "practice", "counted", "counted", "practice", "rerun"]
    run("audit", folder)


def test_a_call_cut_off_by_a_kill_is_not_made_again(tmp_path, server):
    killed = threading.Event()

    def kill_on_the_second(body):
        if body["state"] == "state of b":
            runner.kill()
            killed.set()
        return reply()

    server.answer = kill_on_the_second
    folder = frozen_suite(tmp_path, CASES, server.url)
    with subprocess.Popen([*DRIFTGATE, "suite", "run", folder, "--allow-spend"]) as runner:
        runner.wait()
    assert killed.wait(10)

    run("suite", "run", folder, "--allow-spend")
    assert server.states == [PRACTICE.state, "state of a", "state of b", PRACTICE.state, "state of c"]
    assert [row["problem"] for row in score(folder)["rows"][::3]] == [None, "interrupted", None]
    run("audit", folder)


def test_cutting_off_the_journal_wins_no_second_try(tmp_path, server):
    folder = frozen_suite(tmp_path, CASES, server.url)
    run("suite", "run", folder, "--allow-spend")
    file = folder / "results/journal.jsonl"
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:-2]))
    for command in (("suite", "run", folder, "--allow-spend"), ("suite", "score", folder), ("audit", folder)):
        assert "lines were removed" in run(*command, exit_code=1).output
    assert len(server.requests) == 4


def test_another_address_cannot_answer_into_the_same_column(tmp_path, server):
    server.answer = lambda body: reply() if body["state"] == PRACTICE.state else 500
    folder = frozen_suite(tmp_path, CASES[:1], server.url)
    run("suite", "run", folder, "--allow-spend")
    with FakeJev() as other:
        options = ("--allow-spend", "--rerun", "down", "--endpoint", f"m1={other.url}")
        assert "One column holds one model's" in run("suite", "run", folder, *options, exit_code=2).stderr
    assert other.requests == []


@pytest.mark.parametrize("status", [401, 404, 529])
def test_a_wrong_key_or_a_service_that_is_down_from_the_start_costs_no_case(tmp_path, server, status):
    server.answer = lambda _: status
    folder = frozen_suite(tmp_path, CASES, server.url)
    assert "scripted" in run("suite", "run", folder, "--allow-spend", "--wait", 0, exit_code=2).stderr
    assert set(server.states) == {PRACTICE.state}
    server.answer = lambda _: reply()
    run("suite", "run", folder, "--allow-spend")
    assert score(folder)["configurations"]["m1"]["noul"]["matches"] == 3
    run("audit", folder)


@pytest.mark.parametrize(
    ("status", "failure"),
    [
        *((each, f"http-{each}") for each in (400, 401, 429, 529)),
        *((body, "error:InReply") for body in ({"error": {"code": 502}}, {}, {"message": "busy"})),
    ],
)
def test_an_outage_costs_one_case(tmp_path, server, status, failure):
    server.answer = lambda _: status if len(server.requests) > 2 else reply()
    folder = frozen_suite(tmp_path, [case(name) for name in "abcdefgh"], server.url)
    for command in (["suite", "run"], ["run-all"]):
        assert failure in run(*command, folder, "--allow-spend", "--wait", 0, exit_code=2).stderr

    server.answer = lambda _: reply()
    run("suite", "run", folder, "--allow-spend")
    assert [each for each in server.states if each != PRACTICE.state] == [
        f"state of {name}" for name in "abcdefgh"
    ]
    scored = score(folder)["configurations"]["m1"]
    assert (scored["noul"]["unavailable"], scored["noul"]["matches"], scored["calls"]["reruns"]) == (1, 7, 0)
    run("audit", folder)


def test_failures_that_the_practice_case_does_not_share_are_no_outage(tmp_path, server):
    server.answer = lambda body: reply() if body["state"] == PRACTICE.state else 503
    folder = frozen_suite(tmp_path, CASES, server.url)
    run("suite", "run", folder, "--allow-spend")
    assert score(folder)["configurations"]["m1"]["calls"] == {"made": 3, "failed": 3, "reruns": 0}


@pytest.mark.parametrize(
    "endpoint", ["https://api.typesafe.ai/v1/systemone", "https://models.example/v1/systemone"]
)
def test_a_hosted_configuration_needs_a_price_and_0_is_one(tmp_path, server, endpoint):
    hosted = {"kind": "systemone", "model": "m", "endpoint": endpoint}
    folder = frozen_suite(tmp_path, CASES, hosted, hosted | {"usdPerMillionInputTokens": 0})
    options = ("--endpoint", f"m1={server.url}", "--endpoint", f"m2={server.url}", "--allow-spend", "--json")
    made = json.loads(run("suite", "run", folder, *options, env={"TYPESAFE_API_KEY": KEY}).stdout)
    assert "usdPerMillionInputTokens" in made["skipped"]["m1"]
    assert (made["callsMade"], len(server.requests)) == ({"m2": 3}, 4)


def test_a_configuration_asks_as_many_cases_at_once_as_it_says(tmp_path, server):
    together = threading.Barrier(3, timeout=60)
    server.answer = lambda body: (body["state"] == PRACTICE.state or together.wait(), reply())[-1]
    wide = {"kind": "systemone", "model": "m", "endpoint": server.url, "concurrency": 3}
    run("run-all", frozen_suite(tmp_path, CASES, wide), "--allow-spend")
    assert score(tmp_path)["configurations"]["m1"]["noul"]["matches"] == 3


def test_an_endpoint_cannot_pass_for_a_laya_checkpoint(tmp_path, server):
    folder = frozen_suite(tmp_path, CASES, {"kind": "laya", "model": "english", "endpoint": server.url})
    assert "A stand-in answered for m1" in run("suite", "run", folder, "--allow-spend").stdout


def test_what_came_instead_of_answers_is_shown(tmp_path, server):
    server.answer = lambda body: {
        "state of a": 500,
        "state of b": lambda handler: handler.reply(200, b"<h1>Sign in</h1>" * 50),
        "state of c": {"error": "no credit"},
        PRACTICE.state: reply(),
    }[body["state"]]
    folder = frozen_suite(tmp_path, CASES, server.url)
    run("suite", "run", folder, "--allow-spend")
    failed, page, error = score(folder)["rows"][::3]
    assert (failed["status"], failed["raw"]) == ("unavailable", '{"error": "scripted"}')
    assert (page["status"], page["raw"][:16], len(page["raw"])) == ("invalid", "<h1>Sign in</h1>", 204)
    assert "not a JSON object" in page["problem"]
    assert (error["status"], error["raw"]) == ("unavailable", '{"error": "no credit"}')


def test_a_suite_with_a_key_in_an_endpoint_is_not_frozen(tmp_path, server):
    folder = write_suite(tmp_path, CASES, f"{server.url}?key={KEY}")
    assert "m1: the endpoint holds a key" in run("suite", "freeze", folder, exit_code=2).stderr
    assert not (folder / "freeze.json").exists()


def test_a_key_in_an_endpoint_stays_out_of_the_records(tmp_path, server):
    folder = frozen_suite(tmp_path, CASES, server.url)
    command, env = (
        ("suite", "run", folder, "--endpoint", f"m1={server.url}?key={KEY}"),
        {"JEV_AI_API_KEY": KEY},
    )
    output = run(*command, env=env, exit_code=2).output + run(*command, "--allow-spend", env=env).output
    assert score(folder)["configurations"]["m1"]["identities"][0]["endpoint"].endswith("?key=[key]")
    assert KEY not in output + "".join(path.read_text() for path in (folder / "results").iterdir())
