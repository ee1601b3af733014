"""Warnings about prose rules that need no model: a new waiver, a changed source, outdated evidence."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Set
from hashlib import sha256
from typing import Any

from driftgate.check.prose.cascade_table import read_cascade_table
from driftgate.errors import InputError
from driftgate.gates.cascade.settings import models_of
from driftgate.graph.source_file import WAIVER_MARK
from driftgate.rules.finding import WAIVER, Finding
from driftgate.rules.kinds.prose import ProseRule
from driftgate.rules.rule_set import RuleSet
from driftgate.rules.waivers import Waiver, parse_waivers
from driftgate.trees.changed import ChangedTree, stored_bytes
from driftgate.trees.tree import Tree

_STALE = "stale-rule"
_CITATION = re.compile(r"(?P<path>.+):(?P<line>\d{1,9}) #(?P<digest>[0-9a-f]{8})")


def evidence_table(rule: ProseRule, cascade: Mapping[str, Any], question: str, study: str) -> dict[str, str]:
    """A rule's `evidence`: its study, and what that study measured."""
    wording = sha256(f"{rule.digest} {question}".encode()).hexdigest()[:12]
    return {"study": study, "wording": wording, "model": models_of(cascade)}


def outdated_evidence(rules: RuleSet) -> Iterator[Finding]:
    """One warning for each rule whose wording or model is not what its study measured."""
    measured = [rule for rule in rules.prose if rule.evidence]
    if not (measured and rules.cascade):
        return
    table = read_cascade_table(rules)
    for rule in measured:
        then = rule.evidence
        now = evidence_table(rule, table.settings, table.question, then["study"])
        changes = ["its wording has changed"] * (now["wording"] != then["wording"])
        changes += [f"its model was {then['model']}, and is {now['model']}"] * (now["model"] != then["model"])
        if changes:
            message = f"study {then['study'][:12]} no longer speaks for this rule: {'; '.join(changes)}."
            remedy = "Run a new study and `driftgate tune --write`, or remove its `evidence`."
            yield Finding(rule.id, rules.source, 1, f"{message} {remedy}", _STALE)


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
            yield Finding(name, *place, f"{what}. {remedy}", _STALE)


def _waivers(tree: Tree, path: str | None) -> list[Waiver]:
    data = stored_bytes(tree, path) if path else b""
    return list(parse_waivers(data.decode(errors="replace"))) if WAIVER_MARK.encode() in data else []


def _digests(tree: Tree, path: str) -> Set[str]:
    from driftgate.compat.instructions import digests_in  # It loads a Markdown parser.

    try:
        return digests_in(tree, path) if path in tree.paths() else set()
    except (InputError, OSError):
        return set()
