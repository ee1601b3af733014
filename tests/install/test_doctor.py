"""`doctor`, started with an emptied environment and only the programs that each test gives it."""

import json
import shutil
import subprocess

import pytest

from driftgate.laya.source import NAMED
from tests.support import bce, nina
from tests.support.claude import client, loopback_only
from tests.support.cli import DRIFTGATE
from tests.support.laya import tiny_repository
from tests.support.peers import peer

SECRET = "dummy-secret-0123456789"
REVIEWER_KEY = "ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN"


@pytest.fixture
def doctor(tmp_path):
    (programs := tmp_path / "bin").mkdir()

    def doctor(*arguments, having=("git",), exit_code=0, **variables):
        for name in having:
            (programs / name).unlink(missing_ok=True)
            (programs / name).symlink_to(shutil.which(name))
        environment = {"PATH": programs, "HOME": tmp_path, "DRIFTGATE_CLAUDE": tmp_path / "none", **variables}
        with loopback_only():
            done = subprocess.run(
                [*DRIFTGATE, "doctor", *arguments], env=environment, capture_output=True, text=True
            )
        assert (done.returncode, done.stderr) == (exit_code, "")
        assert SECRET not in done.stdout
        return (
            {each["name"]: each for each in json.loads(done.stdout)["checks"]} if arguments else done.stdout
        )

    return doctor


def script(path, output):
    path.write_text(f"#!/bin/sh\necho '{output}'\n")
    path.chmod(0o755)
    return path


def statuses(checks, *names):
    return [checks[name]["status"] for name in names]


def test_what_is_missing_comes_with_a_remedy_and_only_git_is_required(doctor):
    checks = doctor("--json", having=(), exit_code=2)
    lacking = (
        "git",
        "node",
        "sandbox",
        "laya-english",
        "laya-typed-decisions",
        "JEV_AI_API_KEY",
        REVIEWER_KEY,
    )
    assert set(statuses(checks, *lacking)) == {"missing"}
    assert all(bool(each["remedy"]) == (each["status"] != "present") for each in checks.values())
    assert "missing  OPENROUTER_API_KEY" in doctor()


def test_the_pinned_tools_and_set_keys_are_present_and_no_key_is_shown(doctor, tmp_path):
    (tmp_path / "bin/node").symlink_to(peer("node") / "env/bin/node")
    variables = {
        "having": ("git", "bash", "cat", "bwrap", "tar"),
        "DRIFTGATE_BCE": bce.install(tmp_path),
        "DRIFTGATE_CLAUDE": client(),
        **dict.fromkeys(
            ("JEV_AI_API_KEY", "OPENROUTER_API_KEY", "ANTHROPIC_API_KEY", "DRIFTGATE_SERVE_KEY"), SECRET
        ),
    }
    checks = doctor("--json", **variables)
    tools = ("git", "node", "bce-engine", "claude-code", "sandbox", "laya-runtime", "server")
    assert set(statuses(checks, *tools, "JEV_AI_API_KEY", REVIEWER_KEY)) == {"present"}
    assert checks["TYPESAFE_API_KEY"]["status"] == "missing"
    assert "present  claude-code, for the reviewer: 2.1.280" in doctor(**variables)


def test_other_versions_other_bytes_and_bad_keys_are_wrong(doctor, tmp_path):
    script(tmp_path / "bin/node", "v20.1.0")
    nina.pack(tmp_path / "nina.tgz", nina.package_files())
    pinned = NAMED["typed-decisions"]
    snapshots = tmp_path / f"hub/models--{pinned.repository.replace('/', '--')}/snapshots"
    snapshots.mkdir(parents=True)
    (snapshots / pinned.revision).symlink_to(tiny_repository())

    checks = doctor(
        "--json",
        having=("git", "bash", "cat"),
        DRIFTGATE_BCE=bce.install(tmp_path, version="0.6.1"),
        DRIFTGATE_CLAUDE=script(tmp_path / "claude", "2.0.0 (Claude Code)"),
        DRIFTGATE_NINA=tmp_path / "nina.tgz",
        HF_HUB_CACHE=tmp_path / "hub",
        JEV_AI_API_KEY=f"{SECRET}\n{SECRET}",
        ANTHROPIC_API_KEY=SECRET,
        ANTHROPIC_BASE_URL=f"ftp://127.0.0.1/{SECRET}",
    )
    for name, detail in {
        "node": "20.1.0",
        "bce-engine": "0.6.1",
        "claude-code": "2.0.0",
        "nina": "integrity",
        "laya-typed-decisions": "is pinned",
        "JEV_AI_API_KEY": "characters",
        REVIEWER_KEY: "ANTHROPIC_BASE_URL",
    }.items():
        assert checks[name]["status"] == "wrong"
        assert detail in checks[name]["detail"]
    assert checks["laya-english"]["status"] == "wrong"


def test_bce_is_wrong_without_the_tar_that_it_runs(doctor, tmp_path):
    found = doctor("--json", DRIFTGATE_BCE=bce.install(tmp_path))["bce-engine"]
    assert (found["status"], found["remedy"]) == ("wrong", "Install tar.")
