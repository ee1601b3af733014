"""A user's git repository: its commits, its index and its working tree, as trees.

Every command here states each flag that a setting could change, and none writes to the repository.
A method named `start_…` starts git and returns a function that waits for it, so commands run side by side.
"""

import os
from collections.abc import Callable, Sequence
from typing import Self

from driftgate.errors import InputError
from driftgate.trees.changed import ChangedTree
from driftgate.trees.git import GitError, git
from driftgate.trees.git_trees import CommitTree, Entries, Objects, file_entry
from driftgate.trees.paths import and_above, decode_path, encode_path
from driftgate.trees.tree import Tree
from driftgate.trees.working import EntryTree, WorkingFiles, with_entries

RAW_DIFF = ("-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=all")
_LOCATION = ("rev-parse", "--show-toplevel", "--show-prefix", "--absolute-git-dir", "--revs-only", "HEAD")


class Repository:
    """For one thread at a time. Leaving a `with` block ends its git processes."""

    def __init__(self, root: str, prefix: str, head: str | None, merging: Sequence[str] = ()) -> None:
        self.root = root
        self.prefix = prefix
        """The folder that it was found from, relative to the root."""
        self.head = head
        """None before the first commit."""
        self.merging = merging
        """While a merge is in progress, the commits that are being merged into HEAD."""
        self.objects = Objects(root)
        self._commits: dict[str, CommitTree] = {}

    @classmethod
    def find(cls, folder: str) -> "Repository | None":
        """The repository that holds a folder, if any."""
        try:
            location = git(*_LOCATION, cwd=folder, as_user=True)
        except GitError:
            if _has_git_folder(folder):
                raise
            return None
        root, prefix, git_folder, head, *_ = decode_path(location).split("\n")
        return cls(root, prefix.rstrip("/"), head or None, _merge_heads(git_folder))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.objects.close()

    def merge_base(self, ref: str) -> str:
        """Where HEAD's history left that of `ref`. A merge in progress counts as committed."""
        if self.head is None:
            raise InputError("--base needs a first commit. Until then, run `driftgate check` without it.")
        try:
            return self._text("merge-base", "--end-of-options", ref, self.head, *self.merging)
        except GitError as error:
            unknown = error.status != 1
        problem = f"there is no commit {ref}" if unknown else f"HEAD and {ref} have no commit in common"
        if self._text("rev-parse", "--is-shallow-repository") == "true":
            raise InputError(
                f"{problem} in this shallow clone, so there is no merge base. Fetch every branch with "
                "`git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`."
            )
        raise InputError(f"{problem}. Check the name, or run `git fetch`." if unknown else f"{problem}.")

    def ignores(self, folder: str) -> bool:
        """Whether git sees no file in a folder."""
        return not self._text("ls-files", "--cached", "--others", "--exclude-standard", "--", folder)

    def ignored(self, paths: Sequence[str]) -> set[str]:
        """Those of these paths that git would ignore, whether or not they exist."""
        asking = self.objects.start("--no-literal-pathspecs", "check-ignore", "--no-index", "-z", "--stdin")
        try:
            found = asking.output(b"".join(encode_path(f"./{path}\0") for path in paths))
        except GitError:  # As it does when it finds none.
            return set()
        return {path.removeprefix("./") for path in decode_path(found).split("\0")}

    def commit(self, commit: str | None) -> CommitTree | EntryTree:
        """The files of a commit, by its full id. None is the empty tree before the first."""
        if commit is None:
            return EntryTree(self.objects, {})
        if commit not in self._commits:
            self._commits[commit] = CommitTree(self.objects, commit)
        return self._commits[commit]

    def working_tree(self) -> Tree:
        """The files on disk that git tracks or would add."""
        return WorkingFiles(self.objects).tree()

    def start_staged_changes(self, commits: Sequence[str | None]) -> Callable[[], list[ChangedTree]]:
        """The index, as a change to each of these commits."""
        trees = map(self._tree, commits)
        diffs = [self.objects.start("diff-index", "--cached", *RAW_DIFF, tree, "--") for tree in trees]
        return lambda: [
            with_entries(self.commit(commit), _raw_entries(diff.output()))
            for commit, diff in zip(commits, diffs, strict=True)
        ]

    def start_working_changes(self, commits: Sequence[str | None]) -> Callable[[], list[ChangedTree]]:
        """The working tree, untracked files included, as a change to each of these commits."""
        status = WorkingFiles(self.objects).start_status()
        diffs = {
            commit: self.objects.start(
                "diff-tree", "-r", *RAW_DIFF, self._tree(commit), self._tree(self.head), "--"
            )
            for commit in commits
            if commit != self.head
        }

        def finish() -> list[ChangedTree]:
            uncommitted = status()
            committed = {commit: _raw_entries(diff.output()) for commit, diff in diffs.items()}
            return [
                with_entries(self.commit(commit), committed.get(commit, {}) | uncommitted)
                for commit in commits
            ]

        return finish

    def _tree(self, commit: str | None) -> str:
        return commit or self._text("hash-object", "-t", "tree", "--stdin")

    def _text(self, *args: str) -> str:
        return decode_path(self.objects.start(*args).output()).strip()


def _has_git_folder(folder: str) -> bool:
    """Tells a repository that git refuses, such as another user's, from none at all."""
    ceilings = os.environ.get("GIT_CEILING_DIRECTORIES", "").split(os.pathsep)
    for each in and_above(os.path.realpath(folder)):
        if each and each in ceilings:
            break
        if os.path.isfile(f"{each}/.git") or os.path.isfile(f"{each}/.git/HEAD"):
            return True
    return bool(os.environ.get("GIT_DIR"))


def _merge_heads(git_folder: str) -> list[str]:
    try:
        with open(f"{git_folder}/MERGE_HEAD") as file:
            return file.read().split()
    except FileNotFoundError:
        # The pre-merge-commit hook runs before that file is written. git names the commits in variables.
        return sorted(name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_"))


def _raw_entries(output: bytes) -> Entries:
    entries = {}
    fields = decode_path(output).split("\0")
    for facts, path in zip(fields[:-1:2], fields[1::2], strict=True):
        _, mode, _, object_id, state = facts.split()
        if state == "U":
            raise InputError(f"{path} has a merge conflict. Resolve it and `git add` it.")
        entries[path] = file_entry(mode, object_id)
    return entries
