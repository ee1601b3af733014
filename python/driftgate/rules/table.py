"""One `[[rule]]` table, and the values that every kind of rule reads from it."""

from functools import cached_property
from itertools import islice
from typing import Any

from driftgate.errors import InputError
from driftgate.rules.fields import Fields
from driftgate.rules.path_patterns import LONGEST_GLOB, REGEX, from_root, path_patterns, without_braces
from driftgate.rules.rule import SEVERITY_WEIGHTS, Example, Scope
from driftgate.trees.globs import Globs
from driftgate.trees.paths import child, path_problem

MOST_BRACE_CHOICES = 256


class RuleTable(Fields):
    def __init__(self, values: Any, place: str, folder: str) -> None:
        """Paths start in `folder`, which is the rule file's."""
        super().__init__(values, place)
        self.folder = folder
        self.written: list[tuple[str, Globs]] = []
        """Each list of paths that has been read, with its key."""

    @property
    def everything(self) -> Globs:
        """All the files under the rule file."""
        return Globs((child(self.folder, "**"),))

    @cached_property
    def common(self) -> dict[str, Any]:
        """The fields that every rule has."""
        return {
            "id": self.text("id"),
            "files": Scope(self.globs("in") or self.everything, self.globs("except")),
            "severity": self.choice("severity", SEVERITY_WEIGHTS, "high"),
            "why": self.text("why", "", may_be_empty=True),
            "level": self.choice("level", ("block", "warn"), "block"),
            "origin": self.text("source", ""),
            "blocks_unverified": self.choice("unverified", ("warn", "block"), "warn") == "block",
            "allows_waivers": self.flag("waivers", True),
            "examples": tuple(map(self._example, self.tables("example") if "example" in self else ())),
        }

    def entries(self, key: str) -> tuple[str, ...]:
        """A list, or one entry without the brackets. Only a list of what is allowed may be empty."""
        if isinstance(self.values.get(key), str):
            return (self.text(key),)
        may_be_empty = key.startswith(("except", "allow_", "only_", "ignore_", "entry_"))
        return self.texts(key, required=key in self and not may_be_empty)

    def choices(self, key: str, known: tuple[str, ...]) -> frozenset[str]:
        return frozenset(Fields({key: entry}, self.place).choice(key, known) for entry in self.entries(key))

    def packages(self, key: str) -> tuple[str, ...]:
        names = self.entries(key)
        for name in names:
            if name.startswith((".", "/")) or name.endswith("/") or "," in name or name.split() != [name]:
                self.refuse(key, f'"{name}" is not one package\'s name, such as "pg" or "@aws-sdk/*"')
        return tuple(name.removeprefix("node:") for name in names)

    def globs(self, key: str, under: str = "") -> Globs:
        """Paths from the rule file's folder. `under` is the rule's key, if this table is inside it."""
        globs = self._patterns(
            key, [from_root(self.folder, entry) for entry in self.entries(key)], self.folder
        )
        if globs and (under or key, globs) not in self.written:
            self.written.append((under or key, globs))
        return globs

    def text_globs(self, key: str) -> Globs:
        """Globs on something that is no path, such as an import's text."""
        return self._patterns(key, list(self.entries(key)), "")

    def groups(self, key: str) -> tuple[Globs, ...]:
        """A list whose entries are each a glob or a list of globs; or one glob."""
        value = self.values[key]
        if not value or not isinstance(value, str | list):
            self.expected(key, "a list of groups, each a glob or a list of globs")
        return tuple(
            self.part({key: each}).globs(key) for each in ([value] if isinstance(value, str) else value)
        )

    def part(self, values: Any, place: str = "") -> "RuleTable":
        """A table inside this one."""
        part = RuleTable(values, self.place + place, self.folder)
        part.written = self.written
        return part

    def _patterns(self, key: str, entries: list[str], folder: str) -> Globs:
        if entries and entries[0].startswith("!"):
            self.refuse(
                key,
                f'"{entries[0]}" takes out what an earlier entry matches, and there is none. '
                'Put "**" before it, or list the files under "except" or "allow_imports".',
            )
        patterns: list[str] = []
        written: list[str] = []
        for entry in entries:
            is_regex = entry.removeprefix("!").startswith(REGEX)
            choices = [entry] if is_regex else list(islice(without_braces(entry), MOST_BRACE_CHOICES + 1))
            if len(choices) > MOST_BRACE_CHOICES or len(entry) > LONGEST_GLOB:
                self.refuse(
                    key, f"a glob may have {LONGEST_GLOB:,} characters and {MOST_BRACE_CHOICES} choices"
                )
            patterns += choices
            written += [entry] * len(choices)
        try:
            return path_patterns(tuple(patterns), tuple(written), folder)
        except InputError as error:
            self.refuse(key, str(error))

    def _example(self, example: Fields) -> Example:
        example.allow_only(("path", "code", "expect", "files"))
        others = example.table("files") if "files" in example else Fields({}, example.place)

        def located(key: str, path: str) -> str:
            whole = from_root(self.folder, path)
            if problem := path_problem(whole):
                example.refuse(key, f'"{path}" {problem}')
            return whole

        return Example(
            located("path", example.text("path")),
            example.text("code", may_be_empty=True),
            example.choice("expect", ("fail", "pass")) == "fail",
            {located("files", path): others.text(path, may_be_empty=True) for path in others.values},
        )
