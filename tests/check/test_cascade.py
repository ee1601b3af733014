"""Prose rules, against a System One server on loopback and the real reviewer client."""

import json
import os
import re
import tomllib
from contextlib import chdir, contextmanager
from decimal import Decimal

import pytest

from driftgate.bundled import EXPERIMENTS
from driftgate.check.prose.cascade_writing import cascade_table, paired_gates, table_text
from tests.support.claude import diligent_reviewer, scripted_client
from tests.support.cli import run
from tests.support.fake_jev import KEY, FakeJev
from tests.support.fake_jev import noul as reply_about_q
from tests.support.laya import tiny_repository, tiny_settings
from tests.support.messages_api import TURN_COST, bash, say, turns, use
from tests.support.shop import BAD_IMPORT, RULES, check, found, refusal
from tests.support.studies import journal, small_study

HANDLER = "src/http/orders.ts"
PROSE = """
[[rule]]
id = "thin-handlers"
in = ["src/http/**"]
text = "Handlers hold no business logic."

[[rule]]
id = "plain-sql"
in = ["src/infra/**"]
text = "Queries are plain SQL."
"""
SECRET = "ghp_" + "a1B2" * 9
SPEND = "--allow-spend"


def noul(p, **fields):
    """The answer to a study's one question, and to the first of a check's."""
    reply = reply_about_q(p, **fields)
    return reply | {"answers": dict.fromkeys(("q", "q1"), reply["answers"]["q"])}


def table_of(registration, typed, reviewer=None, **thresholds):
    settings, price = paired_gates(registration, typed, reviewer)
    return table_text({"study": "ab" * 32, **cascade_table(settings | thresholds, price)})


@pytest.fixture(autouse=True)
def no_cache(tmp_path, monkeypatch):
    """These tests change what the same model answers. A folder in the cache's place keeps nothing."""
    (tmp_path / "cache/answers.sqlite").mkdir(parents=True)
    monkeypatch.setenv("DRIFTGATE_CACHE", str(tmp_path / "cache"))


def configure(repo, url, top="", reviewer=None):
    typed = (
        f'[cascade.typed]\nendpoint = "{url}"\nmodel = "jev-1.13.0"\nusd_per_million_input_tokens = 0.25\n'
    )
    table = f"[cascade]\n{top}\n{typed}" + ("" if reviewer is None else f"[cascade.reviewer]\n{reviewer}\n")
    repo.commit({"driftgate.toml": RULES + PROSE + table})
    repo.write({HANDLER: "const discount = total * 0.9;\n"})


@pytest.fixture
def jev(repo, monkeypatch):
    monkeypatch.setenv("JEV_AI_API_KEY", KEY)
    with FakeJev(lambda body: noul(0.1)) as server:
        configure(repo, server.url)
        yield server


@pytest.fixture
def both(tmp_path):
    """Both servers, with the typed gate unsure."""

    @contextmanager
    def start(script):
        with scripted_client(tmp_path, script) as api, FakeJev(lambda body: noul(0.5)) as jev:
            os.environ["JEV_AI_API_KEY"] = KEY  # `scripted_client` puts the environment back
            yield jev, api

    return start


def test_only_the_rule_whose_files_changed_is_asked_and_only_about_those_files(repo, jev):
    repo.write({"src/domain/order.ts": "// not a handler\n"})
    document = check(repo.root, SPEND)
    [state], [question] = jev.states, jev.requests[0]["questions"].values()
    assert question["instructions"].endswith("Handlers hold no business logic.")
    assert "+const discount" in state
    assert "not a handler" not in state
    assert [(each["rule"], each["status"]) for each in document["prose"]] == [("thin-handlers", "pass")]
    assert Decimal(document["cascade"]["ledger"]["totalUsd"]) == Decimal("0.00025")


def test_a_confident_rejection_is_a_violation(repo, jev):
    jev.answer = lambda body: noul(0.9)
    [violation] = check(repo.root, SPEND, exit_code=1)["violations"]
    assert (violation["rule"], violation["path"], violation["line"]) == ("thin-handlers", HANDLER, 1)
    assert "Handlers hold no business logic." in violation["message"]


def test_a_line_where_only_a_secret_changed_is_still_judged(repo, jev):
    repo.commit({HANDLER: 'const token = "kept-one";\nconst password = "old-one";\n'})
    repo.write({HANDLER: 'const token = "kept-one";\nconst password = "new-one";\n'})
    check(repo.root, SPEND)
    assert jev.states[0].endswith(
        ' const token = "MASKED";\n-const password = "MASKED";\n+const password = "MASKED2";\n'
    )


def test_odd_files_are_shown_as_text(repo, jev):
    repo.write({"src/http/\udce9.ts": b"// \0\0\0\xe9\nhidden();\n", "src/http/logo.png": b"\0\1\xff"})
    (repo.root / "src/http/link").symlink_to("\udce9.ts")
    check(repo.root, SPEND)
    assert all(text in "".join(jev.states) for text in ("+hidden();", "+binary file of 3 bytes", "+\\xe9.ts"))


def test_a_moved_file_stays_under_its_prose_rule(repo, jev):
    repo.commit({HANDLER: "one\ntwo\nthree\n"})
    repo.write({HANDLER: None, "src/web/orders.ts": "one\ntwo\nthree\ndiscount\n"})
    jev.answer = lambda body: noul(0.99)
    assert found(repo.root, SPEND) == ["src/web/orders.ts:4"]


def test_the_agent_hook_asks_only_at_a_stop_and_only_with_leave(repo, jev):
    jev.answer = lambda body: noul(0.99)
    edit, stop = (
        json.dumps({"hook_event_name": name, "cwd": str(repo.root)}) for name in ("PostToolUse", "Stop")
    )
    run("hook", SPEND, input=edit)
    run("hook", input=stop)
    assert jev.requests == []
    assert "[thin-handlers]" in run("hook", SPEND, input=stop, exit_code=2).stderr


def test_nothing_is_sent_without_leave_or_need(repo, jev):
    assert SPEND in refusal(repo.root)
    assert check(repo.root, "--exact-only", SPEND)["prose"][0]["status"] == "skipped"
    repo.write({"src/domain/order.ts": BAD_IMPORT})
    assert found(repo.root, SPEND) == ["src/domain/order.ts:1"]
    repo.commit()
    repo.write({"README": "no rule governs this"})
    (repo.root / HANDLER).chmod(0o755)
    assert check(repo.root)["prose"] == []
    assert jev.requests == []


def test_a_prose_rule_without_a_cascade_is_never_a_pass(repo):
    repo.commit({"driftgate.toml": RULES + PROSE})
    repo.write({HANDLER: "// changed\n"})
    assert "thin-handlers" in refusal(repo.root, SPEND)
    assert len(check(repo.root, "--all", exit_code=2)["errors"]) == 2
    check(repo.root, "--all", "--exact-only")


@pytest.mark.parametrize("reply", [noul(0.11), noul(True), noul("0.01"), noul(0.01, model="other"), 500])
def test_without_a_reviewer_what_the_typed_gate_leaves_is_an_error(repo, jev, reply):
    jev.answer = lambda body: reply
    assert "did not decide" in refusal(repo.root, SPEND)


def test_a_hunk_that_cannot_fit_is_named_as_the_cause(repo, jev):
    repo.write({"src/http/large.ts": "export const a = 1;" * 2000})
    assert "a hunk is over 32,000 bytes" in refusal(repo.root, "--allow-spend")


@pytest.mark.parametrize("limit", [32_000, 9_000])
def test_with_no_reviewer_a_long_new_file_is_judged_in_pieces(repo, jev, limit):
    lines = [f"const line{number} = 0;\n" for number in range(1, 2001)]
    repo.write({HANDLER: "".join(lines)})
    jev.answer = lambda body: 413 if len(body["state"]) > limit else noul(float("line1500 " in body["state"]))
    [violation] = check(repo.root, SPEND, exit_code=1)["violations"]
    first, last = map(int, re.search(r"lines (\d+) to (\d+)", violation["message"]).groups())
    assert 1000 <= first <= 1500 <= last
    judged = added_lines(state for state in jev.states if len(state) <= limit)
    assert sorted(judged) == sorted(f"+{line}" for line in lines)


def test_a_secret_in_a_utf16_file_is_masked_whatever_else_it_holds(repo, jev):
    before, after = (f'# 上\r\n$password = "hunter{n}"\r\n'.encode("utf-16") for n in (1, 2))
    repo.commit({"src/http/deploy.ps1": before})
    repo.write({"src/http/deploy.ps1": after})
    check(repo.root, "--allow-spend")
    assert '+$password = "MASKED2"' in jev.states[0]


def test_a_missing_key_is_named(repo, jev, monkeypatch):
    monkeypatch.delenv("JEV_AI_API_KEY")
    table = f'[cascade.typed]\nendpoint = "{jev.url}"\nmodel = "m"\nkey_variable = "JEV_AI_API_KEY"\n'
    repo.commit({"driftgate.toml": RULES + PROSE + table})
    repo.write({HANDLER: "// changed\n"})
    assert "JEV_AI_API_KEY" in refusal(repo.root, SPEND)


def large_change(repo, url, top):
    """Returns the lines that it adds: ten hunks in each of three files."""
    lines = [f"const line{number} = 0;\n" for number in range(100)]
    configure(repo, url, top)
    repo.commit({f"src/http/{name}.ts": "".join(lines) for name in "abc"})
    added = []
    for name in "abc":
        edited = [
            line.replace("= 0", f"= '{name}'") if at % 10 == 5 else line for at, line in enumerate(lines)
        ]
        repo.write({f"src/http/{name}.ts": "".join(edited)})
        added += [f"+{line}" for line in edited if line not in lines]
    return added


def added_lines(states):
    return [line for state in states for line in state.splitlines(keepends=True) if line.startswith("+const")]


def test_a_large_diff_is_split_and_never_cut(repo, jev):
    added = large_change(repo, jev.url, "max_state_bytes = 1000")
    check(repo.root, SPEND)
    assert sorted(added_lines(jev.states)) == sorted(added)
    assert all(len(state.encode()) <= 1000 and "\n+++ b/src/http/" in state for state in jev.states)
    jev.answer = lambda body: noul(0.99 if "line95 = 'c'" in body["state"] else 0.01)
    assert found(repo.root, SPEND) == ["src/http/c.ts:96"]


def too_many_tokens(handler):
    handler.reply(400, b'{"error": {"code": "max_tokens_exceeded"}}')


@pytest.mark.parametrize("refused", [413, too_many_tokens])
def test_a_part_that_the_model_refuses_is_split_again(repo, jev, refused):
    added = large_change(repo, jev.url, "")
    jev.answer = lambda body: refused if len(body["state"]) > 1000 else noul(0.01)
    check(repo.root, SPEND)
    assert sorted(added_lines(state for state in jev.states if len(state) <= 1000)) == sorted(added)


def test_the_cap_stops_the_calls_and_the_rest_does_not_pass(repo, jev):
    large_change(repo, jev.url, "max_state_bytes = 1000\nmax_spend_usd = 0.0006")
    assert "spend cap" in refusal(repo.root, SPEND)
    assert len(jev.requests) == 2


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("[cascade]\nmax_spend = 1\n[cascade.reviewer]", 'Did you mean "max_spend_usd"'),
        ("[cascade]\nconfidence_threshold = 90\n[cascade.reviewer]", "a number from 0.5 to 1"),
        ("[cascade]\nmax_spend_usd = nan\n[cascade.reviewer]", "a number from 0"),
        ("[cascade]\nmax_spend_usd = 1", "needs a [cascade.typed]"),
        ("[cascade.typed]", "cascade.typed.model"),
        ('[cascade.typed]\nkind = "command"', "cascade.typed.kind"),
        ("[cascade.reviewer]\nclientVersion = '2.1.280'", 'Did you mean "client_version"'),
        ("[cascade.reviewer]\neffort = 'great'", "effort"),
    ],
)
def test_a_wrong_table_is_refused(repo, table, message):
    repo.commit({"driftgate.toml": RULES + PROSE + table})
    repo.write({HANDLER: "// changed\n"})
    assert message in refusal(repo.root, SPEND)


def test_the_table_printed_from_a_study_runs_and_names_the_study(repo, jev):
    registration = json.loads((EXPERIMENTS / "jev-gate/preregistration.json").read_bytes())
    table = table_of(registration, "jev", "reviewer", confidenceThreshold=0.8)
    assert (
        tomllib.loads(table)["cascade"]["reviewer"]["prompt"] == registration["gates"]["reviewer"]["prompt"]
    )
    repo.commit({"driftgate.toml": RULES + PROSE + table})
    repo.write({HANDLER: "// changed\n"})
    jev.answer = lambda body: noul(0.2)
    with chdir(repo.root):
        text = run("check", SPEND, "--endpoint", f"typed={jev.url}").stdout
    assert "1 model call, $0.0002 of $2.00; thresholds from study abababababab." in text


def test_the_reviewer_gets_only_what_the_typed_gate_left_and_no_secret(repo, both):
    steps = [bash("git diff"), use("Grep", pattern="ghp_|hunter|settled", path=".", output_mode="content")]
    with both(turns(steps, say("Discounts are business logic.\nVERDICT: REJECTED"))) as (jev, api):
        repo.write({"settings.env": "DB_PASSWORD=hunter2\n", "store.p12": b"\0\1\2\xffhunter2"})
        configure(repo, jev.url, "max_state_bytes = 600", reviewer="")
        too_large = f"const token = '{SECRET}';\n" + "// padding\n" * 80
        repo.write({HANDLER: f"settled('{SECRET}');\n", "src/http/pay.ts": too_large})
        jev.answer = lambda body: noul(0.01)
        [violation] = check(repo.root, SPEND, exit_code=1)["violations"]
    assert violation["path"] == "src/http/pay.ts"
    assert "Discounts are business logic." in violation["message"]
    diff, search = api.requests[-1].tool_results
    assert "+const token = 'MASKED';" in diff
    assert "settled" not in diff
    assert "settled('MASKED')" in search
    assert all(secret not in api.everything_sent + "".join(jev.states) for secret in (SECRET, "hunter2"))


@pytest.mark.parametrize(
    ("replies", "exit_code", "reason"),
    [
        ([bash("git diff"), say("VERDICT: APPROVED")], 0, ""),
        (
            [bash("git diff"), say("VERDICT: APPROVED?\nOn second thoughts:\nVERDICT: REJECTED")],
            2,
            "both verdicts",
        ),
        ([bash("git diff"), say("verdict: approved")], 2, "no verdict"),
        ([say("VERDICT: APPROVED")], 2, "without reading"),
    ],
)
def test_only_a_plain_informed_approval_passes(repo, both, replies, exit_code, reason):
    with both(turns(*replies)) as (jev, _):
        configure(repo, jev.url, reviewer="")
        [result] = check(repo.root, SPEND, exit_code=exit_code)["prose"]
    assert (result["stage"], result["calls"]) == ("reviewer", 2)
    assert reason in result["reason"]


def test_reviews_stop_at_a_majority_and_at_the_cap(repo, both):
    with both(diligent_reviewer(lambda diff: False)) as (jev, api):
        configure(repo, jev.url, reviewer="k = 3")
        ledger = check(repo.root, SPEND)["cascade"]["ledger"]
        assert Decimal(ledger["totalUsd"]) == 4 * Decimal(TURN_COST) + Decimal("0.00025")
        repo.git("restore", HANDLER)
        configure(repo, jev.url, "max_spend_usd = 0.2", reviewer="")
        assert "spend cap" in refusal(repo.root, SPEND)
    assert len(api.requests) == 4


def test_a_review_that_runs_on_is_ended_at_the_cap(repo, both):
    with both(turns(bash("git diff"))) as (jev, api):
        configure(repo, jev.url, "max_spend_usd = 0.01", reviewer="usd_per_run = 0")
        assert "ended at the spend cap" in refusal(repo.root, SPEND)
    assert len(api.requests) == 2


def test_laya_judges_only_when_named_and_needs_no_leave_to_spend(repo):
    registration = {"gates": {"laya": tiny_settings("typed-decisions")}}
    table = table_of(registration, "laya", confidenceThreshold=0.5, decisionThreshold=1)
    repo.commit({"driftgate.toml": RULES + PROSE + table})
    repo.write({f"src/http/{name}.ts": "x y z;\n" * 90 for name in "abc"})
    document = check(repo.root, "--offline", "--laya-weights", tiny_repository())
    [result] = document["prose"]
    assert (result["stage"], result["calls"] >= 3) == ("typed", True)
    assert document["cascade"]["gates"]["typed"]["model"].startswith("laya-custom-")


def test_the_same_cascade_is_a_gate_in_a_study(tmp_path, both):
    with both(diligent_reviewer(lambda diff: True)) as (jev, _):

        def only_cascade(registration):
            typed = registration["gates"]["jev"] | {"endpoint": jev.url}
            registration["gates"] = {"ours": {"kind": "cascade", "typed": typed, "reviewer": {}}}
            registration["cost"] = {"ours": registration["cost"]["jev"]}
            registration["criteria"] = [each | {"gate": "ours"} for each in registration["criteria"][:1]]
            del registration["cascade"], registration["baselineValidity"]

        study = small_study(tmp_path / "study", 1, 1, only_cascade)
        items = json.loads((study / "labels.json").read_bytes())["items"]
        states = {
            each["id"]: each["state"] for each in json.loads((study / "inputs.json").read_bytes())["items"]
        }
        [red] = [states[each["id"]] for each in items if each["label"] == "RED"]
        jev.answer = lambda body: noul(0.5 if body["state"] == red else 0.01)
        run("run", study, SPEND)
    assert set(states.values()) <= set(jev.states)
    stages = [each["evidence"].get("stage") for each in journal(study) if "evidence" in each]
    assert sorted(stages[-2:]) == ["reviewer", "typed"]
    scores = json.loads(run("score", study, "--json").stdout)
    assert scores["primary"]["gates"]["ours"]["agreement"]["x"] == 2
    run("audit", study)
