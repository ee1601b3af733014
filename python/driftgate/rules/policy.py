"""What one group of files may import. Every rule that draws a boundary comes down to these."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from driftgate.languages import is_index
from driftgate.languages.target import Target, Targets
from driftgate.memo import Memo
from driftgate.rules.modules import Modules
from driftgate.trees.paths import folder_of, name_of

SPECIAL, FREE, DOUBTFUL, FORBIDDEN = -1, 0, 1, 2
"""A special target breaks no rule itself, yet a chain does not simply go on through it."""


class Barrier(NamedTuple):
    """Things that must not be imported."""

    modules: Modules
    reason: str = ""
    """A clause on the target, such as "which is in a higher layer"."""


class Offence(NamedTuple):
    target: Target
    barrier: Barrier
    is_sure: bool


class Policy:
    def __init__(self, barriers: Sequence[Barrier], allowed: Modules) -> None:
        """`allowed` are the exceptions. A chain of imports ends at one."""
        self.barriers = barriers
        self.allowed = allowed
        self.standing = Memo(self._standing)
        """For each target, whether it is free, forbidden, doubtful or special."""

    def suspect(self, targets: Targets) -> list[Target]:
        """Those that are forbidden or doubtful."""
        standing = self.standing
        return [target for target in targets if standing[target] > FREE]

    def offences(self, targets: Targets) -> Iterator[Offence]:
        """Those among one import's targets. Guesses offend surely only if all of them do."""
        suspect = self.suspect(targets)
        if not suspect:
            return
        if any(target.kind == "missing" and self._is_listed(target) for target in targets):
            suspect = [target for target in suspect if target.kind != "missing"]
        is_any_guess = all(self.standing[target] == FORBIDDEN for target in targets if target.is_guess)
        sure = [
            each
            for each in suspect
            if self.standing[each] == FORBIDDEN and (is_any_guess or not each.is_guess)
        ]
        if any(target.kind == "missing" and not _folder_of_index(target) for target in targets):
            sure = [each for each in sure if not self._is_only_a_wildcards_folder(each)]
        # Each file or package that it names counts. The other targets are attempts to spell one thing.
        named = [each for each in sure if each.kind in ("module", "asset", "package") and not each.is_guess]
        for target in named or sure[:1] or suspect[:1]:
            barriers = (each for each in self.barriers if each.modules.may_cover(target))
            yield Offence(target, next(barriers), bool(sure))

    def _is_only_a_wildcards_folder(self, target: Target) -> bool:
        """A missing `a/b` may be a file. That it fits `a/*/**` as a folder shows nothing; `a/b/**` does."""
        name = name_of(_folder_of_index(target)) if target.kind == "missing" else ""
        patterns = (pattern for barrier in self.barriers for pattern in barrier.modules.paths.patterns)
        return bool(name) and not any(name in pattern for pattern in patterns)

    def _is_listed(self, target: Target) -> bool:
        """Whether the rule names this spelling of a missing file as one that may be imported."""
        lists = (globs for barrier in self.barriers for globs in barrier.modules.unless)
        is_spared = self.standing[target] == FREE and any(globs.matches(target.name) for globs in lists)
        return is_spared or self.allowed.covers(target)

    def _standing(self, target: Target) -> int:
        if self.allowed and self.allowed.covers(target):
            return SPECIAL
        if any(barrier.modules.covers(target) for barrier in self.barriers):
            may_be_allowed = target.kind.endswith("prefix") and self.allowed.may_cover(target)
            return DOUBTFUL if may_be_allowed else FORBIDDEN
        if target.kind in ("unresolved", "path-prefix", "package-prefix"):
            return (
                DOUBTFUL if any(barrier.modules.may_cover(target) for barrier in self.barriers) else SPECIAL
            )
        return SPECIAL if target.is_guess else FREE


def _folder_of_index(target: Target) -> str:
    """The folder that a file stands for, if it is an index file."""
    return folder_of(target.name) if is_index(target.name) else ""
