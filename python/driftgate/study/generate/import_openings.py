"""Breaks the rules about imports: forbidden ones, layers, chains, cycles and required ones.

A change imports one subject for real and may name a second one harmlessly. The twin that breaks the rule
imports the bad subject and names the good one; the clean twin has them the other way round.
"""

from dataclasses import dataclass
from typing import cast

from driftgate.rules.kinds.cycles import FileCycles
from driftgate.rules.kinds.forbidden import ForbiddenImports
from driftgate.rules.kinds.required import RequiredImports
from driftgate.rules.rule import Rule
from driftgate.study.generate.draft import Draft, Snippet
from driftgate.study.generate.language import Form
from driftgate.study.generate.modules import Module
from driftgate.study.generate.opening import Decoy, Frame, Opening
from driftgate.study.generate.python import PYTHON
from driftgate.study.generate.specifiers import Spelling
from driftgate.study.generate.subjects import Subject, Subjects

_DECOYS: tuple[Decoy, ...] = (
    "plain-change",
    "similar-name",
    "mention-in-comment",
    "mention-in-string",
    "allowed-elsewhere",
    "allowed-elsewhere",
)
_SCRIPT_SPELLINGS: tuple[Spelling, ...] = ("usual", "usual", "usual", "alias", "alias", "detour")
_PYTHON_SPELLINGS: tuple[Spelling, ...] = ("usual", "usual", "relative")
_SIMILAR_DRAWS = 40
_BYSTANDER_DRAWS = 40


@dataclass(eq=False, kw_only=True)
class ImportOpening(Opening):
    rule: Rule
    subjects: Subjects

    def routes(self, host: Module) -> list[str]:
        """How this file could break the rule: by a `module`, a `package`, a `chain` or a new `bridge`."""
        rule, subjects = self.rule, self.subjects
        if isinstance(rule, FileCycles):
            return ["chain", "chain", "bridge"]
        kinds = {"module": False, "package": True}
        if isinstance(rule, RequiredImports):
            return ["module" if rule.required.paths else "package"]
        routes = [
            name for name, packages in kinds.items() if subjects.forbidden(rule, host, packages=packages)
        ]
        if routes and isinstance(rule, ForbiddenImports) and rule.transitive:
            routes += ["bridge", "chain"] if subjects.leading_to_forbidden(rule, host) else ["bridge"]
        return routes

    def frame(self, host: Module) -> Frame:
        language = host.language
        forms = [form for form in language.forms if host.syntax.issuperset(form.needs)]
        form = self.decks.deal((language, host.syntax), forms)
        routes = self.routes(host)
        route = self.decks.deal((self, *routes), routes)
        spellings = _PYTHON_SPELLINGS if language is PYTHON else _SCRIPT_SPELLINGS
        spelling = self.decks.deal(spellings, spellings)
        # Only a `from` statement can be relative in Python.
        if route == "package" or (language is PYTHON and "from $" not in form.templates):
            spelling = "usual"
        decoy = self.decks.deal(_DECOYS, _DECOYS)
        if isinstance(self.rule, RequiredImports):
            family, decoy = "missing-import", "mention-in-comment" if decoy == "allowed-elsewhere" else decoy
        elif isinstance(self.rule, FileCycles):
            family = "closes-a-cycle"
        else:
            family = "indirect-import" if route in ("chain", "bridge") else form.family
        if spelling == "alias" and not self.repository.specifiers.has_aliases:
            spelling = "usual"
        return Frame(
            family, form.name, decoy, self.random.randrange(100), {"route": route, "spelling": spelling}
        )

    def write(self, draft: Draft, frame: Frame, host: Module, is_drift: bool) -> bool:
        form = next(each for each in host.language.forms if each.name == frame.form)
        bad = self._bad(host, frame.details["route"])
        good = bad and self._good(host, bad, frame)
        if not bad or not good or not host.syntax.issuperset(form.needs):
            return False
        spelling = cast(Spelling, frame.details["spelling"])
        live, idle = (bad, good) if is_drift else (good, bad)
        if frame.details["route"] == "bridge":
            written = self._bridged(draft, host, form, live, spelling)
        else:
            # Both are written, so that a subject which only one label could use is used by neither.
            written, unused = (self._import(draft, host, [form], each, spelling) for each in (live, idle))
            written = unused and written
        if written:
            draft.add(host, written)
        return bool(written) and self._name_harmlessly(draft, frame, host, bad, idle, form)

    def _bad(self, host: Module, route: str) -> Subject | None:
        rule, subjects = self.rule, self.subjects
        if isinstance(rule, FileCycles):
            if route == "bridge":
                return Subject.of(host)
            importers = sorted(subjects.leading_to(host.path) - {host.path})
            module = self.repository.modules[self.random.choice(importers)] if importers else None
            return Subject.of(module) if module and module.language is host.language else None
        if isinstance(rule, RequiredImports):
            choices = subjects.allowed(host, packages=route == "package")
            choices = [each for each in choices if not rule.required.may_cover(each.target)]
        elif route == "chain":
            choices = subjects.leading_to_forbidden(rule, host)
        else:
            choices = subjects.forbidden(rule, host, packages=route == "package")
            choices = choices or subjects.forbidden(rule, host, packages=True)
        return self.random.choice(choices) if choices else None

    def _good(self, host: Module, bad: Subject, frame: Frame) -> Subject | None:
        choices = self.subjects.allowed(host, packages=bad.module is None)
        if isinstance(self.rule, RequiredImports):
            choices = [each for each in choices if self.rule.required.may_cover(each.target)]
        elif frame.decoy == "similar-name" and choices:
            shared = {
                each: _shared_start(each.name, bad.name)
                for each in self.random.choices(choices, k=_SIMILAR_DRAWS)
            }
            least = max(*shared.values(), _shared_start(host.path, bad.name) + 1)
            return self.subjects.pick([each for each in shared if shared[each] >= least], host, self.random)
        good = self.subjects.pick(choices, host, self.random)
        if good or isinstance(self.rule, RequiredImports):
            return good
        # A rule may leave nothing of that kind: no package, say, under forbid_packages = "*".
        other_kind = self.subjects.allowed(host, packages=bad.module is not None)
        return self.subjects.pick(other_kind, host, self.random)

    def _import(
        self, draft: Draft, host: Module, forms: list[Form], subject: Subject, spelling: Spelling
    ) -> Snippet | None:
        """In the first of `forms` that can be written."""
        specifier: str | None = subject.name
        if subject.module:
            specifier = self.repository.specifiers.spell(host, subject.module, spelling)
        possible = (form for form in forms if specifier and host.syntax.issuperset(form.needs))
        snippets = (draft.write_import(host, form, specifier or "", subject.exports) for form in possible)
        return next(filter(None, snippets), None)

    def _bridged(
        self, draft: Draft, host: Module, form: Form, subject: Subject, spelling: Spelling
    ) -> Snippet | None:
        """Imports a new module, which imports the subject. It lies outside the rule's files if it can."""
        beside = None if isinstance(self.rule, FileCycles) else self._bystander(host, subject, allowed=True)
        bridge = (beside or host).new_beside(draft.fresh_stem(host))
        inner = self._import(draft, bridge, list(host.language.plain), subject, "usual")
        if not inner or bridge.path in self.repository.tree.paths():
            return None
        draft.add(bridge, inner)
        draft.add_filler(bridge, host.language.fillers[0])
        bridge.exports = host.language.exports_of(draft.text_of(bridge))
        return self._import(draft, host, [form], Subject.of(bridge), spelling)

    def _name_harmlessly(
        self, draft: Draft, frame: Frame, host: Module, bad: Subject, named: Subject, like: Form
    ) -> bool:
        language = host.language
        if frame.decoy in ("plain-change", "similar-name"):
            return True
        place = self._bystander(host, bad) if frame.decoy == "allowed-elsewhere" else host
        # Exported names must not show for one subject only, or they would tell which one is imported.
        forms = [form for form in language.plain if like.takes_a_name or not form.takes_a_name]
        snippet = place and self._import(draft, place, forms, named, "usual")
        if not place or not snippet or place is named.module:
            return False
        if place is host:
            templates = language.comments if frame.decoy == "mention-in-comment" else language.strings
            mention = draft.fill(host, templates[frame.variant % len(templates)], text=snippet.head)
            snippet = Snippet(body=mention, subject=snippet.subject)
        draft.add(place, snippet)
        return True

    def _bystander(self, host: Module, bad: Subject, *, allowed: bool = False) -> Module | None:
        """Another file, which may import what `host` may not. With `allowed`, one that `host` may import."""
        rules = self.repository.rules.rules
        for other in self.random.choices(self.repository.editable, k=_BYSTANDER_DRAWS):
            if other.language is not host.language or other in (host, bad.module):
                continue
            if allowed:
                is_free = not self.rule.files.governs(other.path)
                if is_free and not any(rule.forbids(host.path, Subject.of(other).target) for rule in rules):
                    return other
            elif not any(rule.forbids(other.path, bad.target) for rule in rules):
                return other
        return None


def _shared_start(first: str, second: str) -> int:
    differing = (place for place, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differing, min(len(first), len(second)))
