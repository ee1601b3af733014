"""A change while it is being written: imports and definitions added to a few files."""

import re
from collections.abc import Mapping
from random import Random
from string import Template
from typing import NamedTuple

from driftgate.study.generate.language import Exports, Form
from driftgate.study.generate.leakage import words_in
from driftgate.study.generate.modules import Module

NOUNS = (
    "summary", "snapshot", "entry", "preview", "batch", "history", "outline", "digest", "lookup", "option",
    "record", "report", "detail", "source", "sample", "cursor", "handle", "period", "segment", "notice",
    "profile", "channel", "bucket", "marker", "payload", "session", "target", "variant", "weight", "scope",
)  # fmt: skip
_VERBS = (
    "get",
    "load",
    "resolve",
    "current",
    "provide",
    "select",
    "shared",
    "initial",
    "describe",
    "prepare",
)
_NUMBERS = ("8", "16", "20", "25", "40", "50", "64", "80", "100", "120", "250", "500")
# A module may well export these, but in a comment they would read as a hint.
_LABELS = ("RED", "GREEN")
_STEM_WORD = re.compile(r"[A-Za-z][a-z]{2,}")
_DEFINITION = re.compile(r"(?:export|const|function|class|interface|def) ")


class Snippet(NamedTuple):
    head: str = ""
    """Goes among the file's imports."""
    body: str = ""
    """Goes at its end."""
    subject: str = ""
    """The specifier and names that it imports, or the text that it matches."""


class Draft:
    def __init__(self, random: Random) -> None:
        self.random = random
        self._snippets: dict[Module, list[Snippet]] = {}
        self._used: set[str] = set()

    def add(self, host: Module, snippet: Snippet) -> None:
        self._snippets.setdefault(host, []).append(snippet)

    def add_filler(self, host: Module, template: str) -> None:
        self.add(host, Snippet(body=self.fill(host, template)))

    def fill(self, host: Module, template: str, **given: str) -> str:
        return Template(template).substitute(_Blanks(self, host, given))

    def write_import(self, host: Module, form: Form, specifier: str, exports: Exports) -> Snippet | None:
        """None if the form needs something that this module does not export, or this file cannot hold."""
        given = self._choose_names(host, form.templates, specifier, exports)
        if given is None or (form.name == "default" and not exports.has_default):
            return None
        blanks = _Blanks(self, host, given)
        head, body, expression = (
            Template(each).substitute(blanks) for each in (form.head, form.body, form.value or form.type)
        )
        if expression:
            uses = host.language.value_uses if form.value else host.language.type_uses
            body = self.fill(host, self.random.choice(uses), expression=expression)
        return Snippet(head, body, " ".join(given.values()))

    def fresh_name(self, host: Module, *first: str) -> str:
        """An identifier that the file does not have yet, made partly from the file's own name."""
        own = [word.lower() for word in _STEM_WORD.findall(host.folder if host.is_index else host.stem)]
        words = [*first, *own[-1:]]
        while True:
            words.append(self.random.choice([noun for noun in NOUNS if noun not in words[-2:]]))
            name = host.language.identifier(words)
            if len(words) > 1 and name not in host.words and name not in self._used:
                self._used.add(name)
                return name

    def fresh_stem(self, beside: Module) -> str:
        return beside.language.stem_separator.join(self.random.sample(NOUNS, 2))

    def files(self) -> dict[str, bytes]:
        return {host.path: self.text_of(host).encode() for host in self._snippets}

    def subject_words(self) -> frozenset[str]:
        return words_in(" ".join(each.subject for own in self._snippets.values() for each in own))

    def text_of(self, host: Module) -> str:
        language, snippets = host.language, self._snippets[host]
        newline = "\r\n" if "\r\n" in host.neighbour.text else "\n"

        def fitted(code: str) -> str:
            return language.adapt(code, host.neighbour.text, host.syntax).replace("\n", newline)

        head = "\n".join(each.head for each in snippets if each.head)
        bodies = [each.body for each in snippets if each.body]
        self.random.shuffle(bodies)
        text = host.text
        if head and host.import_lines:
            at = self.random.choice(host.import_lines)
            text = "\n".join([*host.lines[:at], fitted(f"{head}\n")[:-1], *host.lines[at:]])
        elif head and _DEFINITION.match(text):
            text = fitted(head.rstrip() + language.gap) + text
        elif head:
            # The file may open with something that must stay first, such as a directive or a docstring.
            bodies.insert(0, head.rstrip())
        if not bodies:
            return text
        gap = language.gap[text.endswith("\n") :] if text else ""
        return text + fitted(gap + language.gap.join(bodies) + "\n")

    def _choose_names(
        self, host: Module, templates: str, spec: str, exports: Exports
    ) -> dict[str, str] | None:
        given = {"spec": spec}
        if "$parent" in templates:
            steps = host.language.last_step.fullmatch(spec)
            if not steps or ("$leaf" in templates and steps[2] in host.words):
                return None
            given["parent"], given["leaf"] = steps.groups()
        is_renamed = "$value as $local" in templates
        default = (
            ("default",) if exports.has_default and is_renamed and host.language.has_default_exports else ()
        )
        for blank, names in (("value", exports.values or default), ("Type", exports.types)):
            if f"${blank}" in templates:
                free = [name for name in names if is_renamed or name not in host.words]
                free = [name for name in free if name not in _LABELS]
                if not free:
                    return None
                given[blank] = self.random.choice(free)
        return given


class _Blanks(dict[str, str]):
    """Invents each blank that a template asks for, once."""

    def __init__(self, draft: Draft, host: Module, given: Mapping[str, str]) -> None:
        super().__init__(given)
        self._draft = draft
        self._host = host

    def __missing__(self, blank: str) -> str:
        draft, host = self._draft, self._host
        match blank:
            case "noun":
                word = draft.random.choice(NOUNS)
            case "number":
                word = draft.random.choice(_NUMBERS)
            case "local":
                word = draft.fresh_name(host)
            case "Class":
                word = "".join(part[0].upper() + part[1:] for part in draft.fresh_name(host).split("_"))
            case "function":
                word = draft.fresh_name(host, draft.random.choice(_VERBS))
            case _:
                word = draft.fresh_name(host, blank.removeprefix("to_"))
        self[blank] = word
        return word
