"""Finds the programs that gates run."""

import os
import re
import shutil
from pathlib import Path

from driftgate.errors import NotInstalled

_FOLDER = re.compile(r"(?:(?<![\w>./])|(?<=file://))/(?:[\w.@+-]+/)+")


def find_program(name: str, remedy: str = "Install it, and put it on PATH.") -> Path:
    found = shutil.which(name)
    if found is None:
        raise NotInstalled(f"{name} is not installed", remedy)
    return Path(found).absolute()


def without_folders(text: str) -> str:
    """Text for a record, with this machine's files, such as those in a stack trace, by their names alone."""
    return _FOLDER.sub(lambda path: "<path>/" if os.path.isdir(path[0]) else path[0], text)
