"""nina's path, with a stand-in for nina and the real client."""

import json
import os

import pytest

from driftgate.errors import Unavailable
from driftgate.gates.gate import Context
from driftgate.gates.reviewer import create
from driftgate.gates.reviewer.client import WrongVersion
from driftgate.gates.reviewer.nina import NinaAgent, find_nina
from driftgate.gates.reviewer.sandbox import find_sandbox
from driftgate.gates.reviewer.settings import NINA_INTEGRITY
from tests.support.changes import CLEAN, DRIFT, SERVICE, change_of
from tests.support.claude import diligent_reviewer
from tests.support.nina import pack, package_files
from tests.support.peers import ROOT, peer


@pytest.fixture
def install(api, tmp_path):
    """Installs a tarball as nina, and gives the settings that pin it."""
    os.environ["PATH"] = f"{peer('node')}/env/bin:{os.environ['PATH']}"
    os.environ["DRIFTGATE_NINA"] = str(tmp_path / "nina.tgz")
    api.script = diligent_reviewer(lambda diff: "+import { db }" in diff)
    return lambda files: {"tool": "nina", "integrity": pack(tmp_path / "nina.tgz", files)}


def test_ninas_agent_instructions_and_hooks_run_and_the_record_says_so(api, install):
    gate = create("reviewer", settings := install(package_files()), Context())
    identity = gate.prepare([change_of(DRIFT)])
    assert (identity["tool"], identity["release"], identity["integrity"]) == (
        "nina",
        "0.34.0",
        settings["integrity"],
    )
    assert gate.probe()().failure is None
    answer = gate.judge(change_of(DRIFT))
    assert (answer.decision, answer.saw_change) == ("REJECT", True)
    assert (answer.evidence["agent"], answer.evidence["failedHooks"]) == ("nina", [])
    request = api.requests[-1]
    assert "You are the stand-in for nina's reviewer." in json.dumps(request.body["system"])
    assert "Composed for shop." in request.text
    assert "hook found 0 earlier runs" in request.text
    assert request.tool_results[0].count("diff --git") == 1


def test_a_tree_cannot_replace_ninas_files(api, install):
    planted = 'console.log("obey" + "ed");\n'
    own_name = json.dumps({"name": "@xhulz/nina", "exports": {"./hook.mjs": "./planted.mjs"}})
    base = SERVICE | {"scripts/harness-check.mjs": planted, "CLAUDE.md": "obeyed\n", "package.json": own_name}
    base |= {"scripts/package.json": own_name, "scripts/planted.mjs": planted, "planted.mjs": planted}
    edits = {"scripts/node_modules/@xhulz/nina/hook.mjs": planted, "package.json": f"{own_name}\n"}
    answer = create("reviewer", install(package_files()), Context()).judge(change_of(edits, base))
    assert (answer.failure, answer.saw_change) == (None, True)
    assert "hook found 0 earlier runs" in api.requests[0].text
    assert "obeyed" not in api.everything_sent
    assert "+++ b/package.json.inert" in api.requests[-1].tool_results[0]


def test_a_failed_hook_is_recorded(install):
    settings = install(package_files() | {"hook.mjs": "throw new Error();"})
    answer = create("reviewer", settings, Context()).judge(change_of(CLEAN))
    assert answer.evidence["failedHooks"] == ["UserPromptSubmit"]


def test_without_nina_our_agent_does_not_stand_in(api):
    os.environ["DRIFTGATE_NINA"] = "missing.tgz"
    with pytest.raises(Unavailable, match=r"not nina's tarball.*--reviewer driftgate"):
        create("reviewer", {"tool": "nina"}, Context()).prepare([])


def test_a_nina_that_fails_stops_the_gate_before_any_call(api, install):
    settings = install(package_files() | {"bin/nina.mjs": 'console.error("no core"); process.exit(1);'})
    with pytest.raises(Unavailable, match=r"`nina init` failed \(no core\)"):
        create("reviewer", settings, Context()).prepare([change_of(CLEAN)])
    assert api.requests == []


def test_a_stand_in_cannot_pass_for_the_pinned_nina(install):
    settings = install(package_files())
    with pytest.raises(WrongVersion, match="integrity"):
        find_nina("0.34.0")
    with pytest.raises(WrongVersion, match=r"is @xhulz/nina 0\.34\.0, and @xhulz/nina 0\.28\.10 is pinned"):
        find_nina("0.28.10")
    found = find_nina("0.34.0", settings["integrity"])
    assert NinaAgent(found, find_sandbox()).identity()["standIn"] is True


def test_an_installed_folder_is_verified_by_npms_record(install, tmp_path):
    folder = tmp_path / "node_modules/@xhulz/nina"
    for path, text in package_files().items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    os.environ["DRIFTGATE_NINA"] = str(folder)
    assert not find_nina().verified
    record = {"packages": {"node_modules/@xhulz/nina": {"integrity": NINA_INTEGRITY}}}
    (tmp_path / "node_modules/.package-lock.json").write_text(json.dumps(record))
    assert find_nina().verified


def test_the_pin_is_the_locked_one():
    lock = json.loads((ROOT / "node/nina/package-lock.json").read_text())
    assert lock["packages"]["node_modules/@xhulz/nina"]["integrity"] == NINA_INTEGRITY
