"""Lets the program start git before it loads anything else, since the two take about as long."""

import os
from contextlib import suppress

from driftgate.errors import Unavailable
from driftgate.trees.git import Git

LOCATION = ("rev-parse", "--show-toplevel", "--show-prefix", "--revs-only", "HEAD")
STATUS = (
    "status",
    "-z",
    "--porcelain=v2",
    "--untracked-files=all",
    "--no-renames",
    "--ignore-submodules=all",
)
INDEX = ("ls-files", "-z", "--stage", "-v")
MARKS = ("ls-files", "-z", "-v")
OBJECTS = ("cat-file", "--batch")

Command = tuple[str, ...]
_started: dict[tuple[Command, str], Git] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_started.clear)  # A worker may not take over its parent's pipes.


def start(command: Command, folder: str) -> Git:
    """Runs a command in the user's repository, or takes over the one that is already running."""
    return _started.pop((command, folder), None) or Git(*command, cwd=folder, as_user=True)


def anticipate_check(arguments: list[str]) -> None:
    """A guess from the raw arguments. A wrong one wastes a process, and changes no result."""
    flags = {argument.partition("=")[0] for argument in arguments}
    # The slowest comes last: with it running, starting another can wait milliseconds for a core.
    commands: list[Command] = [LOCATION, OBJECTS, MARKS, STATUS]
    if "--all" in flags:
        commands = [LOCATION, INDEX, STATUS]
    elif flags & {"--staged", "--patch"}:
        commands = [LOCATION, OBJECTS]
    # Whatever fails here fails again where it can be reported.
    with suppress(OSError, Unavailable):
        folder = os.getcwd()
        if not os.path.lexists(".git"):  # The others must run at the root, which is not known yet.
            commands = [command for command in commands if command in (LOCATION, STATUS)]
        for command in commands:
            _started[command, folder] = start(command, folder)
