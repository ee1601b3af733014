"""UTC times as records spell them, and the protocol's clock rule."""

import math
import time
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from driftgate.errors import InputError, Unavailable

LONGEST_WAIT = timedelta(seconds=10)


def now() -> datetime:
    return datetime.now(UTC)


def stamp(moment: datetime | None = None) -> str:
    return (moment or now()).isoformat(timespec="microseconds").replace("+00:00", "Z")


def parse_stamp(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f"{text!r} is not a time") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def parse_date_header(header: str | None) -> datetime | None:
    try:
        moment = parsedate_to_datetime(header or "")
    except (ValueError, OverflowError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def exclusion(
    started: datetime, header: str | None, not_before: datetime, *, needs_header: bool
) -> str | None:
    """Why the clock rule excludes a call, if it does."""
    if started <= not_before:
        return f"it started at {stamp(started)}, not after notBefore {stamp(not_before)}"
    served = parse_date_header(header)
    if served is None:
        return "its reply has no readable Date header" if needs_header else None
    if served <= not_before:
        return f"its Date header says {stamp(served)}, not after notBefore {stamp(not_before)}"
    return None


def wait_until(moment: datetime, longest: timedelta = LONGEST_WAIT) -> None:
    if moment - now() > longest:
        raise Unavailable(
            f"Calls count only after {stamp(moment)}, and this machine's clock says {stamp()}",
            "Set the clock, or wait.",
        )
    while (left := (moment - now()).total_seconds()) >= 0:
        time.sleep(left)


def next_whole_second(moment: datetime) -> datetime:
    """The first time that a Date header, which has whole seconds, can show as later than `moment`."""
    return moment.replace(microsecond=0) + timedelta(seconds=1)


def spell_duration(seconds: float) -> str:
    """An estimate, in the unit that suits it."""
    if seconds < 90:
        return f"{math.ceil(seconds)} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"
