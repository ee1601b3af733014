"""Reads the event that an agent's client writes to the hook's stdin."""

import json
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from driftgate.agents.protocols import AGENTS, CLAUDE, CODEX, COPILOT, CURSOR, GEMINI, Agent, Moment
from driftgate.errors import InputError

_MOMENTS: dict[str, Moment] = {
    **{name: moment for agent in AGENTS.values() for name, moment in agent.events.items()},
    "SubagentStop": "stop",
}


class Event(NamedTuple):
    """One event, in the same terms for every agent."""

    agent: Agent
    name: str
    moment: Moment
    session: str
    """Its id, or "" if the client sent none."""
    project: str
    """The folder in which the agent was started, or "" if the client does not say."""
    folder: str
    """Where the agent's shell is now."""
    is_mid_turn: bool
    """A start or a stop after which the agent goes on by itself: a compaction, or a subagent's end."""
    was_sent_back: bool
    """The agent is stopping again after a hook refused its last stop."""
    was_interrupted: bool
    data: bytes


def read_event(data: bytes, agent: Agent | None = None) -> Event:
    """The event that `data` spells. Without `agent`, the event shows who sent it. Raises InputError."""
    try:
        # Not the strict parser of records: a tool's arguments may hold anything, and are not used.
        fields = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the hook event on stdin: not valid JSON: {error}") from None
    fields = fields if isinstance(fields, dict) else {}
    name = _text(fields.get("hook_event_name"))
    agent = agent or _sender(name, fields)
    roots = fields.get("workspace_roots")
    project = _text(roots[0]) if isinstance(roots, list) and roots else os.environ.get(agent.project_variable)
    folder = _text(fields.get("cwd")) or project
    if not folder:
        raise InputError(f"the hook event on stdin: expected an object with a `cwd`, as {agent.title} sends")
    return Event(
        agent,
        name or "PostToolUse",
        _MOMENTS.get(name, "edit"),
        session=_text(fields.get("conversation_id")) or _text(fields.get("session_id")),
        project=os.path.realpath(project) if project else "",
        folder=os.path.realpath(folder),
        is_mid_turn=name == "SubagentStop" or fields.get("source") == "compact",
        was_sent_back=fields.get("stop_hook_active") is True or bool(fields.get("loop_count")),
        was_interrupted=fields.get("status") in ("aborted", "error"),
        data=data,
    )


def _sender(name: str, fields: Mapping[str, Any]) -> Agent:
    """Copilot and Cursor also run the hooks in Claude Code's settings, and want their own kind of reply."""
    if "workspace_roots" in fields:
        return CURSOR
    if name in GEMINI.events and (name not in CLAUDE.events or GEMINI.project_variable in os.environ):
        return GEMINI
    # Variables are inherited by an agent that another one starts, so the event must agree.
    if "timestamp" in fields and "permission_mode" not in fields:
        return COPILOT
    return CODEX if "turn_id" in fields else CLAUDE


def _text(value: object) -> str:
    return value if isinstance(value, str) and "\0" not in value else ""
