"""`driftgate suite run` as a whole process, with its journal, scoring and reports, beside two peers.

With Laya: the bundled suite's six development cases on the full-size stand-in, graph cached, beside a bare
script that asks upstream's `laya.Agent` the same and records nothing. With an endpoint: CPU time against a
server on loopback that answers at once, at two sizes, beside inspect-ai with its mock model.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from bench.harness import DRIFTGATE, Ratio, interleaved, peer, process
from bench.measure_runner import THEIRS as INSPECT_AI
from tests.support.fake_jev import FakeJev
from tests.support.suites import bundled_cases, case, frozen_suite, reply

UPSTREAM = """
import json, sys
import laya

agent = laya.Agent(sys.argv[1], device="cpu")
suite = json.load(open(sys.argv[2]))
for case in suite["cases"]:
    agent.system_one(case["state"], suite["domains"][case["domain"]]["questions"])
"""


def measure():
    with tempfile.TemporaryDirectory() as name:
        yield from _with_an_endpoint(Path(name))
        yield _with_laya(Path(name))


def _run(suite, cache):
    shutil.rmtree(suite / "results")
    command = [DRIFTGATE, "suite", "run", suite, "--allow-spend"]
    return process(command, env=os.environ | {"DRIFTGATE_CACHE": str(cache)}, stderr=subprocess.DEVNULL)


def _with_an_endpoint(folder):
    python = peer("inspect-ai") / "venv/bin/python"
    with FakeJev(lambda _: reply()) as server:
        for size in (18, 600):
            suite = frozen_suite(
                folder / str(size), [case(f"c{number}") for number in range(size)], server.url
            )
            ours, theirs = interleaved(
                lambda suite=suite: _run(suite, folder),
                lambda size=size: process([python, "-c", INSPECT_AI, size, folder / "logs"]),
                rounds=1 if size > 100 else 3,
            )
            what = f"suite run, {size} cases over HTTP"
            yield Ratio(what, f"inspect-ai, {size} samples", ours.cpu_seconds, theirs.cpu_seconds, "CPU s", 2)


def _with_laya(folder):
    weights, python = peer("laya-full") / "typed-decisions", peer("laya") / "venv/bin/python"
    model, bundled = {"kind": "laya", "model": str(weights)}, bundled_cases()
    warm_up, suite = (
        frozen_suite(
            folder / f"laya-{size}", {"domains": bundled["domains"], "cases": bundled["cases"][:size]}, model
        )
        for size in (1, 6)
    )
    _run(warm_up, folder)
    ours, theirs = interleaved(
        lambda: _run(suite, folder),
        lambda: process([python, "-c", UPSTREAM, weights, suite / "cases.json"], stderr=subprocess.DEVNULL),
        rounds=2,
    )
    return Ratio("suite run, 6 cases on Laya", "upstream's laya.Agent", ours.seconds, theirs.seconds, "s", 2)
