"""What a file could import, sorted by what the rules say of it."""

from collections.abc import Callable
from functools import lru_cache
from random import Random
from typing import NamedTuple

from driftgate.languages.target import Target
from driftgate.rules.breach import Breach
from driftgate.rules.rule import Rule
from driftgate.study.generate.codebase import Codebase
from driftgate.study.generate.language import Exports, Language
from driftgate.study.generate.modules import Module

_DRAWS = 30


class Subject(NamedTuple):
    """A module of the repository, or a package."""

    name: str
    """Its path, or its specifier."""
    target: Target
    module: Module | None = None
    known_exports: Exports = Exports()

    @property
    def exports(self) -> Exports:
        return self.module.exports if self.module else self.known_exports

    @classmethod
    def of(cls, module: Module) -> "Subject":
        return cls(module.path, Target("module", module.path), module)


class Subjects:
    """Files that the same rules govern share their lists, so each list is worked out once."""

    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._rules = codebase.rules.rules
        self._lists: dict[object, list[Subject]] = {}
        self._standing = lru_cache(maxsize=None)(self._standing_of)
        self._chains = lru_cache(maxsize=None)(self._leading_to_forbidden)
        self.leading_to = lru_cache(maxsize=256)(lambda path: codebase.leading_to([path]))

    def all(self, language: Language) -> list[Subject]:
        if language not in self._lists:
            modules = [each for each in self._codebase.modules.values() if each.language is language]
            breaches = {rule.breach(each.path) for rule in self._rules for each in modules}
            lists = (each for breach in breaches for each in (*breach.modules, breach.allowed))
            names = {name.replace("*", "core") for each in lists for name in (*each.packages, *each.builtins)}
            if any(
                each.way == "dependency" or any("*" in own.packages for own in each.modules)
                for each in breaches
            ):
                names.update(language.common_packages)
            named = {name: Exports(has_default=True) for name in names if language.is_package_name(name)}
            packages = sorted((named | self._codebase.packages(language)).items())
            self._lists[language] = [
                *map(Subject.of, modules),
                # What the repository already imports is a likelier import than a script or a test.
                *[Subject.of(each) for each in modules if self._codebase.is_imported(each.path)] * 4,
                *(
                    Subject(name, self._codebase.package_target(language, name), None, exports)
                    for name, exports in packages
                ),
            ]
        return self._lists[language]

    def is_forbidden(self, host: Module, subject: Subject) -> bool:
        """Whether any rule forbids the import itself, whatever it leads to."""
        return any(rule.forbids(host.path, subject.target) for rule in self._rules)

    def forbidden(self, rule: Rule, host: Module, *, packages: bool) -> list[Subject]:
        return self._select(
            (rule, packages),
            host,
            lambda each: (each.module is None) == packages and rule.forbids(host.path, each.target),
        )

    def allowed(self, host: Module, *, packages: bool) -> list[Subject]:
        """Those that break no rule, unless by closing a cycle."""
        chains = [self._chains(rule.breach(host.path)) for rule in self._rules if rule.applies_to(host.path)]
        return self._select(
            packages,
            host,
            lambda each: (
                (each.module is None) == packages
                and not any(each.name in paths for paths in chains)
                and not self.is_forbidden(host, each)
            ),
        )

    def leading_to_forbidden(self, rule: Rule, host: Module) -> list[Subject]:
        """Those that a transitive rule forbids only for what they import in turn."""
        chains = self._chains(rule.breach(host.path))
        return self._select(
            (rule, "chain"),
            host,
            lambda each: each.name in chains and not self.is_forbidden(host, each),
        )

    def pick(self, choices: list[Subject], host: Module, random: Random) -> Subject | None:
        """One that does not lead back to `host`, where that is forbidden."""
        is_acyclic = any(
            rule.breach(host.path).way == "cycle" and rule.applies_to(host.path) for rule in self._rules
        )
        for choice in random.choices(choices, k=_DRAWS) if choices else ():
            if choice.module is not host and not (is_acyclic and choice.name in self.leading_to(host.path)):
                return choice
        return None

    def _select(self, key: object, host: Module, keeps: Callable[[Subject], bool]) -> list[Subject]:
        key = (key, host.language, self._standing(host.path))
        if key not in self._lists:
            self._lists[key] = list(filter(keeps, self.all(host.language)))
        return self._lists[key]

    def _standing_of(self, path: str) -> tuple[object, ...]:
        return tuple(rule.applies_to(path) and rule.breach(path) for rule in self._rules)

    def _leading_to_forbidden(self, breach: Breach) -> set[str]:
        if not breach.is_transitive:
            return set()
        languages = {module.language for module in self._codebase.modules.values()}
        everything = [each for language in languages for each in self.all(language)]
        excepted = {each.name for each in everything if breach.allowed.covers(each.target)}
        ends = {
            each.name for each in everything if any(own.may_cover(each.target) for own in breach.modules)
        } - excepted
        return self._codebase.leading_to(ends, lambda path: path not in excepted) - excepted
