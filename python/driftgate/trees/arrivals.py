"""Tells the commits that were made in a repository from those that a pull, merge or checkout brought in."""

from collections.abc import Sequence
from contextlib import suppress

from driftgate.trees.git import GitError
from driftgate.trees.paths import decode_path
from driftgate.trees.repository import Repository

_MOST_REFLOG_ENTRIES = 2000


def branch_tips(repository: Repository) -> list[str]:
    """What every branch, remote branch and tag points to."""
    return sorted(set(_lines(repository, "rev-parse", "--branches", "--remotes", "--tags")))


def arrived_commits(repository: Repository, start: str | None, tips: Sequence[str]) -> list[str]:
    """The newest commits, other than `start`, that the working tree builds on and that were not made here.

    Those are the ones that existed when HEAD was at `start` and the branches at `tips`, or were fetched.
    """
    heads = [each for each in (repository.head, *repository.merging) if each and each != start]
    if not heads:
        return []
    known = filter(None, (start, *tips, *_fetched(repository)))
    revisions = "".join(f"{each}\n" for each in (*heads, *(f"^{each}" for each in known)))
    listed = _lines(repository, "rev-list", "--ignore-missing", "--boundary", "--stdin", input=revisions)
    arrived = {each[1:] for each in listed if each.startswith("-")} | set(heads).difference(listed)
    if len(arrived) > 1:
        arrived = set(_lines(repository, "merge-base", "--independent", *arrived))
    return sorted(each for each in arrived if each != start)


def common_ancestor(repository: Repository, commits: Sequence[str]) -> str | None:
    """The newest commit that all of these build on, if there is one."""
    with suppress(GitError):
        return _lines(repository, "merge-base", "--octopus", *commits)[0]
    return None


def _fetched(repository: Repository) -> list[str]:
    """A push moves a remote branch too. Only its reflog tells that from a fetch."""
    log = ("log", "--walk-reflogs", "--all", "--no-show-signature", "--format=%H %gD %gs")
    fetched, made_here = set(), set()
    for line in _lines(repository, *log, f"--max-count={_MOST_REFLOG_ENTRIES}"):
        commit, ref, action, *_ = *line.replace(":", " ").split(), ""
        if action == "fetch" or (action == "pull" and ref.startswith("refs/remotes/")):
            fetched.add(commit)
        elif action in ("commit", "cherry-pick", "revert") or ": Merge made by " in line:
            made_here.add(commit)
    return sorted(fetched - made_here)


def _lines(repository: Repository, *arguments: str, input: str = "") -> list[str]:
    return decode_path(repository.objects.start(*arguments).output(input.encode())).splitlines()
