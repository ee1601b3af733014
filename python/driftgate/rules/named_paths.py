"""`[paths]`: lists of paths that have a name. An entry `$name` in a rule stands for that list's entries."""

import re
from collections.abc import Mapping
from typing import Any

from driftgate.rules.fields import Fields

GROUP_KEYS = frozenset({"layers", "independent", "forbid_cycles", "keep_lazy"})
"""The keys whose entries are each a list of paths."""
PATH_KEYS = GROUP_KEYS | {
    "in", "except", "forbid_imports", "allow_imports", "only_imports", "only_importable_by", "entry_points",
    "allow_edges", "require_imports", "reachable_from", "forbid_files", "require_importers", "from", "to",
}  # fmt: skip
"""The keys of a rule, and of the tables inside it, that hold paths."""
MOST_ENTRIES = 100_000


class NamedPaths:
    """Writes the named lists out in each rule, so that nothing else needs to know of them."""

    def __init__(self, table: Fields) -> None:
        self._table = table
        self._lists: dict[str, tuple[str, ...]] = {}
        self._entries = 0
        for name, value in table.values.items():
            if not re.fullmatch(r"[\w-]+", name):
                table.refuse(name, "a name has only letters, digits, - and _")
            self._lists[f"${name}"] = (table.text(name),) if isinstance(value, str) else table.texts(name)
        for name, entries in self._lists.items():
            if any(entry.removeprefix("!") in self._lists for entry in entries):
                table.refuse(name[1:], "a named list cannot hold another")

    def expanded(self, rule: Mapping[str, Any]) -> dict[str, Any]:
        """A rule's table without references. What is of the wrong type is left for its reader to refuse."""
        return {key: self._value(key, value) if key in PATH_KEYS else value for key, value in rule.items()}

    def _value(self, key: str, value: Any) -> Any:
        if key not in GROUP_KEYS:
            return self._paths(value)
        if isinstance(value, list):
            return list(map(self._paths, value))
        return [self._paths(value)] if self._is_reference(value) else value

    def _paths(self, value: Any) -> Any:
        if isinstance(value, dict):
            return self.expanded(value)
        if self._is_reference(value):
            return self._named(value)
        if not isinstance(value, list):
            return value
        return [
            entry
            for each in value
            for entry in (self._named(each) if self._is_reference(each) else [self._paths(each)])
        ]

    def _is_reference(self, value: Any) -> bool:
        """A name that no list has is a path, as `$id` is among a router's files."""
        return isinstance(value, str) and value.removeprefix("!") in self._lists

    def _named(self, reference: str) -> list[str]:
        name = reference.removeprefix("!")
        entries = self._lists[name]
        self._entries += len(entries)
        if self._entries > MOST_ENTRIES:
            self._table.refuse(name[1:], f"references may stand for {MOST_ENTRIES:,} entries in all")
        if name == reference:
            return list(entries)
        if any(entry.startswith("!") for entry in entries):
            self._table.refuse(name[1:], f'"{reference}" cannot take out a list that has a "!" of its own')
        return [f"!{entry}" for entry in entries]
