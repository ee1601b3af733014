"""The commands that have no peer, on a study of 200 changes and on one of 2,000.

The studies are generated from Pygments' source, and Jev is a script on loopback. Each command is a process
of its own, run once, in the order a user would. Ten times the items may take at most twelve times as long.
The gate's commands run on Pygments and on ten copies of it, each with an empty cache.
`doctor` has no input, so it stands beside `import click`.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pygments

from bench import projects
from bench.harness import DRIFTGATE, Ratio, process
from driftgate.trees.git import git
from tests.support.fake_jev import KEY, FakeJev, noul
from tests.support.studies import edit_json, labels_by_state

RULES = """
[[rule]]
id = "lexers-stand-alone"
in = ["*/lexers/**"]
forbid_imports = ["*/formatters/**"]
forbid_packages = ["subprocess"]
"""
API_CALLS = 50
FROM_PYTHON = f"import driftgate\nfor _ in range({API_CALLS}): driftgate.Project().check()"


def measure():
    with tempfile.TemporaryDirectory() as name, FakeJev() as jev:
        repos = [repository(Path(name, f"repo-{copies}"), copies) for copies in (1, 10)]
        small, large = (
            dict([*study_commands(repos[0], Path(name, f"study-{items}"), items, jev), *tree_commands(repo)])
            for items, repo in zip((200, 2000), repos, strict=True)
        )
    for command, seconds in large.items():
        against = f"12 times its {small[command]:.2f} s on the small input"
        yield Ratio(f"`{command}`, large input", against, seconds, 12 * small[command], "s", 1)
    doctor, click = timed("doctor"), process([sys.executable, "-c", "import click"]).seconds
    yield Ratio("`doctor`", "`import click`", doctor, click, "s", None)


def repository(folder, copies):
    for number in range(copies):
        projects.copy_sources(Path(pygments.__file__).parent, folder / f"pygments{number or ''}")
    (folder / "driftgate.toml").write_text(RULES)
    projects.commit(folder)
    for number in range(20):
        (folder / f"pygments/lexers/added{number}.py").write_text("import re\n")
        git("add", "--all", cwd=folder)
        git("commit", "--quiet", "--message", "more", cwd=folder)
    return folder


def timed(*arguments, **options):
    # No key or client of this machine is to be found.
    env = {"PATH": os.environ["PATH"], "JEV_AI_API_KEY": KEY, "DRIFTGATE_CLAUDE": os.devnull}
    with tempfile.TemporaryDirectory() as cache:
        env["DRIFTGATE_CACHE"] = cache
        return process([DRIFTGATE, *arguments], env=env, stderr=subprocess.DEVNULL, **options).seconds


def study_commands(repo, study, items, jev):
    yield "new", timed("new", study, "--repo", repo, "--items", items, "--gates", "jev")
    edit_json(study / "preregistration.json", lambda draft: draft["gates"]["jev"].update(endpoint=jev.url))
    for command in ("label", "inputs", "baselines", "plan", "register"):
        yield command, timed(command, study)
    yield "amend", timed("amend", study, "--set", "spendCap.usd=99", "--reason", "To be timed.")
    projects.commit(study)
    yield "publish", timed("publish", study, "--ref", "HEAD")
    labels = labels_by_state(study)
    jev.answer = lambda body: noul(0.97 if labels.get(body["state"]) == "RED" else 0.03)
    yield "run", timed("run", study, "--allow-spend")
    for command in ("score", "report", "run-all", "audit"):
        yield command, timed(command, study)
    yield "tune", timed("tune", study, exit_codes=(0, 1))
    yield "pack", timed("pack", study, "--output", study.with_suffix(".tar"))


def tree_commands(repo):
    yield "init", timed("init", "--dry-run", cwd=repo)
    yield "explain", timed("explain", "pygments/lexers/python.py", cwd=repo)
    for command in ("graph", "test", "replay"):
        yield command, timed(command, cwd=repo)
    yield "Project.check()", process([sys.executable, "-c", FROM_PYTHON], cwd=repo).seconds / API_CALLS
    (event := repo.with_suffix(".json")).write_text(
        json.dumps({"hook_event_name": "PostToolUse", "cwd": str(repo)})
    )
    (repo / "pygments/lexers/new.py").write_text("import re\n")
    with event.open() as stdin:
        yield "hook", timed("hook", cwd=repo, stdin=stdin)
