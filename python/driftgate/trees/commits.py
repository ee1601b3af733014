"""A repository's history, as changes."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from driftgate.trees.git_trees import Entries, file_entry
from driftgate.trees.paths import decode_path
from driftgate.trees.repository import RAW_DIFF, Repository

_BATCH = 500


class Commit(NamedTuple):
    id: str
    parent: str
    subject: str
    entries: Entries
    """The files that differ from the parent's."""


def read_commits(repository: Repository, *, with_merges: bool, most: int | None = None) -> Iterator[Commit]:
    """The commits up to HEAD, newest first. One with no parent here has no change, and is left out.

    `with_merges` follows the branch itself, where a merge is one change. Without it, the commits that
    were merged come instead.
    """
    order = "--first-parent" if with_merges else "--no-merges"
    for skipped in count(0, _BATCH):
        wanted = _BATCH if most is None else min(_BATCH, most - skipped)
        if repository.head is None or wanted <= 0:
            return
        span = (f"--skip={skipped}", f"--max-count={wanted}", repository.head, "--")
        listing = repository.objects.start(
            "rev-list", order, "--encoding=UTF-8", "--format=%x00%P%x00%s%x00", *span
        )
        fields = listing.output().decode(errors="replace").split("\0")
        commits = [
            Commit(header.split()[1], parents.split()[0], subject, {})
            for header, parents, subject in zip(fields[:-1:3], fields[1::3], fields[2::3], strict=True)
            if parents
        ]
        _read_entries(repository, commits)
        yield from commits
        if len(fields) // 3 < wanted:
            return


def _read_entries(repository: Repository, commits: list[Commit]) -> None:
    """One process compares them all. It prints a commit's id, then two fields for each of its files."""
    pairs = "".join(f"{commit.id} {commit.parent}\n" for commit in commits)
    output = repository.objects.start("diff-tree", "--stdin", "-r", *RAW_DIFF).output(pairs.encode())
    by_id = {commit.id: commit.entries for commit in commits}
    entries: Entries = {}
    fields = iter(decode_path(output).split("\0")[:-1])
    for field in fields:
        if field.startswith(":"):
            _, mode, _, object_id, _ = field.split()
            entries[next(fields)] = file_entry(mode, object_id)
        else:
            entries = by_id[field]
