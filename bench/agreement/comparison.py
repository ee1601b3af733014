"""Both verdicts on each planted import."""

from contextlib import contextmanager
from random import Random
from typing import NamedTuple

from bench.agreement.plants import Plant, python_plants, script_plants, spelled_out
from bench.agreement.tools import TOOLS
from driftgate.check.comparison import files_on_disk, find_repository
from driftgate.check.proposing.first_rules import first_rules
from driftgate.check.proposing.rule_writer import rule_text
from driftgate.compat.rule_files import load_rules
from driftgate.rules.analysis import Analysis
from driftgate.trees.changed import ChangedTree


class Verdict(NamedTuple):
    plant: Plant
    ours: frozenset
    theirs: frozenset
    """The names of the tool's rules that report it."""


def compare(root, tool_name, folder="", within=("",), count=200, seed=0, plants=None):
    """Tries `plants`, or else `count` random ones."""
    tool, prefix = TOOLS[tool_name], f"{folder}/" * bool(folder)
    tree = files_on_disk(str(root), find_repository(str(root)))
    tables = [each for each in first_rules(str(root), lambda _: None).converted if tool.owns(each["source"])]
    assert tables, f"no rule of {tool_name} was converted"
    rules = load_rules("".join(map(rule_text, tables)).encode(), "driftgate.toml")
    labels = {each["id"]: tool.label(each) for each in tables}

    def read(path):
        return tree.read(path).decode(errors="replace")

    paths = {path for path in tree.paths() if path.startswith(tuple(prefix + each for each in within))}
    paths = {path for path in paths if tree.link_target(path) is None}
    if tool.is_python:
        candidates = python_plants(Random(seed), read, paths, 3 * count)
    else:
        candidates = script_plants(Random(seed), read, paths, 3 * count, tree.paths(), spelled_out(tables))
    # dependency-cruiser takes two imports of one thing in a file for one.
    distinct = {(each.path, each.specifier.removeprefix("node:")): each for each in candidates}
    plants = plants or list(distinct.values())[:count]

    def reported(findings):
        return frozenset(labels[each.rule] for each in findings if each.kind in ("violation", "warn"))

    if not tool.plants_together:
        analysis = Analysis(rules, tree)
        texts = [f"{read(each.path)}\n{each.code}\n" for each in plants]
        changes = [
            ChangedTree.of(tree, {plant.path: text.encode()})
            for plant, text in zip(plants, texts, strict=True)
        ]
        ours = [reported(analysis.added(change)) for change in changes]
        theirs = tool.run(root, folder, within, list(zip(plants, texts, strict=True)))
        return list(map(Verdict, plants, ours, theirs))

    # The tool takes seconds to start, so both judge one tree that holds every plant, import by import.

    texts, lines = {}, []
    for number, plant in enumerate(plants):
        code = plant.code.replace("planted", f"planted{number}").replace("Planted", f"Planted{number}")
        texts[plant.path] = f"{texts.get(plant.path) or read(plant.path)}\n{code}\n"
        lines.append(texts[plant.path].count("\n"))
    planted = ChangedTree.of(tree, {path: text.encode() for path, text in texts.items()})
    findings = Analysis(rules, planted).findings()
    with written(root, texts):
        theirs = tool.run(root, folder, within, list(zip(plants, lines, strict=True)))
    ours = [
        reported(each for each in findings if (each.path, each.line) == (plant.path, line))
        for plant, line in zip(plants, lines, strict=True)
    ]
    return list(map(Verdict, plants, ours, theirs))


@contextmanager
def written(root, texts):
    before = {path: (root / path).read_bytes() for path in texts}
    try:
        for path, text in texts.items():
            (root / path).write_bytes(text.encode())
        yield
    finally:
        for path, data in before.items():
            (root / path).write_bytes(data)
