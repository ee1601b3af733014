"""Reads the policies of eslint-plugin-boundaries, in the spellings of its versions 4 to 7."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from driftgate.compat.peers.conversion import Inexact, Table, listed, refuse_others, table, tables, texts
from driftgate.compat.peers.eslint.elements import with_groups
from driftgate.compat.peers.paths.wildcards import glob_paths

_TEMPLATE = re.compile(r"\$\{(?:from\.)?(\w+)\}|\{\{\s*from\.(?:element\.)?captured\.(\w+)\s*\}\}")


class Selector(NamedTuple):
    types: list[str]
    captured: dict[str, str]
    """A glob for each capture. `!` negates one, and `<name>` is the importer's own value."""

    def names(self, element_type: str) -> bool:
        return any(
            (element_type in glob_paths(with_groups(each.removeprefix("!")))) != each.startswith("!")
            for each in self.types
        )


ANY_ELEMENT = Selector(["*"], {})


class Policy(NamedTuple):
    """Of the policies that match an import, the last decides."""

    source: Selector
    target: Selector
    is_allowed: bool
    kinds: list[str]
    """Of `value` and `type`."""


def policies(options: Table) -> Iterator[Policy]:
    for rule in tables(options, "policies") or tables(options, "rules"):
        refuse_others(rule, ("from", "to", "allow", "disallow", "importKind", "dependency", "message"))
        for key in ("allow", "disallow"):
            for entry in entries(rule.get(key)):
                is_whole = isinstance(entry, dict) and entry.keys() & {"from", "to", "dependency"}
                side = "from" if "to" in rule and "from" not in rule else "to"
                own = entry if is_whole else {side: [entry]}
                if own.keys() & rule.keys() & {"from", "to"}:
                    raise Inexact("a policy and its entry both select the same side")
                both = {**rule, **own}
                for source in selectors(both.get("from")):
                    yield from (
                        Policy(source, each, key == "allow", kinds(both))
                        for each in selectors(both.get("to"))
                    )


def kinds(rule: Table) -> list[str]:
    refuse_others(table(rule, "dependency"), ["kind"])
    wanted = texts(table(rule, "dependency"), "kind") or texts(rule, "importKind") or ["*"]
    return [kind for kind in ("value", "type") if kind in glob_paths(*wanted)]


def entries(value: object) -> list[Any]:
    """A pair of a type and its captures may stand alone, or in a list."""
    found = listed(value)
    is_pair = len(found) == 2 and isinstance(found[0], str) and isinstance(found[1], dict)
    return [found] if is_pair and not found[1].keys() & {"type", "to", "from", "element"} else found


def selectors(value: object) -> list[Selector]:
    return (
        [ANY_ELEMENT] if value is None else [found for each in entries(value) for found in _selectors(each)]
    )


def _selectors(entry: object) -> list[Selector]:
    if isinstance(entry, str):
        return [Selector([entry], {})]
    if isinstance(entry, list) and entry and isinstance(entry[0], str) and len(entry) < 3:
        entry = {"type": entry[0], "captured": entry[1] if entry[1:] else {}}
    if not isinstance(entry, dict):
        raise Inexact("a selector must be a type, a pair or a table")
    if entry.keys() == {"element"}:
        return selectors(entry["element"])
    refuse_others(entry, ("type", "types", "captured"))
    types = texts(entry, "type") or texts(entry, "types") or ["*"]
    found = [Selector(types, {})]
    for name in table(entry, "captured"):
        values = [
            _TEMPLATE.sub(lambda each: f"<{each[1] or each[2]}>", value)
            for value in texts(entry["captured"], name)
        ]
        found = [Selector(types, {**each.captured, name: value}) for each in found for value in values]
    if any(
        re.search(r"\$\{|\{\{", each) for selector in found for each in (*types, *selector.captured.values())
    ):
        raise Inexact("only a template for a capture of the importer is converted")
    return found
