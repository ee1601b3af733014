"""Invents text that a regular expression, a glob or a code pattern is likely to match. Callers check."""

import re
import string
import warnings
from collections.abc import Iterable
from random import Random
from re import _parser  # type: ignore[attr-defined]  # The standard library's only view of a pattern's parts.
from typing import Any

_LONGEST_REPEAT = 200
_FALLBACK = " " + string.ascii_letters + string.digits + string.punctuation + "\té"
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}
_NAMED_GROUP = re.compile(r"\(\?<(?=[A-Za-z_])")
_WILDCARD = re.compile(r"\*\*/|\*+|\?")
_METAVARIABLE = re.compile(r"\$\$\$[A-Z_]*|\$[A-Z_][A-Z_\d]*")


def sample_path(glob: str, folder: str, stem: str, suffix: str) -> str:
    """A path that a glob matches, as close to `folder/stem.suffix` as it allows."""
    path, position = "", 0
    for wildcard in _WILDCARD.finditer(glob):
        path += glob[position : wildcard.start()]
        position = wildcard.end()
        if wildcard[0] == "**/":
            path = f"{folder}/" if folder and f"{folder}/".startswith(path) else path
        elif wildcard[0] == "?":
            path += stem[0]
        elif position < len(glob):
            path += stem
        else:
            path += suffix[1:] if path.endswith(".") else stem + suffix
    return path + glob[position:]


def sample_code(pattern: str, filler: str) -> str:
    """An ast-grep pattern with `filler` for each of its metavariables."""
    return _METAVARIABLE.sub(lambda _: filler, pattern)


def sample_text(pattern: str, word: str, random: Random) -> str | None:
    """Where the pattern leaves a choice of letters, they spell `word`. None if it cannot be read."""
    try:
        with warnings.catch_warnings(action="ignore"):
            parts = _parser.parse(_NAMED_GROUP.sub("(?P<", pattern))
    except (re.error, RecursionError, OverflowError):
        return None
    sampler = _Sampler(word, random)
    text = sampler.sequence(parts)
    begun = word[: sampler.spelled]
    return text + word[sampler.spelled :] if begun and text.endswith(begun) else text


class _Sampler:
    def __init__(self, word: str, random: Random) -> None:
        self._word = word
        self._random = random
        self._groups: dict[int, str] = {}
        self.spelled = 0

    def sequence(self, parts: Iterable[tuple[Any, Any]]) -> str:
        return "".join(self._part(kind.name, value) for kind, value in parts)[: 2 * _LONGEST_REPEAT]

    def _part(self, kind: str, value: Any) -> str:
        match kind:
            case "LITERAL":
                return chr(value)
            case "IN" | "ANY" | "NOT_LITERAL":
                return self._next_letter(kind, value) or next(
                    (each for each in _FALLBACK if _admits(kind, value, each)), ""
                )
            case "BRANCH":
                return self.sequence(self._random.choice(value[1]))
            case "SUBPATTERN":
                self._groups[value[0]] = self.sequence(value[3])
                return self._groups[value[0]]
            case "ATOMIC_GROUP":
                return self.sequence(value)
            case "GROUPREF":
                return self._groups.get(value, "")
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                return self._repeat(*value)
            case "ASSERT":
                return self.sequence(value[1])
        return ""

    def _repeat(self, least: int, most: int, parts: Any) -> str:
        text = ""
        if len(parts) == 1:
            while len(text) < most and (letter := self._next_letter(parts[0][0].name, parts[0][1])):
                text += letter
        missing = min(least - len(text), _LONGEST_REPEAT)
        return text + self.sequence(parts) * missing if missing > 0 else text

    def _next_letter(self, kind: str, value: Any) -> str:
        wanted = self._word[self.spelled : self.spelled + 1]
        for letter in (wanted, wanted.swapcase()):
            if letter and _admits(kind, value, letter):
                self.spelled += 1
                return letter
        return ""


def _admits(kind: str, value: Any, letter: str) -> bool:
    """Whether a part that leaves a choice of one character allows this one."""
    match kind:
        case "ANY":
            return True
        case "NOT_LITERAL":
            return bool(ord(letter) != value)
        case "RANGE":
            return bool(value[0] <= ord(letter) <= value[1])
        case "CATEGORY":
            category = _CATEGORIES[value.name.rpartition("_")[2]]
            return bool(re.match(category, letter)) != ("_NOT_" in value.name)
        case "IN":
            listed = any(
                ord(letter) == member if each.name == "LITERAL" else _admits(each.name, member, letter)
                for each, member in value
            )
            return not listed if value[0][0].name == "NEGATE" else listed
    return False
