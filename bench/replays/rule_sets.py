"""The rules under which a clone's history is replayed."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from driftgate.check.proposing.inference import rule_file_of
from driftgate.check.proposing.proposal import propose
from driftgate.check.rule_files import RULE_FILE, RuleFile
from driftgate.trees.git import git
from driftgate.trees.repository import Repository

KINDS = ("earlier", "today", "own")


class Trial(NamedTuple):
    kind: str
    rules: RuleFile
    commits: int
    """How many of the latest commits to replay."""


def trials(clone: Path, own: Path | None, kinds: list[str], most: int) -> Iterator[Trial]:
    """In a short history, the earlier rules are inferred halfway, since the first commit has little code."""
    history = git("rev-list", "--first-parent", "HEAD", cwd=clone).decode().split()
    if "earlier" in kinds:
        back = most if len(history) > 1.5 * most else min(most, len(history) // 2)
        yield Trial("earlier", _inferred(clone, history[back]), back)
    if "today" in kinds:
        yield Trial("today", _inferred(clone, history[0]), most)
    if "own" in kinds and own:
        yield Trial("own", RuleFile(RULE_FILE, own.read_bytes(), "disk"), most)


def _inferred(clone: Path, commit: str) -> RuleFile:
    """What `init` infers at a commit, from that commit and its past alone."""
    with Repository(str(clone), "", commit) as repository:
        return rule_file_of(propose(repository.commit(commit), "", repository).tables, "")
