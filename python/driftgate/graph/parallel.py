"""Spreads pure work over the cores by forking, which costs a millisecond where a pool costs fifty."""

import marshal
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from driftgate.errors import DriftgateError

FEWEST_FILES = 100
_MOST_PROCESSES = 8

_is_sharing = False
"""Whether the cores are already taken by the work that this work is part of."""

Work = Callable[[Sequence[str]], list[Any]]


def on_every_core(work: Work, paths: Sequence[str]) -> list[Any]:
    """What `work(paths)` returns or raises, done in batches. `marshal` must be able to carry its results."""
    global _is_sharing
    if len(paths) < FEWEST_FILES or _is_sharing or (processes := _usable_cores()) == 1:
        return work(paths)
    batches = list(_batches(paths, processes))
    # Each process takes the next batch's number from a pipe, so a few huge files hold up nobody.
    queue, feed = os.pipe()
    os.write(feed, bytes(range(len(batches))))
    os.close(feed)
    parent = os.getpid()

    def share() -> dict[int, list[Any]]:
        done = {}
        try:
            with suppress(DriftgateError, OSError):
                while parent in (os.getpid(), os.getppid()):  # A killed parent wants no more.
                    number = os.read(queue, 1)
                    if not number:
                        break
                    done[number[0]] = work(batches[number[0]])
        finally:
            os.read(queue, len(batches))  # After a failure the others need not go on.
        return done

    children = []
    done: dict[int, list[Any]] = {}
    _is_sharing = True
    try:
        with suppress(OSError):
            for _ in range(processes - 1):
                children.append(_start(share))
        done |= share()
    finally:
        _is_sharing = False
        for child in children:
            done |= _finish(*child)
        os.close(queue)
    # Whatever failed is done again here, in order, so the error is the same on every run.
    return [
        result
        for number, batch in enumerate(batches)
        for result in (done[number] if number in done else work(batch))
    ]


def _batches(paths: Sequence[str], processes: int) -> Iterator[Sequence[str]]:
    """Ever smaller, so that the processes finish together. There are fewer than 256."""
    start, smallest = 0, max(len(paths) // 500, 8)
    while start < len(paths):
        size = max((len(paths) - start) // (3 * processes), smallest)
        yield paths[start : start + size]
        start += size


def _usable_cores() -> int:
    """One where forking is unsafe: beside other threads, or on a system without it."""
    if not hasattr(os, "fork") or _has_other_threads():
        return 1
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(cores or 1, _MOST_PROCESSES)


def _has_other_threads() -> bool:
    """Native libraries start some that Python cannot count. Without /proc, numpy is the sign of those."""
    try:
        return len(os.listdir("/proc/self/task")) > 1
    except OSError:
        return len(sys._current_frames()) > 1 or "numpy" in sys.modules


def _start(share: Callable[[], dict[int, list[Any]]]) -> tuple[int, int]:
    reader, writer = os.pipe()
    if process := os.fork():
        os.close(writer)
        return process, reader
    try:
        os.close(reader)
        with open(writer, "wb") as pipe:
            pipe.write(marshal.dumps(share()))
    finally:
        os._exit(0)


def _finish(process: int, reader: int) -> dict[int, list[Any]]:
    with open(reader, "rb") as pipe:
        reply = pipe.read()
    try:
        return dict(marshal.loads(reply))
    except (EOFError, ValueError):
        return {}  # It died first.
    finally:
        os.waitpid(process, 0)
