"""Reads driftgate.toml."""

import posixpath
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from driftgate.errors import InputError
from driftgate.languages.language import Settings
from driftgate.rules.fields import Fields
from driftgate.rules.keys import COMMON_KEYS, Key, any_change
from driftgate.rules.kinds import DEMANDS, KINDS, load_kind
from driftgate.rules.named_paths import NamedPaths
from driftgate.rules.rule_set import RuleSet
from driftgate.rules.table import RuleTable

LARGEST_FILE = 1_000_000


def load_toml(data: bytes, source: str, folder: str) -> RuleSet:
    """The rules of a file named `source`, whose paths start in `folder`. Raises InputError."""
    top = Fields(_parse(data, source), f"{source}: ")
    top.allow_only(("rule", "cascade", "resolve", "paths"))
    if not isinstance(top.values.get("rule"), list) or not top.values["rule"]:
        top.expected("rule", "at least one [[rule]] table, in double brackets")
    tables: dict[str, Any] = {}
    rules: list[tuple[str, Any]] = []
    named = NamedPaths(Fields(top.values.get("paths", {}), f"{source}: paths."))
    for table in top.tables("rule"):
        if "id" not in table:
            table.allow_only(rule_keys())
        name = table.text("id")
        if name in tables:
            table.refuse("id", f'two rules are named "{name}"')
        tables[name] = named.expanded(table.values)
        rules += _rules(RuleTable(tables[name], f'{source}: rule "{name}": ', folder))
    return RuleSet(
        source=source,
        rules=tuple(rule for kind, rule in rules if kind != "prose"),
        prose=tuple(rule for kind, rule in rules if kind == "prose"),
        cascade=top.table("cascade").values if "cascade" in top else {},
        tables=tables,
        keys={name: _keys_of(_kinds_in(table)) for name, table in tables.items()},
        settings=_settings(RuleTable(top.values.get("resolve", {}), f"{source}: resolve.", folder)),
    )


def rule_keys() -> list[str]:
    """Every key that a `[[rule]]` table may have."""
    return list(dict.fromkeys([*COMMON_KEYS, *DEMANDS, *_keys_of(KINDS)]))


def _kinds_in(table: Mapping[str, Any]) -> list[str]:
    return [name for name, demands in KINDS.items() if any(key in table for key in demands)]


def _keys_of(kinds: Iterable[str]) -> dict[str, Key]:
    keys = dict(COMMON_KEYS)
    for kind in kinds:
        for name, key in load_kind(kind).KEYS.items():
            # `transitive` tightens one kind and loosens another.
            keys[name] = key if keys.get(name, key) == key else Key(any_change)
    return keys


def _parse(data: bytes, source: str) -> dict[str, Any]:
    if len(data) > LARGEST_FILE:
        raise InputError(f"{source}: a rule file may have {LARGEST_FILE:,} bytes, not {len(data):,}")
    try:
        return tomllib.loads(data.decode().removeprefix("\ufeff"))
    except RecursionError:
        raise InputError(f"{source}: nested too deeply") from None
    except UnicodeDecodeError:
        raise InputError(f"{source}: not UTF-8. Save the file as UTF-8.") from None
    except ValueError as error:
        raise InputError(f"{source}: not valid TOML: {error}.{_quote_line(data, str(error))}") from None


def _quote_line(data: bytes, complaint: str) -> str:
    """With escapes, since the cause is often invisible: a no-break space, or a bare carriage return."""
    if number := re.search(r"at line (\d+)", complaint):
        line = data.decode().split("\n")[int(number[1]) - 1].removesuffix("\r")
        has_escape = re.search(r'"[^"]*\\', line)
        hint = " Put a pattern in single quotes, which keep backslashes." if has_escape else ""
        return f" The line is {line[:80]!r}.{hint}"
    return ""


def _rules(table: RuleTable) -> Iterator[tuple[str, Any]]:
    """One rule for each demand that the table makes, with the name of its kind."""
    kinds = _kinds_in(table.values)
    known = _keys_of(kinds)
    for key in table.values:
        if key not in known:
            table.allow_only(rule_keys())
            needed = [each for name in KINDS if key in load_kind(name).KEYS for each in KINDS[name]]
            table.refuse(key, f"does nothing without {' or '.join(needed)}")
    rules = [(name, rule) for name in kinds for rule in load_kind(name).read(table)]
    if not rules:
        raise InputError(f"{table.place}demands nothing. Give it one of {', '.join(DEMANDS)}.")
    return ((name, replace(rule, written=tuple(table.written))) for name, rule in rules)


def _settings(table: RuleTable) -> Settings:
    table.allow_only(("aliases", "virtual"))
    aliases = table.table("aliases") if "aliases" in table else Fields({}, table.place)
    paths = {
        name: posixpath.normpath(posixpath.join(table.folder, aliases.text(name))) for name in aliases.values
    }
    for name, path in paths.items():
        if not name or path.startswith(("/", "../")) or path == "..":
            aliases.expected(name, "a path inside the repository, from the rule file's folder")
    located = tuple((name, "" if path == "." else path) for name, path in paths.items())
    return Settings(located, table.entries("virtual"), table.folder)
