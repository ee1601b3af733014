"""What each coding agent calls its events, where it reads hooks from, and how it wants to be answered."""

import json
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

Moment = Literal["start", "edit", "stop"]
"""A session or a turn starts; a tool may have changed files; the agent wants to end its turn."""


class Feedback(NamedTuple):
    """What the hook has to say."""

    for_agent: str = ""
    for_person: str = ""
    blocks: bool = False
    """The agent must act on it. At a stop, the stop is refused."""


class Reply(NamedTuple):
    """Feedback, as a client wants it from the hook's process."""

    stdout: str = ""
    stderr: str = ""
    exit_code: int = 0


class Agent(NamedTuple):
    """A coding agent's hook protocol."""

    name: str
    title: str
    settings_file: str
    """From the project's folder."""
    events: Mapping[str, Moment]
    """The events that the hook is installed for."""
    reply: Callable[[str, Moment, Feedback], Reply]
    """Takes the event's name."""
    writing_tools: str = ""
    """Matches the tools that can change files. Without it, the hook runs after every tool."""
    project_variable: str = ""
    """The environment variable that names the folder in which the agent was started."""
    is_flat: bool = False
    """Its file has a version, and lists handlers directly under each event, not in groups."""
    hears_at_start: bool = False
    """The reply to the start of a turn can add to what the model reads."""
    allows_comments: bool = False
    """A client passes over a file that it cannot parse, mostly without a word."""
    timeout_per_second: int = 1
    next_step: str = ""
    """What a person must still do before an installed hook runs."""


def _printed(**fields: Any) -> str:
    document = {key: value for key, value in fields.items() if value}
    return f"{json.dumps(document)}\n" if document else ""


def _json_reply(event: str, moment: Moment, feedback: Feedback) -> Reply:
    """In Codex and Gemini CLI, exit status 2 after a tool would hide the tool's own result from the model."""
    text = feedback.for_agent
    fields: dict[str, Any] = {}
    if text and moment == "stop":
        fields = {"decision": "block", "reason": text}
    elif text:
        fields = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}
    return Reply(_printed(**fields, systemMessage=feedback.for_person))


def _claude_reply(event: str, moment: Moment, feedback: Feedback) -> Reply:
    if feedback.blocks:
        return Reply(_printed(systemMessage=feedback.for_person), feedback.for_agent, exit_code=2)
    return _json_reply(event, moment, feedback)


def _copilot_reply(_: str, moment: Moment, feedback: Feedback) -> Reply:
    """Copilot shows the person nothing but progress lines, and the model nothing from stderr."""
    progress = _printed(type="progress", message=feedback.for_person) if feedback.for_person else ""
    if moment == "stop":
        return Reply(progress + _printed(decision=feedback.blocks and "block", reason=feedback.for_agent))
    return Reply(progress + _printed(additionalContext=feedback.for_agent))


def _cursor_reply(_: str, moment: Moment, feedback: Feedback) -> Reply:
    """Cursor has no message for the person alone. stderr goes to its log of hooks."""
    key = "followup_message" if moment == "stop" else "additional_context"
    return Reply(_printed(**{key: feedback.for_agent}) or "{}\n", feedback.for_person)


_CLAUDE_EVENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "UserPromptSubmit": "start",
    "PostToolUse": "edit",
    "PostToolUseFailure": "edit",
    "Stop": "stop",
}

CLAUDE = Agent(
    "claude",
    "Claude Code",
    ".claude/settings.json",
    _CLAUDE_EVENTS,
    _claude_reply,
    writing_tools="Edit|MultiEdit|Write|Bash",
    hears_at_start=True,
    project_variable="CLAUDE_PROJECT_DIR",
)
CODEX = Agent(
    "codex",
    "Codex",
    ".codex/hooks.json",
    {"SessionStart": "start", "UserPromptSubmit": "start", "PostToolUse": "edit", "Stop": "stop"},
    _json_reply,
    writing_tools="Edit|Write|Bash",
    hears_at_start=True,
    next_step="Codex skips a hook until you approve it under /hooks.",
)
GEMINI = Agent(
    "gemini",
    "Gemini CLI",
    ".gemini/settings.json",
    {"SessionStart": "start", "BeforeAgent": "start", "AfterTool": "edit", "AfterAgent": "stop"},
    _json_reply,
    writing_tools="write_file|replace|run_shell_command",
    hears_at_start=True,
    project_variable="GEMINI_PROJECT_DIR",
    allows_comments=True,
    timeout_per_second=1000,
    next_step="Gemini CLI runs it only in a folder that you trust.",
)
COPILOT = Agent(
    "copilot",
    "Copilot",
    ".github/hooks/driftgate.json",
    _CLAUDE_EVENTS,  # Under these names it sends the fields that Claude Code does.
    _copilot_reply,
    writing_tools="Edit|Write|Bash",
    project_variable="COPILOT_PROJECT_DIR",
    is_flat=True,
    next_step="Copilot runs it only in a folder that you trust.",
)
CURSOR = Agent(
    "cursor",
    "Cursor",
    ".cursor/hooks.json",
    {"sessionStart": "start", "beforeSubmitPrompt": "start", "postToolUse": "edit", "stop": "stop"},
    _cursor_reply,
    is_flat=True,
    allows_comments=True,
)
AGENTS = {agent.name: agent for agent in (CLAUDE, CODEX, GEMINI, COPILOT, CURSOR)}
