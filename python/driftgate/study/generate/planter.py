"""A planter writes a change that breaks one rule, or a twin of it that does not."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from types import MappingProxyType
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar

from driftgate.rules.rule import Rule
from driftgate.study.generate.codebase import Codebase
from driftgate.study.generate.draft import Draft
from driftgate.study.generate.modules import Module
from driftgate.study.generate.subjects import Subjects

T = TypeVar("T")

Decoy = Literal[
    "plain-change", "similar-name", "mention-in-comment", "mention-in-string", "allowed-elsewhere"
]
"""Where a clean change names what is forbidden; also its family. Its twin names what is allowed there."""


class Frame(NamedTuple):
    """What two twins have in common. It is drawn without regard to the label."""

    family: str
    """Of the twin that breaks the rule."""
    form: str
    decoy: Decoy = "plain-change"
    variant: int = 0
    """Picks among equivalent templates."""
    details: Mapping[str, Any] = MappingProxyType({})
    """Further choices, which the manifest records."""


class BalancedDraws:
    """Draws in which every choice comes once before any comes twice, so that a small study has them all."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self._left: dict[object, list[Any]] = defaultdict(list)

    def draw(self, key: object, choices: Sequence[T]) -> T:
        left: list[T] = self._left[key]
        if not left:
            left += self._random.sample(choices, len(choices))
        return left.pop()


@dataclass(eq=False)
class Planter:
    """The base of the planters. There is one for each way in which a rule can be broken."""

    codebase: Codebase
    subjects: Subjects
    rule: Rule
    random: Random
    draws: BalancedDraws
    candidates: Sequence[Module]
    """The files that a change may edit."""

    needs_new_file: ClassVar[bool] = False
    obstacle: ClassVar[str] = "it forbids no package, script or Python module that its files could import"
    """Why it has no hosts, though the rule governs some candidates."""

    @cached_property
    def hosts(self) -> Sequence[Module]:
        """The files where a change may break the rule, or beside which a new file may."""
        return [each for each in self.candidates if self.rule.checked.governs(each.path) and self.suits(each)]

    def suits(self, host: Module) -> bool:
        """Whether a file that the rule checks can be made to break it."""
        return True

    def frame(self, host: Module) -> Frame:
        raise NotImplementedError

    def write(self, draft: Draft, frame: Frame, host: Module, is_drift: bool) -> bool:
        """Whether it could be written. Whether it has the label is for the engine to say."""
        raise NotImplementedError

    def with_mention(self, frame: Frame) -> Frame:
        """The frame with the near-miss that needs nothing from the repository."""
        return frame._replace(decoy="mention-in-comment")

    def neighbours(self, host: Module) -> list[Module]:
        return self._by_folder[host.folder, host.suffix]

    @cached_property
    def _by_folder(self) -> dict[tuple[str, str], list[Module]]:
        folders = defaultdict(list)
        for host in self.hosts:
            folders[host.folder, host.suffix].append(host)
        return folders
