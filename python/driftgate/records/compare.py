"""Says where a stored record differs from what it should be."""

import math
import re
import textwrap
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Any

_MOST_SHOWN = 10
_ABSENT = object()
_AMOUNT = re.compile(r"[0-9]+(\.[0-9]+)?")


def differences(source: str, stored: Any, expected: Any, *, allow_extra: bool = False) -> list[str]:
    """Numbers may differ by 1e-9, since their last digits depend on the order of a sum."""
    found = islice(_walk("", stored, expected, allow_extra), _MOST_SHOWN)
    return [
        f"{source}: {field or 'top level'}: holds {_show(has)}, expected {_show(wanted)}"
        for field, has, wanted in found
    ]


def _walk(field: str, stored: Any, expected: Any, allow_extra: bool) -> Iterator[tuple[str, Any, Any]]:
    if stored == expected:
        return
    if isinstance(stored, dict) and isinstance(expected, dict):
        for key in expected if allow_extra else expected | stored:
            inner = f"{field}.{key}" if field else key
            yield from _walk(inner, stored.get(key, _ABSENT), expected.get(key, _ABSENT), allow_extra)
    elif isinstance(stored, list) and isinstance(expected, list) and len(stored) == len(expected):
        for index, (has, wanted) in enumerate(zip(stored, expected, strict=True)):
            name = wanted.get("id", index) if isinstance(wanted, dict) else index
            yield from _walk(f"{field}[{name}]", has, wanted, allow_extra)
    elif not (_is_close(stored, expected) or _is_same_amount(field, stored, expected)):
        yield field, stored, expected


def _is_close(stored: Any, expected: Any) -> bool:
    is_number = type(stored) in (int, float) and type(expected) is float
    return is_number and abs(stored) < 1e300 and math.isclose(stored, expected, rel_tol=0, abs_tol=1e-9)


def _is_same_amount(field: str, stored: Any, expected: Any) -> bool:
    """Money is kept as text, whose trailing zeros depend on how it was added up."""
    is_money = all(isinstance(each, str) and _AMOUNT.fullmatch(each) for each in (stored, expected))
    return field.endswith("Usd") and is_money and Decimal(stored) == Decimal(expected)


def _show(value: Any) -> str:
    if isinstance(value, list) and len(value) > 5:
        return f"a list of {len(value)}"
    return "nothing" if value is _ABSENT else textwrap.shorten(repr(value)[:400], 80, placeholder=" ...")
