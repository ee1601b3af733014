"""Starts `driftgate run` again and again, and kills it at random moments.

`python -m tests.support.killer STUDY KILLS` works on copies of STUDY, a new one whenever the last is
complete, each with a key of its own. It forks, so that no kill is spent on Python's start-up.
"""

import os
import random
import shutil
import signal
import sys
import time
from pathlib import Path

from driftgate.cli import main


def start(study):
    if child := os.fork():
        return child
    code = 70
    try:
        main(["run", str(study), "--allow-spend"])
    except SystemExit as end:
        code = end.code
    finally:
        os._exit(code)


def kill_until(pristine, kills):
    chance = random.Random(5)
    began = time.monotonic()
    main(
        ["run", str(shutil.copytree(pristine, pristine.with_name("warm"))), "--allow-spend"],
        standalone_mode=False,
    )
    usual = (time.monotonic() - began) / 20
    number = 0
    while kills > 0:
        study = shutil.copytree(pristine, pristine.with_name(f"copy-{number}"))
        os.environ["JEV_AI_API_KEY"] = f"dummy-key-of-{study.name}"
        longest, status = usual, None
        while status != 0:
            child = start(study)
            if kills > 0:
                time.sleep(chance.uniform(0, longest))
                os.kill(child, signal.SIGKILL)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            assert status in (0, -signal.SIGKILL), status
            kills -= status != 0
            longest *= 1.05  # so that every copy ends, however slow the machine
        number += 1


if __name__ == "__main__":
    kill_until(Path(sys.argv[1]), int(sys.argv[2]))
