"""Both back ends against upstream's laya, on a checkpoint whose answers vary widely."""

import json
import random
import sys
from dataclasses import replace

import pytest
from safetensors.numpy import load_file, save_file

from driftgate.decisions.questions import Refused, parse_request
from driftgate.laya import Laya, parity
from tests.support.cli import run
from tests.support.laya import tiny_checkpoint, tiny_repository, upstream_python


def near_the_limits(rng):
    """A request whose parts lie close to one limit or another, on either side."""

    def words(count):
        return " word" * max(1, count + rng.randint(-3, 3))

    count, size = rng.choice([(2, 3), (2, 45), (5, 44), (6, 37), (12, 17), (60, 1)])
    criteria = {f"{label}": words(size) if size > 1 else None for label in range(100, 100 + count)}
    instructions = words(rng.choice([3, 3, 12, 243]))
    question = {"type": "choice", "instructions": instructions, "criteria": criteria}
    return {"state": "Short.", "questions": {"q": question}}


def with_state(tokens):
    question = {"type": "noul", "instructions": "Is it so?"}
    return {"state": " word" * tokens, "questions": {"q": question}}


@pytest.fixture(scope="module")
def upstream(laya):
    """Requests and what upstream made of them. It is slow to start, so it runs once."""
    rng = random.Random(3)
    probes = parity.probe_requests(laya)
    limits = [*(near_the_limits(rng) for _ in range(120)), *map(with_state, range(992, 998))]
    seen = parity.ask_upstream(str(upstream_python()), laya, probes + limits)["requests"]
    return {
        "probes": (probes, {"requests": seen[: len(probes)]}),
        "limits": list(zip(limits, seen[len(probes) :], strict=True)),
    }


@pytest.mark.parametrize(
    ("backend", "precision", "tolerance"),
    [("onnx", "fp32", 1e-4), ("mlx", "fp32", 1e-4), ("mlx", "fp16", 0.02)],
)
def test_ids_are_identical_and_logits_close(upstream, mlx_scratch, backend, precision, tolerance):
    laya = Laya.load(tiny_checkpoint(), backend=backend, precision=precision)
    result = parity.compare(laya, *upstream["probes"])

    assert all(each.same_ids for each in result.comparisons)
    assert result.error <= tolerance
    assert result.holds
    assert result.constant_error > 1
    for kind in ("choice", "noul", "score"):
        lengths = [each.tokens for each in result.comparisons if each.type == kind]
        assert min(lengths) <= 65 and max(lengths) > 129
    assert max(each.tokens for each in result.comparisons) == 1024


def test_int8_follows_fp32(upstream):
    """The tiny model's wide random weights magnify rounding, so this is looser than at full size."""
    laya = Laya.load(tiny_checkpoint(), backend="onnx", precision="int8")
    result = parity.compare(laya, *upstream["probes"])
    assert 1e-3 < result.error < result.constant_error / 5
    assert laya.identity["precision"] == "int8"


def test_a_start_without_packed_weights_gives_the_same_logits(upstream):
    laya = Laya.load(tiny_checkpoint(), backend="onnx", one_shot=True)
    assert parity.compare(laya, *upstream["probes"]).holds


def test_a_window_one_token_too_wide_fails_parity(upstream, checkpoint):
    file = checkpoint / "encoder/config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"local_attention": 130}))
    result = parity.compare(Laya.load(checkpoint, backend="onnx"), *upstream["probes"])
    assert not result.holds
    assert all(each.error <= 1e-4 for each in result.comparisons if each.tokens <= 65)


def test_a_checkpoint_of_another_shape_is_read_as_upstream_reads_it(checkpoint):
    for name, changes in {
        "rl_agent_config.json": {"head_layers": 0},
        "encoder/config.json": {"sliding_window": 20},
    }.items():
        (checkpoint / name).write_text(json.dumps(json.loads((checkpoint / name).read_text()) | changes))
    file = checkpoint / "model.safetensors"
    save_file({name: each for name, each in load_file(file).items() if not name.startswith("head.")}, file)
    run("parity", "--model", checkpoint, "--longest", 100, "--upstream-python", upstream_python())


def test_other_token_ids_fail_parity_whatever_the_logits(laya, upstream):
    result = parity.compare(laya, *upstream["probes"])
    assert not replace(result, comparisons=[replace(result.comparisons[0], same_ids=False)]).holds


def test_answers_are_upstreams_before_its_rounding(laya, upstream):
    requests, reference = upstream["probes"]
    for document, seen in zip(requests, reference["requests"], strict=True):
        request = parse_request(document)
        ours, theirs = laya.ask(request.state, request.questions).to_json(), seen["reply"]
        assert ours["usage"]["input_tokens"] == theirs["usage"]["input_tokens"]
        assert list(ours["answers"]) == list(theirs["answers"])
        for name, answer in ours["answers"].items():
            for field in answer.keys() - {"legend"}:
                assert answer[field] == pytest.approx(theirs["answers"][name][field], abs=1e-4)
            assert answer["confidence"] != round(answer["confidence"], 4)


def test_an_input_is_refused_exactly_when_upstream_would_cut_it(laya, upstream):
    outcomes = []
    for document, seen in upstream["limits"]:
        request = parse_request(document)
        upstream_ids = seen["sequences"][0]["ids"]
        try:
            [sequence] = laya.sequencer.build_whole(request.state, request.questions)
        except Refused as refusal:
            counts = refusal.counts["questions"]["q"]
            assert counts["tokens"] > len(upstream_ids)
            outcomes += [problem.split()[1] for problem in counts["problems"]]
        else:
            assert sequence.ids == upstream_ids
            outcomes.append("fits")
    assert set(outcomes) == {"fits", "longest", "question", "state"}


def test_the_command_confirms_the_english_checkpoint():
    model = ("--model", tiny_repository(), "--backend", "onnx")
    report = json.loads(run("parity", *model, "--upstream-python", upstream_python(), "--json").stdout)
    assert report["holds"] and report["logitError"] < 1e-4 < report["constantError"]
    assert report["upstream"].startswith("laya 0.4.15")
    assert max(row["tokens"] for row in report["comparisons"]) == 512


def test_the_command_exits_1_when_parity_fails(upstream, checkpoint, monkeypatch):
    file = checkpoint / "encoder/config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"norm_eps": 0.1}))
    monkeypatch.setattr(parity, "ask_upstream", lambda *_: upstream["probes"][1] | {"runtime": "upstream"})
    result = run("parity", "--model", checkpoint, "--backend", "onnx", exit_code=1)
    assert "Largest error" in result.stdout and "does not hold" in result.stderr


@pytest.mark.parametrize(
    ("python", "cause"),
    [
        (sys.executable, "No module named 'laya'"),
        ("absent/python", "No such file"),
        ("true", "not valid JSON"),
    ],
    ids=["no laya", "no interpreter", "not Python"],
)
def test_the_command_says_how_to_get_upstream(python, cause):
    result = run("parity", "--model", tiny_checkpoint(), "--upstream-python", python, exit_code=2)
    assert cause in result.stderr and "pip install laya" in result.stderr
