"""Calls in flight together, and gates that stop early."""

import csv
import json
import random
import shutil
import threading
from contextlib import closing, suppress
from decimal import Decimal
from functools import partial

import pytest

from driftgate.gates.gate import Answer, OverCap
from driftgate.records.chain import ChainFile
from driftgate.runs.executor import Executor, side_by_side
from driftgate.runs.ledger import Budget
from driftgate.scoring.sequential import in_order
from tests.support.cli import run
from tests.support.fake_jev import noul
from tests.support.generated import PYTHON_SHOP
from tests.support.repos import Repo
from tests.support.studies import journal, labels_by_state, only_jev, read_json, small_study

pytestmark = pytest.mark.usefixtures("no_waiting")


def results(study):
    return read_json(study / "results/results.json")


def most_in_flight(study):
    in_flight = most = 0
    for line in journal(study):
        in_flight += {"intent": 1, "outcome": -1}.get(line["type"], 0)
        most = max(most, in_flight)
    return most


def test_each_answer_finds_its_item_whatever_order_they_come_in(tmp_path, jev):
    study = small_study(tmp_path, 8, 8, only_jev(jev.url, concurrency=4))
    labels, together = labels_by_state(study), threading.Barrier(4, timeout=60)

    def answer(body):
        if body["state"] in labels:
            together.wait()
        return noul(0.95 if labels.get(body["state"]) == "RED" else 0.05)

    jev.answer = answer
    run("run-all", study, "--allow-spend")
    assert results(study)["primary"]["gates"]["jev"]["agreement"]["x"] == 16
    assert most_in_flight(study) == 4


def test_an_outcome_cannot_be_given_twice(tmp_path, jev):
    study = small_study(tmp_path, edit=only_jev(jev.url, concurrency=4))
    run("run", study, "--allow-spend")
    outcome = journal(study)[-1]
    with closing(ChainFile("journal", study / "results/journal.jsonl")) as file:
        file.append({name: outcome[name] for name in outcome.keys() - {"prev", "sha256"}})
    assert "an outcome with no intent" in run("audit", study, exit_code=1).output


def test_the_cap_holds_when_items_cost_far_more_than_the_practice_call(tmp_path, jev):
    def edit(registration):
        only_jev(jev.url, concurrency=16)(registration)
        registration["cost"]["jev"]["usdPerMillionInputTokens"] = 100
        registration["spendCap"]["usd"] = 0.5

    study = small_study(tmp_path, 15, 15, edit)
    corpus = labels_by_state(study)
    jev.answer = lambda body: noul(0.9, tokens=1000 if body["state"] in corpus else 10)
    assert "At the cap" in run("run", study, "--allow-spend").output
    assert Decimal(results(study)["provenance"]["ledger"]["totalUsd"]) == Decimal("0.401")
    run("audit", study)


def test_amending_the_concurrency_keeps_the_calls_made(tmp_path, jev):
    study = small_study(tmp_path, edit=only_jev(jev.url))
    run("run", study, "--allow-spend")
    run("amend", study, "--set", "gates.jev.concurrency=4", "--reason", "Sooner.")
    run("run", study, "--allow-spend")
    assert (len(jev.requests), results(study)["partial"]) == (6, None)


@pytest.mark.parametrize("seed", range(5))
def test_threads_that_share_an_executor_stay_under_its_cap(seed):
    chance = random.Random(seed)
    executor = Executor(Budget(Decimal(100), least_call_usd={"gate": Decimal(3)}))
    spent = []

    def task(cost):
        def make():
            threading.Event().wait(0.001)
            spent.append(cost)
            return Answer(cost_usd=cost)

        with suppress(OverCap):
            executor.call("gate", make, paid=True)
        return cost

    costs = [Decimal(chance.randint(1, 3)) for _ in range(100)]
    assert side_by_side([partial(task, cost) for cost in costs], 16) == costs
    assert 97 < sum(spent) == executor.ledger.total_usd <= 100


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    return Repo(tmp_path_factory.mktemp("shop") / "repo", PYTHON_SHOP).root


def sequential_study(folder, repo, jev, *options):
    gate = f"mine=systemone:jev-1.13.0@{jev.url}"
    run("new", folder, "--repo", repo, "--gates", gate, "--sequential", "--seed", 3, *options)
    run("register", folder)
    return folder


def asked(study):
    return [line["item"] for line in journal(study) if line.get("mode") == "counted"]


def test_a_gate_that_accepts_everything_is_refuted_within_forty_items(tmp_path, repo, jev):
    jev.answer = lambda body: noul(0.01)
    alone, together = (sequential_study(tmp_path / str(n), repo, jev, "--concurrency", n) for n in (1, 8))
    for study in (alone, together):
        run("run-all", study, "--allow-spend")
        made = asked(study)
        ids = [item["id"] for item in read_json(study / "manifest.json")["items"]]
        assert made == in_order(ids, 3)[: len(made)] and len(made) <= 40
        assert (results(study)["claim"]["refuted"], results(study)["partial"]) == (True, None)
        run("run", study, "--allow-spend")
        assert asked(study) == made
        assert json.loads(run("plan", study, "--json").stdout)["cost"]["gates"]["mine"]["calls"] == 0
    assert len(asked(alone)) == results(alone)["sequential"]["stops"]["mine"]
    assert results(together)["criteria"] == results(alone)["criteria"]
    with open(together / "results/items.csv") as file:
        counted = {row["id"] for row in csv.DictReader(file) if row["mine_p"] and not row["mine_after_stop"]}
    assert counted == set(asked(alone)) < set(asked(together))


def test_a_paused_sequential_run_decides_nothing_and_must_keep_the_order(tmp_path, repo, jev):
    study = sequential_study(tmp_path / "study", repo, jev, "--items", 40)
    jev.answer = lambda body: 529 if len(jev.requests) > 2 else noul(0.01)
    run("run-all", study, "--allow-spend", "--wait", 0, exit_code=2)
    assert results(study)["partial"] and results(study)["claim"]["refuted"] is None

    intent = next(line for line in journal(study) if line.get("mode") == "counted")
    last = in_order((item["id"] for item in read_json(study / "manifest.json")["items"]), 3)[-1]
    with closing(ChainFile("journal", study / "results/journal.jsonl")) as file:
        file.append({name: intent[name] for name in intent.keys() - {"prev", "sha256"}} | {"item": last})
    assert "out of the registered order" in run("audit", study, exit_code=1).output


def test_calls_that_were_taken_out_of_a_journal_and_made_again_leave_a_trace(tmp_path, jev):
    study = small_study(tmp_path, 3, 3, only_jev(jev.url))
    run("run", study, "--allow-spend")
    lines, dropped = journal(study), asked(study)[1]
    intent = next(line["sha256"] for line in lines if line.get("item") == dropped)
    shutil.rmtree(study / "results")
    (study / "results").mkdir()
    hashes = {}
    with closing(ChainFile("journal", study / "results/journal.jsonl")) as file:
        for line in (each for each in lines if intent not in (each["sha256"], each.get("intent"))):
            kept = {key: hashes.get(str(line[key]), line[key]) for key in line.keys() - {"prev", "sha256"}}
            hashes[line["sha256"]] = file.append(kept)["sha256"]
    run("run", study, "--allow-spend")
    assert asked(study)[-1] == dropped
    assert "out of the registered order" in run("audit", study, exit_code=1).output
