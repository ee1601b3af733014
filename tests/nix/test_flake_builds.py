"""`nix flake check`, `nix build` and `nix run`, with local inputs and no network.

The package is the real wheel, in a read-only store. bce-engine, nina and the client are stand-ins,
put into the store where their fetches would put them.
"""

import json
import shutil
from pathlib import Path

import pytest

from tests.support import bce, nina
from tests.support.nix import Nix
from tests.support.peers import peer
from tests.support.studies import small_study


def stand_in(nix, tool, matches, files):
    """Gives the matching entries of a lock one small tarball, and drops the rest."""
    tarball = nix.folder / "stand-in.tgz"
    integrity = nina.pack(tarball, files)
    file = nix.flake / f"node/{tool}/package-lock.json"
    entries = json.loads(file.read_text())["packages"]
    kept = {path: entry | {"integrity": integrity} for path, entry in entries.items() if matches in path}
    file.write_text(json.dumps({"packages": kept}))
    for path, entry in kept.items():
        name = f"{path.rpartition('/')[2]}-{entry['version']}.tgz"
        nix.run("nix", "store", "add", "--mode", "flat", "--hash-algo", "sha512", "--name", name, tarball)


def stand_in_for_bce(nix, **behaviour):
    program = json.dumps(str(bce.install(nix.folder / f"bce-{len(behaviour)}", **behaviour)))
    script = f"""
        const {{execFileSync, spawnSync}} = require("child_process");
        if (process.argv[2] === "run") execFileSync("tar", ["--version"]);  // The real one needs it then.
        process.exit(spawnSync({program}, process.argv.slice(2), {{stdio: "inherit"}}).status);
    """
    stand_in(nix, "bce-engine", "/bce-engine", {"dist/cli.js": script})


def keep_three_changes(nix):
    """Each change costs a start of the stand-in for bce, so the bundled study gives way to a small one."""
    shutil.rmtree(nix.flake / "experiments/jev-gate")
    small_study(nix.flake / "experiments/jev-gate", red=2, green=1)


@pytest.fixture(scope="module")
def nix(tmp_path_factory):
    nix = Nix(tmp_path_factory.mktemp("nix"))
    keep_three_changes(nix)
    stand_in_for_bce(nix)
    stand_in(nix, "nina", "/nina", nina.package_files())
    stand_in(nix, "claude-code", "/claude-code-linux", {"claude": "#!/bin/sh\necho '2.1.280 (Claude Code)'"})
    nix.run("nix", "flake", "lock", "--offline")
    yield nix
    shutil.rmtree(nix.folder / "store", ignore_errors=True)


def run_app(nix, name, *arguments, **options):
    """With none of the host's programs on PATH, as in the image."""
    start = ("env", f"PATH={peer('nix') / 'bin'}", "nix", "run", "--offline", f"path:{nix.flake}#{name}")
    return nix.run(*start, "--", *arguments, **options).stdout


def test_flake_check_passes(nix):
    assert "running 3 flake checks" in nix.run("nix", "flake", "check", "--offline", "--verbose").stderr


def test_the_package_finds_the_tools_that_the_flake_pins(nix):
    built = nix.run("nix", "build", "--offline", "--no-link", "--print-out-paths").stdout.strip()
    found = json.loads(nix.run(Path(built, "bin/driftgate"), "doctor", "--json").stdout)["checks"]
    details = {each["name"]: each["detail"] for each in found}
    assert details["bce-engine"] == "0.3.1"
    assert details["node"].startswith("24.")
    for tool, name in (("claude-code", "claude-code-2.1.280/bin/claude"), ("nina", "nina-0.34.0.tgz")):
        assert details[tool].startswith(str(nix.folder / "store"))
        assert name in details[tool]


def test_run_all_copies_the_experiments_out_of_the_store_and_audit_takes_a_path(nix, tmp_path):
    assert "Audit failed" not in run_app(nix, "run-all", "--offline", cwd=tmp_path)
    assert all(path.stat().st_mode & 0o200 for path in tmp_path.rglob("*"))
    assert "Audit passed" in run_app(nix, "audit", "matched-suite", cwd=tmp_path)
    assert "freezeSha256" in run_app(nix, "audit", "--json", "matched-suite", cwd=tmp_path)
    (tmp_path / "jev-gate/rules.txt").write_text("Anything goes.")
    assert "rules.txt: changed" in run_app(nix, "audit", "jev-gate", cwd=tmp_path, exit_code=1)


def test_label_and_audit_default_to_the_bundled_study_and_label_believes_bce(nix):
    assert "confirmed: 2 RED and 1 GREEN by bce-engine 0.3.1" in run_app(nix, "label")
    assert "Audit passed" in run_app(nix, "audit")
    nix.run("nix", "store", "verify", "--all", "--no-trust")

    stand_in_for_bce(nix, fault="always-green")
    assert "labels.json differs" in run_app(nix, "label", exit_code=1)
    stand_in_for_bce(nix)
