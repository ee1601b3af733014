"""Holds each recent commit to today's exact rules."""

from collections.abc import Callable

from driftgate.check.comparison import Location
from driftgate.check.result import CheckResult, Problem, ReplayedCommit
from driftgate.check.run import current_rule_files, without_others_waivers
from driftgate.errors import InputError
from driftgate.rules.analysis import Analysis
from driftgate.rules.rule_set import RuleSet
from driftgate.trees.commits import read_commits
from driftgate.trees.git_trees import CommitTree
from driftgate.trees.renames import find_renames
from driftgate.trees.working import with_entries

Progress = Callable[[int, int], object]
"""Is told how many commits are done, and of how many."""


def replay_commits(
    location: Location, named: str | None, most: int, progress: Progress | None
) -> list[ReplayedCommit]:
    """The latest commits of the branch, newest first, each checked against its first parent."""
    repository = location.repository
    if repository is None or repository.head is None:
        raise InputError("there are no commits to replay. Run this in a git repository that has some.")
    rule_files = current_rule_files(location, location.files(), named)
    files = [each.applying for each in rule_files]
    rule_sets: list[RuleSet] = []
    for file in files:
        if file.rules is None:
            raise InputError(file.error)
        rule_sets.append(file.rules)
    commits = list(read_commits(repository, with_merges=True, most=most))
    if not commits:
        raise InputError(
            "HEAD has no parent here, so there is no change to replay. In a shallow clone, run "
            f"`git fetch --deepen={most}`."
        )
    applied = [file.applied() for file in files]
    tree = CommitTree(repository.objects, commits[-1].parent)
    analyses: list[Analysis | None] = [None] * len(rule_sets)
    replayed: list[ReplayedCommit] = []
    for commit in reversed(commits):
        changed = find_renames(with_entries(tree, commit.entries))
        following = CommitTree(repository.objects, commit.id)
        result = CheckResult(
            "base", rule_files=applied, base_commit=commit.parent, changed_files=len(changed.changes)
        )
        for number, rules in enumerate(rule_sets):
            try:
                analysis = analyses[number] or Analysis(rules, tree)
                # Had the rules existed, whoever renamed a folder would have renamed it in them too.
                added = analysis.added(changed, follow_renames=True)
                result = result.with_findings(without_others_waivers(added, files[number], rule_files))
                analyses[number] = analysis.advanced(changed, following)
            except InputError as error:
                result = result._replace(errors=[*result.errors, Problem.of(error)])
                analyses[number] = None
        replayed.append(ReplayedCommit(commit.id, commit.subject, result))
        tree = following
        if progress:
            progress(len(replayed), len(commits))
    return replayed[::-1]
