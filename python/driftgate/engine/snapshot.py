"""One tree's imports and where they lead, each worked out when first asked for."""

from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from driftgate.errors import InputError, SourceError
from driftgate.graph.parallel import FEWEST_FILES, on_every_core
from driftgate.languages import SOURCE_SUFFIXES, Import, scan
from driftgate.languages.resolver import (
    Resolver,
    bce_python_resolver,
    bce_script_resolver,
    language_resolver,
)
from driftgate.languages.target import Target
from driftgate.memo import Memo
from driftgate.rules.model import Extraction
from driftgate.trees.paths import follow_links
from driftgate.trees.tree import Tree

_LEADS_OUT = (
    "a symbolic link that leaves the repository, is absolute or loops, so it cannot be read. "
    'Replace it with the file, or list it under "except".'
)


def leads_out(tree: Tree, path: str) -> bool:
    return path.endswith(SOURCE_SUFFIXES) and follow_links(tree, path) is None


class Link(NamedTuple):
    origin: Import
    targets: tuple[Target, ...]


class Snapshot:
    def __init__(self, tree: Tree, extraction: Extraction | None = None) -> None:
        self.tree = tree
        self.extraction = extraction
        self.imports = Memo(self._scan)
        self._links = Memo(self._link)
        self._scanned_files: Set[str] | None = None

    def links(self, path: str) -> tuple[Link, ...]:
        return self._links[path]

    def files(self) -> Set[str]:
        """Those that rules can govern: for a blueprint, only the ones that it has scanned."""
        return self._scanned(self.extraction) if self.extraction else self.tree.paths()

    def is_file(self, path: str) -> bool:
        """A link is judged where it leads. A source that leads out counts, so that reading it fails."""
        return path in self.files() and (self.tree.link_target(path) is None or leads_out(self.tree, path))

    def read(self, path: str) -> bytes:
        try:
            return self.tree.read(path)
        except FileNotFoundError:
            if leads_out(self.tree, path):
                raise SourceError(path, 1, _LEADS_OUT) from None
            raise

    def is_source(self, path: str) -> bool:
        return path.endswith(SOURCE_SUFFIXES) and self.is_file(path)

    @cached_property
    def resolver(self) -> Resolver:
        if self.extraction is None:
            return language_resolver(self.tree)
        if self.extraction.language == "python":
            return bce_python_resolver(self.tree, self.extraction.python_roots, self.files())
        return bce_script_resolver(self.tree, self.extraction.tsconfig)

    def link_all(self, paths: Iterable[str]) -> None:
        """Raises InputError if any of these files, or the resolver's settings, cannot be read."""
        self.resolver  # noqa: B018 - making it checks the tsconfig or the Python roots.
        ordered = sorted(paths)
        self.prefetch(ordered)
        for path in ordered:
            self.links(path)

    def prefetch(self, paths: Iterable[str]) -> None:
        """Scans many files on every core. One that fails is left to fail when it is asked for."""
        pending = [path for path in paths if path not in self.imports]
        if len(pending) >= FEWEST_FILES:
            for path, imports in on_every_core(self._scan_for_sending, pending):
                if path not in self.imports:
                    self.imports[path] = list(map(Import._make, imports))

    def _scan_for_sending(self, paths: Sequence[str]) -> list[tuple[str, list[tuple[Any, ...]]]]:
        scanned = []
        for path in paths:
            with suppress(InputError, OSError):
                scanned.append((path, list(map(tuple, self.imports[path]))))
        return scanned

    def _scanned(self, extraction: Extraction) -> Set[str]:
        if self._scanned_files is None:
            self._scanned_files = self._select(extraction)
        return self._scanned_files

    def _select(self, extraction: Extraction) -> Set[str]:
        from driftgate.compat.bce.extraction import scanned_files

        return scanned_files(extraction, self.tree, self.tree.paths())

    def _scan(self, path: str) -> list[Import]:
        source = self.read(path)
        if self.extraction is None:
            return scan(path, source, "language")
        return scan(path, source, "bce", has_tsconfig=self.extraction.tsconfig is not None)

    def _link(self, path: str) -> tuple[Link, ...]:
        resolve = self.resolver.resolve
        return tuple([Link(origin, resolve(path, origin)) for origin in self.imports[path]])


class ChangedSnapshot(Snapshot):
    """A changed tree, which takes from its base whatever the change leaves as it was."""

    def __init__(self, base: Snapshot, tree: Tree, touched: Set[str]) -> None:
        super().__init__(tree, base.extraction)
        self.base = base
        self.touched = touched
        self.stale: Set[str] | None = None
        """Once they are known, the only files whose links may differ from the base's."""

    def prefetch(self, paths: Iterable[str]) -> None:
        pending = set(paths)
        self.base.prefetch(pending - self.touched)
        super().prefetch(pending & self.touched)

    def changes_links(self) -> bool:
        return any(
            self.tree.link_target(path) is not None or self.base.tree.link_target(path) is not None
            for path in self.touched
        )

    def _select(self, extraction: Extraction) -> Set[str]:
        from driftgate.compat.bce.extraction import scanned_files

        if self.changes_links():
            return super()._select(extraction)
        present = [path for path in self.touched if path in self.tree.paths()]
        return scanned_files(extraction, self.tree, present, self.base.files() - self.touched)

    def _scan(self, path: str) -> list[Import]:
        return super()._scan(path) if path in self.touched else self.base.imports[path]

    def _link(self, path: str) -> tuple[Link, ...]:
        return super()._link(path) if self.stale is None or path in self.stale else self.base.links(path)
