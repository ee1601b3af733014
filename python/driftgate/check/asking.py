"""Where a check hands over to prose rules, once the exact ones have had their say."""

from collections.abc import Mapping, Sequence
from typing import Any

from driftgate.check.cascade_table import read_cascade_table
from driftgate.check.outcome import Outcome
from driftgate.check.result import CheckResult, ProseResult
from driftgate.rules.rule_set import RuleSet
from driftgate.trees.changed import ChangedTree, FileChange, stored_bytes
from driftgate.trees.memory import MemoryTree
from driftgate.trees.tree import Tree


def check_prose_settings(rules: RuleSet) -> None:
    """Raises InputError if a rule file's settings for prose rules are not valid."""
    if rules.cascade:
        read_cascade_table(rules)


def with_prose(
    result: CheckResult, rule_sets: Sequence[RuleSet], tree: Tree, options: Mapping[str, Any] | None
) -> CheckResult:
    """Adds what the prose rules say of a change, or of a whole tree. With no `options`, none is asked."""
    for rules in rule_sets:
        parts = _governed_parts(rules, tree)
        if parts and (result.violations or options is None):
            reason = "an exact rule already fails" if result.violations else "only exact rules were asked for"
            skipped = [ProseResult(rule.id, "skipped", reason) for rule in parts]
            result = result._replace(prose=[*result.prose, *skipped])
        elif parts and options is not None:
            from driftgate.check.prose import judge_prose  # It loads the gates.

            asked = judge_prose(
                parts, read_cascade_table(rules) if rules.cascade else None, options, Outcome()
            )
            result = result.with_findings(asked.violations)._replace(
                errors=[*result.errors, *asked.problems],
                prose=[*result.prose, *asked.prose],
                cascade=asked.cascade or result.cascade,
            )
    return result


def _governed_parts(rules: RuleSet, tree: Tree) -> dict[Any, ChangedTree]:
    """For each prose rule whose files changed, that part of the change. A whole tree counts as all new."""
    if not rules.prose:
        return {}
    if not isinstance(tree, ChangedTree):
        tree = ChangedTree(MemoryTree({}), (FileChange(None, path) for path in tree.paths()), tree)
    parts = {}
    for rule in rules.prose:
        governed = (change for change in tree.changes if any(map(rule.files.governs, filter(None, change))))
        wanted = {change for change in governed if _differs(tree, change)}
        if wanted:
            parts[rule] = tree.focus(wanted.__contains__)
    return parts


def _differs(changed: ChangedTree, change: FileChange) -> bool:
    moved = change.old_path != change.new_path
    return moved or stored_bytes(changed.base, change.path) != stored_bytes(changed, change.path)
