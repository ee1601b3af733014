"""An auditor gets the same hashes, whatever their machine is like."""

import os
import subprocess

from tests.support.cli import DRIFTGATE, run
from tests.support.studies import read_json

GIT_CONFIG = """
[core]
autocrlf = true
hooksPath = {hooks}
quotePath = false
[diff]
noprefix = true
algorithm = patience
[apply]
whitespace = error
"""


def odd_machine(home):
    """Runs driftgate with another umask, locale, time zone, hash seed and git configuration."""
    (hooks := home / "hooks").mkdir(parents=True)
    for hook in ("pre-commit", "post-checkout", "reference-transaction"):
        (hooks / hook).write_text("#!/bin/sh\nexit 1\n")
        (hooks / hook).chmod(0o755)
    (home / ".gitconfig").write_text(GIT_CONFIG.format(hooks=hooks))
    env = os.environ | {"HOME": str(home), "LC_ALL": "C", "TZ": "Asia/Kathmandu", "PYTHONHASHSEED": "7"}

    def driftgate(*arguments, command=DRIFTGATE):
        subprocess.run(
            [*command, *arguments], env=env, cwd=home, umask=0o077, check=True, capture_output=True
        )

    return driftgate


def test_pins_reports_and_archive_are_the_same_bytes(finished, tmp_path):
    run("pack", finished, "--output", tmp_path / "here.tar")
    elsewhere = odd_machine(home := tmp_path / "año fiscal")
    moved = finished.rename(home / "other name")
    for name in ("results.json", "report.html", "report.md", "items.csv"):
        (moved / "results" / name).unlink()
    elsewhere("report", moved)
    elsewhere("pack", moved, "--output", "there.tar")
    assert (home / "there.tar").read_bytes() == (tmp_path / "here.tar").read_bytes()

    elsewhere("new", "again", "--from", moved)
    for name in ("labels.json", "inputs.json", "baselines.json"):
        (home / "again" / name).unlink()
    elsewhere("register", "again")
    pins = [read_json(folder / "preregistration.json")["files"] for folder in (moved, home / "again")]
    assert pins[0] == pins[1]
