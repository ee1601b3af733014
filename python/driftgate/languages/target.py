"""What a resolver reports."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

TargetKind = Literal[
    "module",
    "asset",
    "package",
    "builtin",
    "missing",
    "path-prefix",
    "package-prefix",
    "unresolved",
    "virtual",
]


class Target(NamedTuple):
    """Where an import leads. It is cached as JSON, so its fields stay plain.

    | kind           | name                                                                  |
    |----------------|-----------------------------------------------------------------------|
    | module         | a file in the tree, by its real path                                  |
    | asset          | a file that is named but loads no code, as with `?raw`                |
    | package        | a package's root name: `pg`, `@a/b`, or Python's first segment        |
    | builtin        | the root name of a Node module or of one in Python's standard library |
    | missing        | a path that the import certainly names, where no file is              |
    | path-prefix    | a computed import may reach any path that starts with this            |
    | package-prefix | a computed import may reach any package whose name starts with this   |
    | unresolved     | the specifier; it could be anything                                   |
    | virtual        | the specifier of a module that a framework or a plug-in makes up      |
    """

    kind: TargetKind
    name: str
    reason: str = ""
    """Why it is unresolved; or why a missing file or an undeclared package may be no fault."""
    package: str = ""
    """The package path as far down as the import goes, with slashes: `lodash/fp`, `django/db/models`.

    For a file, the workspace or Python package path by which the import knows it, if any.
    """
    aliases: tuple[str, ...] = ()
    """Its other names, normalised: a Python distribution, or the name that it is installed under."""
    declared: str = ""
    """Of a third-party package: runtime, dev, optional, peer or undeclared. Empty if unknown."""
    is_guess: bool = False
    """Whether it is one of several candidates, of which only one is meant."""
    is_duplicate: bool = False
    """Whether the package.json that declares it has it in several lists."""


Targets = tuple[Target, ...]

ANYTHING = (Target("path-prefix", ""), Target("package-prefix", ""))
"""Where a computed import with no fixed prefix may lead."""


def unresolved(specifier: str, reason: str) -> Targets:
    """The targets of an import that could lead anywhere."""
    return (Target("unresolved", specifier, reason),)


def as_guesses(targets: Targets) -> Targets:
    """The targets, marked as candidates of which only one is meant."""
    return tuple([target._replace(is_guess=True) for target in targets])


@lru_cache(maxsize=4096)
def normalised(name: str) -> str:
    """A package's name as PEP 503 compares it: `PyYAML` is `pyyaml`, and `a_b.c` is `a-b-c`."""
    return re.sub(r"[-_.]+", "-", name).lower()
