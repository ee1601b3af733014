"""The languages whose imports driftgate reads."""

from collections.abc import Iterable

from driftgate.languages.imports import Import
from driftgate.languages.language import Language
from driftgate.languages.python import PYTHON_SUFFIXES, Python
from driftgate.languages.script import Script
from driftgate.languages.script.specifiers import DECLARATIONS, SCRIPT_SUFFIXES
from driftgate.trees.paths import folder_of

__all__ = [
    "DECLARATIONS",
    "LANGUAGES",
    "PYTHON_SUFFIXES",
    "SCRIPT_SUFFIXES",
    "SOURCE_SUFFIXES",
    "UNREAD_SUFFIXES",
    "Import",
    "is_index",
    "language_of",
    "why_untied",
]

LANGUAGES: tuple[Language, ...] = (Script(), Python())
SOURCE_SUFFIXES = tuple(suffix for language in LANGUAGES for suffix in language.suffixes)
_OTHER_LANGUAGES = (
    *(".c", ".cc", ".cpp", ".cs", ".clj", ".cljs", ".coffee", ".dart", ".elm", ".erl", ".ex", ".fs"),
    *(".gjs", ".go", ".groovy", ".gts", ".hs", ".java", ".kt", ".lua", ".marko", ".php", ".pyx", ".rb"),
    *(".res", ".rs", ".scala", ".swift", ".zig"),
)
UNREAD_SUFFIXES = tuple(suffix for suffix in _OTHER_LANGUAGES if suffix not in SOURCE_SUFFIXES)
"""The endings of source files that have imports which driftgate cannot read."""


def language_of(path: str) -> Language | None:
    """The language of a source file, by the ending of its name."""
    for language in LANGUAGES:
        if path.endswith(language.suffixes):
            return language
    return None


def is_index(path: str) -> bool:
    """Whether a file is imported by the name of its folder."""
    language = language_of(path)
    return bool(language and language.module_of(path) == folder_of(path))


def why_untied(package: str, governed: Iterable[str]) -> str:
    """Why a name in `forbid_packages` cannot be tied to any import in these files. Empty if it can."""
    doubts = [language.doubt_about(package) for language in set(map(language_of, governed)) if language]
    return min(doubts, default="")
