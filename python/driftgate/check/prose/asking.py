"""Where a check hands over to prose rules, once the exact ones have had their say."""

from collections.abc import Mapping, Sequence
from typing import Any

from driftgate.check.prose.unjudged import without_cascade
from driftgate.check.result import CheckResult, ProseResult
from driftgate.graph.source_file import WAIVER_MARK
from driftgate.rules.rule_set import RuleSet
from driftgate.trees.changed import ChangedTree, FileChange, stored_bytes
from driftgate.trees.memory import MemoryTree
from driftgate.trees.tree import Tree


def check_prose_settings(rules: RuleSet) -> None:
    """Raises InputError if a rule file's settings for prose rules are not valid."""
    if rules.cascade:
        from driftgate.check.prose.cascade_table import (
            read_cascade_table,  # Most rule files have no such table.
        )

        read_cascade_table(rules)


def with_prose(
    result: CheckResult,
    rule_sets: Sequence[RuleSet],
    tree: Tree,
    edited_rule_sets: Sequence[RuleSet],
    options: Mapping[str, Any] | None,
) -> CheckResult:
    """Adds what the prose rules say of a change, or of a whole tree. With no `options`, none is asked."""
    is_dry_run = bool(options and options.get("dry_run"))
    rule_sets = [each for each in rule_sets if each.prose]
    edited_rule_sets = [
        each
        for each in edited_rule_sets
        if each.prose or any("source" in table for table in each.tables.values())
    ]
    if not (rule_sets or edited_rule_sets or is_dry_run):
        return result
    from driftgate.check.prose.upkeep import added_waivers, changed_sources

    touched = (
        {path for each in tree.changes for path in each if path} if isinstance(tree, ChangedTree) else None
    )
    changed = tree if isinstance(tree, ChangedTree) else _all_new(tree)
    applying = [(rules, _applying(rules, changed)) for rules in rule_sets]
    # An agent's hook runs at every edit, and asks no prose rule then.
    asked = set() if options is None else {name for _, names in applying for name in names}
    # The change that outdates a rule is the one to be told, and the one that mends it is not.
    for rules in edited_rule_sets:
        result = result.with_findings(changed_sources(rules, tree, touched, asked))
        if rules.cascade and any(rule.evidence for rule in rules.prose):
            from driftgate.check.prose.evidence import outdated_evidence  # It loads the cascade's settings.

            result = result.with_findings(outdated_evidence(rules))
    for rules in rule_sets:
        result = result if touched is None else result.with_findings(added_waivers(rules, changed))
    if options is None or (result.violations and not is_dry_run):
        reason = "an exact rule already fails" if result.violations else "only exact rules were asked for"
        skipped = [ProseResult(name, "skipped", reason) for _, names in applying for name in names]
        return result._replace(prose=[*result.prose, *skipped])
    if not is_dry_run and not any(_needs_judge(rules, paths, changed) for rules, paths in applying):
        for rules, paths in applying:
            result = without_cascade(result, rules, paths)
        return result
    from driftgate.check.prose.judge import ProseJudge  # It loads the gates.

    with ProseJudge(options) as judge:
        for rules, names in applying:
            result = judge.judge(result, rules, changed) if names else result
        return result._replace(preview=judge.preview()) if is_dry_run else result


def _all_new(tree: Tree) -> ChangedTree:
    return ChangedTree(MemoryTree({}), (FileChange(None, path) for path in tree.paths()), tree)


def _applying(rules: RuleSet, changed: ChangedTree) -> dict[str, str]:
    """The prose rules whose files changed, each with the first of those."""
    by_scope = {rule.files: rule for rule in rules.prose}  # A hundred rules may have come from one file.
    first = {
        scope: next(
            (each for each in changed.changes if rule.concerns(each) and _differs(changed, each)), None
        )
        for scope, rule in by_scope.items()
    }
    return {rule.id: change.path for rule in rules.prose if (change := first[rule.files])}


def _needs_judge(rules: RuleSet, paths: Mapping[str, str], changed: ChangedTree) -> bool:
    """Without a cascade, only a `match` or a waiver takes a closer look: it may leave nothing to judge."""
    if rules.cascade or any(rule.match for rule in rules.prose if rule.id in paths):
        return bool(paths)
    present = (path for path in set(paths.values()) if path in changed.paths())
    return any(WAIVER_MARK.encode() in stored_bytes(changed, path) for path in present)


def _differs(changed: ChangedTree, change: FileChange) -> bool:
    moved = change.old_path != change.new_path
    return moved or stored_bytes(changed.base, change.path) != stored_bytes(changed, change.path)
