"""What a tree offers the generator: modules to edit and import, packages, and who imports whom."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from driftgate.languages import Import
from driftgate.languages.target import Target
from driftgate.rules.analysis import Analysis
from driftgate.rules.finding import violations_among
from driftgate.rules.rule_set import RuleSet
from driftgate.study.generate.language import Exports, Language
from driftgate.study.generate.modules import Module, language_of
from driftgate.study.generate.specifiers import Specifiers
from driftgate.trees.changed import ChangedTree
from driftgate.trees.tree import Tree

_PLAIN_SPECIFIER = re.compile(r"[\w@][\w@/:.-]*")


class Codebase:
    """A tree with its rules and its import graph."""

    def __init__(self, rules: RuleSet, tree: Tree) -> None:
        self.rules = rules
        self.tree = tree
        self.analysis = Analysis(rules, tree)
        self._graph = self.analysis.graph
        self.specifiers = Specifiers(tree, self._graph)
        self._expressions: dict[tuple[Language, str], list[str]] = {}

    def rules_broken_by(self, changed: ChangedTree, or_doubted: bool = False) -> set[str]:
        """Those that a change adds a violation of."""
        return {each.rule for each in violations_among(self.analysis.added(changed), or_doubted)}

    def is_scanned(self, path: str) -> bool:
        return bool(self.rules.universe.matches(path))

    @cached_property
    def modules(self) -> dict[str, Module]:
        """By path, in order. A patch must be UTF-8, so a file in another encoding is left alone."""
        modules = {}
        for path in sorted(self.tree.paths()):
            language = language_of(path)
            if language and path.isprintable():
                data = self.tree.read(path)
                if (text := data.decode(errors="replace")).encode() == data and "\0" not in text:
                    modules[path] = Module(path, language, text, self._imports)
        return modules

    @cached_property
    def editable(self) -> list[Module]:
        return [module for module in self.modules.values() if module.is_editable]

    def packages(self, language: Language) -> dict[str, Exports]:
        """Each specifier that leads out of the repository, with the names that are imported from it."""
        return self._packages[language]

    def package_target(self, language: Language, specifier: str) -> Target:
        """Where an import of a package leads, as seen from the first file that a rule checks."""
        modules = (path for path, each in self.modules.items() if each.language is language)
        checked = (path for path in modules if any(rule.applies_to(path) for rule in self.rules.rules))
        targets = self.specifiers.resolve(next(checked, ""), language, specifier)
        outside = (each for each in targets if each.kind in ("package", "builtin"))
        return next(outside, Target("package", specifier))

    def is_imported(self, path: str) -> bool:
        return path in self._importers

    def leading_to(self, ends: Iterable[str], passes: Callable[[str], object] = bool) -> set[str]:
        """The files from which imports lead to one of `ends`, through files that `passes` accepts."""
        found: set[str] = set()
        waiting = list(ends)
        while waiting:
            fresh = [path for path in self._importers.get(waiting.pop(), ()) if path not in found]
            found.update(fresh)
            waiting += filter(passes, fresh)
        return found

    def expressions_on(self, language: Language, name: str) -> list[str]:
        """The dotted names that the repository's code builds on `name`, such as `process.env.PORT`."""
        if (language, name) not in self._expressions:
            dotted = re.compile(rf"{re.escape(name)}(?<![\w.]{re.escape(name)})(?:\.\w+)+")
            texts = (each.text for each in self.editable if each.language is language)
            self._expressions[language, name] = sorted(
                {each for text in texts for each in dotted.findall(text)}
            )
        return self._expressions[language, name]

    def _imports(self, path: str) -> Sequence[Import]:
        return [edge.origin for edge in self._graph.file(path).edges]

    @cached_property
    def _importers(self) -> dict[str, set[str]]:
        """By a module's path or a package's name."""
        importers = defaultdict(set)
        for path in self.modules:
            for edge in self._graph.file(path).edges:
                for target in edge.targets:
                    importers[target.name].add(path)
        return importers

    @cached_property
    def _packages(self) -> dict[Language, dict[str, Exports]]:
        packages: dict[Language, dict[str, Exports]] = defaultdict(dict)
        for module in self.editable:
            known = packages[module.language]
            for origin, targets in self._graph.file(module.path).edges:
                is_package = all(each.kind in ("package", "builtin") for each in targets)
                if is_package and not origin.computed and _PLAIN_SPECIFIER.fullmatch(origin.specifier):
                    known.setdefault(origin.specifier, Exports(has_default=True))
            for specifier, names in module.language.imported_names(module.text):
                if specifier in known:
                    before = known[specifier]
                    values = tuple(sorted({*before.values, *names.values}))
                    types = tuple(sorted({*before.types, *names.types}))
                    known[specifier] = before._replace(values=values, types=types)
        for language, known in packages.items():
            for name in language.directives:
                known.pop(name, None)
            known.update(language.builtins)
        return packages
