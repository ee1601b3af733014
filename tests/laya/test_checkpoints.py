"""Damaged and foreign checkpoints, and the cache of graphs."""

import errno
import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file, save, save_file

from driftgate.errors import DriftgateError, InputError, Unavailable
from driftgate.laya import Laya, Noul
from driftgate.laya.config import read_config
from tests.support.laya import tiny_checkpoint

AGENT, ENCODER = "rl_agent_config.json", "encoder/config.json"


def probability(folder):
    return Laya.load(folder, backend="onnx").ask("A state. " * 40, {"q": Noul("So?")}).nouls["q"].noul


def edit_json(file, changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def edit_tensors(folder, changes):
    tensors = load_file(folder / "model.safetensors") | changes
    save_file(
        {name: each for name, each in tensors.items() if each is not None}, folder / "model.safetensors"
    )


@pytest.mark.parametrize(
    ("file", "changes", "message"),
    [
        (AGENT, {"option_layout": "parallel"}, 'option_layout: expected "sequential", found "parallel"'),
        (AGENT, {"head_layers": None}, "head_layers: expected a whole number"),
        (AGENT, {"head_layers": 1}, "no place for, 'head.layers.1"),
        (AGENT, {"temperature": [1, "hot", 1]}, "temperature.1: expected a number"),
        (ENCODER, {"model_type": "bert"}, 'model_type: expected "modernbert", found "bert"'),
        (ENCODER, {"hidden_activation": "silu"}, "hidden_activation"),
        (ENCODER, {"num_attention_heads": 4}, "hidden_size: expected 64 for each of 4 heads, found 128"),
        (ENCODER, {"rope_parameters": {"rope_theta": 500}}, "rope_parameters: expected only full_attention"),
        (ENCODER, {"rope_parameters": None, "local_rope_theta": None}, "local_rope_theta: expected a number"),
        (ENCODER, {"num_hidden_layers": 10**9}, "num_hidden_layers"),
        (ENCODER, {"layer_types": ["full_attention"]}, "layer_types: expected a list of 4"),
        (ENCODER, {"rope_parameters": {"full_attention": {"rope_type": "yarn"}}}, "full_attention.rope_type"),
        (ENCODER, {"intermediate_size": 64}, r"mlp.Wi.weight should be \[128, 128\], and is \[384, 128\]"),
    ],
)
def test_a_config_that_cannot_be_obeyed_is_refused(checkpoint, file, changes, message):
    edit_json(checkpoint / file, changes)
    with pytest.raises(InputError, match=message):
        Laya.load(checkpoint)


def test_an_encoder_config_from_transformers_4_means_the_same(checkpoint):
    rope = {"full_attention": {"rope_theta": 5000}, "sliding_attention": {"rope_theta": 700}}
    edit_json(checkpoint / ENCODER, {"rope_parameters": rope})
    newer = read_config(checkpoint)
    older = {"layer_types": None, "rope_parameters": None, "global_rope_theta": 5000, "local_rope_theta": 700}
    edit_json(checkpoint / ENCODER, older)
    assert read_config(checkpoint) == newer != read_config(tiny_checkpoint())


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("model.safetensors", lambda data: data[:-1000], "not a whole safetensors file"),
        (
            "model.safetensors",
            lambda _: b"version https://git-lfs.github.com/spec/v1\n",
            "not a whole safetensors",
        ),
        ("model.safetensors", lambda _: b"", "not a whole safetensors file"),
        ("tokenizer/tokenizer.json", lambda data: data[:1000], "not a tokenizer"),
        ("tokenizer/tokenizer.json", lambda data: data.replace(b"[MASK]", b"<mask>"), "not the tokenizer of"),
        ("tokenizer/tokenizer_config.json", lambda data: data[:100], "not valid JSON"),
        ("tokenizer/tokenizer_config.json", lambda _: b'{"split_special_tokens": true}', "split_special"),
        (AGENT, lambda _: b"[]", "expected a JSON object"),
        (ENCODER, lambda _: b"<html>", "not valid JSON"),
    ],
)
def test_a_damaged_file_is_named(checkpoint, file, damage, message):
    (checkpoint / file).write_bytes(damage((checkpoint / file).read_bytes()))
    with pytest.raises(InputError, match=f"{file}: {message}"):
        Laya.load(checkpoint)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"scorer.3.bias": None}, "lacks the tensor scorer.3.bias"),
        ({"scorer.3.bias": np.zeros(1, np.int8)}, "should be F16, BF16 or F32, and is I8"),
        ({"scorer.3.bias": np.full(1, np.nan, np.float16)}, "not finite"),
    ],
)
def test_foreign_tensors_give_an_error_and_never_an_answer(checkpoint, changes, message):
    edit_tensors(checkpoint, changes)
    with pytest.raises(DriftgateError, match=message):
        probability(checkpoint)


def test_files_saved_with_a_bom_and_crlf_give_the_same_answer(checkpoint):
    for file in checkpoint.rglob("*.json"):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert probability(checkpoint) == probability(tiny_checkpoint())


def test_bf16_weights_answer_as_the_same_numbers_do_in_fp32(checkpoint):
    file = checkpoint / "model.safetensors"
    bits = {name: each.astype(np.float32).view(np.uint32) >> 16 for name, each in load_file(file).items()}
    save_file({name: (each << 16).view(np.float32) for name, each in bits.items()}, file)
    expected = probability(checkpoint)

    # numpy has no bf16, so the tensors are saved as integers and renamed in the header.
    data = save({name: each.astype(np.uint16) for name, each in bits.items()})
    end = 8 + int.from_bytes(data[:8], "little")
    header = data[8:end].replace(b'"U16"', b'"BF16"')
    file.write_bytes(len(header).to_bytes(8, "little") + header + data[end:])
    assert probability(checkpoint) == expected


def test_a_folder_that_is_no_checkpoint_and_an_unknown_name_are_told_apart(tmp_path):
    with pytest.raises(Unavailable, match=r"lacks model\.safetensors"):
        Laya.load(tmp_path)
    with pytest.raises(InputError, match=r"neither a folder nor a known model \(typed-decisions, english\)"):
        Laya.load("multilingual")


def test_a_graph_is_built_once_and_found_by_content(cache, checkpoint):
    first = probability(tiny_checkpoint())
    [graph] = cache.rglob("graph.onnx")
    written = graph.stat().st_mtime_ns
    assert probability(checkpoint) == first
    assert [each.stat().st_mtime_ns for each in cache.rglob("graph.onnx")] == [written]

    edit_tensors(checkpoint, {"type_emb.weight": np.eye(3, 128, dtype=np.float16)})
    assert probability(checkpoint) != first


@pytest.mark.parametrize("name", ["graph.onnx", "weights.bin"])
def test_a_damaged_graph_is_built_again(cache, name):
    first = probability(tiny_checkpoint())
    [file] = cache.rglob(name)
    file.write_bytes(bytes(file.stat().st_size))
    assert probability(tiny_checkpoint()) == first


def test_a_cache_that_was_archived_and_is_read_only_serves_the_graphs_that_it_holds(cache, monkeypatch):
    first = probability(tiny_checkpoint())
    for file in cache.rglob("*"):
        os.utime(file, (int(file.stat().st_mtime),) * 2)

    def read_only(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    # File modes would not stop root.
    monkeypatch.setattr("filelock.FileLock.acquire", read_only)
    assert probability(tiny_checkpoint()) == first
    with pytest.raises(Unavailable, match=r"Read-only file system.*DRIFTGATE_CACHE"):
        probability(tiny_checkpoint(""))


ASK = """
from driftgate.laya import Laya, Noul
print(Laya.load(FOLDER, backend="onnx").ask("A state. " * 40, {"q": Noul("So?")}).nouls["q"].noul)
"""


def start(prelude=""):
    program = f"FOLDER = {str(tiny_checkpoint())!r}\n{prelude}{ASK}"
    return subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True)


def test_a_killed_build_leaves_nothing_that_is_trusted(cache):
    with start("import os; os.fsync = lambda _: os.kill(os.getpid(), 9)") as killed:
        assert killed.wait() == -signal.SIGKILL
    assert list(cache.rglob("draft/weights.bin"))

    assert 0 < probability(tiny_checkpoint()) < 1
    assert len(list(cache.rglob("weights.bin"))) == 1 and not list(cache.rglob("draft"))


def test_processes_that_start_together_share_one_graph(cache):
    printed = [process.communicate()[0] for process in [start() for _ in range(3)]]
    assert {float(each) for each in printed} == {probability(tiny_checkpoint())}
    assert len(list(cache.rglob("weights.bin"))) == 1


def test_a_full_disk_is_explained_and_leaves_no_draft(cache, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(DriftgateError, match=r"No space left on device.*DRIFTGATE_CACHE"):
        probability(tiny_checkpoint())
    assert not list(cache.rglob("weights.bin"))
