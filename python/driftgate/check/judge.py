"""One change through the exact rules, then the cascade."""

from collections.abc import Mapping
from typing import Any

from driftgate.check.outcome import Outcome, Problem, ProseResult
from driftgate.check.subject import RULE_FILE, Mode, RuleFile, Subject
from driftgate.compat.rule_files import load_rules
from driftgate.errors import InputError, SourceError
from driftgate.languages import SOURCE_SUFFIXES
from driftgate.rules.analysis import Analysis
from driftgate.rules.model import ProseRule, RuleSet, Scope
from driftgate.rules.unmatched import find_witnesses
from driftgate.trees.changed import ChangedTree, FileChange, stored_bytes
from driftgate.trees.memory import MemoryTree
from driftgate.trees.paths import child
from driftgate.trees.tree import Tree


def judge(mode: Mode, subject: Subject, gate_options: Mapping[str, Any] | None) -> Outcome:
    rule_file = subject.rule_file
    outcome = Outcome(mode, rule_file=rule_file, base_commit=subject.base_commit)
    try:
        rules = load_rules(rule_file.data, rule_file.name, rule_file.folder)
        outcome = outcome._replace(rules=rules.rules + rules.prose)
        tree = subject.wait_for_tree()
        if isinstance(tree, ChangedTree):
            tree = _with_renames(tree, rule_file)
            outcome = outcome._replace(changed_files=len(tree.changes), notes=_notes(tree, rule_file))
        return _apply(rules, tree, outcome, gate_options)
    except SourceError as error:
        return outcome._replace(problems=[Problem(error.problem, error.path, error.line)])
    except InputError as error:
        return outcome._replace(problems=[Problem(f"{error}{_advice(str(error), rule_file)}")])


def _with_renames(changed: ChangedTree, rule_file: RuleFile) -> ChangedTree:
    if all(old and new for old, new in changed.changes):
        return changed
    from driftgate.trees.renames import find_renames

    # A folder that is renamed together with its rule stays under it, however its files were rewritten.
    own = child(rule_file.folder, RULE_FILE)
    return find_renames(changed, by_name=any({own, rule_file.name} & {*each} for each in changed.changes))


def _notes(changed: ChangedTree, rule_file: RuleFile) -> list[str]:
    """The base's rules judge an edit of them, so a slip in it would otherwise show only in the next check."""
    if rule_file.side != "base" or (rule_file.name, rule_file.name) not in changed.changes:
        return []
    try:
        rules = load_rules(changed.read(rule_file.name), rule_file.name, rule_file.folder)
        find_witnesses(rules, SOURCE_SUFFIXES, changed.paths(), near=changed)
    except InputError as error:
        return [f"once this change is in, every check will stop at {error}"]
    return []


def _apply(rules: RuleSet, tree: Tree, outcome: Outcome, gate_options: Mapping[str, Any] | None) -> Outcome:
    if rules.cascade:
        from driftgate.check.cascade_table import read_cascade_table

        table = read_cascade_table(rules)
    else:
        table = None
    if isinstance(tree, ChangedTree):
        analysis = Analysis(rules, tree.base)
        outcome = outcome._replace(violations=analysis.added(tree))
        scopes = {rule: analysis.scope_after(rule.files, tree) for rule in rules.prose}
    else:
        outcome = outcome._replace(violations=Analysis(rules, tree).violations())
        scopes = {rule: rule.files for rule in rules.prose}
    parts = _governed_parts(scopes, tree)
    if not parts:
        return outcome
    if outcome.violations or gate_options is None:
        reason = "an exact rule already fails" if outcome.violations else "only exact rules were asked for"
        return outcome._replace(prose=[ProseResult(rule.id, "skipped", reason) for rule in parts])

    from driftgate.check.prose import judge_prose

    return judge_prose(parts, table, gate_options, outcome)


def _governed_parts(scopes: Mapping[ProseRule, Scope], tree: Tree) -> dict[ProseRule, ChangedTree]:
    """For each prose rule whose files changed, that part of the change. A whole tree counts as all new."""
    if not scopes:
        return {}
    if not isinstance(tree, ChangedTree):
        tree = ChangedTree(MemoryTree({}), (FileChange(None, path) for path in tree.paths()), tree)
    parts = {}
    for rule, scope in scopes.items():
        governed = {change for change in tree.changes if any(map(scope.governs, filter(None, change)))}
        if wanted := {change for change in governed if _differs(tree, change)}:
            parts[rule] = tree.focus(wanted.__contains__)
    return parts


def _differs(changed: ChangedTree, change: FileChange) -> bool:
    moved = change.old_path != change.new_path
    return moved or stored_bytes(changed.base, change.path) != stored_bytes(changed, change.path)


def _advice(message: str, rule_file: RuleFile) -> str:
    """A change that mends the rule file is still judged by the broken one."""
    if rule_file.side != "base" or not message.startswith(f"{rule_file.name}: "):
        return ""
    return f" (These are the base commit's rules. To try your edit of them, add --rules {rule_file.name}.)"
