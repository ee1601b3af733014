"""Laya on ONNX Runtime against upstream's `laya`, at full size: ModernBERT-large under a random head.

- An answer: each runtime stays loaded in its own process, and they take turns on the same request, tokenizing
  included. The figure is the median of three rounds after a warm-up. Upstream's is the better of its two
  faithful modes, eager and compiled. Its bf16 mode is not faithful, and is timed where the CPU has bf16.
- Matmul peak: the time that the answer's products would take at the rate of one plain ONNX Runtime product.
  The ratio is the share of that peak.
- Start to first answer: whole processes, with the graph cached. Only ours hashes the checkpoint.
- Memory: the peak resident size of the loaded process, after all lengths.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import timeit
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import requests
from onnx import helper, numpy_helper

from bench.harness import DRIFTGATE, PEERS, ROOT, Ratio, Usage, interleaved, peer, process
from driftgate.laya import Laya
from driftgate.laya.model import weight_shapes
from driftgate.laya.onnx_session import onnxruntime
from driftgate.laya.parity import QUESTIONS, state_of_length
from tests.support.laya import our_server, upstream_server

LENGTHS = (100, 500, 950)
ROUNDS = 3


def measure():
    folder = peer("laya-full") / "typed-decisions"
    os.environ["DRIFTGATE_CACHE"] = str(folder.parent / "cache")
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(folder.parent / "inductor")
    laya = Laya.load(folder, backend="onnx", one_shot=True)
    Laya.load(folder, backend="onnx", precision="int8", one_shot=True)
    question = QUESTIONS["drift"]
    asked = {
        length: {
            "model": "any",
            "state": state_of_length(laya, question, length),
            "questions": {"q": question},
        }
        for length in LENGTHS
    }
    yield from answers(folder, asked, laya.config.architecture)
    yield from first_answer(folder, asked[500])
    yield from over_http(folder, asked[100] | {"model": "typed-decisions", "questions": QUESTIONS})


def worker(runtime, mode, folder):
    python = sys.executable if runtime == "ours" else PEERS / "laya/venv/bin/python"
    return [python, "-P", ROOT / "bench/laya_worker.py", runtime, mode, folder]


def answers(folder, asked, architecture):
    modes = {"fp32": "ours", "int8": "ours", "eager": "upstream", "compiled": "upstream"}
    if has_bf16():
        modes["bf16"] = "upstream"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        workers = [
            stack.enter_context(subprocess.Popen(worker(runtime, mode, folder), **pipes))
            for mode, runtime in modes.items()
        ]
        for each in workers:
            ask(each, asked[100])
        for length, request in asked.items():
            usages = interleaved(*(partial(ask, each, request) for each in workers), rounds=ROUNDS)
            used = dict(zip(modes, usages, strict=True))
            fastest = min(("eager", "compiled"), key=lambda mode: used[mode].seconds)
            for precision, target in (("fp32", 1.25), ("int8", 2)):
                what, ours = f"Laya {precision}, {length} tokens", used[precision].seconds
                yield Ratio(what, f"upstream fp32, {fastest}", ours, used[fastest].seconds, "s", target)
                rate = matmul_peak(precision)
                ideal = operations(architecture, length) / rate
                yield Ratio(what, f"{precision} matmul peak, {rate / 1e9:.0f} G/s", ours, ideal, "s", None)
            if "bf16" in used:
                yield Ratio(what, "upstream bf16", ours, used["bf16"].seconds, "s", None)
    for precision in ("fp32", "int8"):
        ours, theirs = used[precision].megabytes, used["eager"].megabytes
        yield Ratio(f"Laya {precision}, peak memory", "upstream fp32, eager", ours, theirs, "MiB", 1 / 0.6)


def ask(running, request):
    print(json.dumps(request), file=running.stdin, flush=True)
    seconds, megabytes = map(float, running.stdout.readline().split())
    return Usage(seconds, 0, megabytes)


def first_answer(folder, request):
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "request.json")
        file.write_text(json.dumps(request))

        def whole(command):
            with file.open() as stdin:
                return process(command, stdin=stdin)

        ours = [DRIFTGATE, "ask", "--model", folder, "--backend", "onnx", "--request", "-"]
        theirs = worker("upstream", "eager", folder)
        ours, theirs = interleaved(partial(whole, ours), partial(whole, theirs), rounds=ROUNDS)
    yield Ratio(
        "`ask`, start to answer, 500 tokens", "upstream fp32, eager", ours.seconds, theirs.seconds, "s", 2
    )


def over_http(folder, request):
    def post(url):
        started = time.perf_counter()
        requests.post(url, json=request).raise_for_status()
        return Usage(time.perf_counter() - started, 0, 0)

    with (
        our_server("--backend", "onnx", model=folder) as ours,
        upstream_server(folder, threads=None) as theirs,
    ):
        ours, theirs = interleaved(partial(post, ours), partial(post, theirs), rounds=ROUNDS)
    yield Ratio(
        "`serve`, three questions of 100 tokens", "`laya-serve`", ours.seconds, theirs.seconds, "s", 1.25
    )


def operations(architecture, length):
    """The multiplications and additions in the products with weights and in attention."""
    last = f"head.layers.{architecture.head_layers - 1}."
    weights = sum(
        size[0] * size[1]
        for name, size in weight_shapes(architecture).items()
        if len(size) == 2 and ".layers." in name and (not name.startswith(last) or "in_proj" in name)
    )
    seen = [
        min(length, 2 * architecture.window + 1) if local else length for local in architecture.local_layers
    ]
    pairs = length * (sum(seen) + (architecture.head_layers - 1) * length)
    return 2 * length * weights + 4 * pairs * architecture.width


def matmul_peak(precision, size=1024):
    kinds = {"fp32": ("MatMul", np.float32, np.float32), "int8": ("MatMulInteger", np.uint8, np.int8)}
    operator, left, right = kinds[precision]
    x, weights = (
        np.random.default_rng(0).integers(0, 60, (size, size)).astype(kind) for kind in (left, right)
    )
    graph = helper.make_graph(
        [helper.make_node(operator, ["x", "w"], ["y"])],
        "peak",
        [helper.make_tensor_value_info("x", helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)],
        [helper.make_empty_tensor_value_info("y")],
        [numpy_helper.from_array(weights, "w")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 23)], ir_version=10)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return 2 * size**3 / min(timeit.repeat(lambda: session.run(None, {"x": x}), number=1, repeat=40))


def has_bf16():
    cpu = Path("/proc/cpuinfo")
    return cpu.exists() and "bf16" in cpu.read_text()
