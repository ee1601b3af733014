"""The rules, as both loaders give them to the engine."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import filterfalse
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, dataclass_transform

from driftgate.trees.globs import Globs

if TYPE_CHECKING:
    from driftgate.rules.js_regex import JsRegex

SEVERITY_WEIGHTS = {"critical": 40, "high": 20, "medium": 10, "low": 5, "info": 0}
EVERYTHING = Globs(("**",))
NOTHING = Globs()


@dataclass_transform(frozen_default=True, kw_only_default=True, eq_default=False)
class _Record:
    """A dataclass for the type checker only: real ones would cost every check two milliseconds."""

    def __init__(self, **fields: Any) -> None:
        for kind in reversed(type(self).__mro__[:-1]):
            vars(self).update((name, vars(kind)[name]) for name in kind.__annotations__ if name in vars(kind))
        vars(self).update(fields)

    def replace(self, **changes: Any) -> Self:
        return type(self)(**vars(self) | changes)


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


class Rule(_Record):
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


class ImportRule(Rule):
    """Some things must not be imported."""

    forbidden: Modules
    allowed: Modules
    """Exceptions. A chain of imports ends at one."""
    transitive: bool = False


class LayerRule(Rule):
    """Imports may only point down."""

    layers: tuple[Globs, ...]
    """From the top. A file is in the first that matches it, and may not import from an earlier one."""
    allowed: Modules


class CycleRule(Rule):
    """No governed file may lead back to itself."""


class PatternRule(Rule):
    """No line may match."""

    pattern: "JsRegex"


class RequiredImportRule(Rule):
    """Each file must import something."""

    required: Modules


class FileRule(Rule):
    """The files that it governs must not exist."""

    as_module: bool
    """Whether a blueprint says forbiddenPath rather than forbiddenFile."""


class TreeRule(Rule):
    """A blueprint constraint on the whole tree, whose outcome no file can change."""

    demand: str
    problem: str | None
    """Why it is violated, or None if it holds."""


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


class RuleSet(_Record):
    """One rule file."""

    source: str
    """The file's name, for messages."""
    rules: tuple[Rule, ...]
    """Those that the engine decides exactly."""
    prose: tuple[ProseRule, ...] = ()
    cascade: Mapping[str, Any] = MappingProxyType({})
    """The `[cascade]` table, as written."""
    extraction: Extraction | None = None
    """Present for a blueprint, which selects bce's reading of imports."""
