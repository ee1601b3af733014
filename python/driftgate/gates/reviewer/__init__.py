"""An LLM reviewer: Claude Code, isolated, in a scratch repository that shows it one change."""

from collections.abc import Mapping
from typing import Any

from driftgate.gates.gate import Context, Gate


def create(name: str, settings: Mapping[str, Any], context: Context) -> Gate:
    from driftgate.gates.reviewer.gate import ReviewerGate
    from driftgate.gates.scratch import sweep

    sweep()
    return ReviewerGate(name, settings, context)
