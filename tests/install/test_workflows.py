import re
import subprocess

import pytest

from tests.support.cli import run
from tests.support.peers import ROOT, peer

WORKFLOWS = sorted((ROOT / ".github/workflows").glob("*.yml"))


@pytest.mark.parametrize("workflow", WORKFLOWS, ids=lambda path: path.name)
def test_actionlint_accepts_the_workflow_and_its_scripts(workflow):
    programs = peer("actionlint") / "env/bin"
    command = [programs / "actionlint", "-shellcheck", programs / "shellcheck", workflow]
    linted = subprocess.run(command, capture_output=True, text=True)
    assert (linted.returncode, linted.stdout) == (0, "")


def test_the_workflows_use_only_commands_flags_and_scripts_that_exist():
    text = "".join(path.read_text() for path in WORKFLOWS).replace("\\\n", "")
    used = re.findall(r'(?:bin/driftgate|"\$image") ([a-z][a-z-]+)([^|\n]*)', text)
    assert {"label", "parity", "run-all", "doctor"} == {command for command, _ in used}
    for command, arguments in used:
        assert set(re.findall(r"--[a-z-]+", arguments)) <= set(
            re.findall(r"--[a-z-]+", run(command, "--help").stdout)
        )
    assert all((ROOT / script).is_file() for script in re.findall(r"scripts/\w+", text))
