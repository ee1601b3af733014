"""`driftgate serve`, as a process, reached by the official SDK and by plain HTTP."""

import asyncio
import json
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests
import zstandard

from driftgate.decisions import server
from driftgate.decisions.questions import MAX_REQUEST_BYTES
from driftgate.laya import Choice, Noul, Score
from tests.support.cli import run
from tests.support.laya import our_server, tiny_checkpoint, upstream_python

KEY = "a-dummy-key"
REQUEST = {"model": "any", "state": "Down.", "questions": {"q": {"type": "noul", "instructions": "Urgent?"}}}
BODY = json.dumps(REQUEST).encode()


@pytest.fixture(scope="module")
def address():
    with our_server("--backend", "onnx", env={"DRIFTGATE_SERVE_KEY": KEY}) as url:
        yield url.removesuffix("/v1/systemone")


def post(address, body=BODY, path="/v1/systemone", **headers):
    headers = {"Authorization": f"Bearer {KEY}"} | {
        name.replace("_", "-"): each for name, each in headers.items()
    }
    return requests.post(address + path, body, headers=headers)


def test_the_official_sdk_works_unchanged(address, laya):
    env = {"TYPESAFE_BASE_URL": address, "TYPESAFE_API_KEY": KEY}
    script = Path(__file__).with_name("sdk_client.py")
    got = json.loads(subprocess.check_output([upstream_python(), "-BP", script], env=env))

    questions = {
        "kind": Choice("What is it?", {"bug": "something is broken", "request": None}),
        "urgent": Noul("Is it urgent?"),
        "impact": Score(None, ["none", {"blocked": "some"}, "all"]),
    }
    expected = laya.ask("Checkout is down. " * 100, questions).to_json()
    del expected["answers"]["urgent"]["confidence"]
    assert got["plain"].pop("request_id") != got["compressed"].pop("request_id")
    assert got["plain"] == got["compressed"] == expected
    assert got["models"] == [laya.name]
    for case, error, message in [
        ("too long", "BadRequest", "the state has 2000 tokens"),
        ("invalid", "UnprocessableEntity", "questions.q.criteria: expected 2 to 10 levels, found 11"),
        ("wrong key", "Authentication", "key is missing or wrong"),
    ]:
        assert error in got[case]["error"] and message in got[case]["message"]


def test_a_reply_says_what_answered(address, laya):
    assert post(address).json()["identity"] == laya.identity


def test_fit_gives_the_counts_that_a_refusal_carries(address):
    body = json.dumps(REQUEST | {"state": " word" * 2000})
    refusal, fit = post(address, body), post(address, body, "/v1/fit").json()["fit"]
    assert refusal.status_code == 400
    assert refusal.json()["error"]["fit"] == fit
    assert (fit["fits"], fit["questions"]["q"]["stateTokens"]) == (False, 2000)


@pytest.mark.parametrize("authorization", [None, "Bearer", f"Basic {KEY}", f"Bearer {KEY}x", "Bearer é"])
def test_only_health_needs_no_key(address, authorization):
    headers = {"Authorization": authorization}
    assert post(address, **headers).status_code == post(address, path="/v1/fit", **headers).status_code == 401
    assert requests.get(f"{address}/v1/models", headers=headers).status_code == 401
    assert requests.get(f"{address}/health", headers=headers).status_code == 200


@pytest.mark.parametrize(
    ("body", "location"),
    [
        (b"{", []),
        (b"\xff", []),
        (b"[" * 100_000, []),
        (b'{"state": NaN}', []),
        (b"{}", ["state"]),
        (BODY.replace(b"Down.", rb"\ud800"), ["state"]),
        (BODY.replace(b"noul", b"box"), ["questions", "q", "type"]),
        (BODY.replace(b'"q"', rb'"\ud800"'), ["questions", "\ud800"]),
    ],
    ids=range(8),
)
def test_an_invalid_body_is_422_with_its_place(address, body, location):
    response = post(address, body)
    [detail] = response.json()["detail"]
    assert (response.status_code, detail["loc"]) == (422, ["body", *location])


def test_sizes_are_bounded_as_sent_and_as_expanded(address):
    largest = BODY.ljust(MAX_REQUEST_BYTES)
    assert post(address, largest).status_code == 200
    assert post(address, zstandard.compress(largest), Content_Encoding="zstd").status_code == 200
    assert post(address, largest + b" ").status_code == 413
    assert post(address, iter([largest, b" "])).status_code == 413
    hundred_gigabytes = zstandard.compress(b" " * 2**22) * 25_000
    assert len(hundred_gigabytes) < MAX_REQUEST_BYTES
    assert post(address, hundred_gigabytes, Content_Encoding="zstd").status_code == 413


def test_other_failures_have_the_protocols_shape(address):
    for response, status in [
        (post(address, Content_Encoding="zstd"), 400),
        (post(address, path="/v1/other"), 404),
        (post(address, path="/v1/models"), 405),
        (post(address, Content_Encoding="br"), 415),
        (post(address, Content_Type="multipart/form-data; boundary=x"), 415),
    ]:
        assert response.status_code == status
        assert response.json()["error"]["message"] and response.headers["x-typesafe-request-id"]


def test_clients_that_ask_at_once_get_their_own_answers(address, laya):
    def ask(count):
        return post(address, json.dumps(REQUEST | {"state": "down " * count})).json()["answers"]["q"]["noul"]

    expected = [laya.ask("down " * count, {"q": Noul("Urgent?")}).nouls["q"].noul for count in range(16)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, range(16))) == expected


def test_a_key_need_not_be_ascii():
    with our_server("--backend", "onnx", env={"DRIFTGATE_SERVE_KEY": "voilà"}) as url:
        assert requests.post(url, BODY, headers={"Authorization": "Bearer voilà".encode()}).status_code == 200


def test_a_full_queue_is_429_and_stalled_bodies_leave_it(laya, monkeypatch):
    monkeypatch.setattr(server, "BODY_SECONDS", 0.05)
    app = server.create_app(laya, key=None)

    async def stalled():
        sent = asyncio.Queue()
        scope = {"type": "http", "method": "POST", "path": "/v1/systemone", "headers": []}
        await app(scope, asyncio.Event().wait, sent.put)
        return sent.get_nowait()["status"]

    async def statuses():
        return [*await asyncio.gather(*(stalled() for _ in range(server.MAX_WAITING + 1))), await stalled()]

    assert asyncio.run(statuses()) == [408] * server.MAX_WAITING + [429, 408]


def test_with_no_key_it_answers_loopback_but_no_web_page(laya, mlx_scratch):
    with our_server("--backend", "mlx", "--precision", "fp32") as url:
        reply = requests.post(url, BODY).json()
        assert requests.post(url, BODY, headers={"Origin": "https://example.com"}).status_code == 403
    expected = laya.ask("Down.", {"q": Noul("Urgent?")}).nouls["q"].noul
    assert reply["answers"]["q"]["noul"] == pytest.approx(expected, abs=1e-4)
    assert reply["identity"]["backend"] == "mlx"


def test_it_listens_on_loopback_and_explains_a_port_in_use():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run("serve", "--model", tiny_checkpoint(), "--port", taken.getsockname()[1], exit_code=2)
    assert "Cannot listen on 127.0.0.1" in result.stderr and "--port" in result.stderr
