"""Loads code that needs one of the package's extras."""

from collections.abc import Iterator
from contextlib import contextmanager

from driftgate.errors import NotInstalled


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Turns a failed import in the block into an error that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        remedy = f"Run `pip install '.[{extra}]'` in driftgate's folder."
        raise NotInstalled(f"{feature} needs {error.name}", remedy) from None
