"""Translates a JavaScript regular expression without the `u` flag (ECMAScript 2024, Annex B included).

The result is for Python's `re` or `regex`, and for text in UTF-16 code units.
"""

import re
from typing import NamedTuple

_ANY_TEXT: tuple[str, ...] = ("",)
_DEEPEST = 50
_MOST_REPEATS = 10_000
_LINE_ENDS = r"\n\r\u2028\u2029"
_SPACES = r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_NOT_SPACES = (
    r"\x00-\x08\x0e-\x1f!-\x9f\xa1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e\u2030-\u205e"
    r"\u2060-\u2fff\u3001-\ufefe\uff00-\uffff"
)
_SETS = {"d": r"\d", "D": r"\D", "w": r"\w", "W": r"\W", "s": _SPACES, "S": _NOT_SPACES}
_CONTROLS = {"f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_QUANTIFIER = r"(?:([*+?])|\{([0-9]+)(,([0-9]*))?\})\??"
_GROUP_NAME = r"<((?:[^\W\d]|\$)[\w$]*)>"


class Translation(NamedTuple):
    pattern: str
    group_count: int
    literals: tuple[str, ...]
    """Every match holds one of these. An empty one says nothing."""
    is_simple: bool
    """It has no repeat, lookbehind or reference, so `re` runs it in linear time."""
    nests_repeats: bool
    """A group that holds an unbounded repeat is itself repeated without bound."""
    group_names: tuple[str, ...]
    """For each group, its name or an empty string."""


def translate(source: str, multiline: bool) -> Translation:
    """Raises ValueError for what JavaScript rejects, and for the little that cannot be run faithfully."""
    return _Parser(source, multiline).parse()


class _Parser:
    def __init__(self, source: str, multiline: bool) -> None:
        self.source = source
        self.at = 0
        self.start = rf"(?<![^{_LINE_ENDS}])" if multiline else r"\A"
        self.end = rf"(?![^{_LINE_ENDS}])" if multiline else r"\Z"
        # What a reference means depends on groups that may come after it.
        bare = re.sub(r"\\.|\[(?:\\.|[^]\\])*+\]?", "_", source, flags=re.DOTALL) if "(" in source else ""
        self.names: list[str] = re.findall(rf"\((?:\?{_GROUP_NAME}|(?!\?))", bare) if bare else []
        self.opened = 0
        self.open: list[int] = []
        self.referenced: set[int] = set()
        self.reset_by_repeat: set[int] = set()
        self.unbounded = 0
        self.repeats = 0
        self.routes = 1
        self.is_simple = True
        self.nests_repeats = False

    def parse(self) -> Translation:
        named = list(filter(None, self.names))
        if len(set(named)) < len(named):
            raise ValueError("two groups have the same name")
        pattern, literals = self.alternatives()
        if self.at < len(self.source):
            raise ValueError("a ) closes nothing")
        if self.referenced & self.reset_by_repeat:
            raise ValueError("a reference to a group inside a repeat is not supported")
        is_simple = self.is_simple and self.routes <= 64
        return Translation(pattern, self.opened, literals, is_simple, self.nests_repeats, tuple(self.names))

    def take(self, *choices: str) -> str:
        for choice in choices:
            if self.source.startswith(choice, self.at):
                self.at += len(choice)
                return choice
        return ""

    def take_match(self, first: str, pattern: str) -> re.Match[str] | None:
        """`first` holds what a match can start with, so that most patterns never need compiling."""
        if self.source[self.at : self.at + 1] not in first:
            return None
        if found := re.compile(pattern).match(self.source, self.at):
            self.at = found.end()
        return found

    def alternatives(self) -> tuple[str, tuple[str, ...]]:
        branches = [self.sequence()]
        while self.take("|"):
            branches.append(self.sequence())
        self.routes *= len(branches)
        return "|".join(pattern for pattern, _ in branches), sum((texts for _, texts in branches), ())

    def sequence(self) -> tuple[str, tuple[str, ...]]:
        """One alternative, and the longest plain texts of which it requires one."""
        parts, run = [], ""
        required = [_ANY_TEXT]
        while self.at < len(self.source) and self.source[self.at] not in "|)":
            if assertion := self.assertion():
                parts.append(assertion)
                continue
            unbounded, opened, repeats = self.unbounded, self.opened, self.repeats
            is_group = self.source[self.at] == "("
            is_capture = is_group and not self.source.startswith(("(?:", "(?=", "(?!"), self.at)
            atom, literals = self.atom()
            if repeat := self.take_match("*+?{", _QUANTIFIER):
                self.reset_by_repeat.update(
                    range(opened + 1 + is_capture, self.opened + 1) if repeat[1] != "?" else ()
                )
                atom = self.repeated(atom, repeat, self.unbounded > unbounded, self.repeats - repeats)
            parts.append(atom)
            if repeat and repeat[1] != "+":
                literals = _ANY_TEXT
            if is_group or repeat or literals == _ANY_TEXT:
                required += [(run,), literals]
                run = ""
            else:
                run += literals[0]
        return "".join(parts), max([*required, (run,)], key=lambda texts: min(map(len, texts)))

    def repeated(self, atom: str, repeat: re.Match[str], holds_unbounded: bool, inner_repeats: int) -> str:
        self.is_simple = False
        sign, least, comma, most = repeat.groups()
        if sign in ("*", "+") or (comma and not most):
            self.unbounded += 1
            self.nests_repeats |= holds_unbounded
        if least and most and int(most) < int(least):
            raise ValueError(f"the numbers in {repeat[0]} are out of order")
        # The library unrolls the least count, so nested counts multiply.
        self.repeats += int(least or 0) * max(inner_repeats, 1)
        if self.repeats > _MOST_REPEATS or int(most or 0) >= 2**31:
            raise ValueError(f"more than {_MOST_REPEATS:,} required repeats are not supported")
        return f"(?:{atom}){repeat[0]}"

    def assertion(self) -> str:
        match self.take("^", "$", r"\b", r"\B", "(?<=", "(?<!"):
            case "^":
                return self.start
            case "$":
                return self.end
            case r"\B":
                return r"(?!\b)"  # Python's own never matches an empty text.
            case "(?<=" | "(?<!" as opening:
                self.is_simple = False
                return self.group(opening, 0)[0]
            case other:
                return other

    def atom(self) -> tuple[str, tuple[str, ...]]:
        """Its translation, and the plain texts of which it requires one."""
        if repeat := self.take_match("*+?{", _QUANTIFIER):
            raise ValueError(f"{repeat[0]} has nothing to repeat")
        if opening := self.take("(?:", "(?=", "(?!"):
            return self.group(opening, 0)
        if self.take("("):
            if self.take("?") and not self.take_match("<", _GROUP_NAME):
                raise ValueError("JavaScript has no such group: (?i) and (?P<name>) are Python's")
            self.opened += 1
            return self.group("(", self.opened)
        if self.take("."):
            return f"[^{_LINE_ENDS}]", _ANY_TEXT
        if self.take("["):
            return self.character_class(), _ANY_TEXT
        if reference := self.reference():
            return reference, _ANY_TEXT
        item = self.character(in_class=False)
        return (_escaped(item), (item,)) if len(item) == 1 else (f"[{item}]", _ANY_TEXT)

    def group(self, opening: str, number: int) -> tuple[str, tuple[str, ...]]:
        self.open.append(number)
        if len(self.open) > _DEEPEST:
            raise ValueError(f"groups nested more than {_DEEPEST} deep are not supported")
        inner, literals = self.alternatives()
        self.open.pop()
        if not self.take(")"):
            raise ValueError("a group is never closed")
        return f"{opening}{inner})", _ANY_TEXT if opening == "(?!" else literals

    def reference(self) -> str:
        start, number = self.at, 0
        if any(self.names) and self.take(r"\k"):
            name = self.take_match("<", _GROUP_NAME)
            if not name or name[1] not in self.names:
                raise ValueError(r"\k names no group")
            number = self.names.index(name[1]) + 1
        elif self.names and (digits := self.take_match("\\", r"\\([1-9][0-9]*)")):
            number = int(digits[1])
        if not 0 < number <= len(self.names):
            self.at = start
            return ""
        if number in self.open:
            return "(?:)"
        self.is_simple = False
        self.referenced.add(number)
        # A group that took no part matches the empty text.
        return rf"(?({number})\g<{number}>)"

    def character_class(self) -> str:
        negated, items = self.take("^"), []
        while not self.take("]"):
            low = self.character(in_class=True)
            if self.source.startswith("-]", self.at) or not self.take("-"):
                items.append(_escaped(low))
                continue
            high = self.character(in_class=True)
            is_range = len(low) == len(high) == 1
            if is_range and low > high:
                raise ValueError(f"the range {low}-{high} is out of order")
            items += [_escaped(low), "-" if is_range else r"\-", _escaped(high)]
        if not items:
            return r"[\x00-\uffff]" if negated else "(?!)"
        return f"[{negated}{''.join(items)}]"

    def character(self, in_class: bool) -> str:
        """One character, or the longer spelling of a set such as `\\d`."""
        is_escape = self.take("\\")
        if self.at == len(self.source):
            raise ValueError("it ends in a backslash" if is_escape else "a [ is never closed")
        if is_escape:
            if code := self.take_match("xu", "x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}"):
                return chr(int(code[0][1:], 16))
            if octal := self.take_match("01234567", "[0-3][0-7]{0,2}|[4-7][0-7]?"):
                return chr(int(octal[0], 8))
            if control := self.take_match("c", "c[A-Za-z0-9_]" if in_class else "c[A-Za-z]"):
                return chr(ord(control[0][1]) % 32)
        character = self.source[self.at]
        if is_escape and character == "c":
            return "\\"
        if is_escape and character == "k" and any(self.names):
            raise ValueError(r"\k names no group")
        self.at += 1
        if not is_escape:
            return character
        return "\b" if character == "b" else _SETS.get(character) or _CONTROLS.get(character, character)


def _escaped(item: str) -> str:
    return item if len(item) > 1 or (item.isascii() and item.isalnum()) else f"\\u{ord(item):04x}"
