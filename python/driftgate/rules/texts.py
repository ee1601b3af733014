"""The base of every rule on what files say."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from driftgate.errors import SourceError
from driftgate.graph.import_graph import ImportGraph
from driftgate.graph.parallel import on_every_core
from driftgate.languages import SOURCE_SUFFIXES, UNREAD_SUFFIXES
from driftgate.rules.finding import ERROR, Finding
from driftgate.rules.rule import Rule

_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TextRule(Rule):
    """A rule on what files say, in any language."""

    reads_text = True
    searches_binaries: bool = False
    """As a blueprint does, and as the labels of format 1 studies were made."""

    def check_text(self, path: str, data: bytes) -> Iterable[Finding]:
        raise NotImplementedError

    def check_files(self, graph: ImportGraph, paths: Sequence[str]) -> Iterable[Finding]:
        def check(batch: Sequence[str]) -> list[tuple[Any, ...]]:
            return [tuple(finding) for path in batch for finding in self._check_file(graph, path)]

        return map(Finding._make, on_every_core(check, paths))

    def _check_file(self, graph: ImportGraph, path: str) -> Iterator[Finding]:
        try:
            data = graph.read(path)
            if not self.searches_binaries and _holds_no_text(path, data):
                return
            if data.startswith(_UTF16_MARKS):
                raise SourceError(path, 1, "it is UTF-16, so patterns cannot be found. Save it as UTF-8.")
            yield from self.check_text(path, data)
        except SourceError as error:
            yield self.finding(path, error.line, error.problem, kind=ERROR, target=path)


def _holds_no_text(path: str, data: bytes) -> bool:
    """Whether a file is an image, an archive or the like. A stray NUL does not take a source file out."""
    if path.endswith((*SOURCE_SUFFIXES, *UNREAD_SUFFIXES)):
        return False
    if data.startswith(_UTF16_MARKS):
        return not {"\0", "\ufffd"}.isdisjoint(data.decode("utf-16", "replace"))
    return b"\0" in data[:8000]
