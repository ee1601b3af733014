"""How a change can break a rule. With this, violations are planted without knowing the rule's kind."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from driftgate.rules.modules import Modules
from driftgate.trees.globs import NOTHING, Globs

if TYPE_CHECKING:
    from driftgate.rules.js_regex import JsRegex

Way = Literal[
    "none",
    "import",
    "dependency",
    "specifier",
    "imported-name",
    "unresolved",
    "cycle",
    "missing-import",
    "unused-file",
    "file",
    "name",
    "line",
    "code",
]


class Breach(NamedTuple):
    """What one file would have to do. Files with equal breaches are alike to the rule."""

    way: Way = "none"
    modules: tuple[Modules, ...] = ()
    """What it must not import; for a missing import, what it must."""
    allowed: Modules = Modules()
    """The exceptions to `modules`."""
    is_transitive: bool = False
    globs: Globs = NOTHING
    """The forbidden files or specifiers."""
    names: tuple[str, ...] = ()
    """Globs on the names that it must not take from those. None, if all but a few are forbidden."""
    pattern: "JsRegex | None" = None
    """What no line may match, or what a name must."""
    code: tuple[str, ...] = ()
    """Those of the forbidden ast-grep patterns that are plain code."""
