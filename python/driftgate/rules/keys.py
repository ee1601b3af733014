"""What a kind of rule says of each of its keys: above all, which edits of it let more through.

Values are compared as they are written, so an exception for a file that does not exist yet counts too.
"""

import json
from collections.abc import Callable, Iterator, Mapping, Set
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from driftgate.rules.path_patterns import REGEX, literal_start, without_braces
from driftgate.trees.globs import Globs

Table = Mapping[str, Any]


class Edit(NamedTuple):
    """One key whose value differs between two versions of a `[[rule]]` table."""

    key: str
    old: Table
    new: Table
    stale: Set[str]
    """The old globs that match no file. Replacing one mends it."""

    @property
    def before(self) -> Any:
        return self.old.get(self.key)

    @property
    def after(self) -> Any:
        return self.new.get(self.key)


Loosening = Callable[[Edit], str | None]
"""Says how an edit may let more through, as the end of a sentence about the key. None if it cannot."""


class Key(NamedTuple):
    """One key of a `[[rule]]` table."""

    loosening: Loosening
    governs: bool = False
    """With no file under its globs, the rule passes without looking."""
    may_match_nothing: bool = False
    """Its globs name files that should not exist, so none of them is ever stale."""


def no_effect(edit: Edit) -> None:
    """For a key that decides no verdict."""


def any_change(edit: Edit) -> str:
    """For a setting whose values cannot be ranked."""
    return f"changes from {_shown(edit.before)} to {_shown(edit.after)}"


def demand(edit: Edit, compare: Loosening = any_change) -> str | None:
    """For a key that can only add to a rule when it is new. `compare` is asked about two values of it."""
    if edit.before is None or edit.before is False:
        return None
    if edit.after is None or edit.after is False:
        return f"is removed (it was {_shown(edit.before)})"
    return compare(edit)


def exceptions(edit: Edit) -> str | None:
    """For a list that allows more with each entry."""
    gained = _beyond(_entries(edit.after), _entries(edit.before))
    return f"now covers {_shown(gained)}" if gained else None


def allow_list(edit: Edit) -> str | None:
    """For a list that allows more with each entry, and without which everything is allowed."""
    return demand(edit, exceptions)


def forbidding(edit: Edit) -> str | None:
    """For a list that forbids more with each entry."""
    return demand(edit, _narrowing)


def groups(is_ordered: bool) -> Loosening:
    """For a list of groups that must be kept apart."""

    def regrouping(edit: Edit) -> str | None:
        return None if _keeps_groups(edit.before, edit.after, edit.stale, is_ordered) else any_change(edit)

    return partial(demand, compare=regrouping)


def paired_with(partner: str) -> Loosening:
    """For one of two allow-lists, where being on either is enough."""

    def loosening(edit: Edit) -> str | None:
        if edit.after is None and partner not in edit.new:
            return "is removed"
        return exceptions(edit) if edit.key in edit.old or partner in edit.old else None

    return loosening


def switch(default: object = False, strict: object = True) -> Loosening:
    """For a setting with one strict value."""

    def loosening(edit: Edit) -> str | None:
        then, now = (table.get(edit.key, default) for table in (edit.old, edit.new))
        return f"is now {_shown(now)}" if then == strict != now else None

    return loosening


COMMON_KEYS = {
    "id": Key(no_effect),
    "in": Key(forbidding, governs=True),
    "except": Key(exceptions),
    "why": Key(no_effect),
    "severity": Key(no_effect),
    "level": Key(switch("block", strict="block")),
    "source": Key(no_effect),
    "unverified": Key(switch("warn", strict="block")),
    "waivers": Key(switch(True, strict=False)),
    "example": Key(no_effect),
}
"""The keys of every rule."""


def _narrowing(edit: Edit) -> str | None:
    old, new = _entries(edit.before), _entries(edit.after)
    lost = _beyond(old, new)
    if _beyond(new, old):
        lost = [each for each in lost if not _is_stale(each, edit.stale)]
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
    known = set(globs_in(old))
    return not any(
        _may_overlap(glob, other)
        for at, group in enumerate(new)
        for glob in set(globs_in(group)) - known
        for other in known.intersection(globs_in(new[at + 1 :]))
    )


def _keeps_group(group: Any, live: list[Any], other: Any, stale: Set[str]) -> bool:
    if isinstance(group, dict):
        return isinstance(other, dict) and _keeps_groups(
            group["independent"], other["independent"], stale, False
        )
    return not _beyond(live, list(globs_in(other)))


def globs_in(value: Any) -> Iterator[str]:
    """Every text in a value, at any depth, without braces."""
    if isinstance(value, str):
        yield from without_braces(value)
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from globs_in(each)


def _shown(value: Any) -> str:
    if value is None:
        return "nothing"
    values = value if isinstance(value, list) else [value]
    return ", ".join(json.dumps(each, ensure_ascii=False, default=str) for each in values)
