"""What the cascade may show to a model: the same change and the same tree, with their secrets masked."""

from collections.abc import Set

from driftgate.gates.reviewer.inert import shown_bytes
from driftgate.records.secret_signs import holds_secrets
from driftgate.records.secrets import MASK, WITHHELD, mask_secrets
from driftgate.trees.changed import ChangedTree, stored_bytes
from driftgate.trees.paths import Listing, encode_path, read_through_links
from driftgate.trees.tree import Tree

_MASK = MASK.encode()
_OTHER_MASK = _MASK + b"2"


class MaskedTree(Listing):
    """Every file is UTF-8 text. One line stands for a binary file, and for a file of secrets."""

    def __init__(self, tree: Tree, withheld: Set[str] = frozenset()) -> None:
        self.plain = tree
        self._withheld = withheld
        self._masked: dict[str, bytes] = {}

    def paths(self) -> Set[str]:
        return self.plain.paths()

    def read(self, path: str) -> bytes:
        if path not in self.paths() or self.link_target(path) is not None:
            return read_through_links(self, path)
        if path not in self._masked:
            self._masked[path] = self._mask(path)
        return self._masked[path]

    def link_target(self, path: str) -> str | None:
        target = self.plain.link_target(path)
        return target and _masked(encode_path(target)).decode()

    def _mask(self, path: str) -> bytes:
        return WITHHELD if self._is_withheld(path) else _masked(shown_bytes(self.plain, path), path)

    def _is_withheld(self, path: str) -> bool:
        return path in self._withheld or holds_secrets(path)


def _masked(data: bytes, path: str = "") -> bytes:
    return mask_secrets(data.replace(b"\0", b"").decode(errors="backslashreplace"), path).encode()


class _MaskedAfter(MaskedTree):
    """Where only a secret changed, its mask changes too, or the diff would not show the line."""

    def __init__(self, changed: ChangedTree, before: MaskedTree, withheld: Set[str]) -> None:
        super().__init__(changed, withheld)
        self._before = before
        self._origins = {new: old for old, new in changed.changes if old}

    def _mask(self, path: str) -> bytes:
        masked, origin = super()._mask(path), self._origins.get(path)
        if origin and self._is_withheld(path):
            is_same = stored_bytes(self._before.plain, origin) == stored_bytes(self.plain, path)
            return masked if is_same else masked + b"# its content changed\n"
        if origin is None or _MASK not in masked or self._before.link_target(origin) is not None:
            return masked
        was = set(shown_bytes(self._before.plain, origin).split(b"\n"))
        looked = set(self._before.read(origin).split(b"\n"))
        lines = zip(shown_bytes(self.plain, path).split(b"\n"), masked.split(b"\n"), strict=True)
        return b"\n".join(
            shown.replace(_MASK, _OTHER_MASK) if shown in looked and line not in was else shown
            for line, shown in lines
        )


def mask_change(changed: ChangedTree) -> ChangedTree:
    """Whole files are masked, never a diff's lines, so a key is found even where a hunk shows part of it."""
    # A file that is renamed to or from .env holds the same secrets under its other name.
    withheld = {
        path
        for change in changed.changes
        if any(map(holds_secrets, filter(None, change)))
        for path in change
        if path
    }
    before = MaskedTree(changed.base, withheld)
    return ChangedTree(before, changed.changes, _MaskedAfter(changed, before, withheld))


def is_unmasked(changed: ChangedTree, masked: ChangedTree) -> bool:
    """Whether masking left both sides of every changed file as they were."""
    sides = [(changed.base, masked.base, old) for old, _ in changed.changes if old]
    sides += [(changed, masked, new) for _, new in changed.changes if new]
    return all(stored_bytes(plain, path) == stored_bytes(shown, path) for plain, shown, path in sides)
