"""Evaluates a configuration that is a program. Nothing else in driftgate runs a project's code."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from driftgate.compat.peers.conversion import Inexact
from driftgate.compat.peers.project import MAX_CONFIG_BYTES, Project, is_sample, prefix_of
from driftgate.errors import InputError

SECONDS = 30
PROGRAM_ENDINGS = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts")
UNKNOWN = "\ue020"
"""In a result, starts the name of a package that is not installed, in place of any value from it."""
_INHERITED = ("PATH", "HOME", "SYSTEMROOT")


class Evaluation(NamedTuple):
    value: Any
    file: str
    """Where it was found, on disk. Empty for a package that is not installed."""
    swallowed_by: list[str]
    """Missing packages whose functions were given the rules that were asked for."""


@cache
def evaluate(project: Project, specifier: str, importer: str, rules: str = "") -> Evaluation:
    """What a module exports, as `importer` would find it. Raises Inexact.

    With `rules`, a regular expression, it is an ESLint configuration and only rules of such names are kept.
    The program gets none of the caller's variables, so no key.
    """
    node = shutil.which("node")
    if not node:
        raise Inexact(f"{specifier} is a program, and Node is not installed")
    path = os.path.relpath(os.path.join(importer, specifier), project.location)
    _announce(
        project, path if importer.endswith("/") and path in project.paths else "the presets that it extends"
    )
    with tempfile.TemporaryDirectory() as scratch:
        answer = Path(scratch, "answer.json")
        question = {"specifier": specifier, "importer": importer, "rules": rules, "answer": str(answer)}
        _run(node, os.path.dirname(importer), json.dumps({**question, "workspaces": workspaces(project)}))
        if not answer.exists():
            raise Inexact("Node stopped before it gave a result; it must be 20.6 or newer")
        if answer.stat().st_size > MAX_CONFIG_BYTES:
            raise Inexact(f"its result is larger than {MAX_CONFIG_BYTES:,} bytes")
        result = json.loads(answer.read_bytes())
    if "error" in result:
        raise Inexact(f"it failed in Node: {known(result['error']).replace(project.location + os.sep, '')}")
    return Evaluation(result.get("value"), result["file"], result["swallowedBy"])


@cache
def _announce(project: Project, program: str) -> None:
    """Says each thing once."""
    project.announce(program)


def _run(node: str, folder: str, question: str) -> None:
    with subprocess.Popen(
        [node, str(Path(__file__).with_name("evaluate.mjs"))],
        cwd=folder,
        env={name: os.environ[name] for name in _INHERITED if name in os.environ},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        try:
            process.communicate(question.encode(), SECONDS)
        except subprocess.TimeoutExpired:
            raise Inexact(f"Node did not finish it in {SECONDS} seconds") from None
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)


@cache
def workspaces(project: Project) -> dict[str, str]:
    """The repository's own packages by name, which a fresh clone has not linked into node_modules yet."""
    found = {}
    for path in reversed(project.named("package.json")):
        with suppress(InputError):
            name = None if is_sample(path) else project.json(path).get("name")
            if isinstance(name, str):
                found[name] = os.path.join(project.location, prefix_of(path))
    return found


def is_available(project: Project, specifier: str, importer: str) -> bool:
    """Whether a package is installed or the repository's own, so that it is worth starting Node."""
    name = "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])
    folders = Path(importer).parents
    return name in workspaces(project) or any(os.path.isdir(each / "node_modules" / name) for each in folders)


def known(value: Any) -> Any:
    """Raises Inexact if any part of a value came from a package that is not installed."""
    _, found, rest = json.dumps(value, ensure_ascii=False, default=str).partition(UNKNOWN)
    if found:
        raise Inexact(f"it depends on {rest.partition(UNKNOWN)[0]}, which is not installed or is not data")
    return value
