"""Whole processes, under kills, interrupts, rivals and a full disk."""

import resource
import signal
import subprocess
import sys
import threading
from collections import Counter
from decimal import Decimal

import pytest

from tests.support.cli import DRIFTGATE, run
from tests.support.fake_jev import noul
from tests.support.peers import ROOT
from tests.support.studies import journal, labels_by_state, only_jev, read_json, small_study


@pytest.fixture
def study(tmp_path, jev):
    return small_study(tmp_path / "study", edit=only_jev(jev.url), practice=False)


def start(study, **options):
    command = [*DRIFTGATE, "run", study, "--allow-spend"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)


def test_the_first_second_is_waited_out(study):
    run("run", study, "--allow-spend")
    assert read_json(study / "results/results.json")["provenance"]["excluded"] == []


def test_a_server_a_little_behind_is_waited_for_after_an_earlier_practice(tmp_path, jev):
    study = small_study(tmp_path / "study", edit=only_jev(jev.url))
    jev.ahead_seconds = -2
    run("run", study, "--practice", "--allow-spend")
    run("run", study, "--allow-spend")
    assert read_json(study / "results/results.json")["provenance"]["excluded"] == []


def test_two_hundred_kills_lose_nothing_and_repeat_nothing(tmp_path, jev):
    """Eight calls are in flight, at $0.25 each, and the cap allows fewer than the study needs."""

    def edit(registration):
        only_jev(jev.url, concurrency=8)(registration)
        registration["cost"]["jev"]["usdPerMillionInputTokens"] = 250
        registration["spendCap"]["usd"] = 12

    study = small_study(tmp_path / "study", 25, 25, edit)
    killer = subprocess.run(
        [sys.executable, "-m", "tests.support.killer", study, "200"], cwd=ROOT, capture_output=True, text=True
    )
    assert killer.returncode == 0, killer.stderr
    assert "dummy-key" not in killer.stdout + killer.stderr
    keys = [headers["Authorization"] for headers in jev.headers]
    corpus = labels_by_state(study)
    sent = Counter((key, state) for key, state in zip(keys, jev.states, strict=True) if state in corpus)
    assert set(sent.values()) == {1}

    cut_off = 0
    for copy in tmp_path.glob("copy-*"):
        run("audit", copy)
        results = read_json(copy / "results/results.json")
        assert results["partial"]["reason"].startswith("spend-cap")
        assert sum(key.endswith(copy.name) for key in keys) <= 48
        assert Decimal(results["provenance"]["ledger"]["totalUsd"]) == 12
        calls = results["calls"]["jev"]
        unfinished = calls["failures"].get("interrupted", 0)
        assert calls["made"] - unfinished <= sum(key.endswith(copy.name) for key, _ in sent) <= calls["made"]
        cut_off += unfinished
    assert cut_off > 0


def test_killed_after_three_then_at_once_then_resumed(study, jev):
    running = []

    def answer(body):
        if len(jev.requests) in (4, 5):
            running[-1].kill()
            running[-1].wait()
        return noul(0.9)

    jev.answer = answer
    for expected in (-signal.SIGKILL, -signal.SIGKILL, 0):
        running.append(start(study))
        running[-1].communicate()
        assert running[-1].returncode == expected
    assert jev.states[1:] == list(labels_by_state(study))
    assert read_json(study / "results/results.json")["calls"]["jev"]["failures"] == {"interrupted": 2}


@pytest.mark.parametrize("concurrency", [1, 3])
@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -signal.SIGTERM)])
def test_ctrl_c_lets_the_calls_in_flight_end(tmp_path, jev, concurrency, sent, status):
    study = small_study(tmp_path / "study", edit=only_jev(jev.url, concurrency=concurrency))

    def press_ctrl_c():
        process.send_signal(sent)
        next(line for line in process.stdout if "Stopping after the calls in flight" in line)
        process.terminate()

    corpus, together = labels_by_state(study), threading.Barrier(concurrency, press_ctrl_c, 60)
    jev.answer = lambda body: (body["state"] in corpus and together.wait(), noul(0.9))[-1]
    process = start(study, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    with process:
        assert process.wait() == status
    answers = [line["p"] for line in journal(study) if line["type"] == "outcome"]
    assert answers == [0.9] * len(jev.requests) == [0.9] * (1 + concurrency)


def test_a_second_runner_is_turned_away(study, jev):
    called, release = threading.Event(), threading.Event()
    jev.answer = lambda body: (called.set(), release.wait(), noul(0.9))[-1]
    with start(study) as first:
        try:
            assert called.wait(60)
            assert "holds its lock" in run("run", study, "--allow-spend", exit_code=2).output
        finally:
            release.set()
        first.communicate()
    assert (first.returncode, jev.states[1:]) == (0, list(labels_by_state(study)))


def test_a_write_that_fails_halfway_repeats_nothing(study, jev):
    with start(study, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))) as process:
        output = process.communicate()[0]
    assert (process.returncode, "Traceback" in output) == (2, False)
    assert 0 < len(jev.requests) < 5
    run("run", study, "--allow-spend")
    assert jev.states[1:] == list(labels_by_state(study))
    run("audit", study)


def test_a_full_disk_stops_the_run_before_a_paid_call(study, jev, tmp_path):
    unshare = ["unshare", "--map-root-user", "--mount"]
    if sys.platform != "linux" or subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace, for a small disk")
    (tmp_path / "disk").mkdir()
    script = (
        'mount -t tmpfs -o size=2m none disk && cp -r study disk && exec "$@" run disk/study --allow-spend'
    )
    process = subprocess.run(
        [*unshare, "sh", "-c", script, "sh", *DRIFTGATE], cwd=tmp_path, capture_output=True, text=True
    )
    assert (process.returncode, jev.requests) == (2, [])
    assert "the disk is too full" in process.stderr
