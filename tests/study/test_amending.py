import functools
import json
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from driftgate.study import web
from driftgate.study.registration import publish as publishing
from driftgate.trees.git import git
from tests.support.cli import run
from tests.support.fake_jev import noul
from tests.support.studies import edit_json, only_jev, read_json, small_study

pytestmark = pytest.mark.usefixtures("no_waiting")


@pytest.fixture
def study(tmp_path, jev):
    return small_study(tmp_path / "study", edit=only_jev(jev.url))


def amend(study, setting, **expected):
    return run("amend", study, "--set", setting, "--reason", "A reason.", **expected).output


def provenance(study):
    return json.loads(run("score", study, "--json").stdout)["provenance"]


def log(study):
    return [json.loads(line) for line in (study / "registration-log.jsonl").read_bytes().splitlines()]


def test_a_key_in_an_endpoint_is_neither_registered_nor_amended_in(tmp_path, study, jev):
    url = f"{jev.url}?api-key=hunter2"
    run("new", tmp_path / "draft", "--from", study)
    edit_json(
        tmp_path / "draft/preregistration.json", lambda draft: draft["gates"]["jev"].update(endpoint=url)
    )
    refusals = (
        run("register", tmp_path / "draft", exit_code=2).output,
        amend(study, f"gates.jev.endpoint={url}", exit_code=2),
    )
    assert all("gates.jev: the endpoint holds a key" in each and "hunter2" not in each for each in refusals)
    assert not list(study.glob("amendment-*"))
    amend(study, f"gates.jev.endpoint={jev.url}?api-version=1")


def test_amending_a_gate_starts_a_marked_new_run(study, jev):
    run("run", study, "--allow-spend")
    assert "jev starts a new run" in amend(study, "gates.jev.model=jev-1.13.1")
    assert read_json(study / "results/results.json")["partial"]
    jev.answer = lambda body: noul(0.05)
    run("run", study, "--allow-spend")
    assert [request["model"] for request in jev.requests] == ["jev-1.13.0"] * 6 + ["jev-1.13.1"] * 6
    results = read_json(study / "results/results.json")
    assert results["primary"]["gates"]["jev"]["missedDrift"]["x"] == 3
    assert results["provenance"]["superseded"] == [{"gate": "jev", "series": 0, "calls": 5}]
    assert results["provenance"]["ledger"]["totalUsd"] == "0.002904"
    run("audit", study)


def test_a_call_is_judged_by_the_not_before_in_force_when_it_was_made(study, jev):
    run("run", study, "--allow-spend")
    amend(study, "spendCap.usd=7")
    amend(study, 'limits=["One more."]')
    run("run", study, "--allow-spend")
    record = provenance(study)
    assert (record["excluded"], record["gates"]["jev"]["calls"], len(jev.requests)) == ([], 5, 6)
    assert [each["changed"] for each in record["amendments"]] == [["spendCap.usd"], ["limits"]]
    assert read_json(study / "amendment-02.json")["parent"]["file"] == "amendment-01.json"
    run("audit", study)


def test_a_criterion_is_amended_by_its_id_or_position(study):
    settings = ["criteria.jev-missed-drift.threshold=0.2", "criteria.1.threshold=0.3", "criteria.2=null"]
    run("amend", study, *(f"--set={each}" for each in settings), "--reason", "A reason.")
    criteria = read_json(study / "amendment-01.json")["changes"]["criteria"]
    assert {each["id"]: each["threshold"] for each in criteria} == {
        "jev-missed-drift": 0.2,
        "jev-false-reject": 0.3,
    }


def test_one_run_has_one_price(study):
    price = "cost.jev.usdPerMillionInputTokens"
    amend(study, f"{price}=1")
    run("run", study, "--allow-spend")
    assert "one run has one price" in amend(study, f"{price}=9", exit_code=2)
    run("amend", study, "--set", f"{price}=9", "--set", "gates.jev.provider=Another", "--reason", "Moved.")
    assert "restarted jev; its 5 earlier" in run("audit", study).output


def test_publishing_gives_up_on_a_server_that_drips(study, jev, monkeypatch):
    monkeypatch.setattr(web, "_TIMEOUT_SECONDS", 0.05)
    monkeypatch.setattr(web, "_reply_or_problem", lambda *_: threading.Event().wait(0.5) or b"")
    amend(study, "retryProtocol.readinessGateMaxAttempts=1")
    assert "too slow" in run("publish", study, "--url", jev.url, exit_code=2).output


def test_the_goalposts_move_only_before_a_counted_call(study):
    amend(study, "decisionRules.decisionThreshold=0.6")
    run("run", study, "--allow-spend")
    assert "after a counted call" in amend(study, "decisionRules.decisionThreshold=0.99", exit_code=2)
    assert [path.name for path in study.glob("amendment-*")] == ["amendment-01.json"]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("rulesText=Anything goes.", "pinned"),
        ("spendCap.usd=100", "change nothing"),
        ("spendCap.usd=lots", "spendCap.usd: expected number"),
        ("spendCap.uds=5", "spendCap.uds"),
        ("gates.jev=null", "criteria[0].gate"),
        ("criteria.jev-missed.threshold=0.2", "jev-missed-drift"),
        ("spendCap", "FIELD=VALUE"),
    ],
)
def test_a_bad_amendment_is_refused(study, setting, message):
    assert message in amend(study, setting, exit_code=2)
    assert len(log(study)) == 1


def test_the_reviewer_agent_is_swapped_on_the_record(tmp_path):
    study = small_study(tmp_path / "study")
    run("amend", study, "--reviewer", "driftgate", "--reason", "No nina here.")
    assert read_json(study / "amendment-01.json")["changes"] == {"gates": {"reviewer": {"tool": "driftgate"}}}
    run("new", tmp_path / "copy", "--from", study)
    assert read_json(tmp_path / "copy/preregistration.json")["gates"]["reviewer"]["tool"] == "driftgate"


@pytest.fixture
def site(tmp_path):
    (tmp_path / "site").mkdir()
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield tmp_path / "site", f"http://127.0.0.1:{server.server_port}/preregistration.json"
        server.shutdown()


def test_publishing_is_tried_a_bounded_number_of_times_each_logged(study, site):
    folder, url = site
    (folder / "preregistration.json").write_bytes((study / "preregistration.json").read_bytes() + b" ")
    assert "after 10 attempts" in run("publish", study, "--url", url, "--wait", 0, exit_code=2).output
    assert [line["attempt"] for line in log(study)[1:]] == list(range(1, 11))
    assert "changed" in log(study)[-1]["outcome"]
    assert provenance(study)["published"] is False
    assert read_json(study / "results/results.json")["notBefore"] == log(study)[0]["at"]


def test_publishing_records_not_before_and_covers_amendments(study, site):
    folder, url = site
    (folder / "preregistration.json").write_bytes((study / "preregistration.json").read_bytes())
    run("publish", study, "--url", url)
    run("run", study, "--allow-spend")
    record = provenance(study)
    assert (record["published"], record["callsBeforePublication"]) == (True, 0)
    assert read_json(study / "results/results.json")["notBefore"] == log(study)[1]["at"]

    amend(study, "spendCap.usd=5")
    assert provenance(study)["published"] is False
    assert (
        "amendment-01.json: HTTP 404" in run("publish", study, "--url", url, "--wait", 0, exit_code=2).output
    )
    (folder / "amendment-01.json").write_bytes((study / "amendment-01.json").read_bytes())
    run("publish", study, "--url", url)
    run("audit", study)


def test_publishing_late_does_not_pass_for_publishing_first(study, site):
    folder, url = site
    run("run", study, "--allow-spend")
    (folder / "preregistration.json").write_bytes((study / "preregistration.json").read_bytes())
    run("publish", study, "--url", url)
    assert provenance(study)["callsBeforePublication"] == 5


def test_a_remote_branch_is_asked_not_remembered(study, tmp_path):
    git("init", "--bare", "remote.git", cwd=tmp_path)
    git("init", "--initial-branch", "main", cwd=tmp_path)
    git("remote", "add", "origin", str(tmp_path / "remote.git"), cwd=tmp_path)
    git("add", "study", cwd=tmp_path)
    git("commit", "--message", "Register", cwd=tmp_path)
    git("update-ref", "refs/remotes/origin/main", "HEAD", cwd=tmp_path)
    run("publish", study, "--ref", "origin/main", "--wait", 0, exit_code=2)
    git("push", "origin", "main", cwd=tmp_path)
    run("publish", study, "--ref", "origin/main")
    assert "origin/main of a remote with no public address" in provenance(study)["publication"]["where"]
    run("report", study)
    assert "no public address" in (study / "results/report.md").read_text()
    assert str(tmp_path) not in (study / "registration-log.jsonl").read_text()


def test_an_auditor_is_told_the_remote_and_the_commit_but_no_login(study, site, tmp_path):
    folder, url = site
    address = url.replace("preregistration.json", "remote.git")
    git("init", "--initial-branch", "main", cwd=tmp_path)
    git("add", "study", cwd=tmp_path)
    git("commit", "--message", "Register", cwd=tmp_path)
    git("clone", "--bare", ".", "site/remote.git", cwd=tmp_path)
    git("update-server-info", cwd=folder / "remote.git")
    git("remote", "add", "origin", address.replace("//", "//me:a-token@"), cwd=tmp_path)
    run("publish", study, "--ref", "origin/main", "--wait", 0)
    commit = git("rev-parse", "HEAD", cwd=tmp_path).decode().strip()
    assert f"look at git ref origin/main of {address}, commit {commit}." in run("audit", study).output


@pytest.mark.parametrize(
    ("remote", "shown"),
    [
        ("git@example.org:team/study.git", "example.org:team/study.git"),
        ("ssh://git@example.org:22/@team/study", "ssh://example.org:22/@team/study"),
        ("https://me:to@ken@example.org/study?token=1", "https://example.org/study"),
        ("file:///home/me/study", None),
        ("/home/me/a:b", None),
        ("../study.git", None),
        ("ext::relay --token 1 example.org", None),
    ],
)
def test_a_remote_is_named_without_logins_or_local_paths(remote, shown):
    assert publishing._public_address(remote) == shown


def test_a_late_amendment_does_not_hide_that_the_calls_were_made_in_public(study, site):
    folder, url = site
    (folder / "preregistration.json").write_bytes((study / "preregistration.json").read_bytes())
    assert "already published" not in run("publish", study, "--url", url).output
    assert f"Not looked at now: {url}.old" in run("publish", study, "--url", f"{url}.old").output
    run("run", study, "--allow-spend")
    amend(study, "spendCap.usd=5")
    assert f"look at {url}" in run("audit", study).output
    assert "no counted call was made under it" in run("score", study).output
    amend(study, "gates.jev.model=jev-1.13.1")
    run("run", study, "--allow-spend")
    assert "only its author vouches" in run("score", study).output


def test_a_wait_that_is_no_number_is_refused(finished):
    assert (
        "expected a number" in run("publish", finished, "--ref", "HEAD", "--wait", "nan", exit_code=2).output
    )


def test_removing_what_is_not_there_is_refused(tmp_path):
    study = small_study(tmp_path)
    change = "gates.jev.parameters.temperature=null"
    assert "`omit`" in run("amend", study, "--set", change, "--reason", "x", exit_code=2).stderr
