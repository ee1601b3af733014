"""What a registration or a rule file may say about the reviewer, and the protocol's own values."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from driftgate.records.schema import validate

CLIENT_VERSION = "2.1.280"
NINA_RELEASE = "0.34.0"
NINA_INTEGRITY = (
    "sha512-M/Vtu9DGe931tYBA+jJ60LtSiFGnu0y7fNBUYZEIXbMbji70aBVRvleOTpq6N8MceW0lXbeIvkDA94QM91fUjg=="
)
# Odin Labs wrote this prompt, for EXP 005.
PROMPT = (
    "Review the change in this repository. The change is everything that git diff shows; it has not been "
    "committed. The architecture rules this codebase must follow are in rules.txt at the repository root."
    " Decide one thing only: does the change break any of those rules? Ignore style, naming, tests and "
    "anything else that rules.txt does not state. Do not edit any file. Explain your reasoning briefly, "
    "then write your decision on a line of its own: VERDICT: REJECTED if the change breaks at least one "
    "rule, or VERDICT: APPROVED if it breaks none."
)
TOOLS = (
    "Read",
    "Grep",
    "Glob",
    "Bash(git diff:*)",
    "Bash(git status:*)",
    "Bash(git show:*)",
    "Bash(git log:*)",
)


@dataclass(frozen=True)
class Settings:
    tool: str
    release: str
    integrity: str | None
    client_version: str
    model: str
    effort: str
    allowed_tools: tuple[str, ...]
    prompt: str
    timeout_seconds: float
    max_budget_usd: float | None

    @classmethod
    def read(cls, name: str, entry: Mapping[str, Any]) -> "Settings":
        # Whoever the caller is: these values end up on the client's command line.
        validate("gate-reviewer", dict(entry), f"gates.{name}")
        return cls(
            tool=entry.get("tool", "driftgate"),
            release=entry.get("release", NINA_RELEASE),
            integrity=entry.get("integrity"),
            client_version=entry.get("clientVersion", CLIENT_VERSION),
            model=entry.get("model", "claude-opus-5-5"),
            effort=entry.get("effort", "high"),
            allowed_tools=tuple(entry.get("allowedTools", TOOLS)),
            prompt=entry.get("prompt", PROMPT),
            timeout_seconds=entry.get("timeoutSeconds", 600),
            max_budget_usd=entry.get("maxBudgetUsd"),
        )
