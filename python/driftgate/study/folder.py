"""A study, read from its folder or from an archive of it."""

from functools import cached_property
from pathlib import Path

from driftgate.errors import InputError, Mismatch, abridged
from driftgate.gates.kinds import design_of
from driftgate.records.chain import Chain
from driftgate.records.documents import Record
from driftgate.runs.journal import JOURNAL, read_journal
from driftgate.scoring.design import Design
from driftgate.study.corpus import Corpus
from driftgate.study.files import StudyFiles
from driftgate.study.layout import LABELS, REGISTRATION, REGISTRATION_LOG
from driftgate.study.registration.document import parse_registration
from driftgate.study.registration.pinning import pin_mismatches
from driftgate.study.registration.terms import Terms, read_log, read_terms
from driftgate.suite.layout import SETTINGS
from driftgate.trees.folder import FolderTree
from driftgate.trees.tree import Tree


class Study:
    def __init__(self, tree: Tree, path: Path) -> None:
        self.path = path
        self._files = tree
        self.tree = StudyFiles(tree)
        self.corpus = Corpus(self.tree)
        self._is_verified = False

    @classmethod
    def open(cls, path: Path) -> "Study":
        if (path / SETTINGS).exists() and not (path / REGISTRATION).exists():
            raise InputError(f"{path} is a suite, not a study. Use `driftgate suite`.")
        if not any((path / name).exists() for name in (REGISTRATION, REGISTRATION_LOG)):
            raise InputError(f"{path} is not a study: it has no {REGISTRATION}. `driftgate new` makes one.")
        return cls(FolderTree(path), path)

    @cached_property
    def _log(self) -> Chain:
        return read_log(self.tree)

    @property
    def is_registered(self) -> bool:
        return bool(self._log.entries)

    @cached_property
    def terms(self) -> Terms:
        if self.is_registered:
            return read_terms(self.tree, self._log)
        if JOURNAL in self.tree.paths():
            raise Mismatch(f"{REGISTRATION_LOG}: missing, although the study has a journal")
        raise InputError(f"{self.path} is not registered yet. Run `driftgate register {self.path}`.")

    @cached_property
    def registration(self) -> Record:
        """As amended; or the draft, before the study is registered."""
        if self.is_registered:
            return self.terms.current.registration
        return parse_registration(self.tree.require(REGISTRATION), REGISTRATION)

    @cached_property
    def design(self) -> Design:
        return design_of(self.registration)

    @property
    def labels(self) -> Record:
        return self.tree.record("labels", LABELS)

    @cached_property
    def journal(self) -> Chain:
        return read_journal(self._files)

    def verify(self) -> None:
        """Raises Mismatch, naming the files, unless the study is exactly what was registered."""
        if self._is_verified:
            return
        problems = list(pin_mismatches(self.tree, self.terms.versions[0].registration.get("files", {})))
        if shown := abridged(problems, ", which `driftgate audit` lists"):
            raise Mismatch("\n  ".join(["The study is not what was registered:", *shown]))
        self._is_verified = True
