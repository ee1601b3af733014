"""Writes changes in pairs: one that breaks a rule, and a clean twin with the same frame and size.

The rule, the folder, the form and the amount of other code are drawn before the label, so none can tell it.
The engine judges every change, and a pair is kept only if both have the label that they were meant to have.
"""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple

from driftgate.errors import SourceError
from driftgate.records.documents import Record
from driftgate.rules.breach import Way
from driftgate.rules.rule import Rule
from driftgate.study.generate.codebase import Codebase
from driftgate.study.generate.draft import Draft
from driftgate.study.generate.import_planters import ImportPlanter
from driftgate.study.generate.import_variants import (
    CyclePlanter,
    DependencyPlanter,
    MissingImportPlanter,
    SpecifierPlanter,
    UnresolvedPlanter,
)
from driftgate.study.generate.item import NewItem
from driftgate.study.generate.modules import Module
from driftgate.study.generate.planter import BalancedDraws, Frame, Planter
from driftgate.study.generate.subjects import Subjects
from driftgate.study.generate.text_planters import CodePlanter, FilePlanter, NamePlanter, PatternPlanter
from driftgate.trees.changed import ChangedTree
from driftgate.trees.diff_writer import write_diff

_TRIES_FOR_A_TWIN = 6
_HOSTS_FOR_A_FRAME = 4
_FRAMES_BEFORE_GIVING_UP = 80
# For the changed file, and then for each further file, how many unrelated definitions it gains.
_BULK = ((0,), (0,), (0,), (1,), (1,), (1,), (2,), (3,), (1, 1), (0, 2), (2, 3), (5, 4, 3))
_NEW_FILE_SHARE = 0.25

_PLANTERS: Mapping[Way, type[Planter]] = {
    "import": ImportPlanter,
    "dependency": DependencyPlanter,
    "specifier": SpecifierPlanter,
    "unresolved": UnresolvedPlanter,
    "cycle": CyclePlanter,
    "missing-import": MissingImportPlanter,
    "file": FilePlanter,
    "name": NamePlanter,
    "line": PatternPlanter,
    "code": CodePlanter,
}
_UNPLANTED: Mapping[Way, str] = {
    "none": "no change to a file alters its outcome",
    "imported-name": "twins differ in the module that they import, and cannot yet differ in a name alone",
    "unused-file": "a clean twin must also import its new file, so size alone would give the label away",
}


class _Shape(NamedTuple):
    frame: Frame
    in_new_file: bool
    fillers: Sequence[Sequence[str]]
    others: Sequence[Module]
    """The further files that gain fillers."""


class Twins:
    def __init__(
        self, codebase: Codebase, random: Random, among: Container[str | None] | None = None
    ) -> None:
        """`among` limits the files in which a rule is broken."""
        self._codebase = codebase
        self._random = random
        self._draws = BalancedDraws(random)
        subjects = Subjects(codebase)
        candidates = [
            each
            for each in codebase.editable
            if codebase.is_scanned(each.path) and (among is None or each.path in among)
        ]
        self._patches: set[bytes] = set()
        self._pairs = Counter[str]()
        self._all_planters = {
            rule: _PLANTERS[_way(rule)](codebase, subjects, rule, random, self._draws, candidates)
            for rule in codebase.rules.rules
            if _way(rule) in _PLANTERS and rule.level == "block"
        }
        self.planters = [each for each in self._all_planters.values() if each.hosts]
        self._open = list(self.planters)

    def pairs(self) -> Iterator[list[NewItem]]:
        """The rules take turns, until none gives anything new."""
        while self._open:
            # A rule with several keys has several planters, but only one turn.
            for rule_id in dict.fromkeys(each.rule.id for each in self._open):
                own = [each for each in self._open if each.rule.id == rule_id]
                planter = own[self._pairs[rule_id] % len(own)]
                if pair := self._find_pair(planter):
                    self._pairs[rule_id] += 1
                    yield pair
                else:
                    self._open.remove(planter)

    def unbroken_rules(self) -> dict[str, str]:
        """Why, for each exact rule that could not be broken. A rule whose turn never came is tried now."""
        reasons = {}
        for rule in self._codebase.rules.rules:
            own = [each for each in self.planters if each.rule.id == rule.id]
            untried = (each for each in own if each in self._open)
            if self._pairs[rule.id] or any(map(self._find_pair, untried)):
                continue
            if rule.level != "block":
                reasons[rule.id] = "it only warns, and a label says whether a change is blocked"
            elif _way(rule) in _UNPLANTED:
                reasons[rule.id] = _UNPLANTED[_way(rule)]
            elif own:
                reasons[rule.id] = "no change was found that breaks it and has a clean twin"
            elif any(rule.files.governs(each.path) for each in self._codebase.editable):
                reasons[rule.id] = self._all_planters[rule].obstacle
            else:
                reasons[rule.id] = "it governs no source file that can be edited"
        return reasons

    def plant(
        self, planter: Planter, frame: Frame, host: Module, is_drift: bool
    ) -> tuple[Draft, ChangedTree] | None:
        """The least change to `host` that has this label."""
        return self._write(planter, _Shape(frame, False, [()], ()), host, is_drift)

    def _find_pair(self, planter: Planter) -> list[NewItem] | None:
        """Some rules leave room for hardly any near-miss, so plain twins are tried before giving up."""
        attempts = (
            self._pair(planter, plain) for plain in (False, True) for _ in range(_FRAMES_BEFORE_GIVING_UP)
        )
        return next(filter(None, attempts), None)

    def _pair(self, planter: Planter, plain: bool) -> list[NewItem] | None:
        random = self._random
        host = random.choice(planter.hosts)
        frame = planter.frame(host)._replace(decoy="plain-change") if plain else planter.frame(host)
        bulk = self._draws.draw(_BULK, _BULK)
        fillers = [random.sample(host.language.fillers, count) for count in bulk]
        peers = [
            each for each in random.choices(planter.hosts, k=_HOSTS_FOR_A_FRAME) if each.syntax == host.syntax
        ]
        for attempt, anchor in enumerate(each for each in (host, *peers) if each.language is host.language):
            if attempt == 2 and frame.decoy in ("similar-name", "allowed-elsewhere"):
                # Not every rule leaves room for these, and the form should not be lost for that.
                frame = planter.with_mention(frame)
            in_new_file = planter.needs_new_file or random.random() < _NEW_FILE_SHARE
            others = random.choices(planter.neighbours(anchor), k=len(bulk) - 1)
            shape = _Shape(frame, in_new_file, fillers, others)
            first_label = random.random() < 0.5
            first = self._twin(planter, shape, anchor, first_label)
            if first and (second := self._twin(planter, shape, anchor, not first_label)):
                self._patches.update((first.patch, second.patch))
                return [first, second]
        return None

    def _twin(self, planter: Planter, shape: _Shape, anchor: Module, is_drift: bool) -> NewItem | None:
        for _ in range(_TRIES_FOR_A_TWIN):
            host = self._random.choice(planter.neighbours(anchor))
            if not (written := self._write(planter, shape, host, is_drift)):
                continue
            draft, changed = written
            if (patch := write_diff(changed)) not in self._patches:
                family, details = describe(planter, shape.frame, is_drift)
                details["pair"] = self._pairs.total() + 1
                return NewItem(patch, is_drift, family, details, draft.subject_words())
        return None

    def _write(
        self, planter: Planter, shape: _Shape, host: Module, is_drift: bool
    ) -> tuple[Draft, ChangedTree] | None:
        codebase, draft = self._codebase, Draft(self._random)
        if shape.in_new_file:
            host = host.new_beside(draft.fresh_stem(host))
            if host.path in codebase.tree.paths():
                return None
        if not planter.write(draft, shape.frame, host, is_drift):
            return None
        for module, templates in zip((host, *shape.others), shape.fillers, strict=True):
            for template in templates:
                draft.add_filler(module, template)
        changed = ChangedTree.of(codebase.tree, draft.files())
        try:
            # Whoever rejects a change that the engine itself doubts has made no mistake.
            broken = codebase.rules_broken_by(changed, or_doubted=not is_drift)
        except SourceError:
            return None
        has_label = planter.rule.id in broken if is_drift else not broken
        return (draft, changed) if has_label else None


def _way(rule: Rule) -> Way:
    """It is the same for every file."""
    return rule.breach("").way


def describe(planter: Planter, frame: Frame, is_drift: bool) -> tuple[str, Record]:
    """A change's family, and the rest of its manifest entry."""
    details = {
        "nearMiss": not is_drift and frame.decoy != "plain-change",
        "targets": [planter.rule.id] if is_drift else [],
        "form": frame.form,
        **{key: value for key, value in frame.details.items() if is_drift or key != "commentOnly"},
    }
    return frame.family if is_drift else frame.decoy, details
