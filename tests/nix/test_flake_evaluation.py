"""What Nix can say about the flake without nixpkgs: its syntax, its lock and its wiring on each system."""

import json
import re
import tomllib

import pytest
from packaging.requirements import Requirement

from tests.support.nix import SYSTEMS, Nix
from tests.support.peers import ROOT

NIX_FILES = [ROOT / "flake.nix", *sorted(ROOT.glob("nix/*.nix"))]
PLATFORMS = {
    "x86_64-linux": {"sys_platform": "linux", "platform_machine": "x86_64"},
    "aarch64-linux": {"sys_platform": "linux", "platform_machine": "aarch64"},
    "aarch64-darwin": {"sys_platform": "darwin", "platform_machine": "arm64"},
}


@pytest.fixture(scope="module")
def nix(tmp_path_factory):
    return Nix(tmp_path_factory.mktemp("nix"))


def names(packages):
    return f"map (each: each.arguments.pname or each.name) {packages}"


@pytest.mark.parametrize("file", NIX_FILES, ids=lambda file: file.name)
def test_each_file_parses_binds_every_name_and_passes_both_linters(nix, file):
    nix.run("nix-instantiate", "--parse", file)
    nix.run("statix", "check", file)
    nix.run("deadnix", "--fail", file)


@pytest.mark.parametrize(
    ("check", "flawed"),
    [
        (("nix-instantiate", "--parse"), "{ a = unbound; }"),
        (("statix", "check"), "a: { a = a; }"),
        (("deadnix", "--fail"), "let unused = 1; in 2"),
    ],
)
def test_those_checks_fail_on_a_flawed_file(nix, tmp_path, check, flawed):
    (tmp_path / "flawed.nix").write_text(flawed)
    failed = nix.run(*check, tmp_path / "flawed.nix", exit_code=1)
    assert "flawed.nix" in failed.stdout + failed.stderr


def test_the_lock_mirrors_the_inputs_of_the_flake(nix):
    originals = nix.evaluate(
        f"builtins.mapAttrs (_: input: builtins.parseFlakeRef input.url) (import {ROOT}/flake.nix).inputs"
    )
    lock = json.loads((ROOT / "flake.lock").read_text())
    nodes = lock["nodes"]
    assert lock["version"] == 7
    assert {
        name: nodes[node]["original"] for name, node in nodes[lock["root"]]["inputs"].items()
    } == originals
    assert nodes.keys() == {"root", "nixpkgs"}


@pytest.mark.parametrize("system", SYSTEMS)
def test_every_output_evaluates(nix, system):
    each = "builtins.mapAttrs (_: output: output.program or output.drvPath)"
    outputs = nix.evaluate(f"builtins.mapAttrs (_: bySystem: {each} bySystem.{system}) flake")
    assert outputs["apps"].keys() == {"label", "run-all", "audit"}
    assert ("image" in outputs["packages"]) == system.endswith("linux")
    assert "default" in outputs["packages"]
    assert {"labels", "run-all"} <= outputs["checks"].keys()

    shell = nix.evaluate(names(f"flake.devShells.{system}.default.arguments.packages"))
    assert {"just", "git", "nodejs"} <= set(shell)
    assert ("bubblewrap" in shell) == system.endswith("linux")


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_package_has_the_libraries_that_pip_would_install_there(nix, system):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]

    def wanted(lines):
        requirements = map(Requirement, lines)
        return {
            each.name for each in requirements if not each.marker or each.marker.evaluate(PLATFORMS[system])
        }

    def found(package):
        return set(nix.evaluate(names(f"flake.packages.{system}.{package}.arguments.dependencies")))

    extras = [line for extra in project["optional-dependencies"].values() for line in extra]
    assert found("minimal") == wanted(project["dependencies"] + project["optional-dependencies"]["timestamp"])
    assert found("default") == wanted(project["dependencies"] + extras) - {"driftgate"}


@pytest.mark.parametrize(
    ("system", "platform"), [*zip(SYSTEMS, ("linux-x64", "linux-arm64", "darwin-arm64"), strict=True)]
)
def test_each_system_fetches_its_own_client_at_the_locked_hash(nix, system, platform):
    lock = json.loads((ROOT / "node/claude-code/package-lock.json").read_text())["packages"]
    fetched = nix.evaluate(f"flake.packages.{system}.claude-code.arguments.src.outputHash")
    assert fetched == lock[f"node_modules/@anthropic-ai/claude-code-{platform}"]["integrity"]


def test_the_mlx_wheels_are_those_of_the_python_lock(nix):
    mlx = 'builtins.filter (each: each.arguments.pname or null == "mlx")'
    wheels = f"(builtins.head ({mlx} flake.packages.aarch64-darwin.default.arguments.dependencies)).arguments"
    locked = (ROOT / "requirements/run.txt").read_text()
    for name, wheel in (("mlx", "src"), ("mlx-metal", "metal")):
        given = nix.evaluate(f"{wheels}.{wheel}.arguments")
        version, hashes = re.search(rf"^{name}==(\S+).*\n((?: .*\n)+)", locked, re.MULTILINE).groups()
        assert given["version"] == version
        assert f"sha256:{given['sha256']}" in hashes


def test_the_image_runs_as_a_named_user_other_than_root_and_carries_no_time(nix):
    image = "flake.packages.x86_64-linux.image.arguments"
    assert not {"created", "mtime"} & set(nix.evaluate(f"builtins.attrNames {image}"))
    user, group = nix.evaluate(f"{image}.config.User").split(":")
    [entry] = nix.evaluate(
        f"builtins.concatMap (each: each.arguments.extraPasswdLines or [ ]) {image}.contents"
    )
    assert entry.split(":")[2:4] == [user, group]
    assert int(user) > 0
