"""Breaks the rules that forbid an import, directly or through a chain.

A change imports one subject for real and may name a second one harmlessly. The twin that breaks the rule
imports the bad subject and names the good one; the clean twin has them the other way round.
"""

from collections.abc import Iterator
from typing import cast

from driftgate.study.generate.draft import Draft, Snippet
from driftgate.study.generate.language import Form, Spelling
from driftgate.study.generate.modules import Module
from driftgate.study.generate.planter import Decoy, Frame, Planter
from driftgate.study.generate.subjects import Subject

_DECOYS: tuple[Decoy, ...] = (
    "plain-change",
    "similar-name",
    "mention-in-comment",
    "mention-in-string",
    "allowed-elsewhere",
    "allowed-elsewhere",
)
_SIMILAR_DRAWS = 40
_BYSTANDER_DRAWS = 40


class ImportPlanter(Planter):
    """The other planters of imports differ from it in their routes, and in what is bad and good."""

    def suits(self, host: Module) -> bool:
        return bool(self.routes(host))

    def routes(self, host: Module) -> list[str]:
        """How this file could break the rule: by a `module`, a `package`, a `chain` or a new `bridge`."""
        rule, subjects = self.rule, self.subjects
        kinds = {"module": False, "package": True}
        routes = [
            name for name, packages in kinds.items() if subjects.forbidden(rule, host, packages=packages)
        ]
        if routes and rule.breach(host.path).is_transitive:
            routes += ["bridge", "chain"] if subjects.leading_to_forbidden(rule, host) else ["bridge"]
        return routes

    def family(self, form: Form, route: str) -> str:
        """The family of the twin that breaks the rule."""
        return "indirect-import" if route in ("chain", "bridge") else form.family

    def frame(self, host: Module) -> Frame:
        language = host.language
        forms = [form for form in language.forms if host.syntax.issuperset(form.needs)]
        form = self.draws.draw((language, host.syntax), forms)
        routes = self.routes(host)
        route = self.draws.draw((self, *routes), routes)
        spelling = self.draws.draw(language.spellings, language.spellings)
        if route == "package" or not language.can_respell(form):
            spelling = "usual"
        decoy = self.draws.draw(_DECOYS, _DECOYS)
        family = self.family(form, route)
        if spelling == "alias" and not self.codebase.specifiers.has_aliases:
            spelling = "usual"
        return Frame(
            family, form.name, decoy, self.random.randrange(100), {"route": route, "spelling": spelling}
        )

    def write(self, draft: Draft, frame: Frame, host: Module, is_drift: bool) -> bool:
        form = next(each for each in host.language.forms if each.name == frame.form)
        bad = self.bad(host, frame)
        good = bad and self.good(host, bad, frame)
        if not bad or not good or not host.syntax.issuperset(form.needs):
            return False
        spelling = cast(Spelling, frame.details["spelling"])
        live, idle = (bad, good) if is_drift else (good, bad)
        if frame.details["route"] == "bridge":
            site = self.bridge_site(host, bad)
            written = self._bridged(draft, host, site, form, live, spelling) if site else None
        else:
            # Both are written, so that a subject which only one label could use is used by neither.
            written, unused = (self._import(draft, host, [form], each, spelling) for each in (live, idle))
            written = unused and written
        if written:
            draft.add(host, written)
        return bool(written) and self._name_harmlessly(draft, frame, host, (bad, good), idle, form)

    def bad(self, host: Module, frame: Frame) -> Subject | None:
        """Something whose import should break the rule."""
        rule, subjects, route = self.rule, self.subjects, frame.details["route"]
        if route == "chain":
            choices = subjects.leading_to_forbidden(rule, host)
        else:
            choices = subjects.forbidden(rule, host, packages=route == "package")
            choices = choices or subjects.forbidden(rule, host, packages=True)
        return self.random.choice(choices) if choices else None

    def bridge_site(self, host: Module, bad: Subject) -> Module | None:
        """The file beside which a bridge to `bad` is made, so that neither import is forbidden by itself."""
        others = (each for each in self._bystanders(host, bad) if not self.rule.applies_to(each.path))
        return next((each for each in others if not self.subjects.is_forbidden(host, Subject.of(each))), None)

    def good(self, host: Module, bad: Subject, frame: Frame) -> Subject | None:
        """Something like `bad` whose import should break no rule."""
        choices = self.subjects.allowed(host, packages=bad.module is None)
        if frame.decoy == "similar-name" and choices:
            shared = {
                each: _shared_start(each.name, bad.name)
                for each in self.random.choices(choices, k=_SIMILAR_DRAWS)
            }
            least = max(*shared.values(), _shared_start(host.path, bad.name) + 1)
            return self.subjects.pick([each for each in shared if shared[each] >= least], host, self.random)
        good = self.subjects.pick(choices, host, self.random)
        if good:
            return good
        # A rule may leave nothing of that kind: no package, say, under forbid_packages = "*".
        other_kind = self.subjects.allowed(host, packages=bad.module is not None)
        return self.subjects.pick(other_kind, host, self.random)

    def specifier(self, host: Module, subject: Subject, spelling: Spelling) -> str | None:
        """How a file would name a subject, if it can in this spelling."""
        return (
            self.codebase.specifiers.spell(host, subject.module, spelling) if subject.module else subject.name
        )

    def _import(
        self, draft: Draft, host: Module, forms: list[Form], subject: Subject, spelling: Spelling
    ) -> Snippet | None:
        """In the first of `forms` that can be written."""
        specifier = self.specifier(host, subject, spelling)
        possible = (form for form in forms if specifier and host.syntax.issuperset(form.needs))
        snippets = (draft.write_import(host, form, specifier or "", subject.exports) for form in possible)
        return next(filter(None, snippets), None)

    def _bridged(
        self, draft: Draft, host: Module, site: Module, form: Form, subject: Subject, spelling: Spelling
    ) -> Snippet | None:
        """Imports a new module beside `site`, which imports the subject."""
        bridge = site.new_beside(draft.fresh_stem(host))
        inner = self._import(draft, bridge, list(host.language.plain), subject, "usual")
        if not inner or bridge.path in self.codebase.tree.paths():
            return None
        draft.add(bridge, inner)
        draft.add_filler(bridge, host.language.fillers[0])
        bridge.exports = host.language.exports_of(draft.text_of(bridge))
        return self._import(draft, host, [form], Subject.of(bridge), spelling)

    def _name_harmlessly(
        self,
        draft: Draft,
        frame: Frame,
        host: Module,
        pair: tuple[Subject, Subject],
        named: Subject,
        like: Form,
    ) -> bool:
        language = host.language
        if frame.decoy in ("plain-change", "similar-name"):
            return True
        place = next(self._bystanders(host, *pair), None) if frame.decoy == "allowed-elsewhere" else host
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

    def _bystanders(self, host: Module, *subjects: Subject) -> Iterator[Module]:
        """Other files, each of which may import all of the subjects."""
        for other in self.random.choices(self.codebase.editable, k=_BYSTANDER_DRAWS):
            is_peer = other.language is host.language and other not in (
                host,
                *(each.module for each in subjects),
            )
            if is_peer and not any(self.subjects.is_forbidden(other, each) for each in subjects):
                yield other


def _shared_start(first: str, second: str) -> int:
    differing = (place for place, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differing, min(len(first), len(second)))
