"""A call that is cut off abstains for good, so the first Ctrl-C or SIGTERM lets the calls in flight end."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_DEFAULTS: dict[int, Any] = {
    signal.SIGINT: signal.default_int_handler,
    signal.SIGTERM: signal.SIG_DFL,
}


@contextmanager
def deferred_interrupt() -> Iterator[Callable[[], bool]]:
    """Yields a test of whether either signal came. It takes effect on leaving; a further Ctrl-C, at once."""
    is_main = threading.current_thread() is threading.main_thread()
    ours = [each for each, usual in _DEFAULTS.items() if is_main and signal.getsignal(each) is usual]
    received: list[int] = []

    def defer(number: int, _: object) -> None:
        # SIGTERM stays deferred, since `timeout` sends it twice.
        if signal.SIGINT in ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        received.append(number)
        print("\nStopping after the calls in flight. Press Ctrl-C again to give them up.", file=sys.stderr)

    for each in ours:
        signal.signal(each, defer)
    try:
        yield lambda: bool(received)
    finally:
        for each in ours:
            signal.signal(each, _DEFAULTS[each])
    if received:
        signal.raise_signal(received[0])
