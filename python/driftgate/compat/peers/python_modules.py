"""The files that a dotted Python name stands for. `*` is one of its parts, and `**` one or more."""

import re
from itertools import count

from driftgate.compat.peers.conversion import Inexact
from driftgate.compat.peers.paths.patterns import ANY, CAPTURE, MARKS, STAR, capture
from driftgate.compat.peers.paths.sets import Paths
from driftgate.compat.peers.project import Project


def stem_of(root: str, name: str, *, captured: bool = False) -> str:
    """A module's path without its ending, as a pattern. Each `*` may be a capture."""
    parts = name.split(".")
    if not all(re.fullmatch(rf"\*\*?|[^\s*/{MARKS}]+", part) for part in parts):
        raise Inexact(f"{name!r} is not the name of a module")
    numbers = count(1)

    def star() -> str:
        return capture(f"module{next(numbers)}".removesuffix("1")) if captured else STAR

    return root + "/".join(star() if part == "*" else ANY if part == "**" else part for part in parts)


def module_paths(project: Project, stem: str, *, whole: bool = True) -> Paths:
    """A module's own file, and with `whole` all that it holds as a package."""
    file, package = f"{stem}.py", f"{stem}/{ANY if whole else '__init__.py'}"
    if stem in project.folders and (file not in project.paths or f"{stem}/__init__.py" in project.paths):
        return Paths.of(package)
    found = [each for each in (file, f"{file}i") if each in project.paths]
    if found:  # It keeps its name if it grows into a package.
        return Paths.of(found[0], package)
    folder, slash, last = stem.rpartition("/")
    if not re.search(f"[{MARKS}]", last):
        return Paths.of(file, package)
    # A wildcard stands for the modules in a package, not for the package's own file.
    parent = CAPTURE.sub(STAR, f"{folder}{slash}__init__.py")
    is_possible = parent in project.paths or re.search(f"[{MARKS}]", parent)
    spared = [(False, parent)] if is_possible else []
    if whole and last in (STAR, ANY) and not re.search(f"[{MARKS}]", folder):
        return Paths.ordered([(True, f"{folder}{slash}{ANY}"), *spared])
    return Paths.ordered([(True, file), *spared, (True, package)])


def module_names(project: Project, root: str) -> list[str]:
    """Every module and package below a folder of sources."""
    names: set[str] = set()
    for path in project.under(root):
        if path.endswith((".py", ".pyi")):
            parts = path[len(root) :].rpartition(".")[0].removesuffix("/__init__").split("/")
            names.update(".".join(parts[:end]) for end in range(1, len(parts) + 1))
    return sorted(names)


def is_within(name: str, package: str) -> bool:
    return f"{name}.".startswith(f"{package}.")
