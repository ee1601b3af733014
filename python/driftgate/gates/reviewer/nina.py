"""nina's reviewer agent: `nina init` and `nina compose` at the pinned release, from an unedited package."""

import base64
import hashlib
import json
import os
import posixpath
import shutil
import tarfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from driftgate.errors import InputError, NotInstalled, Unavailable
from driftgate.gates.programs import find_program
from driftgate.gates.reviewer.agent import NAME, Agent, Furnishing
from driftgate.gates.reviewer.client import WrongVersion, locked_packages
from driftgate.gates.reviewer.environment import FIXED
from driftgate.gates.reviewer.sandbox import Sandbox, repository_in
from driftgate.gates.reviewer.settings import NINA_INTEGRITY, NINA_RELEASE
from driftgate.gates.reviewer.workspace import install, start_repository
from driftgate.gates.scratch import open_scratch
from driftgate.records.documents import dump_json, parse_json
from driftgate.records.hashing import sha256
from driftgate.trees.folder import FolderTree
from driftgate.trees.memory import MemoryTree
from driftgate.trees.paths import path_problem
from driftgate.trees.tree import Tree

NINA_VARIABLE = "DRIFTGATE_NINA"
PACKAGE = "@xhulz/nina"

_FOLDER = f"node_modules/{PACKAGE}"
_PROGRAM = "bin/nina.mjs"
_LINKS = {"node_modules/.bin/nina": f"../{PACKAGE}/{_PROGRAM}"}
_AGENT_FILE = f".claude/agents/{NAME}.md"
_MANIFEST = "package.json"


@dataclass(frozen=True)
class Nina:
    release: str
    integrity: str | None
    """Of the tarball, as we computed it or as npm recorded it. None when only a bare folder was found."""
    verified: bool
    """Whether these are the bytes that were published as this release."""
    files: Mapping[str, bytes]
    node: Path


def find_nina(release: str = NINA_RELEASE, integrity: str | None = None) -> Nina:
    remedy = (
        f"Fetch it with `npm pack {PACKAGE}@{release}`, and set {NINA_VARIABLE} to that file. Or use "
        "driftgate's own agent: `driftgate amend DIR --reviewer driftgate`, or "
        "`driftgate new NEW --from jev-gate --reviewer driftgate`."
    )
    path = _locate()
    if path is None:
        raise NotInstalled("nina is not installed", remedy)
    try:
        files, found = _read_folder(path) if path.is_dir() else _read_tarball(path)
        manifest = json.loads(files[_MANIFEST])
        name, version = manifest["name"], manifest["version"]
    except (OSError, EOFError, tarfile.TarError, ValueError, LookupError, TypeError):
        raise Unavailable(f"{path} is not nina's tarball or folder", remedy) from None
    if (name, version) != (PACKAGE, release):
        raise WrongVersion(f"{path} is {name} {version}, and {PACKAGE} {release} is pinned", remedy)
    published = NINA_INTEGRITY if release == NINA_RELEASE else integrity
    if found and (pinned := integrity or published) and found != pinned:
        raise WrongVersion(f"{path} has the integrity value {found}, and {pinned} is pinned", remedy)
    return Nina(
        release, found, found is not None and found == published, files, find_program("node").resolve()
    )


def _locate() -> Path | None:
    if named := os.environ.get(NINA_VARIABLE):
        return Path(named).resolve()
    if locked := locked_packages("nina", PACKAGE):
        return locked[0]
    program = shutil.which("nina")
    return Path(program).resolve().parent.parent if program else None


def _read_tarball(path: Path) -> tuple[dict[str, bytes], str]:
    files = {}
    with tarfile.open(path) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            name = member.name.partition("/")[2]
            if not path_problem(name) and (file := archive.extractfile(member)):
                files[name] = file.read()
    return files, f"sha512-{base64.b64encode(hashlib.sha512(path.read_bytes()).digest()).decode()}"


def _read_folder(folder: Path) -> tuple[dict[str, bytes], str | None]:
    if not (folder / _PROGRAM).is_file():
        raise FileNotFoundError(_PROGRAM)
    record = folder.parent.parent / ".package-lock.json"
    packages = json.loads(record.read_bytes())["packages"] if record.exists() else {}
    return _files_in(folder), packages.get(_FOLDER, {}).get("integrity")


def _files_in(folder: Path) -> dict[str, bytes]:
    tree = FolderTree(folder)
    return {path: tree.read(path) for path in tree.paths() if tree.link_target(path) is None}


class NinaAgent(Agent):
    arguments = ("--setting-sources", "project")

    def __init__(self, nina: Nina, sandbox: Sandbox) -> None:
        self.programs = (nina.node,)
        self._nina = nina
        self._sandbox = sandbox
        self._package = {f"{_FOLDER}/{path}": data for path, data in nina.files.items()}
        self._composed: dict[bytes, Furnishing] = {}

    def identity(self) -> dict[str, Any]:
        return {
            "tool": "nina",
            "release": self._nina.release,
            "integrity": self._nina.integrity,
            "agent": NAME,
            "agentSha256": sha256(self.furnishing(MemoryTree({})).committed[_AGENT_FILE]),
            **({} if self._nina.verified else {"standIn": True}),
        }

    def variables(self, temp: Path) -> dict[str, str]:
        return {"NINA_DATA": str(temp)}

    def furnishing(self, base: Tree) -> Furnishing:
        manifest = _manifest_without_scripts(base)
        if manifest not in self._composed:
            self._composed[manifest] = self._compose(manifest)
        return self._composed[manifest]

    def _compose(self, manifest: bytes) -> Furnishing:
        """nina sees no other file of the tree, so it cannot take one for a hook or an agent of its own."""
        steps = (
            ("init", "--project", ".", "--core", self._nina.release, "--surfaces", "", "--no-ask"),
            ("compose", "--project", "."),
        )
        with open_scratch() as scratch:
            project = repository_in(scratch)
            start_repository(project)
            install(project, Furnishing(installed=self._package, links=_LINKS))
            (project / _MANIFEST).write_bytes(manifest)
            for step in steps:
                command = [str(self._nina.node), f"{_FOLDER}/{_PROGRAM}", *step]
                variables = FIXED | self.variables(scratch.temp)
                finished = self._sandbox.run(scratch, command, variables, programs=self.programs)
                if not finished.succeeded:
                    raise Unavailable(
                        f"`nina {step[0]}` failed ({finished.complaint})", "Check nina and Node."
                    )
            written = {path: data for path, data in _files_in(project).items() if path not in self._package}
        if _AGENT_FILE not in written:
            raise Unavailable(f"`nina compose` wrote no {_AGENT_FILE}", "Check nina's release.")
        # Node asks the nearest package.json what a hook's imports mean.
        reserved = frozenset(posixpath.join(posixpath.dirname(path), _MANIFEST) for path in written)
        return Furnishing({".gitignore": b"node_modules/\n"} | written, self._package, _LINKS, reserved)


def _manifest_without_scripts(base: Tree) -> bytes:
    try:
        manifest = parse_json(base.read(_MANIFEST), _MANIFEST)
    except (FileNotFoundError, InputError):
        manifest = None
    if not isinstance(manifest, dict):
        manifest = {"name": "project", "private": True}
    # With `exports`, a package could answer to nina's name.
    return dump_json({key: value for key, value in manifest.items() if key not in ("scripts", "exports")})
