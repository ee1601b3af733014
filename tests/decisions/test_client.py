import gzip
import json
import threading
from decimal import Decimal

import pytest

from driftgate.decisions.keys import find_key, parse_address
from driftgate.errors import InputError, Unavailable
from driftgate.gates.gate import Change, Context, Options
from driftgate.gates.kinds import create_gate
from driftgate.trees.memory import MemoryTree
from tests.support.fake_jev import KEY, FakeJev, noul

QUESTION = {"type": "noul", "instructions": "Broken?"}
CHANGE = Change("Rules.\n", "diff --git", QUESTION, MemoryTree({}))


@pytest.fixture
def jev(monkeypatch):
    monkeypatch.setenv("JEV_AI_API_KEY", KEY)
    with FakeJev() as server:
        yield server


def gate(url, timeout=30, **options):
    settings = {
        "endpoint": url,
        "model": "jev-1.13.0",
        "acceptedServedModelPrefixes": ["jev-1.13", "typesafe/jev-1.13"],
        "timeoutSeconds": timeout,
        "keyVariable": "JEV_AI_API_KEY",
    }
    context = Context(Options(**options), price={"usdPerMillionInputTokens": 0.242})
    return create_gate("jev", "systemone", settings, context)


def ask(jev, reply, **settings):
    jev.answer = lambda body: reply
    answer = gate(jev.url, **settings).judge(CHANGE)
    assert len(jev.requests) == 1
    return answer


def test_the_request_and_its_price_are_as_registered(jev):
    answer = ask(jev, noul(0.73, "typesafe/jev-1.13-20260917", tokens=608))
    assert jev.requests == [
        {"model": "jev-1.13.0", "state": "Rules.\n\n\ndiff --git", "questions": {"q": QUESTION}}
    ]
    assert jev.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert jev.headers[0]["User-Agent"].startswith("driftgate/")
    assert (answer.p, answer.cost_usd, answer.failure) == (0.73, Decimal("0.000147136"), None)
    assert answer.server_date.endswith("GMT")
    assert answer.evidence["request"] == jev.requests[0]
    assert json.loads(answer.evidence["reply"])["model"] == answer.evidence["servedModel"]


@pytest.mark.parametrize("p", [float("nan"), True, "0.7", 1.2, -0.1, None, [0.5]])
def test_a_p_that_is_no_probability_abstains(jev, p):
    answer = ask(jev, noul(p))
    assert (answer.p, answer.failure) == (None, "malformed-answer")
    assert answer.cost_usd == Decimal("0.000242")


@pytest.mark.parametrize(
    ("reply", "failure"),
    [
        (noul(0.9, model="jev-1.14.0"), "unexpected-release"),
        (noul(0.9, model=None), "unexpected-release"),
        (noul(0.9) | {"answers": {"q": {"type": "refusal", "noul": 0.9}}}, "refusal"),
        (noul(0.9) | {"answers": []}, "malformed-answer"),
        ([], "malformed-answer"),
        (noul(0.1) | {"usage": {"truncated": True}}, "input-cut"),
        (429, "http-429"),
        (500, "http-500"),
        (lambda handler: handler.reply(200, b"\xff<html>"), "malformed-answer"),
        (lambda handler: handler.reply(200, b"[" * 500_000), "malformed-answer"),
        (lambda handler: handler.reply(200, b" " * 2**21), "reply-too-large"),
        (
            lambda handler: handler.reply(200, gzip.compress(b" " * 2**26, 1), Content_Encoding="gzip"),
            "reply-too-large",
        ),
        (lambda handler: handler.reply(200, b"{", Content_Length=99), "error:ChunkedEncodingError"),
        (lambda handler: None, "error:ConnectionError"),
    ],
)
def test_a_failure_abstains_and_is_not_retried(jev, reply, failure):
    answer = ask(jev, reply)
    assert (answer.p, answer.failure) == (None, failure)


@pytest.mark.parametrize(
    "usage", [None, {}, {"input_tokens": -1}, {"input_tokens": "9"}, {"input_tokens": 10**400}]
)
def test_a_reply_without_usable_usage_has_no_cost(jev, usage):
    answer = ask(jev, noul(0.2) | {"usage": usage})
    assert (answer.p, answer.cost_usd) == (0.2, None)


@pytest.mark.parametrize(
    ("opening", "drip"),
    [
        (b"", b""),
        (b"HTTP/1.1 200 OK\r\nX-Slow: ", b"a"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n", b" "),
    ],
    ids=["hangs", "drips headers", "drips the body"],
)
def test_the_deadline_covers_the_whole_exchange(jev, opening, drip):
    over = threading.Event()

    def stall(handler):
        handler.wfile.write(opening)
        while not over.wait(0.02):
            handler.wfile.write(drip)

    jev.answer = lambda body: stall
    try:
        assert gate(jev.url, timeout=0.3).judge(CHANGE).failure == "timeout"
    finally:
        over.set()


def test_a_redirect_is_not_followed(jev):
    with FakeJev() as elsewhere:
        answer = ask(jev, lambda handler: handler.reply(307, b"", Location=elsewhere.url))
    assert (answer.failure, elsewhere.requests) == ("http-307", [])


def test_a_key_that_is_echoed_is_blanked(jev):
    answer = ask(jev, lambda handler: handler.reply(401, json.dumps({"error": f"bad key {KEY}"}).encode()))
    assert "bad key [key]" in answer.evidence["reply"]
    assert KEY not in repr(answer)


def test_a_proxy_never_sees_a_loopback_call(jev, monkeypatch):
    with FakeJev() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.delenv("no_proxy", raising=False)
        assert ask(jev, noul(0.1)).p == 0.1
    assert proxy.requests == []


@pytest.mark.parametrize(
    "url",
    [
        "https://example.test/v1/systemone",
        "http://jev-ai.pro/api/v1/systemone",
        "https://jev-ai.pro:8443/",
        "https://jev-ai.pro.example.test/",
        "https://127.0.0.1.example.test/",
    ],
)
def test_only_the_command_line_can_send_a_key_elsewhere(monkeypatch, url):
    monkeypatch.setenv("JEV_AI_API_KEY", KEY)
    with pytest.raises(Unavailable, match="a file cannot send a key there"):
        gate(url).prepare([])
    assert find_key(parse_address(url), None, chosen_by_user=False) is None
    assert gate("https://jev-ai.pro/", endpoints={"jev": url}).prepare([])["standIn"]


def test_each_service_gets_only_its_own_key(monkeypatch):
    monkeypatch.setenv("JEV_AI_API_KEY", KEY)
    openrouter = parse_address("https://openrouter.ai/api/alpha/decisions")
    with pytest.raises(Unavailable, match="OPENROUTER_API_KEY is not set"):
        find_key(openrouter, "JEV_AI_API_KEY", chosen_by_user=False)
    with pytest.raises(InputError, match="Keys come only from"):
        find_key(parse_address("http://localhost/"), "HOME", chosen_by_user=False)
    with pytest.raises(InputError, match="user name"):
        parse_address("https://jev-ai.pro@example.test/")


@pytest.mark.parametrize("escape", ["\\u{:04x}", "\\u{:04X}", "\\\\u{:04x}", "%{:02X}"])
def test_a_key_that_is_echoed_with_escapes_is_blanked(jev, escape):
    echoed = "".join(escape.format(ord(each)) if each == "-" else each for each in KEY)
    reply = json.dumps(noul(0.9, model="jev-1.13 KEY")).replace("KEY", echoed)
    answer = ask(jev, lambda handler: handler.reply(200, reply.encode()))
    assert answer.evidence["servedModel"] == "jev-1.13 [key]"


def test_a_reply_with_two_answers_is_not_guessed_between(jev):
    reply = json.dumps(noul(0.9)).replace('"noul":', '"noul": 0.1, "noul":')
    assert ask(jev, lambda handler: handler.reply(200, reply.encode())).failure == "malformed-answer"
