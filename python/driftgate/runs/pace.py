"""Spaces calls out after a rate limit, since each call that a limit turns away may cost an item."""

from collections import deque

_WINDOW_SECONDS = 60
# A limit that comes after fewer calls says little about the rate that it allows.
_FEWEST_CALLS = 10
_SLOWDOWN = 1.5
_FIRST_HALF_LIFE_SECONDS = 150
_MOST_SMALL_SLOWDOWNS = 4


class Pace:
    """Unlimited until the first rate limit. Times are seconds on a monotonic clock."""

    def __init__(self) -> None:
        self._answered: deque[float] = deque()
        self._last_start = self._limited_at = 0.0
        self._interval = 0.0
        self._slowdowns = 0
        self._half_life = float(_FIRST_HALF_LIFE_SECONDS)

    def delay(self, now: float) -> float:
        """How long the next call must wait."""
        return max(self._last_start + self.interval_at(now) - now, 0)

    def note_start(self, now: float) -> None:
        self._last_start = now

    def note_answer(self, started: float) -> None:
        self._answered.append(started)
        self._forget(started)

    def slow_down(self, now: float, retry_after: float | None) -> None:
        """To below the rate that the limit allowed. The pace recovers, more slowly after each limit.

        An overloaded service turns calls away at any pace. So after a few slowdowns, only a limit that
        is far below the present pace brings another.
        """
        self._forget(now)
        span = now - min(self._answered, default=now) + min(retry_after or 1, _WINDOW_SECONDS)
        allowed = span / max(len(self._answered), _FEWEST_CALLS)
        self._answered.clear()
        present = self.interval_at(now)
        if self._slowdowns < _MOST_SMALL_SLOWDOWNS or allowed > _SLOWDOWN * present:
            self._interval = min(_SLOWDOWN * max(allowed, present), _WINDOW_SECONDS)
            self._limited_at = now
            self._half_life *= 2
            self._slowdowns += 1

    def interval_at(self, now: float) -> float:
        """The seconds from the start of one call to that of the next."""
        return float(self._interval * 0.5 ** ((now - self._limited_at) / self._half_life))

    def _forget(self, now: float) -> None:
        while self._answered and self._answered[0] < now - _WINDOW_SECONDS:
            self._answered.popleft()
