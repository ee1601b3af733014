"""Runs the original tools. None of them is given a daemon, a cloud or anywhere to send telemetry."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from bench.harness import PEERS
from driftgate.compat.peers.eslint import RULES

HERE = Path(__file__).parent
PYTHON_TOOLS = PEERS / "rule-tools/env/bin"
NODE = PEERS / "node/env/bin/node"


class Tool(NamedTuple):
    run: Callable
    """Gives, for each plant, the names of the rules that report it."""
    label: Callable
    """The name by which the tool knows a converted rule."""
    files: str
    """A regular expression for its configurations."""
    is_python: bool
    plants_together: bool

    def owns(self, source):
        return re.search(self.files, source.partition(": ")[0])


def _run(command, cwd, question=None, **variables):
    with tempfile.TemporaryDirectory() as scratch:
        quiet = {
            "NX_DAEMON": "false",
            "NX_NO_CLOUD": "true",
            "NX_ISOLATE_PLUGINS": "false",
            "DO_NOT_TRACK": "1",
        }
        caches = dict.fromkeys(
            ("HOME", "NX_CACHE_DIRECTORY", "NX_WORKSPACE_DATA_DIRECTORY", "TACH_CACHE_DIR"), scratch
        )
        env = {"PATH": f"{NODE.parent}:{os.defpath}", "CI": "true", **quiet, **caches, **variables}
        return subprocess.run(
            command, cwd=cwd, env=env, input=json.dumps(question), capture_output=True, text=True
        )


def _output(command, *arguments, **variables):
    done = _run(command, *arguments, **variables)
    try:
        return json.loads(done.stdout)
    except ValueError:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}") from None


def _import_linter(root, folder, within, plants):
    question = [[str(root / plant.path), text] for plant, text in plants]
    command = [PYTHON_TOOLS / "python", "-B", HERE / "lint_imports.py"]
    return list(map(frozenset, _output(command, root / folder, question, PYTHONPATH=".:src")))


def _tach(root, folder, within, plants):
    found = {}
    for entry in _output([PYTHON_TOOLS / "tach", "check", "--output", "json"], root / folder):
        located = entry.get("Located")
        if located:
            kind = "interface" if "PrivateDependency" in located["details"]["Code"] else "module"
            found.setdefault((os.path.join(folder, located["file_path"]), located["line_number"]), set()).add(
                kind
            )
    external = _run([PYTHON_TOOLS / "tach", "check-external"], root / folder)
    for path, line in re.findall(r"(\S+\.py):(\d+): ", external.stdout + external.stderr):
        found.setdefault((os.path.join(folder, path), int(line)), set()).add("external")
    return [frozenset(found.get((plant.path, line), ())) for plant, line in plants]


def _dependency_cruiser(root, folder, within, plants):
    program = PEERS / "typescript/node_modules/.bin/depcruise"
    roots = [each or "." for each in within]
    command = [NODE, program, *roots, "--output-type", "json", "--no-cache", "--progress", "none"]
    found = {}
    for module in _output(command, root / folder)["modules"]:
        for dependency in module["dependencies"]:
            key = os.path.join(folder, module["source"]), dependency["module"]
            found.setdefault(key, set()).update(rule["name"] for rule in dependency.get("rules", ()))
    return [
        frozenset(found.get((plant.path, plant.specifier.removeprefix("node:")), ())) for plant, _ in plants
    ]


def _eslint(root, folder, within, plants):
    question = {"rules": list(RULES), "plants": [[str(root / plant.path), text] for plant, text in plants]}
    return list(map(frozenset, _output([NODE, HERE / "eslint.mjs"], root / folder, question)))


def _name(table):
    return table["source"].partition(": ")[2]


def _first_word(table):
    return _name(table).split()[0]


def _tach_label(table):
    return "external" if table["id"].endswith(":packages") else _first_word(table)


TOOLS = {
    "import-linter": Tool(_import_linter, _name, r"importlinter|setup\.cfg|pyproject", True, False),
    "tach": Tool(_tach, _tach_label, "tach", True, True),
    "dependency-cruiser": Tool(
        _dependency_cruiser,
        lambda table: re.sub("^allowed$", "not-in-allowed", _name(table)),
        "cruiser",
        False,
        True,
    ),
    "eslint": Tool(_eslint, _first_word, "eslint", False, False),
}
