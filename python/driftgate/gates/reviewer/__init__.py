"""An LLM reviewer: Claude Code, isolated, in a scratch repository that shows it one change."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from driftgate.gates.gate import Answer, Change, Context, Gate, Kind, Settings
from driftgate.gates.reviewer.verdict import read_verdict

# From the published data of Odin Labs' EXP 005.
_MEAN_USD = Decimal("0.2165")
_USUAL_SECONDS = 35


def kind(settings: Settings) -> Kind:
    return Kind(
        reviews=True,
        paid=True,
        needs="Claude Code, ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN, and --allow-spend",
        cost_source="API-equivalent, as the client reports it",
        call_seconds=_USUAL_SECONDS,
        estimate=lambda price, size: (_MEAN_USD, "the mean review in EXP 005, whose diffs were small"),
        flaw=_flaw,
    )


def _flaw(settings: Settings, context: Context, change: Change, answer: Answer) -> str | None:
    if answer.failure:
        return None
    verdict = read_verdict(str(answer.evidence.get("result")), context.decision_rules.get("verdictPattern"))
    return None if verdict.decision == answer.decision else "the review does not give the recorded verdict"


def create(name: str, settings: Mapping[str, Any], context: Context) -> Gate:
    from driftgate.gates.reviewer.gate import ReviewerGate
    from driftgate.gates.scratch import sweep

    sweep()
    return ReviewerGate(name, settings, context)
