"""Spreads pure work over the cores by forking, which costs a millisecond where a pool costs fifty."""

import marshal
import os
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")

_MOST_PROCESSES = 8


def usable_cores() -> int:
    """One where forking is unsafe: beside other threads, or on a system without it."""
    if not hasattr(os, "fork") or threading.active_count() > 1:
        return 1
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(cores or 1, _MOST_PROCESSES)


def forked_map(
    work: Callable[[Item], Any],
    items: Sequence[Item],
    pack: Callable[[Any], Any],
    unpack: Callable[[Any], Any],
) -> list[Any]:
    """`work` on each item, in any order. `pack` turns a result into what `marshal` can carry.

    A child that fails returns nothing, so callers must be able to do without any result.
    """
    cores = usable_cores()
    children = [_start(lambda item: pack(work(item)), items[share::cores]) for share in range(1, cores)]
    try:
        results = [work(item) for item in items[::cores]]
    finally:
        replies = [_finish(*child) for child in children]
    return results + [unpack(result) for reply in replies for result in reply]


def _start(work: Callable[[Item], Any], items: Sequence[Item]) -> tuple[int, int]:
    reader, writer = os.pipe()
    if process := os.fork():
        os.close(writer)
        return process, reader
    status = 1
    try:
        os.close(reader)
        with open(writer, "wb") as pipe:
            pipe.write(marshal.dumps([work(item) for item in items]))
        status = 0
    finally:
        os._exit(status)


def _finish(process: int, reader: int) -> list[Any]:
    with open(reader, "rb") as pipe:
        reply = pipe.read()
    _, status = os.waitpid(process, 0)
    return [] if status else list(marshal.loads(reply))
