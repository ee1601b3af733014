"""Regular expressions that match what they match in JavaScript, and never hang."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import compress, count, repeat
from operator import contains
from typing import Any, NamedTuple

from driftgate.errors import InputError
from driftgate.rules.js_syntax import translate

LONGEST_PATTERN = 10_000
SECONDS_OF_BACKTRACKING = 1.0
SECONDS_PER_CHARACTER = 1e-6


class JsMatch(NamedTuple):
    start: int
    groups: tuple[str | None, ...]
    """The whole match, then each capture."""


class JsRegex:
    """`new RegExp(source)`, or with `multiline` `new RegExp(source, "m")`."""

    def __init__(self, source: str, *, multiline: bool = False) -> None:
        if len(source) > LONGEST_PATTERN:
            raise InputError(f"a pattern may have {LONGEST_PATTERN:,} characters, not {len(source):,}")
        try:
            self._translation = translate(_code_units(source), multiline)
        except ValueError as error:
            raise InputError(
                f"/{source}/ is not usable as a JavaScript regular expression: {error}"
            ) from None
        self.source = source
        self.group_count = self._translation.group_count
        self.group_names = self._translation.group_names
        self.nests_repeats = self._translation.nests_repeats
        self.literals = tuple(
            max(re.split("[^\0-\x7f]", each), key=len) for each in self._translation.literals
        )
        """ASCII texts, one of which every match holds."""

    def __repr__(self) -> str:
        return f"/{self.source}/"

    def candidates(self, texts: Sequence[str]) -> list[int]:
        """Which of many texts are worth searching."""
        holds = (map(contains, texts, repeat(literal)) for literal in self.literals)
        return sorted(set().union(*(compress(count(), each) for each in holds)))

    def search(self, text: str) -> JsMatch | None:
        return next(self.finditer(text), None)

    def finditer(self, text: str) -> Iterator[JsMatch]:
        """Raises InputError rather than backtrack for long."""
        if not any(literal in text for literal in self.literals):
            return
        units, position = _code_units(text), 0
        while position <= len(units):
            try:
                found = self._search(units, position)
            except (TimeoutError, MemoryError):
                raise InputError(
                    f"/{self.source}/ backtracks too much on a text of {len(text):,} characters. "
                    "Remove repeats that can match the same characters."
                ) from None
            if not found:
                return
            groups = tuple(group and _characters(group) for group in (found[0], *found.groups()))
            yield JsMatch(
                found.start() if units is text else len(_characters(units[: found.start()])), groups
            )
            position = max(found.end(), found.start() + 1)

    @cached_property
    def _search(self) -> Callable[[str, int], Any]:
        if self._translation.is_simple:
            return re.compile(self._translation.pattern, re.ASCII).search
        import regex  # Slower to load, but it has a timeout and lookbehind of any length.

        compiled = regex.compile(self._translation.pattern, regex.ASCII)
        allowance = SECONDS_OF_BACKTRACKING

        def search(text: str, position: int) -> Any:
            # The allowance is shared by all searches, so that many slow ones cannot add up.
            nonlocal allowance
            allowance = min(allowance, SECONDS_OF_BACKTRACKING) + SECONDS_PER_CHARACTER * (len(text) + 50)
            started, timeout = time.thread_time(), allowance
            allowance = SECONDS_OF_BACKTRACKING  # A refusal leaves the pattern usable on other texts.
            found = compiled.search(text, position, timeout=timeout)
            if (left := timeout - (time.thread_time() - started)) < 0:
                raise TimeoutError
            allowance = left
            return found

        return search


def _code_units(text: str) -> str:
    """JavaScript sees a character beyond U+FFFF as two."""
    if text.isascii() or max(text) <= "\uffff":
        return text
    return "".join(map(chr, memoryview(text.encode("utf-16", "surrogatepass")).cast("H")[1:]))


def _characters(units: str) -> str:
    return (
        units
        if units.isascii()
        else units.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    )
