"""One place where a rule is broken."""

from typing import NamedTuple


class Violation(NamedTuple):
    rule: str
    path: str
    line: int
    message: str
    ref: str
    """The place as bce spells it, usually `path#L1`."""
    severity: str = "high"
    component: str = ""
    """As bce spells it, such as `module:src/a.ts`."""
    target: str = ""
    """The file that is wrongly imported, if that is what is wrong."""
    subject: str = ""
    """What else is wrong. With rule, path and target, it tells an old violation from a new one."""
    chain: tuple[str, ...] = ()
    """For a transitive rule or a cycle, the steps from this file on. A long one has "..." for its middle."""
