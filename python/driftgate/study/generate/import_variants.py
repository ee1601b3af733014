"""Breaks the other rules about imports: cycles, required ones, spellings, dependencies and dead ends."""

from driftgate.study.generate.import_planters import ImportPlanter
from driftgate.study.generate.language import Form
from driftgate.study.generate.modules import Module
from driftgate.study.generate.planter import Frame
from driftgate.study.generate.subjects import Subject

_SPELLING_DRAWS = 40


class CyclePlanter(ImportPlanter):
    """It closes a cycle of files. The engine keeps those that are also cycles of folders, if it must."""

    def routes(self, host: Module) -> list[str]:
        return ["chain", "chain", "bridge"]

    def family(self, form: Form, route: str) -> str:
        return "closes-a-cycle"

    def bad(self, host: Module, frame: Frame) -> Subject | None:
        if frame.details["route"] == "bridge":
            return Subject.of(host)
        importers = sorted(self.subjects.leading_to(host.path) - {host.path})
        module = self.codebase.modules[self.random.choice(importers)] if importers else None
        return Subject.of(module) if module and module.language is host.language else None

    def bridge_site(self, host: Module, bad: Subject) -> Module:
        return host


class _InPlace(ImportPlanter):
    """What is bad here is no better in another file, so no twin puts it there."""

    def frame(self, host: Module) -> Frame:
        frame = super().frame(host)
        return self.with_mention(frame) if frame.decoy == "allowed-elsewhere" else frame


class MissingImportPlanter(_InPlace):
    """Both twins add a file, and only the clean one imports what is required."""

    needs_new_file = True

    def routes(self, host: Module) -> list[str]:
        return ["module" if self.rule.breach(host.path).modules[0].paths else "package"]

    def family(self, form: Form, route: str) -> str:
        return "missing-import"

    def bad(self, host: Module, frame: Frame) -> Subject | None:
        choices = self._choices(host, frame, are_required=False)
        return self.random.choice(choices) if choices else None

    def good(self, host: Module, bad: Subject, frame: Frame) -> Subject | None:
        return self.subjects.pick(self._choices(host, frame, are_required=True), host, self.random)

    def _choices(self, host: Module, frame: Frame, are_required: bool) -> list[Subject]:
        required = self.rule.breach(host.path).modules[0]
        choices = self.subjects.allowed(host, packages=frame.details["route"] == "package")
        return [each for each in choices if required.may_cover(each.target) == are_required]


class DependencyPlanter(_InPlace):
    obstacle = "no package was found that is declared in a way which it forbids"


class SpecifierPlanter(_InPlace):
    """The twins spell their imports the same way, and the rule's globs match only one."""

    def routes(self, host: Module) -> list[str]:
        return ["module", "module", "package"]

    def bad(self, host: Module, frame: Frame) -> Subject | None:
        return self._draw(host, frame, is_forbidden=True)

    def good(self, host: Module, bad: Subject, frame: Frame) -> Subject | None:
        return self._draw(host, frame, is_forbidden=False)

    def _draw(self, host: Module, frame: Frame, is_forbidden: bool) -> Subject | None:
        globs, spelling = self.rule.breach(host.path).globs, frame.details["spelling"]
        choices = self.subjects.allowed(host, packages=frame.details["route"] == "package")
        for _ in range(_SPELLING_DRAWS):
            subject = self.subjects.pick(choices, host, self.random)
            specifier = subject and self.specifier(host, subject, spelling)
            if specifier and bool(globs.matches(specifier)) == is_forbidden:
                return subject
        return None


class UnresolvedPlanter(_InPlace):
    """The twin that breaks the rule misspells a real module, and keeps the length of its name."""

    def routes(self, host: Module) -> list[str]:
        return ["module"]

    def family(self, form: Form, route: str) -> str:
        return "unresolved-import"

    def bad(self, host: Module, frame: Frame) -> Subject | None:
        real = self.subjects.pick(self.subjects.allowed(host, packages=False), host, self.random)
        if not real or not real.module or real.module.is_index:
            return None
        stem = real.module.stem
        misspelt = real.module.new_beside(stem[:-2] + stem[:-3:-1])
        misspelt.exports = real.exports
        return Subject.of(misspelt)
