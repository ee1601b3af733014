"""Times two things in turn, so that a change in the machine's load reaches both."""

import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
PEERS = Path(os.environ.get("DRIFTGATE_PEERS", ROOT / ".peers"))
DRIFTGATE = str(Path(sys.executable).with_name("driftgate"))


@dataclass(frozen=True)
class Ratio:
    what: str
    peer: str
    ours: float
    theirs: float
    unit: str
    target: float | None
    """The least that theirs / ours should be."""


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    megabytes: float


def peer(name):
    subprocess.run([ROOT / "scripts/peers", name], check=True)
    return PEERS / name


def process(command, *, exit_codes=(0,), env=None, **options):
    """Runs a whole process, with byte code cached as in any installation."""
    env = {key: value for key, value in (env or os.environ).items() if key != "PYTHONDONTWRITEBYTECODE"}
    started = time.perf_counter()
    child = subprocess.Popen([str(part) for part in command], stdout=subprocess.DEVNULL, env=env, **options)
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - started
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in exit_codes:
        raise SystemExit(f"exit {child.returncode}: {command}")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Usage(seconds, usage.ru_utime + usage.ru_stime, peak)


def interleaved(*contenders, rounds=5):
    """The median Usage of each contender, a function that runs once."""
    runs = [[contender() for contender in contenders] for _ in range(rounds)]
    return [
        Usage(*(statistics.median(values) for values in zip(*map(_fields, own), strict=True)))
        for own in zip(*runs, strict=True)
    ]


def _fields(usage):
    return usage.seconds, usage.cpu_seconds, usage.megabytes
