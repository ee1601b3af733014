"""What a reply says that it read and cost."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

# A figure past these is a broken reply, not a bill.
_MOST_TOKENS = 10**12
_MOST_USD = 10**9
_SMALLEST_USD = Decimal("1e-18")


def count(tokens: Any) -> int | None:
    """A reply's count of tokens, if it is one."""
    return tokens if type(tokens) is int and 0 <= tokens <= _MOST_TOKENS else None


def input_tokens(reply: Mapping[str, Any]) -> int | None:
    """The tokens that a System One reply says it read."""
    return count(usage_of(reply).get("input_tokens"))


def stated_cost(reply: Mapping[str, Any]) -> Decimal | None:
    """What the service says that the call cost, in dollars."""
    reported: Any = usage_of(reply).get("cost")
    if type(reported) not in (int, Decimal) or not 0 <= reported <= _MOST_USD:
        return None
    return abs(Decimal(reported).quantize(_SMALLEST_USD).normalize())


def was_cut(reply: Mapping[str, Any]) -> bool:
    """Upstream's Laya server answers about as much of a long state as fits, and says so only here."""
    return bool(usage_of(reply).get("truncated"))


def usage_of(reply: Mapping[str, Any]) -> Mapping[str, Any]:
    """A reply's `usage` object, or an empty one."""
    usage = reply.get("usage")
    return usage if isinstance(usage, dict) else {}
