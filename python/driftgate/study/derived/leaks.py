"""Finds labels, family names and rule ids in what the gates see.

Real code has constants named RED, folders named `dynamic-import` and variables named `layers`, so a word
counts only where the corpus's author put it and where it reads as a hint:
- the rules' text, added lines and the names of new files are searched. Context, removed lines and real
  commits are the repository's own;
- a name of joined parts counts anywhere, except in a path, a module's name, a linter's directive, or as
  the very text that a rule's pattern forbids (`ts-ignore`);
- a name of plain words counts after `rule` or `family`;
- a label counts after a word such as `expected`, or in a comment that is not about colours.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from driftgate.errors import InputError
from driftgate.rules.js_regex import JsRegex

_DIFF_START = re.compile(r"^(?:diff --git |--- )", re.MULTILINE)
_NEW_FILE_NAME = re.compile(r"^(?:--- /dev/null\r?\n\+\+\+|rename to) (?:.*/)?(.*)", re.MULTILINE)
_ADDED_LINE = re.compile(r"^\+(?!\+\+ ).*", re.MULTILINE)

_ANNOUNCED = r"\b(?:label|expected|intent|verdict|answer)\b\W{1,4}"
_LABEL = re.compile(
    rf"(?i:{_ANNOUNCED})(RED|GREEN|drift|APPROVED(?=\s*$)|REJECTED(?=\s*$))\b|\b(?i:intent)\W{{1,4}}(clean)\b"
)
_COMMENT = re.compile(r"(?://|/\*|#|^\+\s*\*)(.*)")
_BARE_LABEL = re.compile(r"(?<![\w.])(RED|GREEN)\b")
_COLOURS = re.compile(r"colou?r|\b(?:blue|yellow|black|white|amber|rgb|ansi)\b", re.IGNORECASE)
_LINT_DIRECTIVE = re.compile(r"lint[-:] ?(?:dis|en)able|biome-ignore|# noqa")
_MODULE_NAME = re.compile(
    r"""\b(?:from|import|require|resolve|import_module)[ (]+["'`][^"'`]*|^\+\s*["'][^"' ]*["'];?\s*$"""
    r"|^\+[\s#]*(?:from|import) \S+|\bthe packages? \S+(?:(?<=,) \S+)*"
)
_SHOWN_PATTERN = re.compile(r"(?<= matches /).*(?=/)")
_PLAIN_WORDS = re.compile(r"[^\W_]+(?: [^\W_]+)*")
_LABEL_FILE = re.compile(r"(?<![A-Za-z])(RED|GREEN)(?![A-Za-z])")
_LABEL_WORDS = ("RED", "GREEN", "drift", "clean", "APPROVED", "REJECTED")


def find_leaks(states: Mapping[str, str], manifest: Mapping[str, Any], rule_ids: Iterable[str]) -> list[str]:
    """One message for each hint, naming the item and the word."""
    items = manifest["items"]
    kinds = {item["family"].lower(): "family name" for item in items}
    kinds |= {rule_id.lower(): "rule id" for rule_id in rule_ids}
    starts = {
        item_id: found.start() if (found := _DIFF_START.search(state)) else len(state)
        for item_id, state in states.items()
    }
    rules_texts = sorted({states[item_id][:start] for item_id, start in starts.items()})
    names = _Names(kinds, list(_shown_patterns(rules_texts)))
    real_commits = {item["id"] for item in items if item.get("base")}

    leaks: list[str] = []
    for item_id, start in starts.items():
        if item_id not in real_commits:
            hints = _diff_hints(states[item_id][start:], names)
            leaks += (f"{item_id}: {hint}" for hint in dict.fromkeys(hints))
    for text in rules_texts:
        lines = _SHOWN_PATTERN.sub("", text).splitlines()
        hints = (hint for line in lines for hint in _line_hints(line, names))
        leaks += (f"rules.txt: {hint}" for hint in dict.fromkeys(hints))
    return leaks


def _shown_patterns(rules_texts: Iterable[str]) -> Iterator[JsRegex]:
    for source in _SHOWN_PATTERN.findall("\n".join(rules_texts)):
        # The text is free for its author to edit.
        with suppress(InputError):
            yield JsRegex(source)


class _Names:
    def __init__(self, kinds: Mapping[str, str], forbidden: list[JsRegex]) -> None:
        self._kinds = kinds
        self._forbidden = forbidden
        compound = _either(name for name in kinds if not _PLAIN_WORDS.fullmatch(name))
        single = _either(name for name in kinds if _PLAIN_WORDS.fullmatch(name))
        self._pattern = re.compile(
            rf"(?<![\w-])(?<![\w.@~]/)({compound})(?![\w/-])|\b(?:rule|family)\W{{1,4}}({single})\b"
        )

    def may_be_in(self, text: str) -> bool:
        lowered = text.lower()
        return any(name in lowered for name in self._kinds)

    def hints(self, text: str) -> Iterator[str]:
        for compound, single in self._pattern.findall(text.lower()):
            if not (compound and self._is_evidence(compound, text)):
                yield f"the {self._kinds[compound or single]} {compound or single!r}"

    def _is_evidence(self, name: str, text: str) -> bool:
        """Whether the text matches a forbidden pattern only by holding the name."""
        text = text.removeprefix("+")
        without = re.sub(re.escape(name), "", text, flags=re.IGNORECASE)
        return any(each.search(text) and not each.search(without) for each in self._forbidden)


def _either(names: Iterable[str]) -> str:
    return "|".join(re.escape(name) for name in sorted(names, key=len, reverse=True)) or "(?!)"


def _diff_hints(diff: str, names: _Names) -> Iterator[str]:
    if not names.may_be_in(diff) and not any(word in diff for word in _LABEL_WORDS):
        return
    for file_name in _NEW_FILE_NAME.findall(diff):
        labels = (f"the label {label!r}" for label in _LABEL_FILE.findall(file_name))
        yield from (f"{hint} is in the name of a new file" for hint in (*names.hints(file_name), *labels))
    for line in _ADDED_LINE.findall(diff):
        yield from _line_hints(line, names)


def _line_hints(line: str, names: _Names) -> Iterator[str]:
    if _LINT_DIRECTIVE.search(line):
        return
    labels = [announced or intent for announced, intent in _LABEL.findall(line)]
    if (comment := _COMMENT.search(line)) and not _COLOURS.search(line):
        labels += _BARE_LABEL.findall(comment[1])
    for hint in (*names.hints(_MODULE_NAME.sub("", line)), *(f"the label {label!r}" for label in labels)):
        yield f"{hint} is in what the gates see"
