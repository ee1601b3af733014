"""The flake, the locks and the registrations name the same versions."""

import json
import shutil
import subprocess

import pytest

from driftgate.gates.reviewer import settings
from driftgate.laya.source import NAMED
from tests.support.nix import Nix
from tests.support.peers import ROOT, shared

TOOLS = {"bce-engine": "bce-engine", "claude-code": "@anthropic-ai/claude-code", "nina": "@xhulz/nina"}


def read(path):
    return json.loads((ROOT / path).read_text())


def packages(tool):
    return read(f"node/{tool}/package-lock.json")["packages"]


def locked(tool):
    return packages(tool)[f"node_modules/{TOOLS[tool]}"]


@pytest.mark.parametrize("tool", TOOLS)
def test_a_lock_has_a_hash_for_every_package_and_no_address(tool):
    assert "://" not in (ROOT / f"node/{tool}/package-lock.json").read_text()
    assert all(entry["integrity"].startswith("sha512-") for path, entry in packages(tool).items() if path)
    assert read(f"node/{tool}/package.json")["dependencies"] == {TOOLS[tool]: locked(tool)["version"]}


@pytest.mark.parametrize("tool", TOOLS)
def test_npm_takes_each_lock_as_complete_on_its_own(tool, tmp_path):
    if not shutil.which("npm"):
        pytest.skip("needs npm")
    for name in ("package.json", "package-lock.json"):
        shutil.copy(ROOT / "node" / tool / name, tmp_path)
    command = ["npm", "ci", "--dry-run", "--offline", "--ignore-scripts", "--cache", tmp_path / "cache"]
    planned = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert planned.returncode == 0, planned.stderr
    assert f"add {TOOLS[tool]} {locked(tool)['version']}" in planned.stdout


def test_the_locks_hold_what_the_registrations_and_the_defaults_name():
    study = read("experiments/jev-gate/preregistration.json")
    reviewer = study["gates"]["reviewer"]
    assert study["groundTruth"]["version"] == locked("bce-engine")["version"]
    assert reviewer["clientVersion"] == settings.CLIENT_VERSION == locked("claude-code")["version"]
    assert reviewer["release"] == settings.NINA_RELEASE == locked("nina")["version"]
    assert reviewer["integrity"] == locked("nina")["integrity"]

    revisions = {
        each.get("revision") for each in read("experiments/matched-suite/suite.json")["configurations"]
    }
    assert (
        revisions - {None}
        == {study["gates"]["laya"]["revision"]}
        == {each.revision for each in NAMED.values()}
    )


def test_the_flake_fetches_what_the_locks_hold(tmp_path):
    fetched = Nix(tmp_path).evaluate(
        """with flake.packages.x86_64-linux;
        { bce = bce-engine.script; client = claude-code.version; nina = nina.outputHash; }"""
    )
    assert fetched["client"] == locked("claude-code")["version"]
    assert fetched["nina"] == locked("nina")["integrity"]
    for path, entry in packages("bce-engine").items():
        assert (
            not path or f'{path.rpartition("/")[2]}-{entry["version"]}.tgz -C "$out/{path}"' in fetched["bce"]
        )


def test_the_pins_are_the_published_ones():
    published = " ".join(shared("reference/nix-pins.md").read_text().split())
    nixpkgs = read("flake.lock")["nodes"]["nixpkgs"]["locked"]
    assert "rev `{rev}`, narHash `{narHash}`, lastModified {lastModified}".format(**nixpkgs) in published
    for tool in ("bce-engine", "nina"):
        assert "**{name} {version}** `{integrity}`".format(name=TOOLS[tool], **locked(tool)) in published
    for path, entry in packages("bce-engine").items():
        assert not path or f"{path.removeprefix('node_modules/')} {entry['version']}" in published
