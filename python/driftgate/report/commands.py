"""The commands that a report suggests. They say DIR for the folder, since no record holds a local path."""

import re
import shlex
from pathlib import Path

COMMAND = r"(?<!`)`(?:driftgate|npm) [\w .=@/-]+`(?!`)"
"""A command in backticks. None of its characters can end a code span or a table's cell."""
_FOLDER = r"(`driftgate (?:[a-z-]+ ){1,2}|`driftgate new NEW --from )DIR\b"


def split_at_commands(text: str) -> list[str]:
    """The text in parts, of which every second one is a command, without its backticks."""
    parts = re.split(f"({COMMAND})", text)
    return [part.strip("`") if number % 2 else part for number, part in enumerate(parts)]


def with_folder(text: str, folder: Path | None) -> str:
    """The text with the folder, where it is known, in place of DIR in each command."""
    if folder is None:
        return text
    return re.sub(_FOLDER, lambda found: found[1] + shlex.quote(str(folder)), text)
