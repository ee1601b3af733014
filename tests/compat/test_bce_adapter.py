"""The adapter, against a stand-in for the bce program."""

import json
import os
import shutil

import pytest

from driftgate import bundled
from driftgate.compat.bce.adapter import Bce
from driftgate.errors import DriftgateError, Unavailable
from tests.support import bce
from tests.support.blueprints import blueprint, forbid, tree_of
from tests.support.peers import peer

RULES = json.dumps(blueprint(forbid("no-pg", "package:pg"))).encode()
CLEAN = {"package.json": '{"dependencies": {"pg": "8"}}', "src/app/a.ts": ""}
DRIFTED = CLEAN | {"src/app/año.ts": "\nimport 'pg'"}


@pytest.fixture(autouse=True)
def nothing_installed(tmp_path, monkeypatch):
    (tools := tmp_path / "tools").mkdir()
    (tools / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tools))
    monkeypatch.delenv("DRIFTGATE_BCE", raising=False)
    monkeypatch.setattr(bundled, "SCHEMAS", tmp_path / "checkout/schemas")


@pytest.fixture
def find(tmp_path, monkeypatch):
    def find(**behaviour):
        monkeypatch.setenv("DRIFTGATE_BCE", str(bce.install(tmp_path, **behaviour)))
        return Bce.find("0.3.1")

    return find


def test_grades_a_fresh_repository_each_time(find):
    engine = find()
    red, green = (engine.grade(RULES, tree_of(files)) for files in (DRIFTED, CLEAN))
    assert (red.label, red.score, green.label) == ("RED", 80, "GREEN")
    [violation] = red.violations
    assert violation[:3] == ("no-pg", "src/app/año.ts", 2)
    assert violation.ref == "src/app/año.ts#L2"


def test_a_trees_own_git_settings_hide_nothing(find):
    hiding = {".gitignore": "src\n", ".gitattributes": "src/** export-ignore\n"}
    assert find().grade(RULES, tree_of(DRIFTED | hiding)).label == "RED"


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("refuses", r"no grade \(exit 2\): the stand-in refuses"),
        ("no-report", r"no grade \(exit 1\): the blueprint is invalid"),
        ("garbled", "not valid JSON"),
        ("wrong-exit", "exited with 1, but its verdict is pass"),
        ("pass-with-penalty", "neither GREEN"),
    ],
)
def test_any_other_outcome_is_an_error(find, fault, message):
    with pytest.raises(DriftgateError, match=message):
        find(fault=fault).grade(RULES, tree_of(CLEAN))


def test_keys_and_git_settings_do_not_reach_it(tmp_path, monkeypatch):
    program = tmp_path / "spy"
    program.write_text('#!/bin/sh\necho "0.3.1-$JEV_API_KEY$GIT_DIR$NVM_DIR"')
    program.chmod(0o755)
    for name in ("JEV_API_KEY", "GIT_DIR", "NVM_DIR"):
        monkeypatch.setenv(name, name)
    monkeypatch.setenv("DRIFTGATE_BCE", str(program))
    assert Bce.find("0.3.1-NVM_DIR").version == "0.3.1-NVM_DIR"


def test_info_only_is_an_error(find):
    rules = json.dumps(blueprint(forbid("no-pg", "package:pg", "info"))).encode()
    with pytest.raises(DriftgateError, match="verdict fail with score 100"):
        find().grade(rules, tree_of(DRIFTED))


@pytest.mark.parametrize("version", ["0.3.10", "0.3.1-rc.1", "unknown"])
def test_another_version_is_unavailable(find, version):
    with pytest.raises(Unavailable, match=version):
        find(version=version)


def test_absence_has_a_remedy(monkeypatch):
    with pytest.raises(Unavailable, match=r"not installed.*npm install"):
        Bce.find("0.3.1")
    monkeypatch.setenv("DRIFTGATE_BCE", "/nowhere")
    with pytest.raises(Unavailable, match="DRIFTGATE_BCE leads to /nowhere"):
        Bce.find("0.3.1")


def test_found_on_path(tmp_path):
    program = bce.install(tmp_path / "tools")
    assert Bce.find("0.3.1").command == (str(program),)


def test_found_in_the_checkout_or_a_named_folder_and_run_by_node(tmp_path, monkeypatch):
    folder = tmp_path / "checkout/node/bce-engine"
    script = folder / "node_modules/bce-engine/dist/cli.js"
    script.parent.mkdir(parents=True)
    script.write_text("console.log('0.3.1')")
    with pytest.raises(Unavailable, match="node could not be started"):
        Bce.find("0.3.1")
    monkeypatch.setenv("PATH", str(peer("node") / "env/bin"), prepend=os.pathsep)
    assert Bce.find("0.3.1").command == ("node", str(script))
    monkeypatch.setenv("DRIFTGATE_BCE", str(folder.rename(tmp_path / "elsewhere")))
    assert "elsewhere" in Bce.find("0.3.1").command[1]
