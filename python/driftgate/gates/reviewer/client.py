"""Finds Claude Code, and spells the command line that it gets."""

import json
import os
import re
import shutil
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import Any

from driftgate.bundled import EXPERIMENTS, IS_CHECKOUT
from driftgate.errors import NotInstalled, Unavailable
from driftgate.gates.reviewer.agent import NAME, Agent
from driftgate.gates.reviewer.environment import FIXED
from driftgate.gates.reviewer.sandbox import NIX_STORE, Sandbox
from driftgate.gates.reviewer.settings import CLIENT_VERSION, Settings
from driftgate.gates.scratch import open_scratch

CLIENT_VARIABLE = "DRIFTGATE_CLAUDE"

_PACKAGE = "@anthropic-ai/claude-code"
_PROGRAM = f"{_PACKAGE}-*/claude"
# The client takes escapes out of a rule twice, so only four backslashes match one.
_DENIED_IN_GIT = ("--output", "--no-index", "<", ">", '"', "'", "\\" * 4, "{", "}", "`")
# The most that the client will show of a command's output. Past its default, it shows 2 KB of a diff.
_LONGEST_OUTPUT = 128_000

STOPPED_FILE = ".git/stopped"
"""Put into the repository before the client is interrupted."""
# On SIGINT the client's report of its cost races its exit, and on a busy machine it loses. The exit waits
# for this hook.
_LINGER = f'[ ! -e "$CLAUDE_PROJECT_DIR/{STOPPED_FILE}" ] || sleep 1'


class WrongVersion(Unavailable):
    """The tool is there, but it is not the pinned one."""


@dataclass(frozen=True)
class Client:
    path: Path
    version: str
    interpreters: tuple[Path, ...] = ()
    """The programs that its first line names, if it is a script."""

    @property
    def is_stand_in(self) -> bool:
        """The real client is a native program, which only Nix wraps in a script."""
        return _script_line(self.path) is not None and not self.path.is_relative_to(NIX_STORE)


def locked_packages(lock: str, pattern: str) -> list[Path]:
    """What `npm ci` installed from one of the checkout's locks."""
    return sorted((EXPERIMENTS.parent / "node" / lock / "node_modules").glob(pattern)) if IS_CHECKOUT else []


def find_client(version: str = CLIENT_VERSION, sandbox: Sandbox | None = None) -> Client:
    remedy = (
        f"Install it with `npm install --prefix DIR {_PACKAGE}@{version}`, and set "
        f"{CLIENT_VARIABLE} to DIR/node_modules/.bin/claude. "
        "In a checkout: `npm ci --prefix node/claude-code`."
    )
    if named := os.environ.get(CLIENT_VARIABLE):
        found = shutil.which(named)
        if found is None:
            raise Unavailable(f"{CLIENT_VARIABLE} names {named}, which is not a program that can run", remedy)
    else:
        locked = locked_packages("claude-code", _PROGRAM)
        found = str(locked[0]) if locked else shutil.which("claude")
        if found is None:
            raise NotInstalled("Claude Code is not installed", remedy)
    path = _behind_launcher(Path(found).resolve())
    client = Client(path, version, _interpreters(path))
    with open_scratch() as scratch:
        command = [str(path), "--version"]
        finished = (sandbox or Sandbox()).run(scratch, command, FIXED, programs=client.interpreters)
    reported = re.match(r"(\S+) \(Claude Code\)", finished.stdout)
    if not (finished.succeeded and reported):
        if client.is_stand_in:
            remedy = (
                "It is a script, and the sandbox hides whatever it starts from outside the system's folders. "
                f"Set {CLIENT_VARIABLE} to the client's own program."
            )
        raise Unavailable(f"{path} does not start as Claude Code ({finished.complaint})", remedy)
    if reported[1] != version:
        raise WrongVersion(f"{path} is Claude Code {reported[1]}, and {version} is pinned", remedy)
    return client


def _behind_launcher(path: Path) -> Path:
    """Where install scripts are off, as they are for pnpm, `claude` is a stub. The program lies near it."""
    if path.parent.match(".bin"):
        package = (path.parents[1] / _PACKAGE).resolve()
    elif path.match(f"{_PACKAGE}/bin/*"):
        package = path.parents[1]
    else:
        return path
    programs = (sorted(folder.glob(_PROGRAM)) for folder in (package / "node_modules", package.parents[1]))
    return next((found[0].resolve() for found in programs if found), path)


def _script_line(path: Path) -> list[str] | None:
    with path.open("rb") as file:
        return os.fsdecode(file.readline(4096)).split() if file.read(2) == b"#!" else None


def _interpreters(path: Path) -> tuple[Path, ...]:
    """Two for `#!/usr/bin/env node`."""
    found = (shutil.which(word) for word in (_script_line(path) or ())[:2])
    return tuple(Path(program).absolute() for program in found if program)


def client_arguments(
    settings: Settings, agent: Agent, repository: Path, isolation: dict[str, Any], prompt: str
) -> list[str]:
    client_settings = {
        "permissions": {
            "blockReadsOutsideWorkingDirectories": True,
            "deny": [f"Bash(git *{text}*)" for text in _DENIED_IN_GIT],
        },
        "bashOutputMaxChars": _LONGEST_OUTPUT,
        "hooks": {"SessionEnd": [{"hooks": [{"type": "command", "command": _LINGER}]}]},
        **isolation,
    }
    tools = dict.fromkeys(rule.partition("(")[0] for rule in settings.allowed_tools)
    return [
        *("-p", prompt, *agent.arguments, "--agent", NAME),
        *("--model", settings.model, "--effort", settings.effort),
        *("--output-format", "stream-json", "--verbose", "--include-hook-events", "--no-session-persistence"),
        *("--strict-mcp-config", "--disable-slash-commands", "--permission-mode", "dontAsk"),
        *(("--max-budget-usd", str(settings.max_budget_usd)) if settings.max_budget_usd else ()),
        *("--tools", ",".join(tools), "--settings", json.dumps(client_settings)),
        *("--allowedTools", *(form for rule in settings.allowed_tools for form in _forms(rule, repository))),
    ]


def _forms(rule: str, repository: Path) -> list[str]:
    """A file tool kept to the repository, or a git command with the harmless options that may precede it."""
    if not rule.startswith("Bash"):
        return [f"{rule.partition('(')[0]}(./**)"]
    # Any other character could end the rule or widen it.
    folders = [".", *re.findall(r"^[\w./+-]+$", str(repository))]
    options = [
        chosen
        for folder in folders
        for count in range(3)
        for chosen in permutations(("--no-pager ", f"-C {folder} "), count)
    ]
    return [rule.replace("git ", f"git {''.join(chosen)}") for chosen in dict.fromkeys(options)]
