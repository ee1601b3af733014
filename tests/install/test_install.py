"""driftgate as users install it, run far from the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.checkout import copy_checkout, files_under
from tests.support.cli import DRIFTGATE
from tests.support.laya import tiny_checkpoint
from tests.support.peers import ROOT, peer
from tests.support.repos import Repo

LEFTOVERS = (
    "experiments/jev-gate/results/journal.jsonl",
    "experiments/jev-gate/base/node_modules/pg/index.js",
    "python/driftgate/__pycache__/errors.pyc",
)
RUNTIMES = {"numpy", "onnxruntime", "tokenizers", "huggingface_hub", "uvicorn"}
RULES = '[[rule]]\nid = "pure"\nin = ["src/**"]\nforbid_packages = ["pg"]\n'
QUESTION = {
    "state": "The build is red.",
    "questions": {"q": {"type": "noul", "instructions": "It is failing."}},
}

# Each installer meets each source, and each of the versions meets old and new Pythons and both sizes.
INSTALLS = [
    "pip wheel oldest locked core",
    "pip git newest latest core",
    "uv wheel newest-locked locked all",
    "uv git oldest latest all",
]


@dataclass(frozen=True)
class Install:
    program: Path
    versions: dict
    is_locked: bool
    has_runtimes: bool


def call(*command, exit_code=0, **options):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, **options)
    assert done.returncode == exit_code, done.stdout + done.stderr
    return done


def use(program, *arguments, cwd, **options):
    environment = {"PATH": "/usr/bin:/bin", "HOME": cwd, "HF_HUB_OFFLINE": "1"}
    return call(*program, *arguments, cwd=cwd, env=environment, **options)


def locked_requirements():
    return re.findall(r"^(\S+==.*?) \\$", (ROOT / "requirements/run.txt").read_text(), re.MULTILINE)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("install")


@pytest.fixture(scope="module")
def checkout(folder):
    checkout = copy_checkout(folder / "checkout")
    (checkout / "experiments/matched-suite/.dotfile").write_bytes(b"kept\r\n")
    return checkout


@pytest.fixture(scope="module")
def clone(folder, checkout):
    """A repository in which the project has been run."""
    repo = Repo(shutil.copytree(checkout, folder / "clone"))
    repo.commit()
    repo.write(dict.fromkeys(LEFTOVERS, "left by a run"))
    return repo.root


@pytest.fixture(scope="module")
def wheel(clone, folder):
    """Built from the source archive, as build tools do by default."""
    call(sys.executable, "-m", "hatchling", "build", "--target", "sdist", "--directory", folder, cwd=clone)
    call("tar", "-xzf", *folder.glob("*.tar.gz"), "--one-top-level=sdist", "--strip-components=1", cwd=folder)
    call(
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "--target",
        "wheel",
        "--directory",
        folder,
        cwd=folder / "sdist",
    )
    [wheel] = folder.glob("*.whl")
    return wheel


@pytest.fixture(scope="module")
def reference(folder, checkout):
    """What the checkout's own driftgate writes."""
    (here := folder / "reference").mkdir()
    use(["env", f"PYTHONPATH={checkout / 'python'}", *DRIFTGATE, "run-all"], "--offline", cwd=here)
    return results_in(here)


def results_in(here):
    return {
        path: data for path, data in files_under(here).items() if re.fullmatch(r"[^./]+/results/[^.].*", path)
    }


@pytest.fixture(scope="module", params=INSTALLS)
def install(request, folder, clone, wheel):
    installer, source, python, versions, size = request.param.split()
    (target := folder / request.param.replace(" ", "-")).mkdir()
    pythons = peer("installers")
    address = f"git+{clone.as_uri()}" if source == "git" else wheel.as_uri()
    wanted = [f"driftgate{'[all]' * (size == 'all')} @ {address}"]
    if versions == "locked":
        (target / "locked.txt").write_text("\n".join(locked_requirements()))
        wanted += ["--constraint", target / "locked.txt"]

    caches = {"UV_CACHE_DIR": folder / "uv-cache", "PIP_CACHE_DIR": folder / "pip-cache"}
    places = {"UV_TOOL_DIR": target, "UV_TOOL_BIN_DIR": target / "bin"}
    environment, interpreter = os.environ | caches | places, pythons / python / "bin/python"
    if installer == "pip":
        call(interpreter, "-m", "venv", "--without-pip", target)
        call(interpreter, "-m", "pip", "--python", target, "install", *wanted, env=environment)
    else:
        call(pythons / "oldest/bin/uv", "tool", "install", "--python", interpreter, *wanted, env=environment)
    installed = dict(path.stem.split("-") for path in target.glob("**/site-packages/*.dist-info"))
    return Install(target / "bin/driftgate", installed, versions == "locked", size == "all")


def test_the_wheel_holds_schemas_templates_and_experiments_byte_for_byte_and_no_results(
    wheel, checkout, clone, tmp_path
):
    expected = {
        f"driftgate/{path.removeprefix('python/driftgate/')}": data
        for path, data in files_under(checkout).items()
        if path.startswith(("python/", "schemas/", "experiments/")) and "__pycache__" not in path
    }
    call(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=clone)
    for built in (wheel, *tmp_path.glob("*.whl")):
        with zipfile.ZipFile(built) as archive:
            held = {name: archive.read(name) for name in archive.namelist() if ".dist-info/" not in name}
        assert held.keys() == expected.keys()
        assert [name for name in held if held[name] != expected[name]] == []


def test_it_installs_the_versions_asked_for_and_the_runtimes_only_on_request(install):
    assert RUNTIMES & install.versions.keys() == (RUNTIMES if install.has_runtimes else set())
    if install.is_locked:
        locked = {line.split()[0].replace("-", "_") for line in locked_requirements()}
        assert {
            f"{name}=={version}" for name, version in install.versions.items() if name != "driftgate"
        } <= locked


def test_check_finds_a_violation(install, tmp_path):
    repo = Repo(tmp_path, {"driftgate.toml": RULES, "src/a.ts": "export {};\n"})
    use([install.program], "check", cwd=tmp_path)
    repo.write({"src/a.ts": 'import "pg";\n'})
    found = json.loads(use([install.program], "check", "--format", "json", cwd=tmp_path, exit_code=1).stdout)
    assert [(each["rule"], each["path"], each["line"]) for each in found["violations"]] == [
        ("pure", "src/a.ts", 1)
    ]


def test_run_all_writes_the_same_bytes_as_the_checkout(install, reference, tmp_path):
    output = use([install.program], "run-all", "--offline", cwd=tmp_path).stdout
    experiments = {path.name for path in (ROOT / "experiments").iterdir()}
    assert output.count("Audit passed") == len(experiments)
    assert {f"{name}/results/report.html" for name in experiments} <= reference.keys()
    written = results_in(tmp_path)
    assert [path for path in reference if written.get(path) != reference[path]] == []


def test_laya_answers_as_in_the_checkout_or_names_the_extra(install, tmp_path):
    (tmp_path / "request.json").write_text(json.dumps(QUESTION))
    ask = ("ask", "--model", tiny_checkpoint(), "--request", "request.json")
    if not install.has_runtimes:
        assert "[laya]" in use([install.program], *ask, cwd=tmp_path, exit_code=2).stderr
        return
    theirs, ours = (
        json.loads(use(program, *ask, cwd=tmp_path).stdout) for program in ([install.program], DRIFTGATE)
    )
    assert theirs["answers"]["q"]["noul"] == pytest.approx(ours["answers"]["q"]["noul"], abs=1e-4)
