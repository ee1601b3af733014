"""The rules, as both loaders give them to the engine."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import filterfalse
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar, dataclass_transform

from driftgate.rules.globs import Globs

if TYPE_CHECKING:
    from driftgate.rules.js_regex import JsRegex

SEVERITY_WEIGHTS = {"critical": 40, "high": 20, "medium": 10, "low": 5, "info": 0}
EVERYTHING = Globs(("**",))
NOTHING = Globs()
_Class = TypeVar("_Class")


@dataclass_transform(frozen_default=True, kw_only_default=True, eq_default=False)
def _rule(cls: type[_Class]) -> type[_Class]:
    """Frozen for the type checker only: each generated method costs every start a tenth of a millisecond."""
    return dataclass(cls, kw_only=True, eq=False, repr=False, match_args=False)


class Scope(NamedTuple):
    """The files that a rule governs."""

    include: Globs = EVERYTHING
    exclude: Globs = NOTHING
    moved: Mapping[str, str] = {}
    """Files that stay governed after a move, each with its former path."""

    def governs(self, path: str) -> bool:
        return bool(self.include.matches(path) and not self.exclude.matches(path)) or path in self.moved

    def select(self, paths: Iterable[str]) -> Iterator[str]:
        if self.moved:
            return filter(self.governs, paths)
        included = self.include.select(paths)
        return filterfalse(self.exclude.matches, included) if self.exclude else included


@_rule
class Rule:
    """What every rule has."""

    id: str
    files: Scope
    severity: str = "high"
    why: str = ""
    """The author's reason, shown with each violation."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.id!r})"


class Modules(NamedTuple):
    """Things that a file can import."""

    paths: Globs = NOTHING
    packages: tuple[str, ...] = ()
    builtins: tuple[str, ...] = ()
    """Node's own modules, which only a blueprint tells from packages."""


@_rule
class ImportRule(Rule):
    """Some things must not be imported."""

    forbidden: Modules
    allowed: Modules
    """Exceptions. A chain of imports ends at one."""
    transitive: bool = False


@_rule
class LayerRule(Rule):
    """Imports may only point down."""

    layers: tuple[Globs, ...]
    """From the top. A file is in the first that matches it, and may not import from an earlier one."""
    allowed: Modules


class CycleRule(Rule):
    """No governed file may lead back to itself."""


@_rule
class PatternRule(Rule):
    """No line may match."""

    pattern: "JsRegex"


@_rule
class RequiredImportRule(Rule):
    """Each file must import something."""

    required: Modules


@_rule
class FileRule(Rule):
    """The files that it governs must not exist."""

    as_module: bool
    """Whether a blueprint says forbiddenPath rather than forbiddenFile."""


@_rule
class TreeRule(Rule):
    """A blueprint constraint on the whole tree, whose outcome no file can change."""

    demand: str
    problem: str | None
    """Why it is violated, or None if it holds."""


@_rule
class ProseRule(Rule):
    """Only a model can judge it."""

    text: str


class Extraction(NamedTuple):
    """Which files a blueprint has scanned, and how their imports resolve."""

    language: Literal["typescript", "python"]
    paths: Globs
    min_files: int
    tsconfig: str | None = None
    python_roots: tuple[str, ...] = ()


@_rule
class RuleSet:
    """One rule file."""

    source: str
    """The file's name, for messages."""
    rules: tuple[Rule, ...]
    """Those that the engine decides exactly."""
    prose: tuple[ProseRule, ...] = ()
    cascade: Mapping[str, Any] = field(default_factory=dict)
    """The `[cascade]` table, as written."""
    extraction: Extraction | None = None
    """Present for a blueprint, which selects bce's reading of imports."""
