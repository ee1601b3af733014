"""Real Nix, with a store of its own, on a copy of the flake whose nixpkgs is a local stand-in."""

import json
import os
import re
import shutil
import ssl
import subprocess
import sys
from importlib.metadata import distributions

from tests.support.checkout import copy_checkout
from tests.support.peers import ROOT, peer

SYSTEMS = ("x86_64-linux", "aarch64-linux", "aarch64-darwin")
NIXPKGS = "github:NixOS/nixpkgs/nixos-unstable"

_SETTINGS = """
experimental-features = nix-command flakes
substituters =
build-users-group =
build-hook =
sandbox = false
max-jobs = 2
"""


class Nix:
    def __init__(self, folder):
        self.folder = folder
        self.nixpkgs = shutil.copytree(ROOT / "tests/nix/nixpkgs", folder / "nixpkgs")
        host = {
            "bash": shutil.which("bash"),
            "git": shutil.which("git"),
            "tar": shutil.which("tar"),
            "python": sys.executable,
            "nodeFolder": str(peer("node") / "env/bin"),
            "certificates": ssl.get_default_verify_paths().cafile,
            "libraries": sorted({each.name.lower().replace("_", "-") for each in distributions()}),
        }
        (self.nixpkgs / "host.json").write_text(json.dumps(host))

        self.flake = copy_checkout(folder / "flake")
        (self.flake / "flake.lock").unlink()
        self.edit("flake.nix", NIXPKGS, f"path:{self.nixpkgs}")

        (folder / "registry.json").write_text('{"version": 2, "flakes": []}')
        passed_on = re.compile(r"(https?|no)_proxy|npm_config_registry")
        self.environment = {
            name: value for name, value in os.environ.items() if passed_on.fullmatch(name)
        } | {
            "PATH": f"{peer('nix') / 'bin'}:/usr/bin:/bin",
            "HOME": str(folder),
            "TMPDIR": str(folder),
            "NIX_CONFIG": f"{_SETTINGS}flake-registry = {folder / 'registry.json'}",
            **{f"NIX_{part}_DIR": str(folder / part.lower()) for part in ("STORE", "STATE", "LOG", "CONF")},
        }

    def edit(self, path, old, new):
        text = (self.flake / path).read_text()
        assert old in text
        (self.flake / path).write_text(text.replace(old, new))

    def run(self, *command, exit_code=0, network=False, cwd=None):
        """Only a fetch from the npm registry gets a network."""
        isolated = [] if network else ["unshare", "--net", *["--map-root-user"] * (os.geteuid() != 0)]
        done = subprocess.run(
            [*isolated, *map(str, command)],
            env=self.environment,
            cwd=cwd or self.flake,
            capture_output=True,
            text=True,
            stdin=subprocess.DEVNULL,
        )
        assert done.returncode == exit_code, done.stdout + done.stderr
        return done

    def evaluate(self, expression):
        command = ("nix-instantiate", "--eval", "--strict", "--json", "--expr", self._in_scope(expression))
        return json.loads(self.run(*command).stdout)

    def build(self, expression, **options):
        return self.run("nix-build", "--no-out-link", "--expr", self._in_scope(expression), **options)

    def _in_scope(self, expression):
        return f"""
            let
              nixpkgs = {{ outPath = {self.nixpkgs}; lib = import {self.nixpkgs}/lib.nix; }};
              flake = (import ./flake.nix).outputs {{ self = ./.; inherit nixpkgs; }};
              pkgs = import nixpkgs {{ system = builtins.currentSystem; }};
              npm = pkgs.callPackage ./nix/npm.nix {{ nodejs = pkgs.nodejs_24; }};
            in {expression}"""
