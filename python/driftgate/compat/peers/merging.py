"""Joins converted rules that say the same of different folders or specifiers, to keep the file short."""

import json
import os
import re
from collections import defaultdict
from typing import NamedTuple

from driftgate.compat.peers.conversion import Table
from driftgate.compat.peers.paths.spelling import folded

_PATH_KEYS = ("in", "forbid_imports")
_PLAIN_KEYS = {"id", "why", "level", "ignore_kinds", *_PATH_KEYS}
_SLOT = "\0"
_MOST_VALUES = 16


class Sourced(NamedTuple):
    """A rule's table, with the files and the names of the rules that it replaces."""

    table: Table
    files: tuple[str, ...]
    names: tuple[str, ...]
    gaps: tuple[str, ...]

    @property
    def source(self) -> str:
        names = list(dict.fromkeys(self.names))
        shared = os.path.commonprefix(names).rpartition(" ")[0] if names[1:] else ""
        rest = ", ".join(name.removeprefix(shared).strip() for name in names)
        return f"{', '.join(folded(list(dict.fromkeys(self.files))))}: {f'{shared} {rest}'.strip()}"


def merged(rules: list[Sourced]) -> list[Sourced]:
    """Each joined rule takes the place of the first of its parts."""
    return _by_specifiers(_by_folder(_by_folder(rules, "folder"), "subfolder"))


def _joined(table: Table, parts: list[Sourced]) -> Sourced:
    files = tuple(file for part in parts for file in part.files)
    names = tuple(name for part in parts for name in part.names)
    return Sourced(table, files, names, tuple(dict.fromkeys(gap for part in parts for gap in part.gaps)))


def _by_specifiers(rules: list[Sourced]) -> list[Sourced]:
    groups: dict[object, list[Sourced]] = defaultdict(list)
    for index, rule in enumerate(rules):
        own = rule.table.get("forbid_specifiers")
        is_plain = own and not any(each.startswith("!") for each in own)
        groups[json.dumps(rule.table | {"forbid_specifiers": []}) if is_plain else index].append(rule)
    return [
        _joined(parts[0].table | {"forbid_specifiers": _specifiers(parts)}, parts) if parts[1:] else parts[0]
        for parts in groups.values()
    ]


def _specifiers(parts: list[Sourced]) -> list[str]:
    return list(dict.fromkeys(each for part in parts for each in part.table["forbid_specifiers"]))


def _by_folder(rules: list[Sourced], capture: str) -> list[Sourced]:
    """Rules that differ only in the name of one governed folder become one, which captures that name."""
    groups: dict[str, dict[int, str]] = defaultdict(dict)
    for index, rule in enumerate(rules):
        for name, template in _templates(rule.table).items():
            groups[template][index] = name
    replaced: dict[int, Sourced | None] = {}
    for template, members in sorted(groups.items(), key=lambda group: -len(group[1])):
        free = dict([each for each in members.items() if each[0] not in replaced][:_MOST_VALUES])
        names = list(dict.fromkeys(free.values()))
        if len(names) > 1:
            table = json.loads(template)
            table["in"][0] = table["in"][0].replace(_SLOT, f"<{capture}:{{{','.join(names)}}}>")
            table["forbid_imports"] = [
                each.replace(_SLOT, f"<{capture}>") for each in table["forbid_imports"]
            ]
            replaced |= dict.fromkeys(free)
            replaced[min(free)] = _joined(table, [rules[index] for index in free])
    return list(filter(None, (replaced.get(index, rule) for index, rule in enumerate(rules))))


def _templates(table: Table) -> dict[str, str]:
    """For each folder at the fixed start of a lone `in`, the table with a slot in its place."""
    if not table.keys() <= _PLAIN_KEYS or not table.keys() >= set(_PATH_KEYS) or len(table["in"]) > 1:
        return {}
    if any("re:" in each for key in _PATH_KEYS for each in table[key]):
        return {}
    parts = table["in"][0].partition("*")[0].split("/")[:-1]
    templates = {}
    for name in parts:
        if re.fullmatch(r"[\w.@-]+", name) and table["in"][0].count(name) == 1:
            whole = rf"(^!?|/){re.escape(name)}(?=/)"
            lists = {key: [re.sub(whole, rf"\1{_SLOT}", each) for each in table[key]] for key in _PATH_KEYS}
            if _SLOT in lists["in"][0] and not re.search(rf"\{{[^}}]*{_SLOT}", lists["in"][0]):
                templates[name] = json.dumps(table | lists)
    return templates
