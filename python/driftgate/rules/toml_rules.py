"""Reads driftgate.toml."""

import posixpath
import re
import tomllib
from collections.abc import Iterator
from itertools import islice
from typing import Any

from driftgate.errors import InputError
from driftgate.rules.fields import Fields
from driftgate.rules.model import (
    SEVERITY_WEIGHTS,
    CycleRule,
    ImportRule,
    LayerRule,
    Modules,
    PatternRule,
    ProseRule,
    Rule,
    RuleSet,
    Scope,
)
from driftgate.trees.globs import Globs
from driftgate.trees.paths import child

DEMANDS = ("forbid_imports", "forbid_packages", "layers", "forbid_cycles", "forbid_pattern", "text")
NEEDS_ONE_OF = {
    "allow_imports": ("forbid_imports", "forbid_packages", "layers"),
    "allow_packages": ("forbid_packages",),
    "transitive": ("forbid_imports", "forbid_packages"),
}
RULE_KEYS = ("id", "in", "except", "why", "severity", *DEMANDS, *NEEDS_ONE_OF)
LARGEST_FILE = 1_000_000
LONGEST_GLOB = 1_000
MOST_BRACE_CHOICES = 256


def load_toml(data: bytes, source: str, folder: str) -> RuleSet:
    top = Fields(_parse(data, source), f"{source}: ")
    top.allow_only(("rule", "cascade"))
    if not isinstance(top.values.get("rule"), list) or not top.values["rule"]:
        top.expected("rule", "at least one [[rule]] table, in double brackets")
    rules: dict[str, list[Rule]] = {}
    for table in top.tables("rule"):
        if "id" not in table:
            table.allow_only(RULE_KEYS)
        name = table.text("id")
        if name in rules:
            table.refuse("id", f'two rules are named "{name}"')
        rules[name] = list(_rules(Fields(table.values, f'{source}: rule "{name}": '), folder))
    every = [rule for group in rules.values() for rule in group]
    return RuleSet(
        source=source,
        rules=tuple(rule for rule in every if not isinstance(rule, ProseRule)),
        prose=tuple(rule for rule in every if isinstance(rule, ProseRule)),
        cascade=top.table("cascade").values if "cascade" in top else {},
    )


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
        hint = " Put a pattern in single quotes, which keep backslashes." if "\\" in str(error) else ""
        raise InputError(f"{source}: not valid TOML: {error}.{_quote_line(data, str(error))}{hint}") from None


def _quote_line(data: bytes, complaint: str) -> str:
    """With escapes, since the cause is often invisible: a no-break space, or a bare carriage return."""
    if number := re.search(r"at line (\d+)", complaint):
        line = data.decode().split("\n")[int(number[1]) - 1].removesuffix("\r")
        return f" The line is {line[:80]!r}."
    return ""


def _rules(table: Fields, folder: str) -> Iterator[Rule]:
    """One rule for each demand that the table makes."""
    table.allow_only(RULE_KEYS)
    for key, needed in NEEDS_ONE_OF.items():
        if key in table and not any(each in table for each in needed):
            table.refuse(key, f"does nothing without {' or '.join(needed)}")
    if all(table.values.get(key, False) is False for key in DEMANDS):
        raise InputError(f"{table.place}demands nothing. Give it one of {', '.join(DEMANDS)}.")
    common: dict[str, Any] = {
        "id": table.text("id"),
        "files": Scope(
            _globs(table, "in", folder) or Globs((child(folder, "**"),)),
            _globs(table, "except", folder),
        ),
        "severity": table.choice("severity", SEVERITY_WEIGHTS, "high"),
        "why": table.text("why", "", may_be_empty=True),
    }
    allowed = Modules(_globs(table, "allow_imports", folder), _packages(table, "allow_packages"))
    if "forbid_imports" in table or "forbid_packages" in table:
        forbidden = Modules(_globs(table, "forbid_imports", folder), _packages(table, "forbid_packages"))
        transitive = table.flag("transitive", False)
        yield ImportRule(**common, forbidden=forbidden, allowed=allowed, transitive=transitive)
    if "layers" in table:
        yield LayerRule(**common, layers=_layers(table, folder), allowed=allowed)
    if table.flag("forbid_cycles", False):
        yield CycleRule(**common)
    if "forbid_pattern" in table:
        pattern = table.regex("forbid_pattern")
        if "\b" in pattern.source or "\n" in pattern.source:
            table.refuse(
                "forbid_pattern",
                "holds a backspace or a line break, but is matched within lines of text. "
                "Put it on one line in single quotes, which keep backslashes.",
            )
        yield PatternRule(**common, pattern=pattern)
    if "text" in table:
        yield ProseRule(**common, text=table.text("text"))


def _entries(table: Fields, key: str) -> tuple[str, ...]:
    """A list, or one entry without the brackets. Only a list of exceptions may be empty."""
    if isinstance(table.values.get(key), str):
        return (table.text(key),)
    return table.texts(key, required=key in table and not key.startswith(("except", "allow_")))


def _packages(table: Fields, key: str) -> tuple[str, ...]:
    names = _entries(table, key)
    for name in names:
        if name.startswith((".", "/")) or name.endswith("/") or "," in name or name.split() != [name]:
            table.refuse(key, f'"{name}" is not one package\'s name, such as "pg" or "@aws-sdk/*"')
    return tuple(name.removeprefix("node:") for name in names)


def _globs(table: Fields, key: str, folder: str) -> Globs:
    patterns: list[str] = []
    written: list[str] = []
    for entry in _entries(table, key):
        glob = posixpath.normpath(f"{folder}/{entry}") if folder else entry
        choices = list(islice(_without_braces(glob.removeprefix("./")), MOST_BRACE_CHOICES + 1))
        if len(choices) > MOST_BRACE_CHOICES or len(glob) > LONGEST_GLOB:
            table.refuse(key, f"a glob may have {LONGEST_GLOB:,} characters and {MOST_BRACE_CHOICES} choices")
        patterns += choices
        written += [glob] * len(choices)
    return Globs(tuple(patterns), tuple(written))


def _without_braces(glob: str) -> Iterator[str]:
    pending = [glob]
    while pending:
        glob = pending.pop()
        if "{" in glob and len(glob) <= LONGEST_GLOB and (braces := re.search(r"\{([^{},]*,[^{}]*)\}", glob)):
            before, after = glob[: braces.start()], glob[braces.end() :]
            pending += [before + choice + after for choice in reversed(braces[1].split(","))]
        else:
            yield glob


def _layers(table: Fields, folder: str) -> tuple[Globs, ...]:
    layers = table.values["layers"]
    if not isinstance(layers, list) or len(layers) < 2:
        table.expected("layers", "a list of at least two layers, each a glob or a list of globs")
    return tuple(_globs(Fields({"layers": layer}, table.place), "layers", folder) for layer in layers)
