"""The Laya gate, here and through a server; and the Jev gate against upstream's server."""

import json
from dataclasses import replace

import pytest
import requests

from driftgate.errors import InputError, Unavailable
from driftgate.gates.gate import Change, Context, Options
from driftgate.gates.kinds import create_gate
from driftgate.laya import Laya, Noul
from driftgate.records.schema import validate
from driftgate.trees.memory import MemoryTree
from tests.support.cli import run
from tests.support.fake_jev import FakeJev
from tests.support.laya import our_server, tiny_checkpoint, tiny_repository, tiny_settings, upstream_server
from tests.support.peers import shared
from tests.support.studies import journal, small_study

QUESTION = {"type": "noul", "instructions": "Does this change break a rule?"}
SMALL = Change("Domain imports no infra.", "+import db from '../infra/db'", QUESTION, MemoryTree({}))
LONG = replace(SMALL, diff=" word" * 1100)
ENORMOUS = replace(SMALL, diff="x" * 9_000_000)
KEY = "a-dummy-key"


def gate(settings, **options):
    validate("gate-laya", settings, "settings")
    return create_gate("laya", "laya", settings, Context(Options(**options)))


def published():
    return json.loads(shared("spec/jev-gate-preregistration.json").read_text())["gates"]["laya"]


@pytest.fixture(scope="module")
def expected():
    return Laya.load(tiny_checkpoint()).ask(SMALL.state, {"q": Noul(QUESTION["instructions"])})


@pytest.fixture(scope="module")
def served():
    with our_server(env={"DRIFTGATE_SERVE_KEY": KEY}) as url:
        yield url


@pytest.fixture
def remote(served, monkeypatch):
    monkeypatch.setenv("DRIFTGATE_SERVE_KEY", KEY)
    return {"endpoints": {"laya": served}}


@pytest.fixture(params=["here", "served"])
def where(request):
    return (
        {"laya_weights": tiny_repository()} if request.param == "here" else request.getfixturevalue("remote")
    )


def test_prepare_records_what_answers_and_how_every_input_fits(where, expected):
    record = gate(tiny_settings(), **where).prepare([SMALL, LONG, ENORMOUS])

    assert record["fileSha256"] == tiny_settings()["fileSha256"]
    assert (record["maxLen"], record["headMaxLen"]) == (1024, 256)
    assert (record["backend"], record["precision"]) in [("onnx", "fp32"), ("mlx", "fp16")]
    assert record["device"] in ("cpu", "gpu") and record["model"].startswith("laya-custom-")
    longest = record["fit"]["longest"]
    assert longest > 1100
    assert record["fit"] == {
        "inputs": 3,
        "refused": 2,
        "longest": longest,
        "tokens": [expected.input_tokens, longest, None],
    }
    assert "standIn" not in record and str(tiny_repository()) not in json.dumps(record)


def test_p_is_unrounded_and_a_refusal_is_an_abstention_with_counts(where, expected):
    laya = gate(tiny_settings(), **where)
    laya.prepare([])
    answer, refusal, enormous = map(laya.judge, (SMALL, LONG, ENORMOUS))

    assert not laya.paid and answer.cost_usd is None
    assert (answer.p, answer.tokens, answer.failure) == (
        expected.nouls["q"].noul,
        expected.input_tokens,
        None,
    )
    assert answer.p != round(answer.p, 8)
    assert (refusal.p, refusal.failure) == (enormous.p, enormous.failure) == (None, "refused-input")
    counts = refusal.evidence["fit"]["questions"]["q"]
    assert counts["stateTokens"] > 1100 > counts["stateRoom"]
    assert enormous.evidence["fit"]["characters"] > 9_000_000


def test_a_stand_in_cannot_pass_for_the_published_weights(where):
    for settings in (published(), {"kind": "laya"}):
        with pytest.raises(Unavailable, match=r"typed-decisions/model\.safetensors .* 4fa56de7\w+ is pinned"):
            gate(settings, **where).prepare([SMALL])


def test_other_hashes_under_the_published_revision_are_marked_as_a_stand_in(where):
    record = gate(published() | {"fileSha256": tiny_settings()["fileSha256"]}, **where).prepare([])
    assert record["standIn"] is True and record["model"].startswith("laya-custom-")


@pytest.mark.parametrize("index", range(5))
def test_every_pinned_hash_is_verified(where, index):
    settings = tiny_settings()
    path = list(settings["fileSha256"])[index]
    settings["fileSha256"][path] = "0" * 64
    with pytest.raises(Unavailable, match=path):
        gate(settings, **where).prepare([])


def test_a_pin_that_could_never_be_verified_is_refused():
    with pytest.raises(InputError, match="no file of the checkpoint"):
        gate(tiny_settings() | {"fileSha256": {"other/model.safetensors": "0" * 64}})


def test_converted_line_ends_are_named_as_the_cause(tmp_path):
    for file in (each for each in tiny_checkpoint().rglob("*") if each.is_file()):
        copy = tmp_path / file.relative_to(tiny_checkpoint())
        copy.parent.mkdir(exist_ok=True)
        copy.write_bytes(file.read_bytes().replace(b"\n", b"\r\n" if file.suffix == ".json" else b"\n"))
    with pytest.raises(Unavailable, match="only its line ends differ"):
        gate(tiny_settings(), laya_weights=tmp_path).prepare([])


def test_the_english_checkpoint_has_its_own_lengths_and_needs_something_to_vouch_for_it():
    pinned = gate(tiny_settings(""), laya_weights=tiny_repository()).prepare([])
    unpinned = gate({"subdir": "", "revision": "a" * 40}, laya_weights=tiny_repository()).prepare([])
    assert (pinned["maxLen"], pinned["headMaxLen"]) == (512, 192)
    assert pinned | {"standIn": True} == unpinned != pinned
    with pytest.raises(Unavailable, match=r"891102d3\w+ is pinned"):
        gate({"subdir": ""}, laya_weights=tiny_repository()).prepare([])


def test_registered_lengths_and_the_chosen_precision_are_obeyed_and_recorded():
    laya = gate(tiny_settings() | {"maxLen": 2048}, laya_weights=tiny_checkpoint(), laya_precision="int8")
    record = laya.prepare([LONG])
    assert (record["maxLen"], record["precision"], record["fit"]["refused"]) == (2048, "int8", 0)
    assert laya.judge(LONG).p is not None


def test_a_question_of_another_type_is_refused_before_any_call(where):
    score = replace(SMALL, question={"type": "score", "criteria": ["low", "high"]})
    with pytest.raises(InputError, match="must be a noul"):
        gate(tiny_settings(), **where).prepare([score])


def test_bytes_that_are_no_text_are_an_abstention():
    laya = gate(tiny_settings(), laya_weights=tiny_repository())
    laya.prepare([])
    answer = laya.judge(replace(SMALL, diff=b"+caf\xe9".decode(errors="surrogateescape")))
    assert (answer.p, answer.failure) == (None, "refused-input")


def test_a_server_with_other_settings_is_not_used(remote):
    with pytest.raises(Unavailable, match="Start it with --max-len 512"):
        gate(tiny_settings() | {"maxLen": 512}, **remote).prepare([])
    with pytest.raises(Unavailable, match="Start it with --precision int8"):
        gate(tiny_settings(), laya_precision="int8", **remote).prepare([])


def test_a_server_that_wants_a_key_says_which(served):
    with pytest.raises(Unavailable, match="DRIFTGATE_SERVE_KEY"):
        gate(tiny_settings(), endpoints={"laya": served.removesuffix("v1/systemone")}).prepare([])


def test_code_goes_to_another_machine_only_with_allow_spend(remote, monkeypatch):
    monkeypatch.setattr("driftgate.decisions.keys._is_loopback", lambda _: False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with pytest.raises(Unavailable, match="--allow-spend"):
        gate(tiny_settings(), **remote).prepare([SMALL])
    assert gate(tiny_settings(), allow_spend=True, **remote).prepare([SMALL])["fit"]["inputs"] == 1


def test_a_server_whose_weights_change_after_prepare_gives_abstentions(served):
    body = {"state": "", "questions": {"q": QUESTION}}
    fit = requests.post(
        served.replace("systemone", "fit"), json=body, headers={"Authorization": f"Bearer {KEY}"}
    )
    reply = fit.json() | {"model": "laya", "answers": {"q": {"type": "noul", "noul": 0.25}}}
    with FakeJev(lambda _: reply) as server:
        laya = gate(tiny_settings(), endpoints={"laya": server.url})
        laya.prepare([])
        assert laya.judge(SMALL).p == 0.25
        reply["identity"]["fileSha256"]["model.safetensors"] = "0" * 64
        answer = laya.judge(SMALL)
    assert (answer.p, answer.failure) == (None, "unexpected-release")


def test_the_jev_gate_works_against_upstreams_server_but_the_laya_gate_will_not(expected):
    with upstream_server() as url:
        jev = create_gate("jev", "systemone", {"endpoint": url, "model": "laya-rl-agent"}, Context())
        jev.prepare([SMALL])
        answer = jev.judge(SMALL)
        with pytest.raises(Unavailable, match="report no hashes"):
            gate(tiny_settings(), endpoints={"laya": url}).prepare([SMALL])
    assert answer.p == pytest.approx(expected.nouls["q"].noul, abs=1e-4)
    assert (answer.tokens, answer.failure) == (expected.input_tokens, None)


def test_a_study_records_the_fit_before_the_first_call(tmp_path):
    def use_tiny(registration):
        registration["gates"]["laya"] = tiny_settings()

    study = small_study(tmp_path / "study", edit=use_tiny)
    for _ in range(2):
        run("run", study, "--gate", "laya", "--laya-weights", tiny_repository())
    entries = journal(study)

    fit = entries[0]["identity"]["fit"]
    assert (fit["inputs"], fit["refused"]) == (5, 0)
    assert [each["tokens"] for each in entries if each["type"] == "outcome"] == fit["tokens"]
    in_id_order = sorted(path.stem for path in study.glob("corpus/*.patch"))
    assert [each["item"] for each in entries if each["type"] == "intent"] == in_id_order
    run("audit", study)


def test_several_questions_get_the_p_that_each_gets_alone_here_and_through_a_server(served, monkeypatch):
    monkeypatch.setenv("DRIFTGATE_SERVE_KEY", KEY)
    questions = {"a": QUESTION, "b": {"type": "noul", "instructions": "Is a secret logged?"}}
    for options in ({"laya_weights": tiny_repository()}, {"endpoints": {"laya": served}}):
        laya = gate(tiny_settings(), **options)
        laya.prepare([])
        alone = {name: laya.ask(SMALL.state, {name: question}).p for name, question in questions.items()}
        assert laya.ask(SMALL.state, questions).probabilities == pytest.approx(alone)
        assert alone["a"] != alone["b"] and laya.ask(LONG.state, questions).too_long
