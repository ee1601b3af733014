"""Dollars as exact decimals."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

PRICE = "usdPerMillionInputTokens"
OUTPUT_PRICE = "usdPerMillionOutputTokens"


def dollars(amount: float | int | str) -> Decimal:
    """The number as its file spelled it: 0.3 is three tenths, not the nearest binary fraction."""
    return Decimal(str(amount))


def spell(amount: Decimal) -> str:
    return f"{amount:f}"


def spell_spend(total: Decimal | str, cap: Decimal | str) -> str:
    return f"${Decimal(total):.4f} of ${cap}"


def listed_price(entry: Mapping[str, Any], field: str = PRICE) -> Decimal | None:
    """The price of a million tokens: of input, unless `field` is OUTPUT_PRICE."""
    return None if entry.get(field) is None else dollars(entry[field])


def token_cost(tokens: int | None, price: Decimal | None) -> Decimal | None:
    return None if tokens is None or price is None else price * tokens / 1_000_000


def listed_cost(
    entry: Mapping[str, Any], input_tokens: int | None, output_tokens: int | None = 0
) -> Decimal | None:
    """A call's cost at the entry's prices. None if it lists none, or if a priced count is unknown."""
    read = token_cost(input_tokens, listed_price(entry))
    if read is None or not entry.get(OUTPUT_PRICE):
        return read
    written = token_cost(output_tokens, listed_price(entry, OUTPUT_PRICE))
    return None if written is None else read + written
