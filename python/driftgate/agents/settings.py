"""Puts the hook into an agent's settings file."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from driftgate.agents.json_edits import JsonDocument
from driftgate.agents.protocols import CLAUDE, Agent, Moment
from driftgate.check.comparison import locate
from driftgate.errors import InputError
from driftgate.records.atomic import replacing
from driftgate.records.documents import decode_text
from driftgate.trees.folder import read_file

# A review can take ten minutes a run, and a client passes over a hook that it had to end.
_TIMEOUT_SECONDS = {"start": 600, "edit": 600, "stop": 3600}
# What comes before and after is the user's: `uv run`, a path, `|| true`.
_OUR_COMMAND = re.compile(
    r"""(\bdriftgate["']? +hook)(?![\w-])"""
    r"""(?: +(?:--allow-spend|--(?:agent|base)[ =](?:'[^']*'|"[^"]*"|[^\s;&|'"])+))*"""
)


def hook_settings(agent: Agent, arguments: Sequence[str]) -> dict[str, Any]:
    """Settings that run `driftgate hook` when the agent starts, after each edit, and before it stops."""
    command = f"driftgate hook{_flags(agent, arguments)}"
    hooks = {event: [_entry(agent, moment, command)] for event, moment in agent.events.items()}
    return {"version": 1, "hooks": hooks} if agent.is_flat else {"hooks": hooks}


def install(agent: Agent, project: Path, arguments: Sequence[str]) -> bool:
    """Adds the hook to a project's settings, and says whether the file changed. Raises InputError.

    A hook that is there keeps its matcher, its timeout and the way it starts driftgate. Any `arguments`
    replace its options.
    """
    name = agent.settings_file
    file = (project / name).resolve()
    old = read_file(str(file), name) if file.exists() else b""
    document = JsonDocument(decode_text(old, name), name)
    if document.has_comments and not agent.allows_comments:
        raise InputError(
            f"{name} has comments, and {agent.title} ignores such a file. Remove them, and run this again."
        )
    _add_hooks(document, agent, arguments)
    # Without a byte order mark, which only Claude Code reads, and Copilot not even in Claude Code's file.
    new = document.text.encode()
    if new != old:
        with replacing(file) as draft:
            if file.exists():  # It may hold keys.
                os.fchmod(draft.fileno(), file.stat().st_mode)
            draft.write(new)
    return new != old


def project_folder() -> Path:
    """Where agents look for a project's settings: the root of the repository that holds this folder."""
    return Path(locate(os.getcwd()).root)


def _flags(agent: Agent, arguments: Sequence[str]) -> str:
    """Other agents load Claude Code's settings too, so those leave it to each event to say who sent it."""
    named = [] if agent is CLAUDE else ["--agent", agent.name]
    return "".join(f" {shlex.quote(each)}" for each in (*named, *arguments))


def _entry(agent: Agent, moment: Moment, command: str) -> dict[str, Any]:
    timeout = _TIMEOUT_SECONDS[moment] * agent.timeout_per_second
    handler = {"type": "command", "command": command, "timeout": timeout}
    matcher = {"matcher": agent.writing_tools} if moment == "edit" and agent.writing_tools else {}
    return {**handler, **matcher} if agent.is_flat else {**matcher, "hooks": [handler]}


def _add_hooks(document: JsonDocument, agent: Agent, arguments: Sequence[str]) -> None:
    settings = _expect(dict, document.value, agent, "the whole file")
    hooks = _expect(dict, settings.get("hooks", {}), agent, '"hooks"')
    if agent.is_flat and "version" not in settings:
        document.set(["version"], 1)
    if "hooks" not in settings:
        document.set(["hooks"], {})

    entries = {event: _expect(list, hooks.get(event, []), agent, f'"{event}"') for event in agent.events}
    ours = {event: dict(_our_commands(each)) for event, each in entries.items()}
    flags = _flags(agent, arguments)

    def updated(command: str) -> str:
        return _OUR_COMMAND.sub(lambda found: found[1] + flags, command) if arguments else command

    present = (updated(command) for commands in ours.values() for command in commands.values())
    command = next(present, f"driftgate hook{flags}")
    for event, moment in agent.events.items():
        for path, old in ours[event].items():
            if updated(old) != old:
                document.set(["hooks", event, *path], updated(old))
        if event not in hooks:
            document.set(["hooks", event], [])
        if not ours[event]:
            document.set(["hooks", event, len(entries[event])], _entry(agent, moment, command))


def _our_commands(entries: list[Any]) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """The path and text of each command that runs the hook, among handlers or groups of handlers."""
    for place, entry in enumerate(entries):
        for key, value in entry.items() if isinstance(entry, dict) else ():
            if key in ("command", "bash") and isinstance(value, str) and _OUR_COMMAND.search(value):
                yield (place, key), value
            elif key == "hooks" and isinstance(value, list):
                yield from (((place, key, *path), command) for path, command in _our_commands(value))


def _expect(kind: type, value: Any, agent: Agent, what: str) -> Any:
    if not isinstance(value, kind):
        expected = "an object" if kind is dict else "a list"
        raise InputError(f"{agent.settings_file}: expected {what} to be {expected}. Nothing was changed.")
    return value
