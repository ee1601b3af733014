"""A small study through every gate: a fake Jev, a tiny Laya, and the real client on a scripted API."""

import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from decimal import Decimal

import pytest

from driftgate.gates.reviewer import environment
from driftgate.trees.diff_reader import parse_diff
from tests.support.claude import DUMMY_KEY, diligent_reviewer, probe_steps, processes_mentioning, wait_until
from tests.support.cli import DRIFTGATE, run
from tests.support.fake_jev import KEY, FakeJev, noul
from tests.support.laya import tiny_repository, tiny_settings
from tests.support.messages_api import HANG, OUTPUT_TOKENS, TURN_COST, HttpError, bash, say
from tests.support.studies import journal, labels_by_state, read_json, small_study

K = 3


def added_lines(diff):
    return tuple(sorted(line for file in parse_diff(diff.encode() + b"\n") for _, line in file.added_lines()))


def run_with_kills(command, study, kills):
    """Kills the run a little after a random line of its journal, `kills` times, and then lets it end."""
    chance = random.Random(11)
    file = study / "results/journal.jsonl"

    def lines():
        return file.read_bytes().count(b"\n") if file.exists() else 0

    for _ in range(kills):
        wanted = lines() + chance.randint(1, 6)
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True) as process:
            wait_until(lambda wanted=wanted, process=process: lines() >= wanted or process.poll() is not None)
            is_reviewing = b'"reviewer"' in file.read_bytes()
            time.sleep(chance.uniform(0, 0.5 if is_reviewing else 0.004))
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
        yield process.returncode
    yield subprocess.run(command, stdout=subprocess.DEVNULL).returncode


@pytest.mark.parametrize("kills", [0, 8])
def test_a_study_reaches_five_verdicts_and_a_clean_audit(api, tmp_path, kills):
    os.environ.update(
        JEV_AI_API_KEY=KEY, DRIFTGATE_CACHE=str(tmp_path / "cache"), PYTHONDONTWRITEBYTECODE="1"
    )
    with FakeJev() as jev:

        def edit(registration):
            gates = registration["gates"]
            gates["jev"] |= {"endpoint": jev.url, "keyVariable": "JEV_AI_API_KEY"}
            gates["laya"] = tiny_settings()
            gates["reviewer"]["tool"] = "driftgate"

        study = small_study(tmp_path / "study", red=2, green=2, edit=edit)
        labels = labels_by_state(study)
        by_lines = {added_lines(state[state.index("diff --git") :]): label for state, label in labels.items()}
        # Jev leans the wrong way on one drift, without confidence, so the cascade must ask the reviewer.
        unsure = next(state for state, label in labels.items() if label == "RED")
        jev.answer = lambda body: noul(
            0.4 if body["state"] == unsure else 0.95 if labels.get(body["state"]) == "RED" else 0.05
        )
        api.script = diligent_reviewer(lambda diff: by_lines.get(added_lines(diff)) == "RED")
        command = [
            *DRIFTGATE,
            "run",
            study,
            "--allow-spend",
            "--offline",
            "--laya-weights",
            tiny_repository(),
        ]
        exit_codes = list(run_with_kills(command, study, kills))

    assert exit_codes[-1] == 0
    assert exit_codes.count(-signal.SIGKILL) >= kills // 2
    results = json.loads(run("score", study, "--json").stdout)
    assert results["partial"] is None
    assert len(results["criteria"]) == 5
    assert all(criterion["state"] for criterion in results["criteria"])
    run("report", study)
    run("audit", study)

    intents = [line for line in journal(study) if line["type"] == "intent"]
    counted = Counter((line["gate"], line["item"]) for line in intents if line["mode"] == "counted")
    items = [entry["id"] for entry in read_json(study / "manifest.json")["items"]]
    assert counted == {
        (gate, item): k for gate, k in (("jev", 1), ("laya", 1), ("reviewer", K)) for item in items
    }
    assert max(Counter(state for state in jev.states if state in labels).values()) == 1
    reviews = Counter(added_lines(request.tool_results[-1]) for request in api.requests if request.turn)
    assert 0 < max(reviews[lines] for lines in by_lines) <= K
    sessions = sum(request.turn == 0 for request in api.requests)
    assert sessions <= sum(line["gate"] == "reviewer" for line in intents)
    assert probe_steps(api.requests[0])

    for file in (study / "results").iterdir():
        assert not [text for text in (KEY, DUMMY_KEY, str(tmp_path)) if text.encode() in file.read_bytes()]
    wait_until(lambda: not processes_mentioning(tmp_path / "tmp"))
    if not kills:
        gates = results["primary"]["gates"]
        assert [gates[name]["agreement"]["x"] for name in ("jev", "reviewer", "cascade")] == [3, 4, 4]
        assert gates["cascade"]["escalation"]["x"] == 1
        assert gates["laya"]["abstentionRate"]["all"]["x"] == 0
        refuted = {criterion["id"] for criterion in results["criteria"] if criterion["state"] == "refuted"}
        assert refuted == {"jev-missed-drift", "jev-vs-best-baseline"}
        # Two turns each for the probe, one practice call and the counted runs; Jev adds a tenth of a cent.
        spent = Decimal(results["provenance"]["ledger"]["totalUsd"])
        assert 0 < spent - (2 + K * len(items)) * 2 * Decimal(TURN_COST) < Decimal("0.002")


def only_reviewer(**settings):
    def edit(registration):
        registration["gates"] = {
            "reviewer": registration["gates"]["reviewer"] | {"tool": "driftgate", "k": 1, **settings}
        }
        registration["criteria"] = [each | {"gate": "reviewer"} for each in registration["criteria"][:2]]
        del registration["cascade"], registration["baselineValidity"]

    return edit


def test_the_clients_own_timeouts_end_in_a_hang_stop(api, tmp_path, monkeypatch):
    edit = only_reviewer(hangStop={"fraction": 0.2, "minRuns": 2})
    study = small_study(tmp_path / "study", 2, 1, edit, practice=False)
    probe = diligent_reviewer(lambda diff: False)

    def script(request):
        is_practice = request.turn == 0 or "driftgate-practice.txt" in request.text
        if is_practice and request.turn:
            monkeypatch.setitem(environment.FIXED, "API_TIMEOUT_MS", "2000")
        return probe(request) if probe_steps(request) or is_practice else HANG

    api.script = script
    run("run", study, "--allow-spend")
    assert [line.get("failure") for line in journal(study) if line["type"] == "outcome"] == [
        None,
        None,
        "timeout",
        None,
        "timeout",
    ]
    assert "hang-stop" in json.dumps(json.loads(run("score", study, "--json").stdout)["partial"])


@pytest.mark.parametrize("status", [400, 529])
def test_an_outage_costs_one_review(api, tmp_path, status):
    study = small_study(tmp_path / "study", 2, 2, only_reviewer())
    working = diligent_reviewer(lambda diff: False)
    # Two turns each for the probe, the practice item and the first review.
    api.script = lambda request: HttpError(status) if len(api.requests) > 6 else working(request)
    assert "paused" in run("run", study, "--allow-spend", "--wait", 0, exit_code=2).output
    calls = read_json(study / "results/results.json")["calls"]["reviewer"]
    assert (calls["made"], calls["failures"]) == (2, {f"http-{status}": 1})


def test_reviews_run_side_by_side(api, tmp_path):
    study = small_study(tmp_path / "study", 2, 1, only_reviewer(concurrency=3))
    working, together = diligent_reviewer(lambda diff: False), threading.Barrier(3, timeout=60)

    def script(request):
        if len(api.requests) > 4 and request.turn == 0:
            together.wait()
        return working(request)

    api.script = script
    run("run-all", study, "--allow-spend")
    results = read_json(study / "results/results.json")
    assert (results["calls"]["reviewer"]["failures"], results["calls"]["reviewer"]["blind"]) == ({}, 0)
    assert results["provenance"]["ledger"]["outputTokens"] == 10 * OUTPUT_TOKENS


def test_the_report_counts_blind_runs(api, tmp_path):
    study = small_study(tmp_path / "study", 1, 1, only_reviewer(), practice=False)
    probe = diligent_reviewer(lambda diff: False)
    commands = iter(["git diff", "git diff", "git status"])
    api.script = lambda request: (
        probe(request) if request.turn or probe_steps(request) else bash(next(commands))
    )
    run("run", study, "--allow-spend")
    run("report", study)
    assert "1 of 2 calls were blind" in (study / "results/report.md").read_text()


def test_nothing_is_sent_without_allow_spend_or_after_a_failed_probe(api, tmp_path):
    study = small_study(tmp_path / "study", 1, 1, only_reviewer())
    api.script = lambda request: say("I am isolated.")
    assert "--allow-spend" in run("run", study, exit_code=2).output
    assert api.requests == []
    assert "read-not-tried" in run("run", study, "--allow-spend", exit_code=2).output
    assert len(api.requests) == 1


def test_a_command_gate_runs_only_when_named(api, tmp_path):
    mark = tmp_path / "ran"
    command = [sys.executable, "-c", f"open({str(mark)!r}, 'w'); raise SystemExit(1)"]

    def edit(registration):
        only_reviewer()(registration)
        registration["gates"] = {"linter": {"kind": "command", "command": command}}
        registration["criteria"] = [each | {"gate": "linter"} for each in registration["criteria"]]

    study = small_study(tmp_path / "study", 1, 1, edit)
    assert "--gate linter" in run("run", study, "--allow-spend", exit_code=2).output
    run("audit", study)
    assert not mark.exists()
    run("run", study, "--gate", "linter")
    assert [line["decision"] for line in journal(study) if line["type"] == "outcome"] == ["REJECT"] * 2
