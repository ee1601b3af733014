"""What the resolvers report."""

from typing import Literal, NamedTuple


class Target(NamedTuple):
    """Where an import leads.

    | kind           | name                                                                  |
    |----------------|-----------------------------------------------------------------------|
    | module         | a file in the tree, by its real path                                  |
    | package        | a package's root name: `pg`, `@a/b`, or Python's first segment        |
    | builtin        | a Node built-in without `node:`, such as `fs/promises`                |
    | missing        | a path that an import names, where no file is                         |
    | path-prefix    | a computed import may reach any path that starts with this            |
    | package-prefix | a computed import may reach any package whose name starts with this   |
    | unresolved     | the specifier; it could be anything                                   |

    bce's dialect has no `missing` and no prefixes.
    """

    kind: Literal["module", "package", "builtin", "missing", "path-prefix", "package-prefix", "unresolved"]
    name: str
    reason: str = ""
    """Why it is unresolved, in plain words."""
    package: str = ""
    """The workspace package through which a path was reached, if any."""


Targets = tuple[Target, ...]

ANYTHING = (Target("path-prefix", ""), Target("package-prefix", ""))
"""Where a computed import with no fixed prefix may lead."""
