"""Warnings about prose rules that need no model: a new waiver, or a changed source."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Set
from hashlib import sha256

from driftgate.cache_entry import CacheEntry
from driftgate.errors import InputError
from driftgate.graph.source_file import WAIVER_MARK
from driftgate.rules.finding import STALE_RULE, WAIVER, Finding
from driftgate.rules.rule_set import RuleSet
from driftgate.rules.waivers import Waiver, parse_waivers
from driftgate.trees.changed import ChangedTree, stored_bytes
from driftgate.trees.memory import MemoryTree
from driftgate.trees.tree import Tree

_CITATION = re.compile(r"(?P<path>.+):(?P<line>\d{1,9}) #(?P<digest>[0-9a-f]{8})")


def added_waivers(rules: RuleSet, changed: ChangedTree) -> Iterator[Finding]:
    """One notice for each waiver of a prose rule that a change adds."""
    for change in changed.changes:
        waivable = {rule.id for rule in rules.prose if rule.allows_waivers and rule.concerns(change)}
        after = _waivers(changed, change.new_path) if waivable else []
        before = Counter(each[:2] for each in _waivers(changed.base, change.old_path if after else None))
        for each in after:
            before[each[:2]] -= 1
            if each.rule in waivable and each.reason and before[each[:2]] < 0:
                message = f'is waived ("{each.reason}"), so no model judges this code by the rule'
                yield Finding(each.rule, change.path, each.line, message, WAIVER, subject=each.reason)


def changed_sources(
    rules: RuleSet, tree: Tree, touched: Set[str] | None, applying: Set[str]
) -> Iterator[Finding]:
    """One warning for each rule whose cited instruction is gone.

    A source is read if the change touches it, or if one of its rules is among those `applying`.
    """
    digests: dict[str, Set[str]] = {}
    for name, table in rules.tables.items():
        cited = _CITATION.fullmatch(str(table.get("source", "")))
        path = posixpath.normpath(posixpath.join(rules.settings.folder, cited["path"])) if cited else ""
        if not cited or not (touched is None or path in touched or name in applying):
            continue
        if path not in digests:
            digests[path] = _digests(tree, path)
        if cited["digest"] not in digests[path]:
            is_there = path in tree.paths()
            what = (
                f"{path} no longer says what this rule cites" if is_there else f"its source, {path}, is gone"
            )
            remedy = "Delete the rule, or take the new one from `driftgate init --dry-run`."
            place = (path, int(cited["line"])) if is_there else (rules.source, 1)
            yield Finding(name, *place, f"{what}. {remedy}", STALE_RULE)


def _waivers(tree: Tree, path: str | None) -> list[Waiver]:
    data = stored_bytes(tree, path) if path else b""
    return list(parse_waivers(data.decode(errors="replace"))) if WAIVER_MARK.encode() in data else []


def _digests(tree: Tree, path: str) -> Set[str]:
    """Cached by the file's content, since parsing it would add half to the time of a check."""
    try:
        if path not in tree.paths():
            return set()
        data = tree.read(path)
        entry = CacheEntry(f"instructions\0{sha256(data).hexdigest()}")
        digests = entry.read("")
        if digests is None:
            from driftgate.compat.instructions import digests_in  # It loads a Markdown parser.

            digests = " ".join(digests_in(MemoryTree({path: data}), path)).encode()
            entry.write("", digests)
    except (InputError, OSError):
        return set()
    return set(digests.decode().split())
