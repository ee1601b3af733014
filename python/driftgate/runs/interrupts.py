"""A call that is cut off abstains for good, so the first Ctrl-C lets the calls in flight end."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def deferred_interrupt() -> Iterator[Callable[[], bool]]:
    """Yields a test of whether Ctrl-C was pressed. KeyboardInterrupt comes on leaving, or on a second one."""
    previous = signal.getsignal(signal.SIGINT)
    is_main = threading.current_thread() is threading.main_thread()
    if previous is not signal.default_int_handler or not is_main:
        yield lambda: False
        return

    def defer(*_: object) -> None:
        signal.signal(signal.SIGINT, previous)
        print("\nStopping after the calls in flight. Press Ctrl-C again to give them up.", file=sys.stderr)

    signal.signal(signal.SIGINT, defer)
    try:
        yield lambda: signal.getsignal(signal.SIGINT) is not defer
    finally:
        was_pressed = signal.signal(signal.SIGINT, previous) is not defer
    if was_pressed:
        raise KeyboardInterrupt
