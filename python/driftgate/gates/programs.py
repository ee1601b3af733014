"""Finds the programs that gates run."""

import shutil
from pathlib import Path

from driftgate.errors import NotInstalled


def find_program(name: str, remedy: str = "Install it, and put it on PATH.") -> Path:
    found = shutil.which(name)
    if found is None:
        raise NotInstalled(f"{name} is not installed", remedy)
    return Path(found).absolute()
