"""The fetch-and-unpack derivations, really built from the npm registry, and their programs really run."""

import base64
import hashlib
import json
import shutil
from pathlib import Path

import pytest

from tests.support.nix import Nix
from tests.support.peers import peer

COUNT_IMPORTS = """
const {Project} = require(process.argv[1] + "/node_modules/ts-morph");
const project = new Project({useInMemoryFileSystem: true});
const file = project.createSourceFile("a.ts", 'import "pg"; // import "no"');
console.log(file.getImportDeclarations().map((each) => each.getModuleSpecifierValue()).join());
"""


@pytest.fixture(scope="module")
def nix(tmp_path_factory):
    nix = Nix(tmp_path_factory.mktemp("nix"))
    yield nix
    shutil.rmtree(nix.folder / "store", ignore_errors=True)


def test_the_locked_dependencies_of_bce_are_fetched_and_ts_morph_runs_from_them(nix):
    lock = json.loads((nix.flake / "node/bce-engine/package-lock.json").read_text())
    del lock["packages"]["node_modules/bce-engine"]
    (nix.flake / "dependencies").mkdir()
    (nix.flake / "dependencies/package-lock.json").write_text(json.dumps(lock))

    built = Path(nix.build('npm.unpack "dependencies" ./dependencies', network=True).stdout.strip())

    for path, entry in lock["packages"].items():
        assert (
            not path or json.loads((built / path / "package.json").read_text())["version"] == entry["version"]
        )
    assert nix.run(peer("node") / "env/bin/node", "--eval", COUNT_IMPORTS, built).stdout == "pg\n"


def test_a_tarball_that_differs_from_its_integrity_value_is_refused(nix):
    other = base64.b64encode(hashlib.sha512(b"other bytes").digest()).decode()
    entry = f'{{ version = "4.0.4"; integrity = "sha512-{other}"; }}'
    failed = nix.build(f'npm.fetch "node_modules/balanced-match" {entry}', network=True, exit_code=102)
    assert "hash mismatch in fixed-output derivation" in failed.stderr


def test_claude_code_is_built_for_this_system_and_stripping_it_fails_the_build(nix):
    client = "flake.packages.${builtins.currentSystem}.claude-code"
    built = Path(nix.build(client, network=True).stdout.strip())
    assert nix.run(built / "bin/claude", "--version").stdout == "2.1.280 (Claude Code)\n"

    nix.edit("nix/claude-code.nix", "dontStrip = true;", "")
    assert "claude-code-2.1.280.drv' failed" in nix.build(client, exit_code=100).stderr
