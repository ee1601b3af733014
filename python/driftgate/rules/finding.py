"""One thing that a rule has to say about one place."""

from collections.abc import Iterable
from typing import NamedTuple

from driftgate.errors import SourceError

VIOLATION = "violation"
"""A rule is broken. This alone blocks."""
ERROR = "error"
"""A file that must be read cannot be, so nothing can be decided."""
WARN = "warn"
"""A rule at `level = "warn"` is broken."""
UNVERIFIED = "unverified"
"""A rule may be broken, and that cannot be told."""
WAIVER = "waiver"
"""A rule is broken, and a comment excuses it."""
STALE_WAIVER = "stale-waiver"
"""A comment excuses what breaks no rule."""
STALE_RULE = "stale-rule"
"""A rule names something that is no longer there."""

_UNKNOWN_TARGETS = ("unresolved:", "path-prefix:", "package-prefix:")


class Finding(NamedTuple):
    """Its rule, path, target and subject tell an old finding from a new one."""

    rule: str
    path: str
    line: int
    message: str
    kind: str = VIOLATION
    """Any kind but a violation or an error is a warning."""
    severity: str = "high"
    target: str = ""
    """The file that is wrongly imported, if there is one."""
    subject: str = ""
    """What offends if no file does, such as a package."""
    chain: tuple[str, ...] = ()
    """For a transitive rule or a cycle, the steps from this file on. A long one has "..." for its middle."""
    excerpt: str = ""
    """The offending code. Each finding with an excerpt counts, where two imports of one target are one."""
    family: str = ""
    """Findings with the same family are one, as are all the imports from one folder to another."""
    ref: str = ""
    """The place as a label spells it, usually `path#L1`."""
    component: str = ""
    """The place as bce names it, such as `module:src/a.ts`."""
    statement: str = ""
    """The offending import as it is written: its specifier, and the names that it takes."""
    unless_generated: tuple[str, ...] = ()
    """Missing files. If git ignores one of them, a build writes it, and the finding does not hold."""


def violations_among(findings: Iterable[Finding], with_unverified: bool = False) -> list[Finding]:
    """The findings that block, and if asked the imports that might. Raises SourceError for an error."""
    violations = []
    for finding in findings:
        if finding.kind == ERROR:
            raise SourceError(finding.path, finding.line, finding.message)
        is_import = finding.target or finding.chain or finding.subject.startswith(_UNKNOWN_TARGETS)
        if finding.kind == VIOLATION or (with_unverified and finding.kind == UNVERIFIED and is_import):
            violations.append(finding)
    return violations
