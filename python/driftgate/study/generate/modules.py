"""A source file as the generator sees it: somewhere to write, and something to import."""

import posixpath
from collections.abc import Callable, Sequence
from functools import cached_property

from driftgate.languages import Import
from driftgate.study.generate.language import Exports, Language, Syntax
from driftgate.study.generate.leakage import words_in
from driftgate.study.generate.python import PYTHON
from driftgate.study.generate.script import SCRIPT

_LANGUAGES = (SCRIPT, PYTHON)
_LONGEST_LINE = 500
_LONGEST_FILE = 300_000


def language_of(path: str) -> Language | None:
    """How to write in a file, if the generator can."""
    found = (each for each in _LANGUAGES if path.endswith(each.suffixes))
    return next((each for each in found if not path.endswith(each.unwritten_suffixes)), None)


class Module:
    def __init__(
        self, path: str, language: Language, text: str, scan: Callable[[str], Sequence[Import]]
    ) -> None:
        self.path = path
        self.language = language
        self.text = text
        self._scan = scan
        self.folder, name = posixpath.split(path)
        self.stem, self.suffix = posixpath.splitext(name)
        self.neighbour = self
        """Itself, or for a file that is not there yet, one in the same folder whose habits it takes."""

    def new_at(self, path: str) -> "Module":
        new = Module(path, self.language, "", lambda path: ())
        new.neighbour = self
        return new

    def new_beside(self, stem: str) -> "Module":
        return self.new_at(posixpath.join(self.folder, stem + self.suffix))

    @cached_property
    def imports(self) -> Sequence[Import]:
        return self._scan(self.path)

    @property
    def is_new(self) -> bool:
        return self.neighbour is not self

    @property
    def is_index(self) -> bool:
        return self.stem == self.language.index_stem

    @cached_property
    def is_editable(self) -> bool:
        """Generated and minified files are no place for a believable change."""
        return len(self.text) <= _LONGEST_FILE and max(map(len, self.lines)) <= _LONGEST_LINE

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def words(self) -> frozenset[str]:
        return words_in(self.text)

    @cached_property
    def exports(self) -> Exports:
        return self.language.exports_of(self.text)

    @cached_property
    def syntax(self) -> frozenset[Syntax]:
        return self.language.syntax_of(self.path, self.neighbour.text)

    @cached_property
    def import_lines(self) -> list[int]:
        """The indexes of the lines before which another import may go."""
        starts = {each.line - 1 for each in self.imports if each.specifier not in self.language.directives}
        return sorted(
            index
            for index in starts
            if index < len(self.lines) and self.lines[index].startswith(("import ", "from "))
        )
