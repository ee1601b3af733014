"""Loads one runtime, then answers each line of stdin, and prints the seconds taken and its peak memory.

`python -P laya_worker.py RUNTIME MODE FOLDER`. Upstream's runtime needs the `laya` peer's interpreter.
"""

import json
import os
import resource
import sys
import time
from pathlib import Path


def ours(precision, folder):
    from driftgate.decisions.questions import parse_questions
    from driftgate.laya import Laya

    laya = Laya.load(folder, backend="onnx", precision=precision)
    return lambda state, questions: laya.ask(state, parse_questions(questions))


def upstream(mode, folder):
    if mode == "bf16":
        os.environ["LAYA_CPU_AMP"] = "bf16"
    import laya

    return laya.Agent(folder, device="cpu", compile=mode == "compiled", compile_warmup=False).system_one


def peak_megabytes():
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    # On Linux, getrusage would count the peak of the process that started this one.
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 2**10


if __name__ == "__main__":
    runtime, mode, folder = sys.argv[1:]
    report, sys.stdout = sys.stdout, sys.stderr
    ask = {"ours": ours, "upstream": upstream}[runtime](mode, folder)
    for line in sys.stdin:
        request = json.loads(line)
        started = time.perf_counter()
        ask(request["state"], request["questions"])
        seconds = time.perf_counter() - started
        print(seconds, peak_megabytes(), file=report, flush=True)
