"""The runner's CPU for each call to a gate that does nothing, beside inspect-ai's for each sample.

Both sides are whole processes, run at two sizes; the slope between them leaves out start-up. Ours is
`run_study` on a real study with the gate swapped out, so it includes the journal, its schema checks and
an fsync for each call. inspect-ai answers with its mock model, in its cheapest mode: no display, no scorer
and no real-time log.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.harness import Ratio, interleaved, peer, process
from tests.support.studies import only_jev, small_study

OURS = """
import sys, time
from decimal import Decimal
from email.utils import formatdate
from pathlib import Path
from driftgate.gates.gate import Answer, Gate, Options
from driftgate.study.running import run
from driftgate.study.folder import Study

DATE = formatdate(time.time() + 2, usegmt=True)

class Nothing(Gate):
    paid = True
    def prepare(self, changes):
        return {}
    def judge(self, change):
        evidence = {"request": change.state}
        return Answer(p=0.5, cost_usd=Decimal("0.0001"), server_date=DATE, evidence=evidence)

run.create_gate = lambda *_: Nothing()
[done] = run.run_study(Study.open(Path(sys.argv[1])), ["jev"], Options(allow_spend=True))
assert done.state == "complete", done
"""

THEIRS = """
import sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model

def answer(*_):
    output = ModelOutput.from_content("mockllm", "0.5")
    output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
    return output

task = Task(dataset=[Sample(input="a diff " * 300, target="RED") for _ in range(int(sys.argv[1]))])
model = get_model("mockllm/model", custom_outputs=answer)
[log] = eval(task, model=model, display="none", log_realtime=False, log_dir=sys.argv[2])
assert log.status == "success", log.error
"""


def measure():
    python = peer("inspect-ai") / "venv/bin/python"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def ours(runs):
            edit = only_jev("http://127.0.0.1:1/", k=runs)
            study = small_study(folder / f"study-{runs}", 30, 30, edit, practice=False)

            def once():
                shutil.rmtree(study / "results")
                return process([sys.executable, "-c", OURS, study], stderr=subprocess.DEVNULL)

            return once

        def theirs(samples):
            return lambda: process([python, "-c", THEIRS, samples, folder / "logs"])

        few, many, their_few, their_many = interleaved(ours(1), ours(51), theirs(60), theirs(660), rounds=3)
    per_call = (many.cpu_seconds - few.cpu_seconds) / 3000 * 1000
    per_sample = (their_many.cpu_seconds - their_few.cpu_seconds) / 600 * 1000
    yield Ratio("runner, CPU for each call", "inspect-ai, for each sample", per_call, per_sample, "ms", 10)
    yield Ratio(
        "runner, 60 calls with start-up",
        "inspect-ai, 60 samples",
        few.cpu_seconds,
        their_few.cpu_seconds,
        "CPU s",
        2,
    )
