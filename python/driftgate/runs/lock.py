"""One writer for each study or suite."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from driftgate.errors import DriftgateError, InputError

LOCK = "results/.lock"


def results_folder(folder: Path) -> Path:
    results = folder / "results"
    if results.is_symlink():
        raise InputError(f"{results}: is a symbolic link, and nothing is written outside the study's folder")
    results.mkdir(exist_ok=True)
    return results


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Holds the folder's lock. Raises at once if another process has it."""
    results_folder(folder)
    try:
        held = FileLock(folder / LOCK, blocking=False).acquire()
    except Timeout:
        raise DriftgateError(
            f"{folder}: another driftgate holds its lock. Wait for that one to end."
        ) from None
    with held:
        yield
