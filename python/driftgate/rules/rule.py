"""What every kind of rule has.

A rule sees a file's name, its text or its imports, one file at a time, and then nothing else can change what
it finds there. A rule that needs more has `check_graph`, and is asked again whenever the graph changes.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import filterfalse
from typing import Any, ClassVar, NamedTuple, Self

from driftgate.graph.import_graph import GraphChange, ImportGraph
from driftgate.languages.target import Target
from driftgate.rules.breach import Breach
from driftgate.rules.finding import Finding
from driftgate.trees.globs import EVERYTHING, NOTHING, Globs

SEVERITY_WEIGHTS = {"critical": 40, "high": 20, "medium": 10, "low": 5, "info": 0}
_LONGEST_SCOPE = 150
"""A longer list of a rule's files would bury the message that it is part of."""


class Scope(NamedTuple):
    """The files that a rule governs."""

    include: Globs = EVERYTHING
    exclude: Globs = NOTHING

    def governs(self, path: str) -> bool:
        return bool(self.include.matches(path) and not self.exclude.matches(path))

    def select(self, paths: Iterable[str]) -> Iterator[str]:
        included = self.include.select(paths)
        return filterfalse(self.exclude.matches, included) if self.exclude else included

    def __str__(self) -> str:
        files = "Files" if self.include == EVERYTHING else f"Files in {self.include}"
        return f"{files} (but not {self.exclude})" if self.exclude else files


class Example(NamedTuple):
    """Code that a rule must reject or accept."""

    path: str
    code: str
    must_fail: bool
    files: Mapping[str, str]
    """Other files that it needs."""


class AddedCode(NamedTuple):
    """All that a diff shows of one file, to a linter that has no tree."""

    path: str
    old_path: str | None
    lines: Sequence[str]
    imports: Sequence[Sequence[Target]]
    """For each import, all that it may mean."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Rule:
    """One demand of a `[[rule]]` table. A table with several demands gives several rules with one id."""

    id: str
    files: Scope
    severity: str = "high"
    why: str = ""
    """The author's reason, shown with each violation."""
    level: str = "block"
    origin: str = ""
    """Where the rule came from, if it was converted."""
    blocks_unverified: bool = False
    allows_waivers: bool = True
    examples: tuple[Example, ...] = ()
    written: tuple[tuple[str, Globs], ...] = ()
    """The table's lists of paths, each with its key."""

    reads_imports: ClassVar[bool] = False
    reads_text: ClassVar[bool] = False
    finds_file_cycles: ClassVar[bool] = False

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.id!r})"

    def describe(self) -> str:
        """The rule in plain words, for people and for the gates that read it."""
        raise NotImplementedError

    def breach(self, path: str) -> Breach:
        """How a change to a checked file can break the rule."""
        return Breach()

    def summarise(self) -> str:
        """What a finding's message says of the rule."""
        return self.describe()

    def named_globs(self) -> Iterable[tuple[str, Globs]]:
        """Each list of paths in the rule's table, with its key."""
        return self.written

    @property
    def checked(self) -> Scope:
        """The files in which the rule can find something."""
        return self.files

    def applies_to(self, path: str) -> bool:
        """Whether the rule asks anything of a file."""
        return self.checked.governs(path)

    def subjects(self, graph: ImportGraph, paths: Iterable[str]) -> list[str]:
        """The files among `paths` that the rule checks, in order."""
        selected = self.checked.select(paths)
        return sorted(graph.sources(selected) if self.reads_imports else filter(graph.is_file, selected))

    def check_files(self, graph: ImportGraph, paths: Sequence[str]) -> Iterable[Finding]:
        """What each of these subjects shows by itself. A kind inherits this from one of the bases."""
        return ()

    @property
    def uses_graph(self) -> bool:
        return type(self).check_graph is not Rule.check_graph

    def check_graph(self, graph: ImportGraph, paths: Sequence[str]) -> Iterable[Finding]:
        """What these subjects show together with other files."""
        return ()

    def consults(self, path: str) -> bool:
        """Whether `check_graph` reads this file, apart from its imports."""
        return False

    def suspects(self, change: GraphChange, rewired: Set[str]) -> Collection[str]:
        """Paths in which `check_graph` may find more than before. Narrowing them only saves time.

        `rewired` are the files that come, go, or import something else.
        """
        return change.after.tree.paths()

    def without_exceptions_for(self, paths: Callable[[], Set[str]]) -> Self:
        """The rule without its exceptions for single imports from or to these files."""
        return self

    def has_stale_exception(self, paths: Set[str]) -> bool:
        """Whether an exception for single imports names a file that is not among `paths`."""
        return False

    def explain(self, graph: ImportGraph, finding: Finding) -> Finding:
        """Completes the message of a finding that will be shown. Costly details belong here."""
        return finding._replace(message=f"{finding.message}. {self._wording}")

    @cached_property
    def _wording(self) -> str:
        """What follows the problem in each finding's message."""
        files, summary = str(self.files), self.summarise()
        summary = summary.replace(files, "These files") if len(files) > _LONGEST_SCOPE else summary
        return f"{summary} {self.why}".rstrip()

    def is_broken_by(self, added: AddedCode) -> bool:
        """Whether a linter that sees only a diff would say that a governed file breaks the rule."""
        return False

    def forbids(self, importer: str, target: Target) -> bool:
        """Whether a direct import may break the rule by itself."""
        return False

    def closed_to(self, graph: ImportGraph, path: str, sources: Sequence[str]) -> set[str]:
        """Those of `sources` whose import by a checked file would break the rule by itself."""
        return set()

    def closed_by_importers(self, graph: ImportGraph, path: str, sources: Sequence[str]) -> set[str]:
        """Those of `sources` whose import by a file would make the files that reach it break the rule."""
        return set()

    def finding(self, path: str, line: int, problem: str, **details: Any) -> Finding:
        """`problem` ends a sentence about the file, as `imports "pg"` does."""
        details.setdefault("ref", f"{path}#L{line}")
        return Finding(self.id, path, line, problem, severity=self.severity, **details)

    def map_globs(self, change: Callable[[Globs], Globs]) -> Self:
        """The rule with each of its lists of paths changed, or itself if none is."""
        values = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "written"}
        changed = {name: _map_globs(value, change) for name, value in values.items()}
        return self if changed == values else replace(self, **changed)


class NameRule(Rule):
    """A rule on which files there are."""

    def check_name(self, path: str) -> Iterable[Finding]:
        raise NotImplementedError

    def check_files(self, graph: ImportGraph, paths: Sequence[str]) -> Iterable[Finding]:
        return (finding for path in paths for finding in self.check_name(path))

    def is_broken_by(self, added: AddedCode) -> bool:
        return added.old_path != added.path and any(self.check_name(added.path))


def _map_globs(value: Any, change: Callable[[Globs], Globs]) -> Any:
    if isinstance(value, Globs):
        return change(value)
    if isinstance(value, tuple):
        parts = [_map_globs(part, change) for part in value]
        return type(value)(*parts) if hasattr(value, "_fields") else tuple(parts)
    return value
