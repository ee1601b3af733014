"""Single lines of Python that import: guessing where one leads, and writing one."""

import re
from collections.abc import Iterator, Sequence

from driftgate.languages.files import join
from driftgate.languages.python import PYTHON_SUFFIXES, Python
from driftgate.languages.target import Target
from driftgate.trees.paths import and_above, child, folder_of

SUFFIXES = PYTHON_SUFFIXES

_FROM = re.compile(r"\s*from\s+([\w.]+)(?:\s+import\b([^#]*))?")
_IMPORT = re.compile(r"\s*import\s+([^#]*)")
_CALL = re.compile(r"""\b(?:import_module|__import__)\(\s*f?['"]([\w.]*)(\{)?""")
_FIRST_NAMES = re.compile(r"(?:^|[,(])\s*([\w.]+)")


def guess_targets(path: str, line: str) -> Iterator[list[Target]]:
    """For each import on the line, all that it may mean."""
    if line.lstrip().startswith("#"):
        return
    if found := _FROM.match(line):
        joint = "" if found[1].endswith(".") else "."
        for name in _FIRST_NAMES.findall(found[2] or "") or [""]:
            yield _module(path, found[1]) + (_module(path, found[1] + joint + name) if name else [])
    elif found := _IMPORT.match(line):
        yield from (_module(path, name) for name in _FIRST_NAMES.findall(found[1]))
    for name, is_computed in _CALL.findall(line):
        prefixes = [child(root, name.replace(".", "/")) for root in and_above(folder_of(path))]
        yield ([Target("path-prefix", each) for each in prefixes] if is_computed else _module(path, name))


def _module(path: str, name: str) -> list[Target]:
    roots, steps = and_above(folder_of(path)), name.lstrip(".").replace(".", "/")
    if dots := len(name) - len(steps):
        places, package = [join(root, steps) for root in roots[dots - 1 : dots]], []
    else:
        places, package = [child(root, steps) for root in roots], [Target("package", steps)]
    return package + [Target("module", place + end) for place in places for end in (".py", "/__init__.py")]


def specifiers_of(importer: str, target: str) -> list[str]:
    """Ways to name a file, of which one should resolve."""
    if not target.endswith(SUFFIXES):
        return []
    steps = Python().module_of(target).split("/")
    up, shared = next(
        (up, folder)
        for up, folder in enumerate(and_above(folder_of(importer)))
        if target.startswith(child(folder, ""))
    )
    relative = "." * (up + 1) + ".".join(steps[len(shared.split("/")) if shared else 0 :])
    return [*(".".join(steps[start:]) for start in range(len(steps))), relative]


def write_imports(specifiers: Sequence[str]) -> str:
    """Code that imports each specifier for its values, and then for its types."""
    names = (each.replace("-", "_").replace("/", ".") for each in specifiers)
    lines = [
        f"from {name} import *\n" for name in names if re.fullmatch(r"\.*[^\W\d]\w*(\.[^\W\d]\w*)*|\.+", name)
    ]
    return "".join((*lines, "if TYPE_CHECKING:\n", *(f"    {line}" for line in lines))) if lines else ""


def write_named_import(specifier: str, name: str) -> str:
    """Code that imports one name. A dotted one is in a module further down."""
    inner, dot, last = name.rpartition(".")
    return f"from {specifier}{dot}{inner} import {last}\n"


def as_file(path: str, code: str) -> str:
    """The text of a file that holds this code."""
    return code
