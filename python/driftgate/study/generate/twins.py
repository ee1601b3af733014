"""Writes changes in pairs: one that breaks a rule, and a clean twin with the same frame and size.

The rule, the folder, the form and the amount of other code are drawn before the label, so none can tell it.
The engine judges every change, and a pair is kept only if both have the label that they were meant to have.
"""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from random import Random
from typing import NamedTuple

from driftgate.compat.bce.constraints import FixedConstraint
from driftgate.errors import SourceError
from driftgate.records.documents import Record
from driftgate.rules.kinds.files import ForbiddenFiles
from driftgate.rules.kinds.patterns import ForbiddenPattern
from driftgate.rules.kinds.required import RequiredImports
from driftgate.rules.rule import Rule
from driftgate.study.generate.draft import Draft
from driftgate.study.generate.import_openings import ImportOpening
from driftgate.study.generate.item import NewItem
from driftgate.study.generate.modules import Module
from driftgate.study.generate.opening import Decks, Frame, Opening
from driftgate.study.generate.repository import Repository
from driftgate.study.generate.subjects import Subjects
from driftgate.study.generate.text_openings import FileOpening, PatternOpening
from driftgate.trees.changed import ChangedTree
from driftgate.trees.diff import write_diff

_TRIES_FOR_A_TWIN = 6
_HOSTS_FOR_A_FRAME = 4
_FRAMES_BEFORE_GIVING_UP = 80
# For the changed file, and then for each further file, how many unrelated definitions it gains.
_BULK = ((0,), (0,), (0,), (1,), (1,), (1,), (2,), (3,), (1, 1), (0, 2), (2, 3), (5, 4, 3))
_NEW_FILE_SHARE = 0.25


class _Shape(NamedTuple):
    frame: Frame
    in_new_file: bool
    fillers: Sequence[Sequence[str]]
    others: Sequence[Module]
    """The further files that gain fillers."""


class Twins:
    def __init__(
        self, repository: Repository, random: Random, among: Container[str | None] | None = None
    ) -> None:
        """`among` limits the files in which a rule is broken."""
        self._repository = repository
        self._random = random
        self._decks = Decks(random)
        self._subjects = Subjects(repository)
        self._hosts = [
            each
            for each in repository.editable
            if repository.is_scanned(each.path) and (among is None or each.path in among)
        ]
        self._patches: set[bytes] = set()
        self._pairs = Counter[str]()
        self.openings = [each for rule in repository.rules.rules if (each := self._opening(rule)).hosts]
        self._open = list(self.openings)

    def pairs(self) -> Iterator[list[NewItem]]:
        """The rules take turns, until none gives anything new."""
        while self._open:
            # A rule with several keys has several openings, but only one turn.
            for rule_id in dict.fromkeys(each.rule_id for each in self._open):
                own = [each for each in self._open if each.rule_id == rule_id]
                opening = own[self._pairs[rule_id] % len(own)]
                if pair := self._find_pair(opening):
                    self._pairs[rule_id] += 1
                    yield pair
                else:
                    self._open.remove(opening)

    def unbroken_rules(self) -> dict[str, str]:
        """Why, for each exact rule that could not be broken. A rule whose turn never came is tried now."""
        reasons = {}
        for rule in self._repository.rules.rules:
            own = [each for each in self.openings if each.rule_id == rule.id]
            untried = (each for each in own if each in self._open)
            if self._pairs[rule.id] or any(map(self._find_pair, untried)):
                continue
            if isinstance(rule, FixedConstraint):
                reasons[rule.id] = "no change to a file alters its outcome"
            elif own:
                reasons[rule.id] = "no change was found that breaks it and has a clean twin"
            elif any(rule.files.governs(each.path) for each in self._repository.editable):
                reasons[rule.id] = "nothing that its files could import is forbidden to them"
            else:
                reasons[rule.id] = "it governs no source file that can be edited"
        return reasons

    def plant(
        self, opening: Opening, frame: Frame, host: Module, is_drift: bool
    ) -> tuple[Draft, ChangedTree] | None:
        """The least change to `host` that has this label."""
        return self._write(opening, _Shape(frame, False, [()], ()), host, is_drift)

    def _opening(self, rule: Rule) -> Opening:
        common = (self._repository, rule.id, self._random, self._decks)
        governed = [each for each in self._hosts if rule.files.governs(each.path)]
        match rule:
            case FixedConstraint():
                return Opening(*common)
            case ForbiddenPattern():
                return PatternOpening(*common, governed, rule=rule)
            case ForbiddenFiles():
                return FileOpening(*common, self._hosts, rule=rule)
        opening = ImportOpening(*common, rule=rule, subjects=self._subjects)
        opening.hosts = list(filter(opening.routes, governed))
        opening.needs_new_file = isinstance(rule, RequiredImports)
        return opening

    def _find_pair(self, opening: Opening) -> list[NewItem] | None:
        """Some rules leave room for hardly any near-miss, so plain twins are tried before giving up."""
        attempts = (
            self._pair(opening, plain) for plain in (False, True) for _ in range(_FRAMES_BEFORE_GIVING_UP)
        )
        return next(filter(None, attempts), None)

    def _pair(self, opening: Opening, plain: bool) -> list[NewItem] | None:
        random = self._random
        host = random.choice(opening.hosts)
        frame = opening.frame(host)._replace(decoy="plain-change") if plain else opening.frame(host)
        bulk = self._decks.deal(_BULK, _BULK)
        fillers = [random.sample(host.language.fillers, count) for count in bulk]
        peers = [
            each for each in random.choices(opening.hosts, k=_HOSTS_FOR_A_FRAME) if each.syntax == host.syntax
        ]
        for attempt, anchor in enumerate(each for each in (host, *peers) if each.language is host.language):
            if attempt == 2 and frame.decoy in ("similar-name", "allowed-elsewhere"):
                # Not every rule leaves room for these, and the form should not be lost for that.
                frame = opening.with_mention(frame)
            in_new_file = opening.needs_new_file or random.random() < _NEW_FILE_SHARE
            others = random.choices(opening.neighbours(anchor), k=len(bulk) - 1)
            shape = _Shape(frame, in_new_file, fillers, others)
            first_label = random.random() < 0.5
            first = self._twin(opening, shape, anchor, first_label)
            if first and (second := self._twin(opening, shape, anchor, not first_label)):
                self._patches.update((first.patch, second.patch))
                return [first, second]
        return None

    def _twin(self, opening: Opening, shape: _Shape, anchor: Module, is_drift: bool) -> NewItem | None:
        for _ in range(_TRIES_FOR_A_TWIN):
            host = self._random.choice(opening.neighbours(anchor))
            if not (written := self._write(opening, shape, host, is_drift)):
                continue
            draft, changed = written
            if (patch := write_diff(changed)) not in self._patches:
                family, details = describe(opening, shape.frame, is_drift)
                details["pair"] = self._pairs.total() + 1
                return NewItem(patch, is_drift, family, details, draft.subject_words())
        return None

    def _write(
        self, opening: Opening, shape: _Shape, host: Module, is_drift: bool
    ) -> tuple[Draft, ChangedTree] | None:
        repository, draft = self._repository, Draft(self._random)
        if shape.in_new_file:
            host = host.new_beside(draft.fresh_stem(host))
            if host.path in repository.tree.paths():
                return None
        if not opening.write(draft, shape.frame, host, is_drift):
            return None
        for module, templates in zip((host, *shape.others), shape.fillers, strict=True):
            for template in templates:
                draft.add_filler(module, template)
        changed = ChangedTree.of(repository.tree, draft.files())
        try:
            broken = repository.rules_broken_by(changed)
        except SourceError:
            return None
        has_label = opening.rule_id in broken if is_drift else not broken
        return (draft, changed) if has_label else None


def describe(opening: Opening, frame: Frame, is_drift: bool) -> tuple[str, Record]:
    """A change's family, and the rest of its manifest entry."""
    details = {
        "nearMiss": not is_drift and frame.decoy != "plain-change",
        "targets": [opening.rule_id] if is_drift else [],
        "form": frame.form,
        **{key: value for key, value in frame.details.items() if is_drift or key != "commentOnly"},
    }
    return frame.family if is_drift else frame.decoy, details
