"""How figures and other people's text are spelled in every report."""

import re
from collections.abc import Mapping
from typing import SupportsFloat

MISSING = "n/a"

# Control characters, lone surrogates and the marks that reorder text.
_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def visible(text: str) -> str:
    """Text with its lines kept, and nothing left that could steer a terminal or hide what follows."""
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, lambda found: found[0].encode("unicode_escape").decode(), text)


def plain(text: str) -> str:
    """The same, on one line."""
    return text if text.isprintable() else visible(text).replace("\n", " ").replace("\t", " ")


def percent(fraction: float | None) -> str:
    return MISSING if fraction is None else f"{fraction:.1%}"


def money(amount: SupportsFloat | str | None) -> str:
    """Cents, or three significant digits below a dollar."""
    if amount is None:
        return MISSING
    amount = float(amount)
    places = 2 - int(f"{amount:.2e}".partition("e")[2]) if 0 < amount < 1 else 2
    whole, _, fraction = f"{amount:,.{places}f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"


def milliseconds(duration: float | None) -> str:
    if duration is None:
        return MISSING
    if duration >= 10_000:
        return f"{duration / 1000:,.1f} s"
    return f"{duration:,.0f} ms" if duration >= 100 else f"{duration:.1f} ms"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def why_waiting(waiting: Mapping[str, str]) -> str:
    """The recorded reason that a run went no further, and its remedy."""
    return f"{waiting['reason'].removesuffix('.')}. {waiting['remedy']}".rstrip()
