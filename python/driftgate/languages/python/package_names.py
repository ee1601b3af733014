"""Finds the names in `from package import name` that are neither a module nor in the package's own file."""

import re
from collections.abc import Iterator
from functools import lru_cache

from driftgate.languages.imports import Import
from driftgate.languages.target import Target, Targets
from driftgate.trees.paths import child, folder_of, name_of
from driftgate.trees.tree import Tree

_MAKES_UP_NAMES = (
    rb"import[\s\\]*\*|\bsys\.modules\b|\b(?:globals|locals|vars|setattr|exec)\b|__(?:getattr|path|dict)__"
)
"""With one of these, a package may have names that its text does not show."""


def missing_parts(tree: Tree, importer: str, imp: Import, targets: Targets) -> Iterator[Targets]:
    """For each name that the imported package cannot have, the files in which it would be."""
    taken = {name_of(target.package) for target in targets}
    names = [name for name in imp.names if name not in taken and _is_plain(name)]
    package = _package_file(importer, imp, targets) if names else ""
    words = _words(tree.read(package)) if name_of(package) == "__init__.py" else None
    if words is None:
        return
    folder = folder_of(package)
    # A file with any ending may be built into a module.
    known = {each.partition(".")[0] for each in tree.children(folder)}
    for name in names:
        # What a package takes from itself as it loads can hardly be anything but a module.
        is_in_text = name.encode() in words and (package != importer or bool(imp.kinds))
        if name not in known and not is_in_text:
            path = child(folder, name)
            yield Target("missing", f"{path}.py"), Target("missing", f"{path}/__init__.py")


def _is_plain(name: str) -> bool:
    """The interpreter gives a module names such as `__doc__`, and respells those that are not ASCII."""
    return name.isascii() and name.isidentifier() and not name.endswith("__")


def _package_file(importer: str, imp: Import, targets: Targets) -> str:
    """The one file that the names which are no modules come from. A file is no target of its own imports."""
    others = [target for target in targets if name_of(target.package) not in imp.names]
    if not others:
        return importer if imp.specifier == "." else ""
    is_certain = len(others) == 1 and others[0].kind == "module" and not others[0].is_guess
    return others[0].name if is_certain else ""


@lru_cache(maxsize=64)
def _words(text: bytes) -> frozenset[bytes] | None:
    """Those that may be a package's names. None if it could have any."""
    return None if re.search(_MAKES_UP_NAMES, text) else frozenset(re.findall(rb"\w+", text))
