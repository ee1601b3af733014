"""Holds each recent commit to today's rules."""

from collections.abc import Callable, Sequence

from driftgate.check.comparison import Location
from driftgate.check.result import CheckResult, Problem, ReplayedCommit
from driftgate.check.rule_files import RuleFile
from driftgate.check.run import current_rule_files, without_generated, without_others_waivers
from driftgate.errors import InputError
from driftgate.rules.analysis import Analysis
from driftgate.rules.rule_set import RuleSet
from driftgate.trees.changed import ChangedTree
from driftgate.trees.commits import read_commits
from driftgate.trees.git_trees import CommitTree
from driftgate.trees.renames import find_renames
from driftgate.trees.repository import Repository
from driftgate.trees.working import with_entries

Progress = Callable[[int, int], object]
"""Is told how many commits are done, and of how many."""


Ask = Callable[[CheckResult, RuleSet, ChangedTree], CheckResult]
"""Adds what a rule file's prose rules say of a change."""


def replay_commits(
    location: Location, named: str | None, most: int, progress: Progress | None, ask: Ask | None = None
) -> list[ReplayedCommit]:
    """The latest commits of the branch under the rule files on disk. Raises InputError if there are none."""
    repository = location.repository
    if repository is None or repository.head is None:
        raise InputError("there are no commits to replay. Run this in a git repository that has some.")
    files = [each.applying for each in current_rule_files(location, location.files(), named)]
    replayed = replay_rule_files(repository, files, most, progress, ask)
    if not replayed:
        raise InputError(
            "HEAD has no parent here, so there is no change to replay. In a shallow clone, run "
            f"`git fetch --deepen={most}`."
        )
    return replayed


def replay_rule_files(
    repository: Repository,
    files: Sequence[RuleFile],
    most: int,
    progress: Progress | None = None,
    ask: Ask | None = None,
) -> list[ReplayedCommit]:
    """The latest commits of the branch, newest first, each checked against its first parent."""
    rule_sets = {file: file.loaded() for file in files}
    applied = [file.applied() for file in files]
    commits = list(read_commits(repository, with_merges=True, most=most))
    analyses: dict[RuleFile, Analysis] = {}
    replayed: list[ReplayedCommit] = []
    tree = None
    for commit in reversed(commits):
        parent = tree or CommitTree(repository.objects, commit.parent)
        changed = find_renames(with_entries(parent, commit.entries))
        tree = parent.followed_by(commit.id, commit.entries)
        result = CheckResult(
            "base", rule_files=applied, base_commit=commit.parent, changed_files=len(changed.changes)
        )
        for file, rules in rule_sets.items():
            try:
                analysis = analyses.pop(file, None) or Analysis(rules, parent)
                # Had the rules existed, whoever renamed a folder would have renamed it in them too.
                added = without_generated(analysis.added(changed, follow_renames=True), repository)
                result = result.with_findings(without_others_waivers(added, file, files))
                analyses[file] = analysis.advanced(changed, tree)
            except InputError as error:
                result = result._replace(errors=[*result.errors, Problem.of(error)])
            if ask and rules.prose:
                result = ask(result, rules, changed)
        replayed.append(ReplayedCommit(commit.id, commit.subject, result))
        if progress:
            progress(len(replayed), len(commits))
    return replayed[::-1]
