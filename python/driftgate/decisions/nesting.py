"""A fixed limit on nesting. Python's own depends on the stack, so a run and its audit could disagree."""

from typing import Any

DEEPEST = 50


def is_too_deep(value: Any) -> bool:
    """Whether objects and arrays lie more than DEEPEST deep in a JSON value."""
    level = [value]
    for _ in range(DEEPEST + 1):
        containers = [each for each in level if isinstance(each, dict | list)]
        if not containers:
            return False
        level = [
            child for each in containers for child in (each.values() if isinstance(each, dict) else each)
        ]
    return True
