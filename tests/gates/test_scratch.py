import os
import subprocess
import sys
import tempfile

import pytest

from driftgate.gates import scratch as module
from driftgate.gates.scratch import open_scratch, sweep
from tests.support.claude import processes_mentioning, wait_until

# It leaves a grandchild in a session of its own, as the client's shell does.
STRAY = """
import os, signal, subprocess, sys, time
signal.signal(signal.SIGINT, signal.SIG_IGN)
subprocess.Popen(["sleep", "600"], start_new_session=sys.argv[1] == "detached")
open(os.environ["READY"], "w").close()
time.sleep(float(sys.argv[2]))
"""


@pytest.fixture(autouse=True)
def temp(tmp_path, monkeypatch):
    (temp := tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temp))
    return temp


def run(code, *arguments, ready="", **options):
    with open_scratch() as scratch:
        environment = scratch.environment(os.defpath) | {"READY": str(ready)}
        command = [sys.executable, "-I", "-S", "-c", code, *arguments]
        return scratch.run(command, environment, **{"timeout_seconds": 60, **options})


@pytest.mark.parametrize(("platform", "kind"), [("linux", "detached"), ("darwin", "grouped")])
def test_what_a_program_leaves_running_is_ended(temp, tmp_path, monkeypatch, platform, kind):
    monkeypatch.setattr(module, "PLATFORM", platform)
    assert run(STRAY, kind, "0", ready=tmp_path / "ready").exit_code == 0
    assert processes_mentioning(temp) == []
    assert os.listdir(temp) == []


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_a_program_that_ignores_sigint_is_killed_with_its_family(temp, tmp_path, monkeypatch, platform):
    ready = tmp_path / "ready"
    ticks = iter(range(0, 10**9, 100))
    monkeypatch.setattr(module, "PLATFORM", platform)
    monkeypatch.setattr(module, "monotonic", lambda: next(ticks) if ready.exists() else -100)
    finished = run(STRAY, "detached", "600", ready=ready)
    assert (finished.stopped, finished.exit_code) == ("timeout", -9)
    assert processes_mentioning(temp) == []


def test_endless_output_is_stopped(monkeypatch):
    monkeypatch.setattr(module, "MAX_OUTPUT_BYTES", 1000)
    finished = run("while True: print('x' * 99)")
    assert (finished.stopped, len(finished.stdout)) == ("output-too-large", 1000)


def test_a_killed_caller_leaves_neither_process_nor_folder(temp, tmp_path):
    ready = tmp_path / "ready"
    code = (
        "import os, sys; from driftgate.gates.scratch import open_scratch\n"
        "with open_scratch() as scratch:\n"
        "    command = [sys.executable, '-c', sys.argv[1], 'detached', '600']\n"
        "    scratch.run(command, os.environ, timeout_seconds=600)"
    )
    environment = {**os.environ, "TMPDIR": str(temp), "READY": str(ready)}
    with subprocess.Popen(
        [sys.executable, "-c", code, STRAY], env=environment, start_new_session=True
    ) as caller:
        wait_until(ready.exists)
        os.killpg(caller.pid, 9)
    wait_until(lambda: not processes_mentioning(temp))
    assert os.listdir(temp) == []


def test_the_sweep_takes_abandoned_folders_and_no_others(temp, tmp_path):
    (temp / "driftgate-call-0123456789ab/repo").mkdir(parents=True)
    (temp / "driftgate-call-notes").mkdir()
    (tmp_path / "kept").mkdir()
    (temp / "driftgate-call-ba9876543210").symlink_to(tmp_path / "kept")
    with open_scratch() as in_use:
        sweep()
        assert set(os.listdir(temp)) == {
            "driftgate-call-notes",
            "driftgate-call-ba9876543210",
            in_use.folder.name,
        }
    assert (tmp_path / "kept").is_dir()
