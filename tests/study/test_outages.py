"""A service's bad hour costs the calls in flight, and never decides a claim."""

import random
import time
from contextlib import closing

import pytest

from driftgate.records.chain import ChainFile
from driftgate.runs.pace import Pace
from tests.support.cli import run
from tests.support.fake_jev import noul
from tests.support.studies import journal, labels_by_state, only_jev, read_json, small_study

pytestmark = pytest.mark.usefixtures("no_waiting")

ITEMS = 12


def study_of(folder, jev, attempts=1, **settings):
    """A study, and the answers of an endpoint that is always right about it."""

    def edit(registration):
        only_jev(jev.url, **settings)(registration)
        registration["retryProtocol"]["turnedAwayMaxAttempts"] = attempts

    labels = labels_by_state(small_study(folder, ITEMS // 2, ITEMS // 2, edit))
    jev.answer = lambda body: noul(0.95 if labels.get(body["state"]) == "RED" else 0.05)
    return folder, jev.answer


def results(study):
    return read_json(study / "results/results.json")


def lost(study):
    return sum(results(study)["calls"]["jev"]["failures"].values())


def limited(seconds):
    return lambda handler: handler.reply(429, b"{}", Retry_After=seconds)


OUTAGES = {
    **{str(status): status for status in (400, 401, 402, 408, 429, 500, 524, 529)},
    "proxy-limit": 413,
    "error-with-status-200": {"error": {"code": 502, "message": "The provider is overloaded"}},
    "hang-up": lambda handler: None,
    "maintenance-page": lambda handler: handler.reply(200, b"<h1>Back soon</h1>"),
}


@pytest.mark.parametrize("outage", OUTAGES)
def test_a_long_outage_costs_one_item_and_pauses_the_run(tmp_path, jev, sleeps, outage):
    study, right = study_of(tmp_path, jev)
    jev.answer = lambda body: OUTAGES[outage] if len(jev.requests) > 4 else right(body)
    assert "paused" in run("run", study, "--allow-spend", exit_code=2).output
    assert sleeps[:4] == [1, 2, 4, 8] and sum(sleeps) <= 60
    run("run", study, "--allow-spend", exit_code=2)
    assert (results(study)["calls"]["jev"]["made"], results(study)["claim"]["refuted"]) == (4, None)
    jev.answer = right
    run("run", study, "--allow-spend")
    assert (lost(study), results(study)["partial"]) == (1, None)


def test_run_all_exits_2_when_it_pauses(tmp_path, jev):
    study, right = study_of(tmp_path, jev)
    jev.answer = lambda body: 529 if len(jev.requests) > 4 else right(body)
    assert "Audit passed" in run("run-all", study, "--allow-spend", "--wait", 0, exit_code=2).output


@pytest.mark.parametrize("first", [1, 5])
def test_a_short_outage_is_ridden_out(tmp_path, jev, sleeps, first):
    study, right = study_of(tmp_path, jev)
    jev.answer = lambda body: 529 if first <= len(jev.requests) < first + 4 else right(body)
    run("run", study, "--allow-spend")
    assert (lost(study), sleeps) == (int(first > 1), [1, 2, 4])


def test_an_outage_costs_at_most_the_calls_in_flight(tmp_path, jev):
    study, right = study_of(tmp_path, jev, concurrency=4)
    jev.answer = lambda body: 529 if len(jev.requests) > 3 else right(body)
    run("run", study, "--allow-spend", "--wait", 0, exit_code=2)
    assert 1 <= lost(study) <= 4
    run("audit", study)


@pytest.mark.parametrize(("attempts", "concurrency", "most"), [(1, 1, 5), (1, 4, 8), (5, 1, 1), (5, 4, 1)])
def test_a_service_that_answers_only_practice_items_pauses_the_run(
    tmp_path, jev, sleeps, attempts, concurrency, most
):
    study, right = study_of(tmp_path, jev, attempts, concurrency=concurrency)
    corpus = labels_by_state(study)
    jev.answer = lambda body: 503 if body["state"] in corpus else right(body)
    assert "fails on the others" in run("run", study, "--allow-spend", exit_code=2).output
    assert lost(study) <= most and sleeps[0] == 1 and sum(sleeps) <= 60
    run("audit", study)


def test_a_gate_that_really_fails_on_every_item_can_still_be_run_to_the_end(tmp_path, jev, sleeps):
    study, right = study_of(tmp_path, jev)
    corpus = labels_by_state(study)
    jev.answer = lambda body: 503 if body["state"] in corpus else right(body)
    for exit_code in (2, 2, 0):
        run("run", study, "--allow-spend", exit_code=exit_code)
    assert lost(study) == ITEMS


def test_items_that_are_really_too_large_do_not_pause_the_run(tmp_path, jev, sleeps):
    study, right = study_of(tmp_path, jev)
    corpus = labels_by_state(study)
    jev.answer = lambda body: 413 if body["state"] in corpus else right(body)
    run("run", study, "--allow-spend")
    assert (lost(study), sleeps) == (ITEMS, [])


@pytest.mark.parametrize("first", [1, 3])
def test_a_pause_quotes_the_service(tmp_path, jev, first):
    study, right = study_of(tmp_path, jev)
    jev.answer = lambda body: (
        right(body) if len(jev.requests) < first else lambda handler: handler.reply(402, b"Out of credit")
    )
    assert "Out of credit" in run("run", study, "--allow-spend", "--wait", 0, exit_code=2).output


def test_an_error_that_comes_with_status_200_is_a_call_turned_away(tmp_path, jev):
    study, right = study_of(tmp_path, jev, attempts=2)
    jev.answer = lambda body: OUTAGES["error-with-status-200"] if len(jev.requests) == 3 else right(body)
    run("run", study, "--allow-spend")
    assert lost(study) == 0
    run("audit", study)


def test_a_service_that_fails_every_other_call_is_not_taken_for_mended(tmp_path, jev, sleeps):
    study, right = study_of(tmp_path, jev)
    jev.answer = lambda body: right(body) if len(jev.requests) % 2 else 529
    run("run", study, "--allow-spend", exit_code=2)
    assert lost(study) == 2


def test_retry_after_is_honoured_and_the_pace_slows(tmp_path, jev):
    study, right = study_of(tmp_path, jev)
    times = []

    def answer(body):
        times.append(time.monotonic())
        return limited(1) if len(times) == 9 else right(body)

    jev.answer = answer
    run("run", study, "--allow-spend")
    assert times[9] - times[8] >= 1
    assert times[-1] - times[9] >= 0.1 * len(times[10:])
    assert lost(study) == 1


def test_a_wait_past_the_limit_pauses_at_once_and_does_not_bar_the_next_run(tmp_path, jev, sleeps):
    study, right = study_of(tmp_path, jev)
    jev.answer = lambda body: limited(3600) if len(jev.requests) == 3 else right(body)
    assert "a wait of 3600 s" in run("run", study, "--allow-spend", exit_code=2).output
    assert (len(jev.requests), sleeps) == (3, [])
    run("run", study, "--allow-spend")


@pytest.mark.parametrize(("allowed", "window"), [(20, 1), (5, 1), (60, 60), (500, 60)])
def test_the_pace_settles_below_a_rate_limit(allowed, window):
    pace, now, opened, used, turned_away = Pace(), 1000.0, 1000.0, 0, 0
    for _ in range(2000):
        now += pace.delay(now) + 0.002
        pace.note_start(now)
        if now - opened >= window:
            opened, used = now, 0
        used += 1
        if used <= allowed:
            pace.note_answer(now)
            continue
        turned_away += 1
        pace.slow_down(now, opened + window - now)
        now = opened + window
    assert turned_away <= 4
    assert now - 1000 < 2 * 2000 * window / allowed


@pytest.mark.parametrize("seed", range(5))
def test_limits_that_come_at_any_pace_do_not_bring_a_run_to_a_crawl(seed):
    pace, now, chance = Pace(), 1000.0, random.Random(seed)
    for _ in range(1000):
        now += pace.delay(now) + 0.002
        pace.note_start(now)
        if chance.random() < 0.05:
            pace.slow_down(now, 1)
            now += 1
        else:
            pace.note_answer(now)
    assert now - 1000 < 1000


@pytest.mark.parametrize("concurrency", [1, 4])
def test_where_it_is_registered_a_call_that_was_turned_away_is_made_again(tmp_path, jev, concurrency):
    study, right = study_of(tmp_path, jev, attempts=3, concurrency=concurrency)
    jev.answer = lambda body: 529 if len(jev.requests) > 4 else right(body)
    run("run", study, "--allow-spend", "--wait", 0, exit_code=2)
    assert lost(study) == 0 and results(study)["partial"]
    jev.answer = right
    run("run", study, "--allow-spend")
    again = [line for line in journal(study) if "attempt" in line]
    assert (lost(study), results(study)["claim"]["refuted"]) == (0, False)
    assert 1 <= len(again) == results(study)["provenance"]["gates"]["jev"]["madeAgain"] <= concurrency
    run("audit", study)


def test_attempts_are_bounded_and_a_bad_answer_gets_no_second_one(tmp_path, jev):
    study, right = study_of(tmp_path, jev, attempts=3)
    refused, garbled, *_ = labels_by_state(study)
    jev.answer = lambda body: {refused: 500, garbled: noul("maybe")}.get(body["state"]) or right(body)
    run("run", study, "--allow-spend")
    assert (jev.states.count(refused), jev.states.count(garbled), lost(study)) == (3, 1, 2)
    run("audit", study)


def test_an_amendment_does_not_reopen_a_failure_and_the_audit_notices_if_it_is(tmp_path, jev):
    study, right = study_of(tmp_path, jev)
    refused = next(iter(labels_by_state(study)))
    jev.answer = lambda body: 500 if body["state"] == refused else right(body)
    run("run", study, "--allow-spend")
    run("amend", study, "--set", "retryProtocol.turnedAwayMaxAttempts=3", "--reason", "Bad luck.")
    run("run", study, "--allow-spend")
    assert jev.states.count(refused) == 1

    run("run", study, "--practice", "--allow-spend")
    intent = next(line for line in journal(study) if line.get("mode") == "counted")
    with closing(ChainFile("journal", study / "results/journal.jsonl")) as file:
        file.append({name: intent[name] for name in intent.keys() - {"prev", "sha256"}} | {"attempt": 2})
    assert "was asked again" in run("audit", study, exit_code=1).output


def test_a_journal_past_the_file_limit_is_read(tmp_path, jev, monkeypatch):
    study, right = study_of(tmp_path / "study", jev)
    monkeypatch.setattr("driftgate.trees.paths.MAX_FILE_BYTES", 2**20)
    jev.answer = lambda body: right(body) | {"padding": "x" * 200_000}
    run("run-all", study, "--allow-spend")
    assert (study / "results/journal.jsonl").stat().st_size > 2 * 2**20
    run("pack", study, "--output", tmp_path / "study.tar")
    run("audit", tmp_path / "study.tar")
