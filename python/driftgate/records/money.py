"""Dollars as exact decimals."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

PRICE = "usdPerMillionInputTokens"


def dollars(amount: float | int | str) -> Decimal:
    """The number as its file spelled it: 0.3 is three tenths, not the nearest binary fraction."""
    return Decimal(str(amount))


def spell(amount: Decimal) -> str:
    return f"{amount:f}"


def spell_spend(total: Decimal | str, cap: Decimal | str) -> str:
    return f"${Decimal(total):.4f} of ${cap}"


def listed_price(entry: Mapping[str, Any]) -> Decimal | None:
    """Of a million input tokens."""
    return None if entry.get(PRICE) is None else dollars(entry[PRICE])


def token_cost(tokens: int | None, price: Decimal | None) -> Decimal | None:
    return None if tokens is None or price is None else price * tokens / 1_000_000
