"""Values that a folder takes from the one above it."""

from collections.abc import Callable
from typing import TypeVar

from driftgate.trees.paths import folder_of

Value = TypeVar("Value")


def inherited(
    known: dict[str, Value], folder: str, step: Callable[[str, Value], Value], start: Value
) -> Value:
    """A folder's value, which `step` makes from its parent's. Each is made once, and kept in `known`."""
    if folder in known:
        return known[folder]
    pending = [folder]
    while pending[-1] and folder_of(pending[-1]) not in known:
        pending.append(folder_of(pending[-1]))
    value = known[folder_of(pending[-1])] if pending[-1] else start
    for each in reversed(pending):
        value = known[each] = step(each, value)
    return value
