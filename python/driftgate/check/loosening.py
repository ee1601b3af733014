"""Names each way in which an edit of a rule file lets more through.

It compares what is written, so it also names an exception for a file that does not exist yet. Where it
cannot tell whether an edit is looser, as with a new pattern, it names the edit.
"""

import json
import posixpath
from collections.abc import Callable, Iterator, Mapping, Set
from functools import partial
from itertools import pairwise
from typing import Any

from driftgate.check.unmatched import followed, literal_start
from driftgate.rules.path_patterns import REGEX
from driftgate.rules.rule_set import RuleSet
from driftgate.rules.table import without_braces
from driftgate.trees.globs import Globs

Table = Mapping[str, Any]

_NO_EFFECT = {"id", "why", "severity", "source", "example", "evidence"}
_PATH_KEYS = {
    "in", "except", "forbid_imports", "allow_imports", "only_imports", "layers", "independent",
    "only_importable_by", "entry_points", "forbid_cycles", "allow_edges", "require_imports", "reachable_from",
    "forbid_files", "require_importers", "from", "to",
}  # fmt: skip
# Lists that forbid more with each entry.
_FORBIDDING = {
    "in", "forbid_imports", "forbid_packages", "forbid_specifiers", "forbid_dependencies", "forbid_files",
    "forbid_code", "forbid_names",
}  # fmt: skip
# Lists that allow more with each entry.
_EXCEPTIONS = {"except", "allow_imports", "allow_packages", "allow_edges", "ignore_kinds"}
# The same, but without the key everything is allowed.
_ALLOW_LISTS = {"only_imports", "only_packages", "reachable_from"}
# Allow-lists that work in pairs: an import needs to be on only one of the two.
_PARTNERS = {
    "only_importable_by": "entry_points", "entry_points": "only_importable_by",
    "require_imports": "require_packages", "require_packages": "require_imports",
}  # fmt: skip
# Each switch's default, and its strict setting.
_SWITCHES: dict[str, tuple[object, object]] = {
    "level": ("block", "block"),
    "unverified": ("warn", "block"),
    "waivers": (True, False),
    "transitive": (False, True),
    "exhaustive": (False, True),
    "forbid_unresolved": (False, True),
    "forbid_orphans": (False, True),
}
# Demands that can only add to a rule when they are new.
_DEMANDS = {
    "forbid_pattern", "require_name", "forbid_cycles", "text", "layers", "independent", "only_names",
    "require_importers",
}  # fmt: skip


def loosenings(
    before: RuleSet,
    old_folder: str,
    after: RuleSet,
    new_folder: str,
    moves: Mapping[str, str],
    stale: Set[str],
) -> Iterator[tuple[str, str, str]]:
    """Each rule's id, its key, and what became of it.

    A glob that follows its files through `moves` is unchanged, and replacing a `stale` one mends it.
    """
    new = {name: _normal(table, new_folder, str) for name, table in after.tables.items()}
    old = {}
    for name, table in before.tables.items():
        kept = set(_globs_in(new.get(name, ())))
        old[name] = _normal(table, old_folder, partial(_unless_kept, kept, moves))
    unnamed = [table for name, table in new.items() if name not in old]
    for name, table in old.items():
        if name in new:
            yield from ((name, key, what) for key, what in _rule_loosenings(table, new[name], stale))
        elif all(any(_rule_loosenings(table, renamed, stale)) for renamed in unnamed):
            yield name, "", f'the rule "{name}" is removed'
    if before.settings[:2] != after.settings[:2]:
        yield "", "", "[resolve] changes, which decides where imports lead"
    if before.cascade and before.cascade != after.cascade:
        yield "", "", "[cascade] changes, which decides how prose rules are judged"


def _unless_kept(kept: Set[str], moves: Mapping[str, str], glob: str) -> str:
    """A glob that the edit leaves as it is has not followed its files, and is no part of the edit."""
    return glob if set(without_braces(glob)) <= kept else followed(glob, moves)


def _normal(table: Table, folder: str, follow: Callable[[str], str]) -> Table:
    """Without the keys that decide nothing, and with each glob from the repository's root."""

    def rooted(value: Any) -> Any:
        if isinstance(value, str):
            sign, glob = ("!", value[1:]) if value.startswith("!") else ("", value)
            if glob.startswith(REGEX):
                return value
            return follow(sign + posixpath.normpath(posixpath.join(folder, glob)))
        if isinstance(value, dict):
            return {key: rooted(each) if key in _PATH_KEYS else each for key, each in value.items()}
        return list(map(rooted, value)) if isinstance(value, list) else value

    kept = {"in": "**"} | {key: value for key, value in table.items() if key not in _NO_EFFECT}
    cycles = kept.pop("forbid_cycles", False)
    return {
        **rooted(kept),
        **({"forbid_cycles": cycles if isinstance(cycles, str) else rooted(cycles)} if cycles else {}),
    }


def _rule_loosenings(old: Table, new: Table, stale: Set[str]) -> Iterator[tuple[str, str]]:
    for key in dict.fromkeys([*old, *new]):
        if old.get(key) != new.get(key):
            what = _key_loosening(key, old, new, stale)
            if what:
                yield key, f"`{key}` {what}"


def _key_loosening(key: str, old: Table, new: Table, stale: Set[str]) -> str | None:
    before, after = old.get(key), new.get(key)
    if key in _SWITCHES:
        default, strict = _SWITCHES[key]
        now = new.get(key, default)
        return f"is now {_shown(now)}" if old.get(key, default) == strict != now else None
    if key in _EXCEPTIONS:
        return _widening(before, after)
    if key in _PARTNERS:
        partner = _PARTNERS[key]
        if after is None and partner not in new:
            return "is removed"
        return _widening(before, after) if key in old or partner in old else None
    if key in _FORBIDDING | _ALLOW_LISTS | _DEMANDS:
        if before is None:
            return None
        if after is None:
            return f"is removed (it was {_shown(before)})"
    if key in _ALLOW_LISTS:
        return _widening(before, after)
    if key in _FORBIDDING:
        return _narrowing(before, after, stale)
    if key in ("layers", "independent") and _keeps_groups(before, after, stale, is_ordered=key == "layers"):
        return None
    return f"changes from {_shown(before)} to {_shown(after)}"


def _widening(before: Any, after: Any) -> str | None:
    gained = _beyond(_entries(after), _entries(before))
    return f"now covers {_shown(gained)}" if gained else None


def _narrowing(before: Any, after: Any, stale: Set[str]) -> str | None:
    old, new = _entries(before), _entries(after)
    lost = _beyond(old, new)
    if _beyond(new, old):
        lost = [each for each in lost if not _is_stale(each, stale)]
    return f"no longer covers {_shown(lost)}" if lost else None


def _is_stale(entry: Any, stale: Set[str]) -> bool:
    """A glob such as `**/*.spec.ts` waits for files to come. One that names a folder has lost them."""
    return isinstance(entry, str) and entry in stale and bool(literal_start(entry))


def _entries(value: Any) -> list[Any]:
    values = [] if value is None else value if isinstance(value, list) else [value]
    return [
        choice for each in values for choice in (without_braces(each) if isinstance(each, str) else [each])
    ]


def _beyond(entries: list[Any], others: list[Any]) -> list[Any]:
    """What `entries` may match and `others` does not. In a list of globs, a later `!glob` takes out again."""
    beyond = []
    for place, entry in enumerate(entries):
        if _is_negated(entry):
            continue
        covering = [at for at, other in enumerate(others) if _covers(other, entry)]
        if not covering:
            beyond.append(entry)
            continue
        also_out = [each[1:] for each in entries[place:] if _is_negated(each)]
        for hole in (each[1:] for each in others[covering[-1] :] if _is_negated(each)):
            if _may_overlap(hole, entry) and not any(_covers(each, hole) for each in also_out):
                beyond.append(hole)
    return beyond


def _is_negated(entry: Any) -> bool:
    return isinstance(entry, str) and entry.startswith("!")


def _covers(general: Any, specific: Any) -> bool:
    """Whether one glob, or package name, surely takes in all of another. A capture must stay as it is."""
    if general == specific:
        return True
    if not isinstance(general, str) or not isinstance(specific, str) or _is_negated(general):
        return False
    if "<" in general + specific or general.startswith(REGEX):
        return False
    if general == f"{literal_start(general)}**":
        return specific.startswith(literal_start(general))
    return literal_start(specific) == specific and bool(Globs((general,)).matches(specific))


def _may_overlap(one: str, other: str) -> bool:
    short, long = sorted((literal_start(one), literal_start(other)), key=len)
    return long.startswith(short)


def _keeps_groups(before: Any, after: Any, stale: Set[str], is_ordered: bool) -> bool:
    """Whether each old group is still a group of its own, in the same order, and loses no file to another."""
    old, new = (value if isinstance(value, list) else [value] for value in (before, after))
    places = []
    for group in old:
        if all(_is_stale(each, stale) for each in _entries(group)):
            continue
        live = [each for each in _entries(group) if not _is_stale(each, stale)]
        keeping = [at for at, other in enumerate(new) if _keeps_group(group, live, other, stale)]
        if not keeping:
            return False
        places.append(keeping[0])
    if len(set(places)) < len(places) or (is_ordered and any(a > b for a, b in pairwise(places))):
        return False
    # A file is in the first group that matches it, so a new glob can take it from a later one.
    known = set(_globs_in(old))
    return not any(
        _may_overlap(glob, other)
        for at, group in enumerate(new)
        for glob in set(_globs_in(group)) - known
        for other in known.intersection(_globs_in(new[at + 1 :]))
    )


def _keeps_group(group: Any, live: list[Any], other: Any, stale: Set[str]) -> bool:
    if isinstance(group, dict):
        return isinstance(other, dict) and _keeps_groups(
            group["independent"], other["independent"], stale, False
        )
    return not _beyond(live, list(_globs_in(other)))


def _globs_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield from without_braces(value)
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _globs_in(each)


def _shown(value: Any) -> str:
    if value is None:
        return "nothing"
    values = value if isinstance(value, list) else [value]
    return ", ".join(json.dumps(each, ensure_ascii=False, default=str) for each in values)
