"""Notices a service that is down. Calls are never retried, so going on would use up every item in moments."""

# These say nothing about the item: the key was refused, or the service was not there.
OUTAGES = (
    *(f"http-{status}" for status in (401, 402, 403, 404, 405, 429, 502, 503, 504)),
    *(f"error:{kind}" for kind in ("ConnectionError", "ProxyError", "SSLError")),
)
REMEDY = "Check the address, the service, the key and its credit, and run again for the rest."
_MOST_IN_A_ROW = 5


class OutageWatch:
    def __init__(self) -> None:
        self._failures: list[str] = []

    def add(self, failure: str | None) -> None:
        """A streak that gave its reason to pause, and was let go on, starts again."""
        streak = [] if self.reason_to_pause() else self._failures
        self._failures = [*streak, failure] if failure in OUTAGES else []

    def reason_to_pause(self) -> str | None:
        if len(self._failures) < _MOST_IN_A_ROW:
            return None
        return f"{len(self._failures)} calls in a row failed ({self._failures[-1]})"
