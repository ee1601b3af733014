"""Runs bce-engine itself, as the protocol pins it."""

import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from driftgate import bundled
from driftgate.compat.bce.grade import Grade
from driftgate.errors import DriftgateError, NotInstalled, Unavailable
from driftgate.records.documents import parse_record
from driftgate.rules.finding import Finding
from driftgate.trees.git import git
from driftgate.trees.tree import Tree
from driftgate.trees.write import write_tree

VARIABLE = "DRIFTGATE_BCE"
SECONDS_PER_RUN = 300
_SCRIPT = "node_modules/bce-engine/dist/cli.js"
_EXIT_CODES = {"GREEN": 0, "RED": 1}
# bce needs no key, and the user's git settings must not reach the archive that it makes.
_WITHHELD = re.compile("^GIT_|KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL|^ANTHROPIC_|^CLAUDE_", re.IGNORECASE)
_FIXED = {"LC_ALL": "C", "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


@dataclass(frozen=True)
class Bce:
    command: tuple[str, ...]
    version: str

    @classmethod
    def find(cls, version: str) -> "Bce":
        """Tries DRIFTGATE_BCE, the checkout's node/bce-engine, then PATH. Raises Unavailable."""
        remedy = (
            "With Node 22 or newer, run `npm ci --prefix node/bce-engine` in a checkout, "
            f"or `npm install --global bce-engine@{version}`. "
            f"Or set {VARIABLE} to its program or to the folder that holds its node_modules."
        )
        command = _command(remedy)
        try:
            reply = _run([*command, "--version"], cwd=None)
        except DriftgateError as error:
            raise Unavailable(str(error), remedy) from None
        found = re.search(r"\d+\.\d+\.\d+\S*", reply.stdout)
        if reply.returncode or not found:
            raise Unavailable(f"`{command[-1]} --version` gave no version: {_complaint(reply)}", remedy)
        if found[0] != version:
            raise Unavailable(f"bce-engine is version {found[0]}, but {version} is pinned", remedy)
        return cls(command, version)

    def grade(self, blueprint: bytes, tree: Tree) -> Grade:
        """Raises DriftgateError on any outcome outside the strict label rule."""
        with tempfile.TemporaryDirectory(prefix="driftgate-bce-") as scratch:
            repository, rules, report = (
                Path(scratch, name) for name in ("tree", "blueprint.json", "out.json")
            )
            rules.write_bytes(blueprint)
            _commit(tree, repository)
            options = ["--blueprint", rules, "--ct-repo", repository, "--extractor", "ast", "--out", report]
            reply = _run([*self.command, "run", *map(str, options)], cwd=scratch)
            if reply.returncode not in _EXIT_CODES.values() or not report.is_file():
                complaint = _complaint(reply).replace(f"{scratch}{os.sep}", "")
                raise DriftgateError(f"bce gave no grade (exit {reply.returncode}): {complaint}")
            result = _read_report(report.read_bytes())
        if _EXIT_CODES[result.label] != reply.returncode:
            raise DriftgateError(f"bce exited with {reply.returncode}, but its verdict is {result.verdict}")
        return result


def _command(remedy: str) -> tuple[str, ...]:
    installed = bundled.SCHEMAS.parent / "node/bce-engine" / _SCRIPT
    if named := os.environ.get(VARIABLE):
        program = Path(named, _SCRIPT) if os.path.isdir(named) else Path(named)
        if not program.is_file():
            raise Unavailable(f"{VARIABLE} leads to {program}, which is no file", remedy)
    elif bundled.IS_CHECKOUT and installed.is_file():
        program = installed
    elif on_path := shutil.which("bce"):
        program = Path(on_path)
    else:
        raise NotInstalled("bce-engine is not installed", remedy)
    return ("node", str(program.absolute())) if program.suffix == ".js" else (str(program.absolute()),)


def _commit(tree: Tree, repository: Path) -> None:
    write_tree(tree, repository)
    git("init", "--quiet", "--template=", cwd=repository)
    # The tree's own attributes must neither change a file's bytes nor keep it out of bce's archive.
    attributes = repository / ".git/info/attributes"
    attributes.parent.mkdir()
    attributes.write_text("* -text -ident -export-ignore -export-subst -working-tree-encoding\n")
    git("add", "--all", "--force", cwd=repository)
    git("commit", "--quiet", "--allow-empty", "--message", "base", cwd=repository)


def _run(command: list[str], cwd: str | None) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            cwd=cwd,
            env={name: value for name, value in os.environ.items() if not _WITHHELD.search(name)} | _FIXED,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=SECONDS_PER_RUN,
        )
    except subprocess.TimeoutExpired:
        raise DriftgateError(f"bce did not finish in {SECONDS_PER_RUN} seconds") from None
    except OSError as error:
        raise DriftgateError(f"{command[0]} could not be started: {error.strerror}") from None


def _complaint(reply: subprocess.CompletedProcess[str]) -> str:
    return (reply.stderr or reply.stdout).replace("::error::", "").strip()[:1000] or "it printed nothing"


def _read_report(data: bytes) -> Grade:
    report = parse_record("bce-report", data, "bce's report")
    violations = []
    for entry in report["violations"]:
        ref = entry["evidenceRef"]
        place = re.fullmatch(r"(.*)#L([0-9]+)", ref, re.DOTALL)
        path, line = (place[1], int(place[2])) if place else (ref, 1)
        message = str(entry.get("observed", ""))
        details = {key: entry[key] for key in ("severity", "component") if key in entry}
        violations.append(Finding(entry["constraintId"], path, line, message, ref=ref, **details))
    return Grade(int(report["score"]), report["verdict"], tuple(violations))
