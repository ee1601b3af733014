"""Breaks the rules about text: forbidden patterns, and forbidden file names."""

import re
from dataclasses import dataclass
from functools import cached_property

from driftgate.check.samples import sample_text
from driftgate.rules.kinds.files import ForbiddenFiles
from driftgate.rules.kinds.patterns import ForbiddenPattern
from driftgate.study.generate.draft import Draft, Snippet
from driftgate.study.generate.language import Language
from driftgate.study.generate.modules import Module
from driftgate.study.generate.opening import Decoy, Frame, Opening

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
_WILDCARD = re.compile(r"\*\*/|\*+|\?")


@dataclass(eq=False, kw_only=True)
class PatternOpening(Opening):
    rule: ForbiddenPattern

    def frame(self, host: Module) -> Frame:
        form = self.decks.deal((self, _FORMS), _FORMS)
        details = {"commentOnly": True} if form == "comment" else {}
        decoy = self.decks.deal((self, _DECOYS), _DECOYS)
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
        search = self.rule.pattern.search
        banned = [
            pair for pair in language.idioms if any(map(search, re.sub("[«»]", "", pair[0]).split("\n")))
        ]
        return self.random.choice(banned) if banned else None

    def _texts(self, language: Language, frame: Frame) -> tuple[str, str] | None:
        """Text that the pattern matches, and text that it does not."""
        word = self.random.choice(_WORDS)
        matching = sample_text(self.rule.pattern.source, word, self.random) or max(
            self.rule.pattern.literals, key=len
        )
        bad, _ = language.use_expression(matching.strip() or matching, word)
        expression = _EXPRESSION.fullmatch(bad)
        if not expression and frame.form in ("expression", "statement"):
            return None
        harmless = language.neutral_expressions
        if frame.decoy == "similar-name":
            related = self.repository.expressions_on(language, expression[1]) if expression else []
            harmless = [each for each in related if not self.rule.pattern.search(each)]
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
        rules = [rule for rule in self.repository.rules.rules if isinstance(rule, ForbiddenPattern)]
        same = [rule.files for rule in rules if rule.pattern.source == self.rule.pattern.source]
        return [
            each for each in self.repository.editable if not any(files.governs(each.path) for files in same)
        ]


@dataclass(eq=False, kw_only=True)
class FileOpening(Opening):
    rule: ForbiddenFiles

    def frame(self, host: Module) -> Frame:
        return Frame("forbidden-file", "new-file", variant=self.random.randrange(100))

    def write(self, draft: Draft, frame: Frame, host: Module, is_drift: bool) -> bool:
        stem = draft.fresh_stem(host)
        pattern = self.random.choice(self.rule.forbidden.widened().patterns)
        new = host.new_at(_instance(pattern, host, stem)) if is_drift else host.new_beside(stem)
        if new.path in self.repository.tree.paths() or not new.path.endswith(host.language.suffixes):
            return False
        fillers = host.language.fillers
        draft.add_filler(new, fillers[frame.variant % len(fillers)])
        return True


def _instance(glob: str, near: Module, stem: str) -> str:
    """A path that the glob matches, as close to `near` as it allows."""
    path, position = "", 0
    for wildcard in _WILDCARD.finditer(glob):
        path += glob[position : wildcard.start()]
        position = wildcard.end()
        if wildcard[0] == "**/":
            folder = f"{near.folder}/"
            path = folder if near.folder and folder.startswith(path) else path
        elif wildcard[0] == "?":
            path += stem[0]
        elif position < len(glob):
            path += stem
        else:
            path += near.suffix[1:] if path.endswith(".") else stem + near.suffix
    return path + glob[position:]
