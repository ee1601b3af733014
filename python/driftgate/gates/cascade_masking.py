"""What the cascade may show to a model: the same change and the same tree, with their secrets masked."""

from collections.abc import Set

from driftgate.engine.scan import SOURCE_SUFFIXES
from driftgate.gates.reviewer.inert import shown_bytes
from driftgate.records.secrets import mask_secrets
from driftgate.trees.changed import ChangedTree
from driftgate.trees.paths import Listing, read_through_links
from driftgate.trees.tree import Tree


class MaskedTree(Listing):
    """Every file is UTF-8 text. A binary one, whose secrets cannot be found, is a line that stands for it."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._masked: dict[str, bytes] = {}

    def paths(self) -> Set[str]:
        return self._tree.paths()

    def read(self, path: str) -> bytes:
        if path not in self.paths() or self.link_target(path) is not None:
            return read_through_links(self, path)
        if path not in self._masked:
            self._masked[path] = self._mask(path)
        return self._masked[path]

    def link_target(self, path: str) -> str | None:
        return self._tree.link_target(path)

    def _mask(self, path: str) -> bytes:
        # Code stays code, however many control characters its comments hold.
        data = self._tree.read(path) if path.endswith(SOURCE_SUFFIXES) else shown_bytes(self._tree, path)
        return mask_secrets(data.replace(b"\0", b"").decode(errors="replace")).encode()


def mask_change(changed: ChangedTree) -> ChangedTree:
    """Whole files are masked, never a diff's lines, so a key is found even where a hunk shows part of it."""
    return ChangedTree(MaskedTree(changed.base), changed.changes, MaskedTree(changed))
