"""What holds in every wire format."""

import json
import os
import random
import threading
from dataclasses import replace
from decimal import Decimal

import pytest

from driftgate.decisions.formats import FORMATS
from driftgate.decisions.keys import ALL_KEYS, OWN_SERVERS, SERVICES, find_key, parse_address
from driftgate.errors import Unavailable
from driftgate.gates.endpoint import describe_failure
from driftgate.gates.kinds import kind_of
from driftgate.records.schema import validate
from driftgate.scoring.failures import may_be_the_service
from tests.conftest import KEY_PREFIXES
from tests.support.fake_jev import KEY
from tests.support.fake_models import KINDS, FakeModel, reply_to, tokens_in
from tests.support.model_gates import CHANGE, PRICE, QUESTION, flaw, gate

REVIEWERS = ("chat-reviewer", "messages-reviewer")
every_format = pytest.mark.parametrize("kind", KINDS)
every_kind = pytest.mark.parametrize("kind", KINDS + REVIEWERS)


def failing(status, body, **headers):
    return lambda _: lambda handler: handler.reply(status, json.dumps(body).encode(), **headers)


@every_format
def test_twelve_questions_take_one_request_and_each_gets_its_own_p(kind):
    questions = {f'rule "{n}"': {"type": "noul", "instructions": f"Is rule {n} broken?"} for n in range(12)}
    with FakeModel(lambda text, number: number % 11 / 10) as server:
        answer = gate(server.settings(kind)).ask("a diff", questions)
    assert len(server.requests) == 1
    assert answer.probabilities == {name: number % 11 / 10 for number, name in enumerate(questions)}
    assert (answer.p, answer.failure) == (None, None)


@every_kind
def test_input_and_output_tokens_are_both_paid_for(server, kind):
    answer = gate(server.settings(kind)).judge(CHANGE)
    written = 0 if kind in ("systemone", "openai-decisions") else 20
    assert (answer.tokens, answer.output_tokens) == (tokens_in(server.requests[0]), written)
    assert answer.cost_usd == Decimal(answer.tokens * 2 + written * 10) / 10**6


@every_kind
def test_an_audit_recomputes_the_answer_from_the_raw_reply(server, kind):
    settings = server.settings(kind)
    answer = gate(settings).judge(CHANGE)
    assert flaw(settings, answer) is None
    for forged in (
        {"p": 0.1, "decision": "REJECT"},
        {"p": None, "decision": None, "failure": "timeout"},
        {"cost_usd": Decimal(0)},
        {"output_tokens": 1},
        {"evidence": {**answer.evidence, "pFrom": {"q": "guess"}}},
    ):
        assert "does not give" in flaw(settings, replace(answer, **forged))
    assert "not this item's" in flaw(settings, answer, replace(CHANGE, rules_text="Others."))


@every_kind
def test_an_overloaded_service_is_asked_once_and_its_wait_is_passed_on(server, kind):
    server.answer = failing(529, {"type": "error"}, Retry_After=7)
    answer = gate(server.settings(kind)).judge(CHANGE)
    assert (answer.failure, answer.retry_after, len(server.requests)) == ("http-529", 7, 1)
    assert may_be_the_service(answer.failure) and flaw(server.settings(kind), answer) is None


@every_kind
def test_a_reply_that_stalls_ends_at_the_deadline_and_still_audits(server, kind):
    over = threading.Event()
    server.answer = lambda _: lambda handler: (handler.reply(200, b"{", Content_Length=99), over.wait())
    settings = server.settings(kind, timeoutSeconds=0.05)
    answer = gate(settings).judge(CHANGE)
    over.set()
    assert (answer.failure, flaw(settings, answer)) == ("timeout", None)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry_After": "1.5"}, 1.5),
        ({"Retry_After": "2", "Retry_After_Ms": "250"}, 0.25),
        ({"Retry_After": "Mon, 01 Jan 2001 00:00:00 GMT"}, 0),
        *(({"Retry_After": text}, None) for text in ("-1", "nan", "inf", "soon", "9" * 400, "")),
    ],
)
def test_retry_after_is_read_in_each_spelling(server, headers, seconds):
    server.answer = failing(429, {}, **headers)
    assert gate(server.settings("chat")).judge(CHANGE).retry_after == seconds


@pytest.mark.parametrize(
    ("kind", "status", "error"),
    [
        ("systemone", 400, {"detail": {"error_type": "max_tokens_exceeded"}}),
        ("systemone", 413, "Payload too large"),
        ("chat", 400, {"error": {"code": "context_length_exceeded"}}),
        ("chat", 400, {"error": {"type": "exceed_context_size_error", "n_ctx": 2048}}),
        ("chat", 400, {"object": "error", "message": "This model's maximum context length is 4096 tokens."}),
        ("chat", 400, [{"error": {"message": "The input exceeds the maximum number of tokens allowed"}}]),
        ("messages", 400, {"error": {"message": "prompt is too long: 208310 tokens > 200000 maximum"}}),
        ("openai-decisions", 400, {"error": {"code": "context_length_exceeded"}}),
    ],
)
def test_an_input_that_is_too_long_is_no_outage(server, kind, status, error):
    server.answer = failing(status, error)
    answer = gate(server.settings(kind)).judge(CHANGE)
    assert answer.too_long and not may_be_the_service(answer.failure)
    # Journals of format 1, which know only System One, gave the status as the failure.
    as_status = flaw(server.settings(kind), replace(answer, failure=f"http-{status}"))
    assert (as_status is None) == (kind == "systemone")


@pytest.mark.parametrize("kind", ["systemone", "chat"])
def test_an_error_with_status_200_is_not_taken_for_another_model(server, kind):
    server.answer = failing(200, {"error": {"code": 502, "message": "The provider is overloaded"}})
    answer = gate(server.settings(kind)).judge(CHANGE)
    assert answer.failure == "error:InReply"
    as_in_format_1 = flaw(server.settings(kind), replace(answer, failure="unexpected-release"))
    assert (as_in_format_1 is None) == (kind == "systemone")


@pytest.mark.parametrize("status", [400, 429])
def test_another_error_is_not_taken_for_a_long_input(server, status):
    server.answer = failing(
        status, {"error": {"message": "max_tokens is too large; too many tokens a minute"}}
    )
    assert gate(server.settings("chat")).judge(CHANGE).failure == f"http-{status}"


@pytest.mark.parametrize("kind", ["chat", "messages", "openai-decisions", *REVIEWERS])
def test_only_the_model_that_was_asked_for_may_answer(server, kind):
    def failure(served, **settings):
        server.answer = lambda body: usual(body) | {"model": served}
        return gate(server.settings(kind, **settings)).judge(CHANGE).failure

    usual = server.answer
    assert {failure(name) for name in ("m", "m-2026-08-06", "m-20260806", "m:latest", "m.gguf")} == {None}
    assert {failure(name) for name in ("m-mini", "m-1", "m2", "other", None)} == {"unexpected-release"}
    assert failure("other-2", acceptedServedModelPrefixes=["other"]) is None


@every_kind
def test_no_damaged_reply_raises(server, kind):
    def damaged(value):
        if isinstance(value, dict | list) and value and rng.random() < 0.85:
            key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
            value[key] = damaged(value[key])
            return value
        return rng.choice([None, [], {}, "", "{", -1, 1e300, 10**30, True, [[]], [{}], float("nan")])

    rng, settings = random.Random(1), server.settings(kind)
    answer = gate(settings).judge(CHANGE)
    flaws = set()
    for _ in range(150):
        reply = json.dumps(damaged(json.loads(answer.evidence["reply"])))
        flaws.add(flaw(settings, replace(answer, evidence={**answer.evidence, "reply": reply})))
    assert "the reply does not give the recorded answer and cost" in flaws


def test_a_failure_is_described_with_what_the_service_said(server):
    server.answer = lambda body: reply_to(body | {"model": "other"}, lambda *_: 0.2)
    assert "'other' is not in accepted" in describe_failure(gate(server.settings("chat")).judge(CHANGE))
    server.answer = lambda _: lambda handler: handler.reply(400, b"no\n logprobs \x1b[2J")
    assert describe_failure(gate(server.settings("chat")).judge(CHANGE)) == r"http-400: 'no logprobs \x1b[2J'"


def test_a_refused_question_leaves_the_others_answered(server):
    def refusing_the_first(body):
        reply = reply_to(body, lambda *_: 0.2)
        reply["answers"][0] = {"type": "refusal", "name": "a"}
        return reply

    server.answer = refusing_the_first
    decisions = gate(server.settings("openai-decisions"))
    answer = decisions.ask("s", {"a": QUESTION, "b": QUESTION})
    assert (answer.probabilities, answer.failure) == ({"a": None, "b": 0.2}, None)
    assert answer.evidence["abstentions"] == {"a": "refusal"}
    assert decisions.ask("s", {"a": QUESTION}).failure == "refusal"
    assert decisions.ask("s", {"other": QUESTION}).failure == "malformed-answer"


@every_kind
def test_a_loopback_server_gets_only_the_key_that_its_gate_names(server, kind, monkeypatch):
    for variable in ALL_KEYS:
        monkeypatch.setenv(variable, f"{KEY}-{variable}")
    monkeypatch.setenv("DRIFTGATE_MODEL_ENDPOINT", server.url)
    gate(server.settings(kind)).judge(CHANGE)
    assert KEY not in str(server.headers[0])
    gate(server.settings(kind, keyVariable="GEMINI_API_KEY")).judge(CHANGE)
    header = "x-api-key: " if kind.startswith("messages") else "Authorization: Bearer "
    assert [line for line in str(server.headers[1]).splitlines() if KEY in line] == [
        f"{header}{KEY}-GEMINI_API_KEY"
    ]


def test_the_reseller_never_gets_the_variable_that_may_hold_a_typesafe_key(monkeypatch):
    monkeypatch.setenv("JEV_API_KEY", KEY)
    with pytest.raises(Unavailable, match=r"JEV_AI_API_KEY is not set.*JEV_API_KEY is not sent"):
        find_key(parse_address("https://jev-ai.pro/api/v1/systemone"), "JEV_API_KEY", chosen_by_user=True)


@pytest.mark.parametrize(("variable", "host_variable"), OWN_SERVERS.items())
def test_a_key_of_ones_own_server_goes_only_to_the_host_in_the_environment(
    monkeypatch, variable, host_variable
):
    def key_for(url):
        return find_key(parse_address(url), variable, chosen_by_user=False)

    monkeypatch.setenv(variable, KEY)
    monkeypatch.setenv(host_variable, "https://Mine.example.test/")
    assert key_for("https://mine.example.test:443/openai/v1") == KEY
    for url in ("https://theirs.example.test/v1", "http://mine.example.test", "https://mine.example.test:8"):
        with pytest.raises(Unavailable, match=f"a file cannot send a key there.*{host_variable}"):
            key_for(url)


def test_tests_see_no_key_variable():
    assert all(name.startswith(KEY_PREFIXES) for name in (*ALL_KEYS, *OWN_SERVERS.values()))
    assert not ALL_KEYS & os.environ.keys()


@every_kind
def test_a_drafted_gate_fits_its_schema_and_names_its_own_service(kind):
    draft = kind_of("g", {"kind": kind}).draft
    validate(f"gate-{kind}", draft("m", None), "the draft")
    assert parse_address(draft("m", None)["endpoint"]).own_variable in SERVICES.values()
    assert (
        len({draft("m", f"http://localhost:1{path}")["endpoint"] for path in ("", "/", "/v1", "/v1/")}) == 1
    )


def test_typesafe_is_the_default_for_jev():
    assert FORMATS["systemone"]({"model": "jev-1.13.0"}).endpoint == "https://api.typesafe.ai/v1/systemone"


def test_a_hosted_chat_model_needs_a_price_for_its_output_too():
    def pricing(price, endpoint="https://example.test/v1"):
        return gate({"kind": "chat", "model": "m", "endpoint": endpoint}, price).pricing

    assert pricing(PRICE) == pricing({"usdPerMillionInputTokens": 0}) == "listed"
    assert pricing({}) == pricing({"usdPerMillionInputTokens": 2}) == "unknown"
    assert pricing({}, "http://localhost:1/v1") == "free"
