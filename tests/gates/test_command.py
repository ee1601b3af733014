import json
import os
import sys
import tempfile
from dataclasses import replace

import pytest

from driftgate.errors import InputError, Unavailable
from driftgate.gates.command import create
from driftgate.gates.gate import Context
from tests.support.changes import CLEAN, DRIFT, RULES, SERVICE, change_of
from tests.support.peers import peer


@pytest.fixture(autouse=True)
def no_scratch_left(tmp_path, monkeypatch):
    (temp := tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temp))
    yield
    assert os.listdir(temp) == []


def python_gate(code, *arguments, **settings):
    command = [sys.executable, "-I", "-c", f"import json, os, sys\n{code}", *arguments]
    return create("tool", {"command": command, **settings}, Context())


@pytest.mark.parametrize(
    ("code", "settings", "decision", "failure"),
    [
        ("sys.exit(0)", {}, "ACCEPT", None),
        ("sys.exit(1)", {}, "REJECT", None),
        ("sys.exit(2)", {}, None, "exit-2"),
        ("sys.exit(2)", {"rejectExitCodes": [2]}, "REJECT", None),
        ("sys.exit('found drift')", {"rejectOutput": "found drift"}, "REJECT", None),
        ("print('found drift'); sys.exit(17)", {"rejectOutput": "found drift"}, "REJECT", None),
        ("print('drift'); sys.exit(17)", {"rejectOutput": "drift", "rejectExitCodes": [1]}, None, "exit-17"),
        ("print('no drift')", {"acceptOutput": "no drift", "rejectOutput": "drift"}, "ACCEPT", None),
        ("print('0 files')", {"acceptOutput": "no drift"}, None, "exit-0"),
        ("1 / 0", {"rejectOutput": "found drift"}, None, "exit-1"),
        ("os.kill(os.getpid(), 9)", {}, None, "crashed"),
        ("import time\ntry: time.sleep(600)\nfinally: os._exit(0)", {"timeoutSeconds": 0.2}, None, "timeout"),
    ],
)
def test_the_exit_code_answers(code, settings, decision, failure):
    answer = python_gate(code, **settings).judge(change_of(CLEAN))
    assert (answer.decision, answer.failure) == (decision, failure)


def test_the_program_gets_the_changed_tree_the_diff_and_its_files():
    code = "print(json.dumps([sys.stdin.read(), *(open(path).read() for path in sys.argv[1:])]))"
    order = "src/domain/order.ts"
    paths = [order, f"{{tree}}/{order}", f"{{base}}/{order}", "{diff}", "{rules}", "{files}/own.json"]
    change = change_of(CLEAN)
    answer = python_gate(code, *paths, files={"own.json": "{}"}).judge(change)
    expected = [change.diff, CLEAN[order], CLEAN[order], SERVICE[order], change.diff, RULES, "{}"]
    assert json.loads(answer.evidence["stdout"]) == expected


def test_no_shell_reads_the_arguments(tmp_path):
    arguments = [f"$(touch {tmp_path}/ran)", "; exit 1", "*", "$HOME", "{other}"]
    gate = python_gate("sys.exit(sys.argv[2:] != json.loads(sys.argv[1]))", json.dumps(arguments), *arguments)
    assert gate.judge(change_of(CLEAN)).decision == "ACCEPT"
    assert not (tmp_path / "ran").exists()


def test_a_script_without_an_interpreter_is_not_handed_to_a_shell(tmp_path):
    (script := tmp_path / "script").write_text("exit 0\n")
    script.chmod(0o755)
    answer = create("tool", {"command": [str(script)]}, Context()).judge(change_of(CLEAN))
    assert (answer.decision, answer.failure) == (None, "crashed")
    assert "could not be started" in answer.evidence["stderr"]


def test_only_named_variables_are_passed_and_none_is_recorded(monkeypatch, tmp_path):
    monkeypatch.setenv("TOOL_TOKEN", "token-of-the-tool")
    monkeypatch.setenv("JEV_API_KEY", "key-of-another-service")
    code = "print(sorted(os.environ), os.environ['TOOL_TOKEN'], os.getcwd())"
    gate = python_gate(code, environment=["TOOL_TOKEN"])
    identity = gate.prepare([])
    output = gate.judge(change_of(CLEAN)).evidence["stdout"]
    assert output.endswith(" <TOOL_TOKEN> <scratch>/tree\n")
    assert "JEV_API_KEY" not in output
    trace = python_gate("json.loads('')").judge(change_of(CLEAN)).evidence["stderr"]
    assert 'File "<path>/decoder.py"' in trace
    assert 'File "/' not in trace
    assert "/" not in json.dumps(identity)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"command": "eslint src"}, "command: expected array"),
        ({"command": ["a\0"]}, "without NUL"),
        ({"environment": ["ANTHROPIC_API_KEY"]}, "only to its own service"),
        ({"environment": ["DRIFTGATE_SERVE_KEY"]}, "only to its own service"),
        ({"files": {"../outside": ""}}, "files"),
        ({"acceptExitCodes": [0, 1]}, "exit code 1 cannot both"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        create("tool", {"command": ["true"], **settings}, Context())


def test_what_is_missing_is_said_before_any_call():
    with pytest.raises(Unavailable, match="no-such-linter is not installed"):
        create("tool", {"command": ["no-such-linter"]}, Context()).prepare([])
    with pytest.raises(Unavailable, match="NO_SUCH_TOKEN is not set"):
        python_gate("", environment=["NO_SUCH_TOKEN"]).prepare([])


def test_a_paid_program_that_never_started_costs_nothing():
    answer = python_gate("", paid=True).judge(replace(change_of(CLEAN), base=change_of(DRIFT, {}).base))
    assert (answer.failure, answer.cost_usd) == ("workspace", 0)


def test_dependency_cruiser_as_a_gate(monkeypatch):
    folders = [peer("typescript") / "node_modules/.bin", peer("node") / "env/bin", os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    rule = {
        "name": "pure",
        "severity": "error",
        "from": {"path": "^src/domain"},
        "to": {"path": "^src/infra"},
    }
    settings = {
        "command": ["depcruise", "--config", "{files}/cruise.json", "src"],
        "files": {
            "cruise.json": json.dumps({"forbidden": [rule], "options": {"tsPreCompilationDeps": True}})
        },
        "acceptOutput": "no dependency violations",
        "rejectOutput": "dependency violations",
    }
    gate = create("cruiser", settings, Context())
    assert gate.prepare([])["program"] == "depcruise"
    drift = gate.judge(change_of(DRIFT | {".dependency-cruiser.json": '{"forbidden": []}'}))
    assert drift.decision == "REJECT"
    assert "src/domain/leak.ts" in drift.evidence["stdout"]
    assert gate.judge(change_of(CLEAN)).decision == "ACCEPT"
    # It exits with its number of findings, of which the system keeps one byte.
    [leak] = DRIFT.values()
    for count, outcome in ((6, ("REJECT", None)), (256, (None, "exit-0"))):
        many = gate.judge(change_of({f"src/domain/leak{number}.ts": leak for number in range(count)}))
        assert (many.decision, many.failure) == outcome
    broken = create("cruiser", settings | {"files": {"cruise.json": "{"}}, Context()).judge(change_of(CLEAN))
    assert (broken.decision, broken.failure) == (None, "exit-1")
