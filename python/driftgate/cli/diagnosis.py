"""Looks for each tool, model and key in the way that its user would. Nothing is downloaded, sent or spent."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Literal

from driftgate.compat.bce.adapter import Bce
from driftgate.decisions import keys
from driftgate.errors import DriftgateError, NotInstalled, Unavailable
from driftgate.gates.programs import find_program
from driftgate.gates.reviewer import environment
from driftgate.gates.reviewer.client import find_client
from driftgate.gates.reviewer.nina import NINA_VARIABLE, find_nina
from driftgate.gates.reviewer.sandbox import find_sandbox
from driftgate.laya import source
from driftgate.laya.backends import choose_backend
from driftgate.laya.opening import open_checkpoint
from driftgate.study.derived.labelling import BCE_VERSION

Kind = Literal["tool", "model", "key"]
Status = Literal["present", "wrong", "missing"]

OLDEST_GIT = (2, 32)
"""The first that can be told to ignore the user's own settings."""
OLDEST_NODE = (22, 0)


@dataclass(frozen=True)
class Diagnosis:
    name: str
    kind: Kind
    needed_for: str
    status: Status
    detail: str
    remedy: str | None = None


def diagnose() -> list[Diagnosis]:
    return [_diagnose(*check) for check in _checks()]


def _checks() -> Iterator[tuple[str, Kind, str, Callable[[], str]]]:
    yield "git", "tool", "check, and studies", partial(_program, "git", OLDEST_GIT)
    yield "node", "tool", "bce-engine and nina", partial(_program, "node", OLDEST_NODE)
    yield "bce-engine", "tool", "label --engine bce", _bce
    yield "claude-code", "tool", "the reviewer", _client
    yield "sandbox", "tool", "the reviewer", lambda: find_sandbox().name
    yield "nina", "tool", "nina's reviewer agent", _nina
    yield "laya-runtime", "tool", "Laya", _laya_runtime
    yield "server", "tool", "serve", _server
    for name in source.NAMED:
        yield f"laya-{name}", "model", "Laya", partial(_weights, name)
    for host, variable in keys.SERVICES.items():
        yield variable, "key", f"models at {host}", partial(_key, variable, f"your key for {host}")
    yield " or ".join(keys.REVIEWER_KEYS), "key", "the reviewer", _reviewer_key
    yield (
        keys.SERVE_KEY,
        "key",
        "serve, if callers must show one",
        partial(_key, keys.SERVE_KEY, "a random text"),
    )


def _diagnose(name: str, kind: Kind, needed_for: str, find: Callable[[], str]) -> Diagnosis:
    try:
        return Diagnosis(name, kind, needed_for, "present", find())
    except Unavailable as error:
        status: Status = "missing" if isinstance(error, NotInstalled) else "wrong"
        return Diagnosis(name, kind, needed_for, status, error.reason, error.remedy)
    except (DriftgateError, OSError, subprocess.TimeoutExpired) as error:
        return Diagnosis(name, kind, needed_for, "wrong", str(error), "Install it again.")


def _program(name: str, oldest: tuple[int, int]) -> str:
    remedy = f"Install {name} {oldest[0]}.{oldest[1]} or newer, and put it on PATH."
    path = find_program(name, remedy)
    reply = subprocess.run(
        [path, "--version"], stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=30
    )
    if not (version := re.search(r"(\d+)\.(\d+)\.\d+", reply.stdout)):
        raise Unavailable(f"{path} gives no version", remedy)
    if (int(version[1]), int(version[2])) < oldest:
        raise Unavailable(f"{path} is version {version[0]}", remedy)
    return version[0]


def _bce() -> str:
    version = Bce.find(BCE_VERSION).version
    if not shutil.which("tar"):
        raise Unavailable("It unpacks each tree with tar, which is not on PATH", "Install tar.")
    return version


def _client() -> str:
    client = find_client()
    if client.is_stand_in:
        raise Unavailable(
            f"{client.path} is a script, so it counts as a stand-in", "Use the client's own program."
        )
    return client.version


def _nina() -> str:
    nina = find_nina()
    if not nina.verified:
        raise Unavailable(
            f"Nothing shows that this is nina {nina.release} as published, so it counts as a stand-in",
            f"Set {NINA_VARIABLE} to its tarball.",
        )
    return nina.release


def _laya_runtime() -> str:
    try:
        return ", ".join(choose_backend(None, None))
    except Unavailable as error:
        raise NotInstalled(error.reason, error.remedy) from None


def _server() -> str:
    libraries = ("starlette", "uvicorn", "zstandard")
    if absent := [name for name in libraries if not find_spec(name)]:
        raise NotInstalled(
            f"It needs {', '.join(absent)}", "Run `pip install '.[serve]'` in driftgate's folder."
        )
    return ", ".join(libraries)


def _weights(name: str) -> str:
    pinned = source.NAMED[name]
    if not find_spec("huggingface_hub"):
        raise NotInstalled("Laya's runtime is not installed", "Install it, then run `driftgate run-all`.")
    from driftgate.laya.hub import cached_folder

    if (folder := cached_folder(pinned)) is None:
        raise NotInstalled("Not downloaded", "`driftgate run-all` downloads it once. Or use --laya-weights.")
    open_checkpoint(pinned, folder, offline=True)
    return f"revision {pinned.revision[:7]}"


def _key(variable: str, what: str) -> str:
    if not _is_set(variable):
        raise NotInstalled("Not set", f"Export {variable} with {what}.")
    # Any key may go to loopback, so this checks only its form.
    keys.find_key(keys.parse_address("http://localhost"), variable, chosen_by_user=False)
    return "set; not tried"


def _is_set(variable: str) -> bool:
    return bool(os.environ.get(variable, "").strip())


def _reviewer_key() -> str:
    if not (name := next(filter(_is_set, keys.REVIEWER_KEYS), None)):
        raise NotInstalled("Not set", "Export an API key, or the token that `claude setup-token` prints.")
    try:
        environment.service_variables(None)
    except DriftgateError:
        # The address is not shown, since it could hold a secret.
        variable = environment.ADDRESS_VARIABLE
        raise Unavailable(f"{variable} is not an address that the key may go to", "Unset it.") from None
    return f"{name} is set; not tried"
