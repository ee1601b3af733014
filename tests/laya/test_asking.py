"""The Python API and `driftgate ask`."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from driftgate.errors import InputError, Unavailable
from driftgate.laya import Choice, Laya, Noul, Refused, Score
from driftgate.laya.fit import load_fitter
from tests.support.cli import run
from tests.support.laya import tiny_checkpoint, tiny_repository, tiny_settings
from tests.support.peers import shared

QUESTIONS = {
    "kind": Choice("What is it?", {"bug": "something is broken", "request": None}),
    "urgent": Noul("Is it urgent?"),
    "impact": Score("How many are blocked?", ["none", "some", "all"]),
}
REQUEST = {
    "state": "Checkout is down.",
    "questions": {"urgent": {"type": "noul", "instructions": "Is it urgent?"}},
}


def test_questions_asked_together_get_the_answers_that_they_get_alone(laya):
    together = laya.ask("Checkout is down.", QUESTIONS)
    alone = [laya.ask("Checkout is down.", {name: question}) for name, question in QUESTIONS.items()]

    assert list(together.answers.values()) == [answer for each in alone for answer in each.answers.values()]
    assert together.input_tokens == sum(each.input_tokens for each in alone)
    assert [*together.choices, *together.nouls, *together.scores] == ["kind", "urgent", "impact"]


def test_threads_may_share_a_model(laya):
    def ask(count):
        return laya.ask("down " * count, QUESTIONS)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(12))) == list(map(ask, range(12)))


@pytest.mark.parametrize(("model", "max_len"), [("typed-decisions", 1024), ("", 512)])
def test_a_state_that_fits_exactly_is_answered_and_one_token_more_is_refused(model, max_len):
    laya, question = Laya.load(tiny_checkpoint(model)), QUESTIONS["urgent"]
    room = laya.fit("", question).state_room

    assert laya.ask(" word" * room, {"q": question}).input_tokens == max_len
    with pytest.raises(Refused, match=f"the state has {room + 1} tokens, and {room} fit") as refusal:
        laya.ask(" word" * (room + 1), {"q": question})
    assert refusal.value.counts["questions"]["q"]["tokens"] == max_len + 1


def test_the_published_question_leaves_989_tokens_for_the_state():
    question = json.loads(shared("spec/jev-gate-preregistration.json").read_text())["gateQuestion"]
    fit = load_fitter(tiny_settings(), tiny_repository())
    assert fit("", Noul(question["instructions"])).state_room == 989


def test_measuring_needs_a_tokenizer_and_downloads_none():
    with pytest.raises(Unavailable, match="tokenizer is not on this machine"):
        load_fitter(tiny_settings(), None)


def test_one_question_that_does_not_fit_refuses_the_request(laya):
    questions = {**QUESTIONS, "long": Choice("Which?", {"a": "word " * 60, "b": None})}
    with pytest.raises(Refused, match="for 'long', the longest of 2 options has 63 tokens, and 48 fit"):
        laya.ask("Short.", questions)


def test_options_that_alone_overflow_the_sequence_are_named_as_the_cause(laya):
    question = Choice("Which?", {f"a b c{label}": None for label in range(255)})
    with pytest.raises(Refused, match=r"the question with its options has \d+ tokens, and 1024 fit"):
        laya.ask("", {"q": question})


@pytest.mark.parametrize(
    ("questions", "message"),
    [
        ({}, "questions: expected 1 to 64 questions, found 0"),
        (Noul("So?"), "questions: expected an object from each id to its question"),
        ({1: Noul("So?")}, "questions: expected text for each key, found 1"),
        (REQUEST["questions"], "questions.urgent: expected a Choice, Noul or Score"),
    ],
)
def test_a_request_made_in_python_is_checked(laya, questions, message):
    with pytest.raises(InputError, match=message):
        laya.ask("Short.", questions)


def test_mlx_gives_back_idle_buffers_past_a_limit(mlx_scratch, monkeypatch):
    import mlx.core as mx

    laya, limit = Laya.load(tiny_checkpoint(), backend="mlx", precision="fp32"), 100_000
    first = laya.ask("Short.", {"q": Noul()})
    assert mx.get_cache_memory() > limit
    monkeypatch.setattr("driftgate.laya.mlx_backend._MOST_IDLE_BYTES", limit)
    assert laya.ask("Short.", {"q": Noul()}) == first
    assert mx.get_cache_memory() <= limit


def test_an_enormous_state_is_refused_by_its_characters(laya):
    with pytest.raises(Refused, match="characters") as refusal:
        laya.ask("x" * 50_000_000, QUESTIONS)
    assert refusal.value.counts["characters"] > 50_000_000


def test_a_tokenizer_saved_with_truncation_still_cuts_nothing(checkpoint):
    file = checkpoint / "tokenizer/tokenizer.json"
    truncation = {"direction": "Right", "max_length": 20, "strategy": "LongestFirst", "stride": 0}
    file.write_text(json.dumps(json.loads(file.read_bytes()) | {"truncation": truncation}))
    assert load_fitter({}, checkpoint)(" word" * 100, Noul()).state == 100


def test_lengths_can_be_set_up_to_the_encoders_own():
    assert Laya.load(tiny_checkpoint(), max_len=1500).ask(" word" * 1400, {"q": Noul()}).input_tokens > 1400
    with pytest.raises(InputError, match="at most 8192 tokens"):
        Laya.load(tiny_checkpoint(), max_len=9000)
    with pytest.raises(InputError, match="head_max_len: expected a whole number above 0, found 0"):
        Laya.load(tiny_checkpoint(), head_max_len=0)


def test_a_precision_that_the_back_end_lacks_is_named():
    with pytest.raises(Unavailable, match=r"does not run in fp16\. Choose fp32 or int8"):
        Laya.load(tiny_checkpoint(), backend="onnx", precision="fp16")


def test_ask_prints_the_response_and_what_answered(laya, tmp_path):
    file = tmp_path / "request.json"
    file.write_bytes(json.dumps(REQUEST, indent=2).replace("\n", "\r\n").encode("utf-8-sig"))
    reply = json.loads(
        run("ask", "--model", tiny_checkpoint(), "--backend", "onnx", "--request", file).stdout
    )

    expected = laya.ask(REQUEST["state"], {"urgent": QUESTIONS["urgent"]})
    assert reply["answers"]["urgent"]["noul"] == pytest.approx(expected.nouls["urgent"].noul, abs=1e-5)
    assert reply["usage"] == {"input_tokens": expected.input_tokens, "output_tokens": 0}
    assert reply["model"].startswith("laya-custom-")
    assert reply["identity"] == laya.identity


@pytest.mark.parametrize(
    ("request_text", "message"),
    [
        (json.dumps(REQUEST | {"state": " word" * 2000}), "the state has 2000 tokens"),
        (json.dumps(REQUEST | {"questions": {"a": {"type": "box"}}}), "questions.a.type: expected"),
        ("{", "not valid JSON"),
        (" " * 9_000_000, "larger than"),
    ],
    ids=["too long", "unknown type", "not JSON", "too large"],
)
def test_ask_exits_2_with_the_cause(request_text, message):
    result = run("ask", "--model", tiny_checkpoint(), "--request", "-", input=request_text, exit_code=2)
    assert message in result.stderr and not result.stdout


@pytest.mark.parametrize(
    ("command", "remedy"),
    [(["ask", "--request", "-"], ".[laya]"), (["serve"], ".[serve]"), (["parity"], ".[laya]")],
)
def test_without_the_extras_each_command_says_what_to_install(command, remedy):
    absent = [
        "numpy",
        "onnx",
        "onnxruntime",
        "mlx",
        "tokenizers",
        "safetensors",
        "huggingface_hub",
        "uvicorn",
    ]
    program = f"import sys; sys.modules.update(dict.fromkeys({absent})); import driftgate.__main__"
    done = subprocess.run(
        [sys.executable, "-c", program, *command], input=json.dumps(REQUEST), capture_output=True, text=True
    )
    assert done.returncode == 2
    assert remedy in done.stderr and "Traceback" not in done.stderr
