"""A study of 400 items against a chat endpoint that takes 0.5 s, with 16 calls in flight.

Each side is a whole process: ours from its start to written results, with its practice call and an fsync for
each call. inspect-ai asks the same endpoint the same 400 states, with no display, scorer or real-time log.
"""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from bench.harness import DRIFTGATE, Ratio, interleaved, peer, process
from tests.support.fake_models import FakeModel, completion
from tests.support.generated import PYTHON_SHOP
from tests.support.repos import Repo

ITEMS, SECONDS, IN_FLIGHT = 400, 0.5, 16

THEIRS = """
import json, sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model

inputs, url, in_flight, logs = sys.argv[1:]
task = Task(dataset=[Sample(input=item["state"]) for item in json.load(open(inputs))["items"]])
model = get_model("openai-api/local/m", base_url=url, api_key="none")
quiet = {"display": "none", "log_realtime": False, "log_dir": logs}
[log] = eval(task, model=model, max_connections=int(in_flight), **quiet)
assert log.status == "success", log.error
"""


def measure():
    python = peer("inspect-ai") / "venv/bin/python"
    with tempfile.TemporaryDirectory() as name, FakeModel() as model:
        folder, base_url, structured = Path(name), model.base_url, model.answer

        def answer(body):
            time.sleep(SECONDS)
            return structured(body) if "response_format" in body else completion(body, "No")

        model.answer = answer
        repo = Repo(folder / "repo", PYTHON_SHOP).root

        def ours(in_flight):
            study, gate = folder / f"study-{in_flight}", f"m=chat:m@{base_url}"
            options = ["--items", ITEMS, "--gates", gate, "--concurrency", in_flight]
            process([DRIFTGATE, "new", study, "--repo", repo, *options])
            process([DRIFTGATE, "register", study])

            def once():
                shutil.rmtree(study / "results")
                return process([DRIFTGATE, "run", study, "--allow-spend"], stderr=subprocess.DEVNULL)

            return once

        def theirs():
            inputs = folder / f"study-{IN_FLIGHT}/inputs.json"
            return process([python, "-c", THEIRS, inputs, base_url, IN_FLIGHT, folder / "logs"])

        together, inspect = interleaved(ours(IN_FLIGHT), theirs, rounds=3)
        alone = ours(1)()
    what = f"run, {ITEMS} calls of {SECONDS} s, {IN_FLIGHT} in flight"
    yield Ratio(what, "one at a time", together.seconds, alone.seconds, "s", 14)
    yield Ratio(what, f"inspect-ai, {IN_FLIGHT} connections", together.seconds, inspect.seconds, "s", 1)
