"""Works out which trees a check compares, in each mode."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from driftgate.cache_entry import CacheEntry
from driftgate.check.rule_files import RULE_FILE, STUDY_MARK
from driftgate.errors import InputError
from driftgate.trees.arrivals import arrived_commits, common_ancestor
from driftgate.trees.changed import ChangedTree
from driftgate.trees.folder import FolderTree
from driftgate.trees.git_trees import CommitTree
from driftgate.trees.paths import and_above, name_of
from driftgate.trees.repository import Repository
from driftgate.trees.snapshot import Snapshot, SnapshotTree
from driftgate.trees.tree import Tree

# Outside git there is no .gitignore to say what is not the project's own.
_INSTALLED = ("node_modules", ".venv", "__pycache__")


class Location(NamedTuple):
    """Where a project is."""

    root: str
    """The repository's root. Outside git, the outermost folder that has a rule file."""
    prefix: str
    """The folder that the check was started in, relative to the root."""
    repository: Repository | None

    def files(self) -> Tree:
        """The files on disk."""
        return files_on_disk(self.root, self.repository)

    def in_git(self) -> Repository:
        """The repository, for a mode that cannot do without one."""
        if self.repository is None:
            raise InputError(
                "not in a git repository, so there is no change to check. Use --all or --patch FILE."
            )
        return self.repository


class Comparison(NamedTuple):
    """A change, and what it was made to."""

    bases: Sequence[Tree]
    """One tree, or each parent of a merge in progress."""
    changes: Callable[[], Sequence[ChangedTree]]
    """Waits for git, and gives the change to each base."""
    base_commit: str | None = None
    fork: Tree | None = None
    """The common ancestor of a merge's parents."""


def locate(folder: str, *, has_own_rules: bool = False) -> Location:
    """The project that holds a folder. With `has_own_rules`, a folder outside git is its own root."""
    repository = find_repository(folder)
    if repository:
        return Location(repository.root, repository.prefix, repository)
    here = os.path.realpath(folder)
    root = here if has_own_rules else _outermost_project(here)
    return Location(root, here.removeprefix(root).strip("/"), None)


def find_repository(folder: str) -> Repository | None:
    """The repository that holds a folder. None also if that repository ignores all of the folder's files."""
    repository = Repository.find(folder)
    is_ignored = repository and repository.prefix and repository.ignores(repository.prefix)
    return None if is_ignored else repository


def files_on_disk(root: str, repository: Repository | None) -> Tree:
    """The working tree, or outside git the files under `root`."""
    if repository:
        return repository.working_tree()
    return FolderTree(root, lambda path: name_of(path) not in _INSTALLED)


def uncommitted(repository: Repository, *, staged: bool) -> Comparison:
    """The working tree or the index, against HEAD and whatever is being merged into it."""
    commits = [repository.head, *repository.merging]
    changes = (repository.start_staged_changes if staged else repository.start_working_changes)(commits)
    fork = (
        repository.commit(common_ancestor(repository, ["HEAD", *repository.merging]))
        if repository.merging
        else None
    )
    return Comparison([_listed(repository, commit) for commit in commits], changes, repository.head, fork)


def since_merge_base(repository: Repository, ref: str) -> Comparison:
    """The working tree, against the commit where its history left that of `ref`."""
    commit = repository.merge_base(ref)
    changes = repository.start_working_changes([commit])
    return Comparison([_listed(repository, commit)], changes, commit)


def since_snapshot(repository: Repository, snapshot: Snapshot) -> Comparison:
    """The working tree, against what it was when the snapshot was taken.

    Commits that a pull, merge or checkout has brought in since are further bases, as a merge's parents are.
    """
    arrived = arrived_commits(repository, snapshot.commit, snapshot.tips)
    changes = repository.start_working_changes([snapshot.commit, *arrived])
    _listed(repository, snapshot.commit)
    then = SnapshotTree(repository, snapshot)
    if not arrived:
        return Comparison([then], lambda: [then.change_to(changes()[0])], snapshot.commit)
    fork = common_ancestor(repository, [snapshot.commit, *arrived]) if snapshot.commit else None
    # Prose rules are shown the change to the first base, which should be the newest.
    order = 1 if fork in arrived else -1

    def to_each_base() -> list[ChangedTree]:
        to_commit, *to_arrived = changes()
        return [then.change_to(to_commit), *to_arrived][::order]

    bases = [then, *(_listed(repository, commit) for commit in arrived)][::order]
    return Comparison(bases, to_each_base, snapshot.commit, repository.commit(fork))


def patched(location: Location, patch: bytes, name: str) -> Comparison:
    """A patch on HEAD, or on the files on disk if it applies only there. `name` is what errors call it."""
    from driftgate.trees.patch import apply_patch  # Only this mode reads diffs.

    if not patch.strip():
        raise InputError(f"{name}: the patch is empty. Did the command that wrote it fail?")
    repository = location.repository
    if repository and repository.head:
        # It may build on uncommitted work. If not, the same error follows.
        with suppress(InputError):
            on_head = apply_patch(_listed(repository, repository.head), patch, name)
            return Comparison([on_head.base], lambda: [on_head], repository.head)
    on_disk = apply_patch(location.files(), patch, name)
    return Comparison([on_disk.base], lambda: [on_disk])


def _listed(repository: Repository, commit: str | None) -> Tree:
    """Finding the rule files takes a listing, so git starts on it at once."""
    tree = repository.commit(commit)
    if isinstance(tree, CommitTree):
        tree.start_listing(CacheEntry(f"{repository.root}\0listing"))
    return tree


def _outermost_project(here: str) -> str:
    found: list[str] = []
    for folder in filter(None, and_above(here)):
        if found and os.path.lexists(f"{folder}/.git"):
            break  # That repository ignores this project.
        if os.path.isfile(f"{folder}/{RULE_FILE}"):
            if os.path.isfile(f"{folder}/{STUDY_MARK}"):
                return found[-1] if found else folder
            found.append(folder)
    return found[-1] if found else here
