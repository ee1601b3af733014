"""Says where a stored record differs from what it should be."""

import math
import textwrap
from collections.abc import Iterator
from itertools import islice
from typing import Any

_MOST_SHOWN = 10
_ABSENT = object()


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
    elif not (
        type(stored) in (int, float)
        and type(expected) is float
        and math.isclose(stored, expected, rel_tol=0, abs_tol=1e-9)
    ):
        yield field, stored, expected


def _show(value: Any) -> str:
    if isinstance(value, list) and len(value) > 5:
        return f"a list of {len(value)}"
    return "nothing" if value is _ABSENT else textwrap.shorten(repr(value)[:400], 80, placeholder=" ...")
