"""What every view of files offers."""

from collections.abc import Set
from typing import Protocol


class Tree(Protocol):
    """Files by their path from the root, with forward slashes."""

    def paths(self) -> Set[str]:
        """Every file and symbolic link."""

    def read(self, path: str) -> bytes:
        """A file's bytes, through any links. Raises FileNotFoundError. Never reads outside the tree."""

    def link_target(self, path: str) -> str | None:
        """What a symbolic link says, or None for anything else."""

    def children(self, folder: str) -> Set[str]:
        """The names directly in a folder ("" is the root), subfolders included. Empty if there is none."""
