import json
import sys
from datetime import timedelta
from decimal import Decimal

import pytest

from driftgate.gates.gate import Answer, Gate
from driftgate.runs import clock
from driftgate.runs.lock import locked
from tests.support.cli import run
from tests.support.fake_jev import KEY, noul
from tests.support.studies import journal, labels_by_state, only_jev, read_json, small_study

pytestmark = pytest.mark.usefixtures("no_waiting")


def results(folder):
    return json.loads(run("score", folder, "--json").stdout)


def intents(folder, mode="counted"):
    return [line for line in journal(folder) if line["type"] == "intent" and line["mode"] == mode]


@pytest.fixture
def study(tmp_path, jev):
    return small_study(tmp_path / "study", edit=only_jev(jev.url))


def test_one_practice_call_then_each_item_once_in_id_order(study, jev):
    run("run", study, "--allow-spend")
    run("run", study, "--allow-spend")
    states = [item["state"] for item in read_json(study / "inputs.json")["items"]]
    assert jev.states[1:] == states
    assert jev.states[0] not in states
    ledger = results(study)["provenance"]["ledger"]
    assert Decimal(ledger["totalUsd"]) == 6 * Decimal("0.000242")
    assert not any(KEY.encode() in path.read_bytes() for path in study.rglob("*") if path.is_file())


def test_the_intent_is_on_disk_before_the_call_leaves(study, jev):
    seen = []
    jev.answer = lambda body: seen.append(journal(study)[-1]["type"]) or noul(0.5)
    run("run", study, "--allow-spend")
    assert seen == ["intent"] * 6


def test_nothing_is_sent_without_allow_spend(study, jev):
    assert "--allow-spend" in run("run", study, exit_code=2).output
    assert "--allow-spend" in run("run-all", study).output
    assert jev.requests == []
    assert results(study)["claim"]["refuted"] is None


def test_a_missing_key_burns_no_item(study, jev, monkeypatch):
    monkeypatch.delenv("JEV_AI_API_KEY")
    assert "JEV_AI_API_KEY is not set" in run("run", study, "--allow-spend", exit_code=2).output
    assert (jev.requests, journal(study)) == ([], [])


def test_a_wrong_key_burns_no_item(study, jev):
    jev.answer = lambda body: 401
    assert "http-401" in run("run", study, "--allow-spend", exit_code=2).output
    assert intents(study) == []
    jev.answer = lambda body: noul(0.9)
    run("run", study, "--allow-spend")
    assert results(study)["primary"]["gates"]["jev"]["abstentionRate"]["all"]["x"] == 0


def test_a_practice_call_of_yesterday_does_not_vouch_for_todays_key(study, jev, monkeypatch):
    run("run", study, "--practice", "--allow-spend")
    tomorrow = clock.now() + timedelta(days=1)
    monkeypatch.setattr(clock, "now", lambda: tomorrow)
    jev.answer = lambda body: 401
    run("run", study, "--allow-spend", exit_code=2)
    assert intents(study) == []


def unpriced_study(folder, endpoint):
    def edit(registration):
        only_jev(endpoint)(registration)
        del registration["cost"]["jev"]

    return small_study(folder, edit=edit)


@pytest.mark.parametrize(
    "endpoint", ["https://jev-ai.pro/api/v1/systemone", "https://models.example/v1/systemone"]
)
@pytest.mark.parametrize(
    ("price", "spent"),
    [("spendCap.leastCallUsd.jev=1", "$6.0000"), ("cost.jev.usdPerMillionInputTokens=0", "$0.0000")],
)
def test_a_hosted_gate_with_no_price_is_refused_before_any_call(tmp_path, jev, endpoint, price, spent):
    study = unpriced_study(tmp_path / "study", endpoint)
    arguments = ("run", study, "--allow-spend", "--endpoint", f"jev={jev.url}")
    assert "the cap could not hold" in run(*arguments, exit_code=2).output
    assert jev.requests == []
    run("amend", study, "--set", price, "--reason", "At most.")
    assert f"Ledger: {spent}" in run(*arguments).output
    assert len(intents(study)) == 5


def test_a_paid_command_needs_a_price_and_pauses_when_it_keeps_failing(tmp_path):
    calls = tmp_path / "calls"
    # It works for the practice item and one more.
    program = f"f = open({str(calls)!r}, 'a'); f.write('.'); raise SystemExit(7 * (f.tell() > 2))"

    def edit(registration):
        only_jev("")(registration)
        registration["gates"]["jev"] = {
            "kind": "command",
            "command": [sys.executable, "-c", program],
            "paid": True,
        }
        del registration["cost"]["jev"]

    study = small_study(tmp_path / "study", edit=edit)
    arguments = ("run", study, "--gate", "jev", "--allow-spend", "--wait", 0)
    assert "has no price" in run(*arguments, exit_code=2).output
    assert not calls.exists()
    run("amend", study, "--set", "spendCap.leastCallUsd.jev=0", "--reason", "It is on a flat rate.")
    assert "paused" in run(*arguments, exit_code=2).output
    assert results(study)["calls"]["jev"]["failures"] == {"exit-7": 1}


def test_a_price_is_no_use_if_the_replies_count_no_tokens(study, jev):
    jev.answer = lambda body: noul(0.9) | {"usage": {}}
    assert "the cap could not hold" in run("run", study, "--allow-spend", exit_code=2).output
    assert intents(study) == []


def test_a_study_with_no_practice_item_gets_a_built_in_one(tmp_path, jev):
    study = small_study(tmp_path / "study", edit=only_jev(jev.url), practice=False)
    jev.answer = lambda body: 401
    run("run", study, "--allow-spend", exit_code=2)
    assert (len(jev.requests), intents(study)) == (1, [])
    run("audit", study)


def test_why_a_gate_waits_is_recorded_once_until_it_runs(study, jev):
    run("run", study, exit_code=2)
    assert journal(study) == []
    run("run", study, "--practice", "--allow-spend")
    practised = len(journal(study))
    for _ in range(2):
        run("run", study, exit_code=2)
    assert len(journal(study)) == practised + 1
    assert "--allow-spend" in results(study)["provenance"]["gates"]["jev"]["waiting"]["remedy"]
    run("run", study, "--allow-spend")
    assert "waiting" not in results(study)["provenance"]["gates"]["jev"]


def test_a_key_in_an_endpoint_stays_out_of_the_records(study, jev):
    run("run", study, "--allow-spend", "--endpoint", f"jev={jev.url}?key={KEY}")
    assert results(study)["provenance"]["gates"]["jev"]["identities"][0]["endpoint"].endswith("?key=[key]")
    assert KEY not in json.dumps(journal(study))


def test_practice_is_uncounted_but_on_the_ledger(study, jev):
    assert "p001: p = 0.95" in run("run", study, "--practice", "--allow-spend").output
    scored = results(study)
    assert scored["provenance"]["gates"]["jev"]["calls"] == 0
    assert Decimal(scored["provenance"]["ledger"]["totalUsd"]) == 3 * Decimal("0.000242")
    run("run", study, "--allow-spend")
    assert (len(intents(study, "practice")), len(intents(study))) == (3, 5)


def test_practice_finds_clock_skew(study, jev):
    jev.ahead_seconds = -3600
    assert "clock skew" in run("run", study, "--allow-spend", exit_code=2).output
    assert intents(study) == []


def test_a_call_dated_before_not_before_is_excluded_and_reported(study, jev):
    def answer(body):
        jev.ahead_seconds = -3600 if len(jev.requests) == 3 else 2
        return noul(0.9)

    jev.answer = answer
    run("run", study, "--allow-spend")
    scored = results(study)
    assert [each["item"] for each in scored["provenance"]["excluded"]] == [intents(study)[1]["item"]]
    assert scored["primary"]["gates"]["jev"]["abstentionRate"]["all"]["x"] == 1
    assert "The clock rule excludes" in run("audit", study).output


def test_a_clock_set_back_makes_no_call(study, jev, monkeypatch):
    earlier = clock.now() - timedelta(hours=1)
    monkeypatch.setattr(clock, "now", lambda: earlier)
    assert "Set the clock" in run("run", study, "--allow-spend", exit_code=2).output
    assert jev.requests == []


def test_failures_count_against_the_gate(tmp_path, jev, sleeps):
    study = small_study(tmp_path / "study", 10, 0, only_jev(jev.url))
    failing = list(labels_by_state(study))[:4]
    jev.answer = lambda body: 500 if body["state"] in failing else noul(0.5)
    run("run", study, "--allow-spend")
    gate = results(study)["primary"]["gates"]["jev"]
    assert (gate["missedDrift"]["x"], gate["missedDrift"]["n"]) == (4, 10)
    assert (gate["decidedOnly"]["missedDrift"]["x"], gate["decidedOnly"]["missedDrift"]["n"]) == (0, 6)
    assert [jev.states.count(state) for state in failing] == [1] * 4


def dear_study(folder, jev):
    """A practice call and five items at $0.30 a call, under a cap of $1.30."""

    def edit(registration):
        only_jev(jev.url)(registration)
        registration["cost"]["jev"]["usdPerMillionInputTokens"] = 300
        registration["spendCap"]["usd"] = 1.3

    return small_study(folder, edit=edit, practice=False)


def cut_journal(study, lines):
    """As a kill leaves it: that many lines, and no results."""
    path = study / "results/journal.jsonl"
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:lines]))
    (study / "results/results.json").unlink()


def test_the_cap_survives_resumption(tmp_path, jev):
    study = dear_study(tmp_path / "study", jev)
    run("run", study, "--allow-spend")
    cut_journal(study, 7)
    jev.requests.clear()
    for _ in range(2):
        assert "would pass the cap" in run("run", study, "--allow-spend").output
    scored = results(study)
    assert len(jev.requests) == 1
    assert Decimal(scored["provenance"]["ledger"]["totalUsd"]) == Decimal("1.20")
    assert scored["partial"]["reason"].startswith("spend-cap")
    assert {each["state"] for each in scored["criteria"]} == {None}
    run("audit", study)

    run("amend", study, "--set", "spendCap.usd=1.8", "--reason", "Exactly enough.")
    run("run", study, "--allow-spend")
    assert results(study)["partial"] is None
    run("audit", study)


def test_the_summary_of_a_whole_run_names_a_gate_that_the_cap_stopped(tmp_path, jev):
    summary = run("run-all", dear_study(tmp_path / "study", jev), "--allow-spend").stdout
    assert "study: the claim is undecided; stopped: jev; the audit passed.\nNext: see above why" in summary


@pytest.mark.parametrize(
    ("limit", "verdict"), [(0.1, "is not refuted, but not established"), (0.9, "stands")]
)
def test_the_summary_of_a_whole_run_gives_the_verdict_of_the_report(tmp_path, jev, limit, verdict):
    def edit(registration):
        only_jev("http://127.0.0.1:9/registered")(registration)
        registration["criteria"] = [each | {"threshold": limit} for each in registration["criteria"][:2]]

    study = small_study(tmp_path / "study", edit=edit)
    labels = labels_by_state(study)
    jev.answer = lambda body: noul(0.99 if labels.get(body["state"]) == "RED" else 0.01)
    summary = run("run-all", study, "--allow-spend", "--endpoint", f"jev={jev.url}").stdout
    assert f"The claim {verdict}:" in (study / "results/report.md").read_text()
    assert f"study: the claim {verdict}; a stand-in answered for jev; the audit passed." in summary


def test_an_unfinished_call_abstains_and_its_cost_is_reserved(tmp_path, jev):
    study = dear_study(tmp_path / "study", jev)
    run("run", study, "--allow-spend")
    cut_journal(study, 6)
    run("run", study, "--allow-spend")
    scored = results(study)
    assert jev.states[4:] == [jev.states[3]]
    assert Decimal(scored["provenance"]["ledger"]["reservedUsd"]) == Decimal("0.30")
    assert scored["calls"]["jev"]["failures"] == {"interrupted": 1}


@pytest.mark.parametrize(
    "name", ["rules.txt", "preregistration.json", "corpus/c001.patch", "practice/p001.patch"]
)
def test_a_changed_pin_stops_the_run_before_any_call(study, jev, name):
    (study / name).write_bytes((study / name).read_bytes() + b"\n")
    assert name in run("run", study, "--allow-spend", exit_code=1).output
    assert jev.requests == []


def test_a_torn_last_line_is_recovered_on_the_record(study, jev):
    run("run", study, "--allow-spend")
    cut_journal(study, 5)
    with (study / "results/journal.jsonl").open("ab") as file:
        file.write(b'{"prev":"ab')
    assert "torn line" in run("audit", study).output
    run("run", study, "--allow-spend")
    assert journal(study)[5]["droppedBytes"] == 11
    assert results(study)["partial"] is None
    run("audit", study)


@pytest.mark.parametrize("damage", [lambda data: data.replace(b'"p":0.95', b'"p":0.05', 1), lambda data: b""])
def test_a_damaged_or_emptied_journal_is_refused(study, jev, damage):
    run("run", study, "--allow-spend")
    path = study / "results/journal.jsonl"
    path.write_bytes(damaged := damage(path.read_bytes()))
    for command in (["run", "--allow-spend"], ["score"], ["audit"]):
        assert "journal.jsonl" in run(*command, study, exit_code=1).output
    assert (len(jev.requests), path.read_bytes()) == (6, damaged)


def test_one_lock_for_each_study(study, jev):
    with locked(study):
        assert "holds its lock" in run("run", study, "--allow-spend", exit_code=2).output
    assert jev.requests == []


def test_results_are_never_written_through_a_link(study, tmp_path):
    (study / "results").rename(tmp_path / "outside")
    (study / "results").symlink_to(tmp_path / "outside")
    for command in (["run", "--allow-spend"], ["report"]):
        assert "symbolic link" in run(*command, study, exit_code=2).output
    assert [path.name for path in (tmp_path / "outside").iterdir()] in ([], [".lock"])


class Scripted(Gate):
    def __init__(self, failures, probe_failure=None):
        self.failures, self.probe_failure = iter(failures), probe_failure

    def prepare(self, changes):
        return {}

    def probe(self):
        return lambda: Answer(failure=self.probe_failure)

    def judge(self, change):
        if change.diff in self.practice:
            return Answer(decision="ACCEPT")
        return Answer(failure=next(self.failures, "no-verdict"))


def run_reviewer(study, gate, monkeypatch, **expected):
    gate.practice = {path.read_text() for path in study.glob("practice/*")}
    monkeypatch.setattr("driftgate.study.running.run.create_gate", lambda *_: gate)
    return run("run", study, "--gate", "reviewer", **expected).output


@pytest.mark.parametrize(
    ("timeouts", "calls"), [([0, 1, 2], 10), ([0, 1], 15), ([0, 1, 11], 12), (range(9), 10)]
)
def test_the_hang_stop(tmp_path, monkeypatch, timeouts, calls):
    study = small_study(tmp_path / "study")
    for _ in range(2):
        gate = Scripted("timeout" if number in timeouts else "no-verdict" for number in range(15))
        run_reviewer(study, gate, monkeypatch)
        assert len(intents(study)) == calls
    stops = results(study)["provenance"]["stops"]
    assert [stop["reason"] for stop in stops] == ["hang-stop"] * (calls < 15)


def test_the_probe_rides_out_a_short_overload(tmp_path, monkeypatch, sleeps):
    study, gate = small_study(tmp_path / "study"), Scripted([])
    answers = iter([Answer(failure="http-529"), Answer(failure="http-529"), Answer()])
    gate.probe = lambda: lambda: next(answers)
    run_reviewer(study, gate, monkeypatch)
    assert (len(intents(study, "probe")), len(intents(study)), sleeps) == (3, 15, [1])


def test_a_leaked_canary_blocks_the_gate_until_it_is_amended(tmp_path, monkeypatch):
    study = small_study(tmp_path / "study")
    assert "http-401" in run_reviewer(study, Scripted([], "http-401"), monkeypatch, exit_code=2)
    for gate in (Scripted([], "canary-leaked"), Scripted([])):
        assert "read the canary" in run_reviewer(study, gate, monkeypatch, exit_code=2)
    assert (len(intents(study, "probe")), intents(study)) == (2, [])
    run("amend", study, "--set", "gates.reviewer.role=now isolated", "--reason", "The sandbox was mended.")
    run_reviewer(study, Scripted([]), monkeypatch)
    assert len(intents(study)) == 15
