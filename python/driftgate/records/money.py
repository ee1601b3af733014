"""Dollars as exact decimals."""

from decimal import Decimal


def dollars(amount: float | int | str) -> Decimal:
    """The number as its file spelled it: 0.3 is three tenths, not the nearest binary fraction."""
    return Decimal(str(amount))


def spell(amount: Decimal) -> str:
    return f"{amount:f}"
