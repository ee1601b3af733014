"""One module for each kind of rule, with its keys, its wording and its check."""

from collections.abc import Iterable, Mapping
from importlib import import_module
from typing import Protocol, cast

from driftgate.rules.keys import Key
from driftgate.rules.rule import Rule
from driftgate.rules.table import RuleTable

KINDS = {
    "forbidden": ("forbid_imports", "forbid_packages"),
    "allow_list": ("only_imports", "only_packages"),
    "layers": ("layers",),
    "independence": ("independent",),
    "protection": ("only_importable_by", "entry_points"),
    "cycles": ("forbid_cycles",),
    "laziness": ("keep_lazy",),
    "required": ("require_imports", "require_packages"),
    "reachability": ("forbid_orphans", "reachable_from"),
    "dependencies": ("forbid_dependencies",),
    "unresolved": ("forbid_unresolved",),
    "specifiers": ("forbid_specifiers",),
    "names": ("forbid_names", "only_names"),
    "importers": ("require_importers",),
    "files": ("forbid_files", "require_name"),
    "patterns": ("forbid_pattern",),
    "code": ("forbid_code",),
    "prose": ("text",),
}
"""Each kind's module, with the keys that make a rule of that kind. A module is loaded only if one is used."""

DEMANDS = tuple(key for keys in KINDS.values() for key in keys)


class Kind(Protocol):
    """What such a module has."""

    KEYS: Mapping[str, Key]
    """Its keys: those in `KINDS`, and the options that go with them."""

    def read(self, table: RuleTable) -> Iterable[Rule]:
        """The rules of this kind that a table states. Raises InputError."""


def load_kind(name: str) -> Kind:
    return cast(Kind, import_module(f"driftgate.rules.kinds.{name}"))
