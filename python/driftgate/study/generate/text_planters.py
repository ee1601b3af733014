"""Breaks the rules about text: forbidden lines and code, and files' names."""

import re
from collections.abc import Sequence
from functools import cached_property

from driftgate.check.inspection.samples import sample_code, sample_path, sample_text
from driftgate.rules.rule import Rule
from driftgate.study.generate.draft import NOUNS, Draft, Snippet
from driftgate.study.generate.language import Language
from driftgate.study.generate.modules import Module
from driftgate.study.generate.planter import Decoy, Frame, Planter

_WORDS = ("TIMEOUT", "REGION", "RETRIES", "LOCALE", "VERBOSE", "TENANT", "WORKERS", "PAGE_SIZE", "TIME_ZONE")
_FORMS = ("expression", "expression", "statement", "idiom", "idiom", "comment", "string")
_DECOYS: tuple[Decoy, ...] = (
    "plain-change",
    "similar-name",
    "mention-in-comment",
    "allowed-elsewhere",
    "allowed-elsewhere",
)
_EXPRESSION = re.compile(r"(?:new )?([A-Za-z_$][\w$]*)(?:\.[A-Za-z_]\w*|\[[^\]]*\]|\([^()]*\))+")
_NAME_STYLES = ("{0}-{1}", "{0}_{1}", "{0}{3}", "{2}{3}", "{0}.{1}", "{0}{1}")


class PatternPlanter(Planter):
    """For a regular expression on lines."""

    forms: tuple[str, ...] = _FORMS

    def matches(self, text: str) -> bool:
        """Whether a line is known to break the rule."""
        pattern = self.rule.breach("").pattern
        return bool(pattern and pattern.search(text))

    def sample(self, word: str) -> str:
        """Text that should break the rule, with `word` where it leaves a choice."""
        pattern = self.rule.breach("").pattern
        assert pattern
        return sample_text(pattern.source, word, self.random) or max(pattern.literals, key=len)

    def frame(self, host: Module) -> Frame:
        form = self.draws.draw((self, self.forms), self.forms)
        details = {"commentOnly": True} if form == "comment" else {}
        decoy = self.draws.draw((self, _DECOYS), _DECOYS)
        frame = Frame("forbidden-text", form, decoy, self.random.randrange(100), details)
        return self.with_mention(frame) if decoy == "mention-in-comment" else frame

    def with_mention(self, frame: Frame) -> Frame:
        # An idiom is too long to mention, and its twin is a near-miss already.
        return frame._replace(decoy="similar-name") if frame.form == "idiom" else super().with_mention(frame)

    def write(self, draft: Draft, frame: Frame, host: Module, is_drift: bool) -> bool:
        language = host.language
        texts = self._idioms(language) if frame.form == "idiom" else self._texts(language, frame)
        if texts is None:
            return False
        live, idle = texts if is_drift else reversed(texts)
        draft.add(host, self._snippet(draft, frame, host, live))
        if frame.decoy == "mention-in-comment":
            # The same words, without the punctuation that the pattern needs.
            words = " ".join(re.findall(r"(?<![$\w])\w+", idle))
            note = draft.fill(host, language.comments[0], text=f"Earlier versions used {words} here.")
            draft.add(host, Snippet(body=note, subject=idle))
        if frame.decoy != "allowed-elsewhere":
            return True
        others = [each for each in self._ungoverned if each.language is language]
        if others:
            other = self.random.choice(others)
            draft.add(other, self._snippet(draft, frame, other, idle))
        return bool(others)

    def _idioms(self, language: Language) -> tuple[str, str] | None:
        banned = [
            pair
            for pair in language.idioms
            if any(map(self.matches, re.sub("[«»]", "", pair[0]).split("\n")))
        ]
        return self.random.choice(banned) if banned else None

    def _texts(self, language: Language, frame: Frame) -> tuple[str, str] | None:
        """Text that the pattern matches, and text that it does not."""
        word = self.random.choice(_WORDS)
        matching = self.sample(word)
        bad, _ = language.use_expression(matching.strip() or matching, word)
        expression = _EXPRESSION.fullmatch(bad)
        if not expression and frame.form in ("expression", "statement"):
            return None
        harmless = language.neutral_expressions
        if frame.decoy == "similar-name":
            related = self.codebase.expressions_on(language, expression[1]) if expression else []
            harmless = [each for each in related if not self.matches(each)]
        return (bad if expression else matching, self.random.choice(harmless)) if harmless else None

    def _snippet(self, draft: Draft, frame: Frame, host: Module, text: str) -> Snippet:
        language = host.language
        if frame.form == "idiom":
            return Snippet(body=draft.fill(host, text), subject=text)
        if frame.form in ("comment", "string"):
            templates = language.comments if frame.form == "comment" else language.strings
            return Snippet("", draft.fill(host, templates[frame.variant % len(templates)], text=text), text)
        template = (
            language.statement if frame.form == "statement" else self.random.choice(language.value_uses)
        )
        _, needed = language.use_expression(text, "")
        head = "" if needed in host.lines else needed
        return Snippet(head, draft.fill(host, template, expression=text), text)

    @cached_property
    def _ungoverned(self) -> list[Module]:
        """Files that no rule with this pattern governs."""
        same = [rule.files for rule in self.codebase.rules.rules if _sought(rule) == _sought(self.rule)]
        return [
            each for each in self.codebase.editable if not any(files.governs(each.path) for files in same)
        ]


class CodePlanter(PatternPlanter):
    """For an ast-grep pattern, which no comment or string can match."""

    forms = ("expression", "expression", "statement")
    obstacle = (
        "its patterns are not expressions such as `fetch($URL)`, and no other code can be written for it"
    )

    def suits(self, host: Module) -> bool:
        return any(_EXPRESSION.fullmatch(sample_code(each, "x")) for each in self.rule.breach("").code)

    def sample(self, word: str) -> str:
        pattern = self.random.choice(self.rule.breach("").code)
        # A metavariable after or before a dot stands for a name, and any other for a value.
        named = re.sub(r"(?<=\.)\$+[A-Z_]*|\$+[A-Z_]*(?=[.(])", word.lower(), pattern)
        return sample_code(named, f"'{word}'")


class FilePlanter(Planter):
    """Both twins add a file, and one adds it where none may be."""

    @cached_property
    def hosts(self) -> Sequence[Module]:
        return self.candidates

    def frame(self, host: Module) -> Frame:
        return Frame("forbidden-file", "new-file", variant=self.random.randrange(100))

    def write(self, draft: Draft, frame: Frame, host: Module, is_drift: bool) -> bool:
        new = self.new_file(draft, host, is_drift)
        if not new or new.path in self.codebase.tree.paths() or not new.path.endswith(host.language.suffixes):
            return False
        fillers = host.language.fillers
        draft.add_filler(new, fillers[frame.variant % len(fillers)])
        return True

    def new_file(self, draft: Draft, host: Module, is_drift: bool) -> Module | None:
        """The file that a twin adds."""
        stem = draft.fresh_stem(host)
        pattern = self.random.choice(self.rule.breach(host.path).globs.widened().patterns)
        forbidden = host.new_at(sample_path(pattern, host.folder, stem, host.suffix))
        return forbidden if is_drift else host.new_beside(stem)


class NamePlanter(FilePlanter):
    """Both twins add a file to the same folder, and one misnames it."""

    @cached_property
    def hosts(self) -> Sequence[Module]:
        return [each for each in self.candidates if self.rule.applies_to(each.path)]

    def frame(self, host: Module) -> Frame:
        return super().frame(host)._replace(family="misnamed-file")

    def new_file(self, draft: Draft, host: Module, is_drift: bool) -> Module | None:
        pattern, words = self.rule.breach(host.path).pattern, self.random.sample(NOUNS, 2)
        assert pattern
        stems = [style.format(*words, *map(str.title, words)) for style in _NAME_STYLES]
        # A rule may ask for an ending or a start, as in `.service.ts`. The neighbour has it.
        start, ending = re.split(r"(?=[A-Z_-])", host.stem)[0], "".join(host.stem.partition(".")[1:])
        stems = [each for stem in stems for each in (stem + ending, start + stem[0].upper() + stem[1:], stem)]
        fitting = [stem for stem in stems if bool(pattern.search(stem + host.suffix)) != is_drift]
        return host.new_beside(self.random.choice(fitting)) if fitting else None


def _sought(rule: Rule) -> tuple[str | None, tuple[str, ...]]:
    breach = rule.breach("")
    return breach.pattern.source if breach.pattern else None, breach.code
