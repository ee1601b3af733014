"""Applies every rule file of a project to one change, or to the whole tree."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from driftgate.check.comparison import Comparison, Location
from driftgate.check.result import CheckMode, CheckResult, Problem
from driftgate.check.rule_files import (
    RuleFile,
    Versions,
    committed_version,
    merged_rule_files,
    named_rule_file,
    rule_files_in,
    versions_across,
    with_fallback,
)
from driftgate.check.upkeep import Upkeep
from driftgate.errors import InputError
from driftgate.graph.cache import GraphCache
from driftgate.rules.analysis import Analysis
from driftgate.rules.comparison import as_warnings
from driftgate.rules.finding import STALE_WAIVER, Finding
from driftgate.rules.rule_set import RuleSet
from driftgate.trees.changed import ChangedTree
from driftgate.trees.paths import path_problem
from driftgate.trees.renames import find_renames
from driftgate.trees.repository import Repository
from driftgate.trees.tree import Tree

_UNDER_THE_EDITED_RULE = "This will break the rule as the change leaves it:"


class ExactCheck(NamedTuple):
    """What the exact rules found, and what prose rules need to go on."""

    result: CheckResult
    rule_sets: Sequence[RuleSet]
    tree: Tree
    """A ChangedTree, unless the whole tree was checked."""
    edited_rule_sets: Sequence[RuleSet]
    """The rules as the change leaves them. `rule_sets` are those that judge it."""


def current_rule_files(location: Location, tree: Tree, named: str | None) -> list[Versions]:
    """The rule files on disk, each beside its committed version."""
    repository = location.repository
    head = repository.commit(repository.head) if repository else None
    if named:
        return [named_rule_file(named, location.root, head)]
    files = rule_files_in(tree, "disk").values()
    found = [Versions(committed_version(file, head), file, is_current=True) for file in files]
    return with_fallback(found, location.root, location.prefix)


def check_tree(location: Location, named: str | None) -> ExactCheck:
    """Every violation in the files on disk. `named` is a rule file to use in place of the project's."""
    tree = location.files()
    rule_files = current_rule_files(location, tree, named)
    findings = []
    files = [each.applying for each in rule_files]
    for file in files:
        findings += without_others_waivers(_analysed(location, file, tree), file, files)
    findings += list(Upkeep(rule_files, tree, location.repository).findings(findings))
    return _finished(CheckResult("all"), rule_files, findings, tree)


def check_change(
    mode: CheckMode, location: Location, comparison: Comparison, named: str | None
) -> ExactCheck:
    """What a change adds. Of a merge, that is what it adds to every one of its parents."""
    earlier = [{} if named else rule_files_in(base, "base") for base in comparison.bases]
    if comparison.fork is not None:
        earlier = merged_rule_files(earlier, comparison.fork)
    sides = (_against(location, *each, named) for each in zip(earlier, comparison.changes(), strict=True))
    changed, rule_files, findings = next(sides)
    for _, _, others in sides:
        shared = {identity for each in others for identity in _identities(each)}
        findings = [each for each in findings if not shared.isdisjoint(_identities(each))]
    result = CheckResult(mode, base_commit=comparison.base_commit, changed_files=len(changed.changes))
    return _finished(result, rule_files, findings, changed)


def _against(
    location: Location, earlier: dict[str, RuleFile], changed: ChangedTree, named: str | None
) -> tuple[ChangedTree, list[Versions], list[Finding]]:
    given = (
        named_rule_file(named, location.root, changed.base if location.repository else None)
        if named
        else None
    )
    touched = {path for change in changed.changes for path in change}
    # A folder that is renamed together with its rule stays under it, however its files were rewritten.
    changed = find_renames(
        changed, by_name=not touched.isdisjoint([given.applying.path] if given else earlier)
    )
    rule_files = (
        [given] if given else with_fallback(versions_across(earlier, changed), location.root, location.prefix)
    )
    findings = []
    files = [each.applying for each in rule_files]
    for file, (_, edited, _) in zip(files, rule_files, strict=True):
        added = _analysed(location, file, changed, follow_renames=file.path in touched)
        if edited and edited is not file:
            # No later change would be told of these, since by then they are old.
            later = _analysed(location, edited, changed, follow_renames=True)
            added += list(as_warnings(later, added, _UNDER_THE_EDITED_RULE))
        findings += without_others_waivers(added, file, files)
    findings += list(Upkeep(rule_files, changed, location.repository).findings(findings))
    return changed, rule_files, findings


def _analysed(location: Location, file: RuleFile, tree: Tree, follow_renames: bool = False) -> list[Finding]:
    """What one rule file says of a change, or of any other tree as a whole."""
    if file.rules is None:
        return []
    try:
        if isinstance(tree, ChangedTree):
            analysis = Analysis(file.rules, tree.base, GraphCache(location.root, f"{file.path}:base"))
            findings = analysis.added(tree, follow_renames)
        else:
            analysis = Analysis(file.rules, tree, GraphCache(location.root, f"{file.path}:tree"))
            findings = analysis.findings()
    except InputError as error:
        message, path, line = Problem.of(error)
        return [Finding("", path or "", line or 0, message, kind="error")]
    analysis.save()
    return without_generated(findings, location.repository)


def without_generated(findings: list[Finding], repository: Repository | None) -> list[Finding]:
    """Drops what holds only because git-ignored code, which is never read, seems to be missing."""
    paths = sorted({path for each in findings for path in each.unless_generated if not path_problem(path)})
    ignored = repository.ignored(paths) if repository and paths else set()
    return [each for each in findings if ignored.isdisjoint(each.unless_generated)]


def without_others_waivers(
    findings: list[Finding], file: RuleFile, files: Sequence[RuleFile]
) -> list[Finding]:
    """To one rule file, a waiver of another's rule looks stale."""
    own = {rule.id for rule in file.applied().rules}
    others = {rule.id for each in files for rule in each.applied().rules} - own
    return [each for each in findings if each.kind != STALE_WAIVER or each.rule not in others]


def _identities(finding: Finding) -> Iterator[Hashable]:
    place = finding.family or (finding.path, finding.target, finding.subject, finding.excerpt)
    yield finding.kind, finding.rule, place
    if finding.chain:  # A cycle that takes an import from each side is reported at a different one for each.
        yield finding.kind, finding.rule, frozenset(finding.chain)


def _finished(
    result: CheckResult, rule_files: list[Versions], findings: list[Finding], tree: Tree
) -> ExactCheck:
    applying = [each.applying for each in rule_files]
    result = result._replace(rule_files=[file.applied() for file in applying]).with_findings(findings)
    edited = [each.after.rules for each in rule_files if each.after and each.after.rules]
    return ExactCheck(result, [file.rules for file in applying if file.rules], tree, edited)
