"""Twelve prose rules on a change of three files, against a judge on loopback that takes half a second.

A call for each rule, one after another, is the yardstick. The time is the whole process, start-up included.
"""

import os
import tempfile
import time
from pathlib import Path

from bench.harness import DRIFTGATE, Ratio, interleaved, process
from tests.support.judges import Judge, rule_file
from tests.support.repos import Repo

ROUND_TRIP = 0.5
RULES = [{"id": f"r{number}", "text": f"Rule number {number}."} for number in range(12)]
ROUNDS = 5


def measure():
    with tempfile.TemporaryDirectory() as folder, Judge() as judge:
        answer = judge.answer
        judge.answer = lambda body: (time.sleep(ROUND_TRIP), answer(body))[1]
        repo = Repo(Path(folder, "shop"), {"driftgate.toml": rule_file(RULES, judge.table())})
        repo.write({f"src/{name}.ts": f"export const {name} = 1;\n" for name in "abc"})

        def check(cache):
            env = os.environ | {"DRIFTGATE_CACHE": cache}
            return process([DRIFTGATE, "check", "--allow-spend"], cwd=repo.root, env=env)

        check(folder)
        calls = len(judge.requests)
        first, again = interleaved(
            lambda: check(tempfile.mkdtemp(dir=folder)), lambda: check(folder), rounds=ROUNDS
        )
        assert len(judge.requests) == calls * (1 + ROUNDS), "a check that is repeated must make no call"
    what, each_rule = "12 prose rules on 3 files", "a call for each rule"
    yield Ratio(f"{what}, calls", each_rule, calls, len(RULES), "calls", 4)
    yield Ratio(f"{what}, time", each_rule, first.seconds / ROUND_TRIP, len(RULES), "round trips", 6)
    yield Ratio(f"{what}, repeated", "the first check", again.seconds, first.seconds, "s", None)
