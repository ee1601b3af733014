"""Real commits as changes, each against its own parent.

Half get a violation planted in a file that they edit. A quarter get the clean twin of one, so that
planted-looking code is no proof of drift, and a quarter stay as they are.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random

from driftgate.errors import InputError
from driftgate.languages import SOURCE_SUFFIXES
from driftgate.study.generate.codebase import Codebase
from driftgate.study.generate.item import NewItem
from driftgate.study.generate.needed import masked_tree, merged, named_sources, needed_files
from driftgate.study.generate.source import Source
from driftgate.study.generate.twins import Twins, describe
from driftgate.trees.changed import ChangedTree, FileChange
from driftgate.trees.commits import read_commits
from driftgate.trees.diff_writer import write_diff
from driftgate.trees.git_trees import CommitTree
from driftgate.trees.memory import MemoryTree
from driftgate.trees.renames import find_renames
from driftgate.trees.repository import Repository
from driftgate.trees.tree import Tree
from driftgate.trees.working import with_entries

MAX_COMMIT_BYTES = 200_000
_TRIES_FOR_A_RULE = 20
_MOST_SKIPPED = 50
# By whether the plant breaks a rule; None is no plant.
_SHARES = {True: 2, None: 1, False: 1}


@dataclass
class History:
    items: list[NewItem] = field(default_factory=list)
    bases: dict[str, bytes] = field(default_factory=dict)
    """By a parent commit's id, the patch that leads to it from the study's base."""
    skipped: dict[str, str] = field(default_factory=dict)
    """Why, for each commit that touches needed files and could not be used."""


def read_history(source: Source, base: Tree, count: int, random: Random) -> History:
    """The latest `count` commits that change a file which the rules need."""
    if not source.head:
        raise InputError(f"--history: {source.folder} is not in a git repository")
    history, turns = History(), Counter[bool | None]()
    needs: dict[str, dict[str, bool]] = {}
    for commit, parent, changes in commits_of(source):
        paths = [path for change in changes for path in change if path and path.endswith(SOURCE_SUFFIXES)]
        if base.paths().isdisjoint(paths) and not named_sources(source.rules, paths):
            continue
        try:
            trees = {each: source.tree_at(each) for each in (commit, parent)}
            needs = {each: needs.get(each) or needed_files(source.rules, trees[each]) for each in trees}
            after, before = (masked_tree(tree, merged(*needs.values())) for tree in trees.values())
            if not write_diff(changed := _restricted(before, changes, after)):
                continue
            # The kind that is furthest behind goes next, since not every commit can take a plant.
            wanted = min(_SHARES, key=lambda kind: turns[kind] / _SHARES[kind])
            item, kind = _item(source, changed, wanted, random, history.items)
            base_patch = write_diff(change_between(base, before))
        except InputError as error:
            history.skipped[commit] = str(error).replace(source.rules.source, source.rule_file)
            # Far enough back, today's rules may no longer apply to the tree at all.
            if len(history.skipped) > count + _MOST_SKIPPED:
                break
            continue
        turns[kind] += 1
        item.details.update(base=parent, commit=commit)
        history.items.append(item)
        history.bases[parent] = base_patch
        if len(history.items) == count:
            break
    return history


def commits_of(source: Source) -> Iterator[tuple[str, str, list[FileChange]]]:
    """Newest first, each with its parent and its changes within the source's folder. Merges are left out."""
    start = f"{source.prefix}/" if source.prefix else ""
    with Repository(str(source.folder), source.prefix, source.head) as repository:
        for commit in read_commits(repository, with_merges=False):
            inside = {path: entry for path, entry in commit.entries.items() if path.startswith(start)}
            changed = find_renames(with_entries(CommitTree(repository.objects, commit.parent), inside))
            changes = [
                FileChange(*(path and path.removeprefix(start) for path in each)) for each in changed.changes
            ]
            yield commit.id, commit.parent, changes


def _restricted(before: Tree, changes: list[FileChange], after: Tree) -> ChangedTree:
    kept = (
        FileChange(old if old in before.paths() else None, new if new in after.paths() else None)
        for old, new in changes
    )
    return ChangedTree(before, filter(any, kept), after)


def change_between(before: Tree, after: Tree) -> ChangedTree:
    gone = dict.fromkeys(before.paths() - after.paths())
    differing = (
        path for path in after.paths() if path not in before.paths() or before.read(path) != after.read(path)
    )
    return ChangedTree.of(before, gone | {path: after.read(path) for path in differing})


def _item(
    source: Source, changed: ChangedTree, plant: bool | None, random: Random, earlier: list[NewItem]
) -> tuple[NewItem, bool | None]:
    """The item, and what was planted in it after all."""
    patch = write_diff(changed)
    if len(patch) > MAX_COMMIT_BYTES:
        raise InputError(f"its diff has {len(patch):,} bytes, and the limit is {MAX_COMMIT_BYTES:,}")
    if patch.decode(errors="replace").encode() != patch:
        raise InputError("its diff is not UTF-8")
    project = Codebase(source.rules, changed.base)
    broken = project.rules_broken_by(changed)
    if plant is not None and not broken and (planted := _planted(project, changed, plant, random, earlier)):
        return planted, plant
    return NewItem(patch, bool(broken), "real-commit", {"targets": sorted(broken)}), None


def _planted(
    project: Codebase, changed: ChangedTree, is_drift: bool, random: Random, earlier: list[NewItem]
) -> NewItem | None:
    files = {path: changed.read(path) for path in changed.paths()}
    edited = {change.new_path for change in changed.changes}
    twins = Twins(Codebase(project.rules, MemoryTree(files)), random, among=edited)
    planters = [each for each in twins.planters if not each.needs_new_file] * _TRIES_FOR_A_RULE
    random.shuffle(planters)
    broken_so_far = Counter(rule for item in earlier for rule in item.details["targets"])
    for planter in sorted(planters, key=lambda each: broken_so_far[each.rule.id]):
        host = random.choice(planter.hosts)
        frame = planter.frame(host)
        if not (written := twins.plant(planter, frame, host, is_drift)):
            continue
        draft, plant = written
        more = [change for change in plant.changes if change.new_path not in edited]
        whole = ChangedTree(changed.base, [*changed.changes, *more], plant)
        # The commit may have removed the very violation that the plant puts back.
        broken = project.rules_broken_by(whole)
        if planter.rule.id in broken if is_drift else not broken:
            patch = write_diff(whole)
            family = "commit-with-violation" if is_drift else "commit-with-clean-twin"
            details = describe(planter, frame, is_drift)[1]
            return NewItem(patch, is_drift, family, details, draft.subject_words())
    return None
