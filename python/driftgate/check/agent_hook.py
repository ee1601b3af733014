"""Claude Code's hook protocol: an event arrives as JSON, and exit status 2 hands stderr to the agent."""

import os
import shlex
from typing import Any, NamedTuple

from driftgate.errors import InputError
from driftgate.records.documents import parse_json

_WRITING_TOOLS = "Edit|MultiEdit|Write|Bash"
_STOPS = ("Stop", "SubagentStop")
# A review can take ten minutes a run, and the client passes over a hook that it had to end.
_STOP_TIMEOUT_SECONDS = 3600


class Event(NamedTuple):
    folder: str
    is_stop: bool
    was_sent_back: bool
    """The agent is stopping again after a hook refused its last stop."""


def read_event(data: bytes) -> Event:
    event = parse_json(data, "the hook event on stdin")
    if not isinstance(event, dict) or not isinstance(event.get("cwd"), str):
        raise InputError("the hook event on stdin: expected an object with a `cwd`, as Claude Code sends")
    folder: str = event["cwd"]
    # The agent's shell may have wandered out of the project.
    project = os.environ.get("CLAUDE_PROJECT_DIR", folder)
    inside = f"{os.path.realpath(folder)}/".startswith(f"{os.path.realpath(project)}/")
    is_stop = event.get("hook_event_name") in _STOPS
    return Event(folder if inside else project, is_stop, event.get("stop_hook_active") is True)


def hook_settings(arguments: list[str]) -> dict[str, Any]:
    """Settings that run `driftgate hook` after each edit, and before the agent stops."""
    hook = {"type": "command", "command": shlex.join(["driftgate", "hook", *arguments])}
    return {
        "hooks": {
            "PostToolUse": [{"matcher": _WRITING_TOOLS, "hooks": [hook]}],
            "Stop": [{"hooks": [{**hook, "timeout": _STOP_TIMEOUT_SECONDS}]}],
        }
    }
