"""Makes named tuples by the thousand."""

from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any, TypeVar

Row = TypeVar("Row", bound=tuple[Any, ...])


def rows(kind: type[Row], *columns: Iterable[Any]) -> Iterator[Row]:
    """`map(kind, *columns)`, in half the time. There must be a column for every field."""
    return map(tuple.__new__, repeat(kind), zip(*columns, strict=True))
