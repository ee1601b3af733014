"""Names each way in which an edit of a rule file lets more through. Each kind judges its own keys."""

from collections.abc import Callable, Iterator, Mapping, Set
from functools import partial
from typing import Any

from driftgate.check.unmatched import followed
from driftgate.rules.keys import Edit, Table, exceptions, globs_in
from driftgate.rules.path_patterns import from_root, without_braces
from driftgate.rules.rule_set import RuleSet


def loosenings(
    before: RuleSet,
    old_folder: str,
    after: RuleSet,
    new_folder: str,
    moves: Mapping[str, str],
    stale: Mapping[str, str],
) -> Iterator[tuple[str, str, str]]:
    """Each rule's id, its key, and what became of it.

    A glob that follows its files through `moves` is unchanged, and replacing a `stale` one mends it.
    Each of those comes with where its files went, or with itself if that is not known.
    """
    new = {name: _rooted(after, name, new_folder, str) for name in after.tables}
    known = {glob: moved for glob, moved in stale.items() if moved != glob} | dict(moves)
    unsplit = {path: moved for path, moved in known.items() if "*" in path or "*" not in moved}
    old: dict[str, dict[str, Any]] = {}
    for name in before.tables:
        kept = set(globs_in(new.get(name, ())))
        old[name] = _rooted(before, name, old_folder, partial(_unless_kept, kept, moves))
        # An exception for one file is wider once it is for a folder.
        narrow = _rooted(before, name, old_folder, partial(_unless_kept, kept, unsplit))
        old[name] |= {key: narrow[key] for key in narrow if before.keys[name][key].loosening is exceptions}

    implied = {"threshold": _decision_threshold(before.cascade)}

    def between(name: str, successor: str) -> Iterator[tuple[str, str, str]]:
        keys = {**after.keys[successor], **before.keys[name]}
        for key in dict.fromkeys([*old[name], *new[successor]]):
            edit = Edit(key, {**implied, **old[name]}, {**implied, **new[successor]}, stale.keys())
            what = edit.before != edit.after and keys[key].loosening(edit)
            if what:
                yield name, key, f"`{key}` {what}"

    for name in old:
        if name in new:
            yield from between(name, name)
        elif all(any(between(name, other)) for other in new if other not in old):
            yield name, "", f'the rule "{name}" is removed'
    if before.settings[:2] != after.settings[:2]:
        yield "", "", "[resolve] changes, which decides where imports lead"
    is_raised = _decision_threshold(after.cascade) > _decision_threshold(before.cascade)
    if before.cascade and (is_raised or _judges(before.cascade) != _judges(after.cascade)):
        yield "", "", "[cascade] changes, which decides how prose rules are judged"


def _decision_threshold(cascade: Table) -> float:
    """The table is validated only where a prose rule is asked."""
    threshold = cascade.get("decision_threshold")
    return threshold if isinstance(threshold, int | float) else 0.5


def _judges(cascade: Table) -> Table:
    """Who is asked, and what. A price, a cap or a study's hash decides no verdict."""
    return {
        key: _judges(value) if isinstance(value, dict) else value
        for key, value in cascade.items()
        if key not in ("study", "max_spend_usd", "concurrency", "decision_threshold") and key[:4] != "usd_"
    }


def _unless_kept(kept: Set[str], moves: Mapping[str, str], glob: str) -> str:
    """A glob that the edit leaves as it is has not followed its files, and is no part of the edit."""
    return glob if set(without_braces(glob)) <= kept else followed(glob, moves)


def _rooted(rules: RuleSet, name: str, folder: str, follow: Callable[[str], str]) -> dict[str, Any]:
    """A rule's table, with each text that was read as a path spelled from the repository's root."""
    own = (rule for rule in (*rules.rules, *rules.prose) if rule.id == name)
    paths = {written for rule in own for _, globs in rule.named_globs() for written in globs.written}

    def rooted(value: Any) -> Any:
        if isinstance(value, str):
            path = from_root(folder, value)
            return follow(path) if path in paths else value
        if isinstance(value, dict):
            return {key: rooted(each) for key, each in value.items()}
        return list(map(rooted, value)) if isinstance(value, list) else value

    return {"in": follow(from_root(folder, "**")), **rooted(rules.tables[name])}
