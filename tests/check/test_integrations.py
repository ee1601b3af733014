"""The pre-commit hook and the GitHub Action, each with the tool that runs it."""

import json
import subprocess
import sys
from pathlib import Path

import yaml

from tests.support.claude import SYSTEM_PATH
from tests.support.peers import ROOT, peer
from tests.support.repos import Repo
from tests.support.shop import BAD_IMPORT, RULES

A = "src/domain/a.ts"
PROGRAMS = Path(sys.executable).parent
ACTION = yaml.safe_load((ROOT / "action.yml").read_bytes())


def call(*command, cwd, env=None):
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(list(map(str, command)), cwd=cwd, env=env, text=True, **options)


def test_pre_commit_stops_a_commit_that_adds_a_violation(repo, tmp_path):
    pre_commit = peer("pre-commit") / "env/bin/pre-commit"
    hooks = Repo(
        tmp_path / "hooks", {".pre-commit-hooks.yaml": (ROOT / ".pre-commit-hooks.yaml").read_bytes()}
    )
    # `system` runs the installed driftgate, so that the test downloads nothing.
    entry = {
        "repo": str(hooks.root),
        "rev": hooks.commit(),
        "hooks": [{"id": "driftgate", "language": "system"}],
    }
    prose = '[[rule]]\nid = "kind"\ntext = "Be kind."\n'
    repo.commit({".pre-commit-config.yaml": json.dumps({"repos": [entry]}), "driftgate.toml": RULES + prose})
    env = {"PATH": f"{PROGRAMS}:{SYSTEM_PATH}", "HOME": str(tmp_path)}
    assert call(pre_commit, "install", cwd=repo.root, env=env).returncode == 0
    # With --all, git stages into a temporary index, which the hook must read.
    commit = ["git", "-c", "user.name=t", "-c", "user.email=t@invalid", "commit", "--all", "--message=m"]

    repo.write({"src/domain/order.ts": BAD_IMPORT})
    refused = call(*commit, cwd=repo.root, env=env)
    assert refused.returncode == 1
    assert "src/domain/order.ts:1: [domain-is-pure]" in refused.stdout

    repo.write({"src/domain/order.ts": "// clean\n", A: BAD_IMPORT})
    accepted = call(*commit, cwd=repo.root, env=env)
    assert accepted.returncode == 0, accepted.stdout


def test_actionlint_accepts_the_action_and_its_steps(tmp_path):
    programs = peer("actionlint") / "env/bin"
    repo = Repo(tmp_path, {"action/action.yml": (ROOT / "action.yml").read_bytes()})

    def lint(inputs):
        # actionlint reads an action's inputs but not its steps, so those are also given as a workflow's.
        declared = {name: {"type": "string", **each} for name, each in ACTION["inputs"].items()}
        steps = [{"uses": "./action", "with": inputs}, *ACTION["runs"]["steps"]]
        workflow = {
            "on": {"workflow_call": {"inputs": declared}},
            "jobs": {"gate": {"runs-on": "ubuntu-latest", "steps": steps}},
        }
        repo.write({".github/workflows/gate.yml": yaml.safe_dump(workflow)})
        return call(programs / "actionlint", "-shellcheck", programs / "shellcheck", cwd=tmp_path)

    accepted = lint({"base": "origin/main", "exact-only": "true"})
    assert accepted.returncode == 0, accepted.stdout
    assert 'input "bsae" is not defined' in lint({"bsae": "origin/main"}).stdout
