"""A first rule file for a project: rules that its code keeps today, tried on it by the engine."""

import re
from collections.abc import Iterable, Mapping, Set
from typing import Any, NamedTuple

from driftgate.check.layering import Layering, find_layerings
from driftgate.check.rule_files import RULE_FILE
from driftgate.check.toml_text import toml_value
from driftgate.compat.rule_files import load_rules
from driftgate.errors import InputError
from driftgate.graph.import_graph import ImportGraph
from driftgate.rules.analysis import Analysis
from driftgate.rules.finding import violations_among
from driftgate.trees.globs import Globs
from driftgate.trees.tree import Tree

MAX_LAYERINGS = 30
_WIDTH = 90
_TESTS = (
    *(f"**/{name}/**" for name in ("test", "tests", "__tests__", "__mocks__", "spec", "e2e")),
    *("**/*.test.*", "**/*.spec.*", "**/*.stories.*", "**/test_*.py", "**/tests.py", "**/conftest.py"),
)
_HEADING = "# Proposed by `driftgate init` from what the code imports today. Keep what you mean to enforce.\n"
_PROSE_EXAMPLE = """
# A rule that no import or pattern can state goes to a model, once [cascade] says which:
# [[rule]]
# id = "thin-handlers"
# in = ["src/http/**"]
# text = "Handlers hold no business logic."
"""

Table = dict[str, Any]


class Proposal(NamedTuple):
    text: str
    rule_ids: list[str]
    layerings: list[Layering]
    left_out: Mapping[str, str]
    """The files that a rule had to except, with the reason."""


def propose(tree: Tree, folder: str) -> Proposal:
    """For a rule file in `folder`, which is "" or ends in a slash. Raises InputError if no rule holds."""
    graph = ImportGraph(tree)
    everything = {path.removeprefix(folder) for path in tree.paths() if path.startswith(folder)}
    sources = {path for path in everything if graph.sources([folder + path])}
    tests = set(Globs(_TESTS).select(sources))
    imports, unreadable = _read_imports(graph, folder, sources - tests)
    if not imports:
        raise InputError("found no TypeScript, JavaScript or Python here that could be read, tests aside.")
    layerings = list(find_layerings(imports, everything))[:MAX_LAYERINGS]
    tables = {_rule_id("layers", each.folder): _layer_table(each) for each in layerings}
    for top in sorted({path[: path.find("/") + 1] for path in imports} - {""} or {""})[:MAX_LAYERINGS]:
        tables[_rule_id("no-cycles", top)] = {"in": [_glob(top)], "forbid_cycles": True}
    for table in tables.values():
        governed = Globs(tuple(table["in"]))
        inside = list(governed.select(tests))
        table["except"] = [glob for glob in _TESTS if any(Globs((glob,)).select(inside))]
        table["except"] += map(_glob, governed.select(unreadable))

    left_out = dict(unreadable)
    rules = load_rules(_spell(tables).encode(), RULE_FILE, folder.rstrip("/"))
    for violation in violations_among(Analysis(rules, tree).findings()):
        path, table = violation.path.removeprefix(folder), tables.get(violation.rule, {})
        if "layers" not in table:
            tables.pop(violation.rule, None)
        elif _glob(path) not in table["except"]:
            table["except"].append(_glob(path))
            left_out[path] = f"line {violation.line} {violation.message.partition(', but ')[0]}"
    if not tables:
        raise InputError(
            f"the folders here keep no layers and have import cycles. Write {RULE_FILE} with the rules that "
            "you want: `check` reports only what a change adds, so today's violations will not fail it."
        )
    return Proposal(_spell(tables) + _PROSE_EXAMPLE, list(tables), layerings, left_out)


def _read_imports(
    graph: ImportGraph, folder: str, sources: Set[str]
) -> tuple[dict[str, list[str]], dict[str, str]]:
    graph.load(folder + path for path in sources)
    imports, unreadable = {}, {}
    for path in sorted(sources):
        file = graph.file(folder + path)
        if file.unreadable:
            unreadable[path] = f"line {file.unreadable.line}: {file.unreadable.problem}"
            continue
        names = file.modules
        imports[path] = [name.removeprefix(folder) for name in names if name.startswith(folder)]
    return imports, unreadable


def _rule_id(kind: str, folder: str) -> str:
    return f"{kind}:{_printable(folder.rstrip('/'))}" if folder else kind


def _printable(path: str) -> str:
    return re.sub("[*{}\ud800-\udfff]", "?", path)


def _glob(path: str) -> str:
    """Matches a file, or all that is in a folder."""
    return _printable(path) + ("**" if path.endswith("/") or not path else "")


def _layer_table(layering: Layering) -> Table:
    return {
        "in": [_glob(layering.folder)],
        "except": [],
        "layers": [list(map(_glob, layer)) if layer[1:] else _glob(layer[0]) for layer in layering.layers],
        "allow_imports": list(map(_glob, layering.exceptions)),
    }


def _spell(tables: Mapping[str, Table]) -> str:
    text = _HEADING
    for name, table in tables.items():
        text += f"\n[[rule]]\nid = {toml_value(name)}\n"
        text += "".join(f"{key} = {_value(key, value)}\n" for key, value in table.items() if value)
    return text


def _value(key: str, value: Iterable[Any]) -> str:
    line = toml_value(value)
    if key != "layers" and len(line) < _WIDTH:
        return line
    note = "  # from the top; none may import from one above it" if key == "layers" else ""
    return f"[{note}\n" + "".join(f"  {_entry(each)},\n" for each in value) + "]"


def _entry(value: str | list[str]) -> str:
    line = toml_value(value)
    if len(line) < _WIDTH or isinstance(value, str):
        return line
    return "[\n" + "".join(f"    {toml_value(each)},\n" for each in value) + "  ]"
