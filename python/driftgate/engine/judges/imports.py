"""Direct imports that driftgate.toml forbids: by path, by package, or by layer."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Set
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Self

from driftgate.engine.judges.judge import Judge, SomeRule
from driftgate.engine.snapshot import Link
from driftgate.engine.violation import Violation
from driftgate.languages import PYTHON_SUFFIXES, Import
from driftgate.languages.target import Target
from driftgate.memo import Memo
from driftgate.rules.model import ImportRule, LayerRule, Modules
from driftgate.trees.globs import fixed_start


class _DirectJudge(Judge[SomeRule]):
    def violations(self, paths: Collection[str]) -> Iterator[Violation]:
        for path in paths:
            for link, target in self.offences(path):
                yield self.violation(
                    path, link.origin.line, describe(link.origin, target), **identity(target)
                )

    def offences(self, path: str) -> Iterator[tuple[Link, Target]]:
        raise NotImplementedError


class ImportJudge(_DirectJudge[ImportRule]):
    def offences(self, path: str) -> Iterator[tuple[Link, Target]]:
        return _offences(self.links(path), self.offence.__getitem__)

    def links(self, path: str) -> Sequence[Link]:
        links = self.snapshot.links(path)
        if not self._divided:
            return links
        return [_with_parts(link, path.endswith(PYTHON_SUFFIXES), self._divided) for link in links]

    def minds_new_file(self, path: str) -> bool:
        return bool(self.rule.forbidden.paths.matches(path))

    def inherit(self, earlier: Self, stale: Set[str]) -> None:
        self.offence, self._divided = earlier.offence, earlier._divided

    @cached_property
    def offence(self) -> dict[Target, Target | None]:
        """What is forbidden about a target: itself, the package that it is part of, or nothing."""
        forbidden, allowed = self.rule.forbidden, self.rule.allowed

        def offence(target: Target) -> Target | None:
            if not may_be_among(target, forbidden) or is_among(target, allowed):
                return None
            return Target("package", target.package) if _is_own_package(target, forbidden) else target

        return Memo(offence)

    @cached_property
    def _divided(self) -> list[str]:
        """The packages of which the rule names a part, such as `lodash/fp` or `django.db`."""
        names = self.rule.forbidden.packages + self.rule.allowed.packages
        return [name.partition(".")[0] for name in names if "." in name or name.count("/") > (name[0] == "@")]


class LayerJudge(_DirectJudge[LayerRule]):
    def offences(self, path: str) -> Iterator[tuple[Link, Target]]:
        depth = self._depth(path)
        highest = self._highest_layer
        return _offences(
            self.snapshot.links(path), lambda target: target if highest[target] < depth else None
        )

    def governed(self, paths: Iterable[str]) -> list[str]:
        """The top layer may import anything, so it needs no scanning."""
        return [path for path in super().governed(paths) if self._depth(path)]

    def minds_new_file(self, path: str) -> bool:
        return any(layer.matches(path) for layer in self.rule.layers[:-1])

    def inherit(self, earlier: Self, stale: Set[str]) -> None:
        self._highest_layer = earlier._highest_layer

    def _depth(self, path: str) -> int:
        """A file that moved out of every layer keeps the one that it had."""
        for name in (path, self.rule.files.moved.get(path)):
            for depth, layer in enumerate(self.rule.layers if name else ()):
                if layer.matches(name or ""):
                    return depth
        return 0

    @cached_property
    def _highest_layer(self) -> dict[Target, int]:
        layers, allowed = [Modules(layer) for layer in self.rule.layers], self.rule.allowed

        def highest(target: Target) -> int:
            depths = (depth for depth, layer in enumerate(layers) if may_be_among(target, layer))
            return len(layers) if is_among(target, allowed) else next(depths, len(layers))

        return Memo(highest)


def _with_parts(link: Link, is_python: bool, divided: list[str]) -> Link:
    """The link with each package named as far down as the import goes."""
    origin, targets = link
    whole = origin.specifier.replace(".", "/") if is_python else origin.specifier
    named: list[Target] = []
    for target in targets:
        if target.kind == "package" and whole.startswith(target.name) and not origin.computed:
            parts = [f"{whole}/{name}" for name in origin.names] or [whole]
            named += [target._replace(name=part) for part in parts]
        elif target.kind == "package" and origin.computed:
            named.append(Target("package-prefix", whole))
        elif is_python and target.kind in ("module", "missing"):
            module = f"/{target.name}".removesuffix(".py").removesuffix("/__init__")
            names = (module[module.index(f"/{top}/") + 1 :] for top in divided if f"/{top}/" in module)
            named.append(target._replace(package=next(names, target.package)))
        elif target.package and whole.startswith(target.package):
            named.append(target._replace(package=whole))
        else:
            named.append(target)
    return Link(origin, tuple(named))


def _offences(
    links: Iterable[Link], offence: Callable[[Target], Target | None]
) -> Iterator[tuple[Link, Target]]:
    """Each file that an import names counts. Its other targets are guesses at one thing."""
    for link in links:
        for target in link.targets:
            if found := offence(target):
                yield link, found
                if found.kind != "module" and not (found.kind == "package" and "/" in found.name):
                    break


def may_be_among(target: Target, modules: Modules) -> bool:
    match target.kind:
        case "unresolved":
            return True
        case "path-prefix":
            return modules.paths.match_some_after(target.name) or _is_own_package(target, modules)
        case "package-prefix":
            starts = ((fixed_start(name), name) for name in _spellings(modules))
            return _is_package(target.name, modules) or any(
                start.startswith(target.name) or (start != name and target.name.startswith(start))
                for start, name in starts
            )
    return is_among(target, modules)


def is_among(target: Target, modules: Modules) -> bool:
    match target.kind:
        case "module" | "missing":
            return bool(modules.paths.matches(target.name)) or _is_own_package(target, modules)
        case "package" | "builtin":
            return _is_package(target.name, modules)
        case "path-prefix":
            return modules.paths.match_all_after(target.name)
    return False


def _is_own_package(target: Target, modules: Modules) -> bool:
    """A package inside the repository answers to its name, but not to the `*` that means all others."""
    return bool(target.package) and _is_package(
        target.package, Modules(packages=tuple(set(modules.packages) - {"*"}))
    )


def _is_package(name: str, modules: Modules) -> bool:
    """A package's parts go with it."""
    return any(
        f"{name}/".startswith(f"{spelling}/") or ("*" in spelling and fnmatchcase(name, spelling))
        for spelling in _spellings(modules)
    )


def _spellings(modules: Modules) -> set[str]:
    """Python's parts are set off by slashes here, since `lodash.get` is no part of `lodash`."""
    return {spelling for name in modules.packages for spelling in (name, name.replace(".", "/"))}


def identity(target: Target) -> dict[str, str]:
    """The fields of a violation that say what was imported."""
    if target.kind in ("module", "missing"):
        return {"target": target.name}
    return {"subject": f"{target.kind}:{target.name}"}


def describe(origin: Import, target: Target) -> str:
    """What an import does, as the end of a sentence about its file."""
    if origin.computed:
        start = f' that starts with "{origin.specifier}"' if origin.specifier else ""
        return f"has a computed import{start}, which may lead to something forbidden"
    said = f'imports "{origin.specifier}"'
    match target.kind:
        case "module":
            return f"{said} ({target.name})"
        case "missing":
            return f"{said} ({target.name}, which does not exist)"
        case "unresolved":
            return f"{said}, which cannot be resolved ({target.reason}) and so may be anything"
    return said
