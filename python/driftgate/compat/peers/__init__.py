"""Converts the rules that a project already has for other tools."""

from collections.abc import Iterator
from typing import Protocol

from driftgate.compat.peers import dependency_cruiser, eslint, import_linter, tach
from driftgate.compat.peers.conversion import PeerRule
from driftgate.compat.peers.project import Project
from driftgate.errors import InputError


class Tool(Protocol):
    """A module that converts one tool's configurations."""

    def find(self, project: Project, /) -> list[str]:
        """The paths of its configurations."""

    def convert(self, project: Project, file: str, /) -> Iterator[PeerRule]:
        """Raises InputError if the whole file is of no use."""


TOOLS: tuple[Tool, ...] = (import_linter, tach, dependency_cruiser, eslint)


def convert_all(project: Project) -> list[PeerRule]:
    """What became of each rule of each tool. A file that cannot be read is one result, with the reason."""
    results: list[PeerRule] = []
    for tool in TOOLS:
        for file in tool.find(project):
            try:
                results += list(tool.convert(project, file))
            except (InputError, RecursionError) as error:
                reason = str(error) if isinstance(error, InputError) else "it is nested too deeply"
                results.append(PeerRule(file, "all rules", gaps=(reason,)))
    return results
