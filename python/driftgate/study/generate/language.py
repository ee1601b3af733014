"""What the generator must know about a language in order to write code in it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from driftgate.languages.imports import Import

Syntax = Literal["modules", "types", "commonjs", "require", "jsdoc"]
"""What a file may hold: `import` statements, type annotations, `exports`, `require` or JSDoc's imports."""
Spelling = Literal["usual", "alias", "relative", "detour"]
"""Scripts are usually relative, and may use an alias or a detour. Python is usually absolute."""


class Exports(NamedTuple):
    values: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    """Only those that need no type arguments."""
    has_default: bool = False


class Form(NamedTuple):
    """One way to write an import.

    The templates may name `$spec`, its `$parent` and `$leaf`, an exported `$value` or `$Type`, a `$noun`,
    a `$number`, and unused identifiers: `$local`, `$Class`, `$function` and `$to_VERB`.
    """

    name: str
    family: str
    head: str = ""
    """Goes among the file's imports."""
    body: str = ""
    """Goes at the end of the file."""
    value: str = ""
    """An expression that the import makes available, for one of the language's uses."""
    type: str = ""
    """Likewise, a type."""
    needs: tuple[Syntax, ...] = ()

    @property
    def templates(self) -> str:
        return " ".join((self.head, self.body, self.value, self.type))

    @property
    def takes_a_name(self) -> bool:
        return "$value" in self.templates or "$Type" in self.templates


class Habits(NamedTuple):
    """What a repository's settings say of how its imports are spelled."""

    whole_aliases: Sequence[str]
    alias_prefixes: Sequence[str]
    writes_suffixes: bool


@dataclass(frozen=True, eq=False)
class Language:
    suffixes: tuple[str, ...]
    unwritten_suffixes: tuple[str, ...]
    """Those of its files that hold no code."""
    index_stem: str
    stem_separator: str
    """What joins the words of a file's name."""
    last_step: re.Pattern[str]
    """Splits a specifier into its parent and its leaf."""
    has_default_exports: bool
    directives: tuple[str, ...]
    """Specifiers that import nothing, and that must come first."""
    common_packages: tuple[str, ...]
    """Well-known ones, which a project may not have declared."""
    spellings: tuple[Spelling, ...]
    """Each as often as it should be drawn."""
    can_respell: Callable[[Form], bool]
    """Whether a form takes any but the usual spelling."""
    guess_specifiers: Callable[[str, str, Spelling, Habits], Iterator[str]]
    """From an importer's folder and a target's path, likeliest first."""
    as_import: Callable[[str], Import]
    """An import of a whole module, for the resolver."""
    is_package_name: Callable[[str], bool]
    forms: Sequence[Form]
    plain: Sequence[Form]
    """Forms of one line that any file can hold, best first."""
    value_uses: Sequence[str]
    type_uses: Sequence[str]
    fillers: Sequence[str]
    """Code that imports nothing, to vary a change's size."""
    comments: Sequence[str]
    """Ways to mention `$text` in a comment."""
    strings: Sequence[str]
    """Ways to mention `$text` in a string."""
    statement: str
    """Puts `$expression` on a line of its own."""
    idioms: Sequence[tuple[str, str]]
    """Code that projects often ban by a pattern, each with code of the same shape that they allow."""
    neutral_expressions: Sequence[str]
    builtins: Mapping[str, Exports]
    gap: str
    """What separates two definitions."""
    syntax_of: Callable[[str, str], frozenset[Syntax]]
    """From a file's path and text."""
    exports_of: Callable[[str], Exports]
    imported_names: Callable[[str], Iterator[tuple[str, Exports]]]
    """The specifiers in a file, each with the names taken from it: all that is known of a package."""
    identifier: Callable[[Sequence[str]], str]
    """Joins words into a function's name."""
    adapt: Callable[[str, str, frozenset[Syntax]], str]
    """Fits new code to the text and syntax of the file that takes it."""
    use_expression: Callable[[str, str], tuple[str, str]]
    """From an expression and a word to complete it with: the whole expression, and the import it needs."""
