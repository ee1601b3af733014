"""`forbid_names` and `only_names`: which names an import may take from a module."""

from collections.abc import Iterator
from dataclasses import dataclass

from driftgate.graph.source_file import Edge, SourceFile
from driftgate.languages import language_of
from driftgate.languages.imports import Import
from driftgate.languages.target import Target
from driftgate.rules import keys
from driftgate.rules.breach import Breach
from driftgate.rules.finding import Finding
from driftgate.rules.imports import FILTER_KEYS, ImportRule, import_fields
from driftgate.rules.keys import Key
from driftgate.rules.modules import Modules
from driftgate.rules.rule import Rule
from driftgate.rules.table import RuleTable
from driftgate.trees.globs import Globs
from driftgate.trees.paths import child

KEYS = {
    **FILTER_KEYS,
    "forbid_names": Key(keys.forbidding),
    "only_names": Key(keys.demand),
    "allow_imports": Key(keys.exceptions),
    "ignore_case": Key(keys.any_change),
}

_EVERY_NAME = "*"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Names(ImportRule):
    """The module is known either by how its import is written, or by its path."""

    specifiers: Globs
    module: str
    """A path without its ending. What lies below it has dotted names, such as `api.send`."""
    names: Globs
    is_allow_list: bool
    ignores_case: bool
    allowed: Globs

    def describe(self) -> str:
        origin = self.module or self.specifiers
        if self.is_allow_list:
            demand = (
                f"may import from {origin} only {self.names}"
                if self.names
                else f"may take no name from {origin}"
            )
        else:
            demand = f"must not import {self.names} from {origin}"
        exceptions = f"; importing {self.allowed} is allowed" if self.allowed else ""
        return f"{self.files} {demand}{exceptions}.{self.filter}"

    def breach(self, path: str) -> Breach:
        files = Globs((f"{self.module}.*", f"{self.module}/**") if self.module else ())
        names = () if self.is_allow_list else self.names.widened().patterns
        return Breach("imported-name", (Modules(files),), globs=self.specifiers, names=names)

    def check_imports(self, file: SourceFile) -> Iterator[Finding]:
        for edge in self.filter.seen(file):
            for name in dict.fromkeys(self._taken(edge)):
                is_listed = bool(self.names.matches(name))
                if not is_listed if self.is_allow_list else is_listed or name == _EVERY_NAME:
                    what = "every name" if name == _EVERY_NAME else name
                    problem = f"imports {what} from {self.module or edge.origin.specifier}"
                    yield self.finding(file.path, edge.origin.line, problem, subject=f"name:{name}")

    def _taken(self, edge: Edge) -> Iterator[str]:
        origin = edge.origin
        targets = [each for each in edge.targets if not self.allowed.matches(each.name)]
        if origin.computed or "dynamic" in origin.kinds or not targets:
            return
        if not self.module:
            specifier = origin.specifier.lower() if self.ignores_case else origin.specifier
            yield from origin.names if self.specifiers.matches(specifier) else ()
            return
        members = [
            name for name in origin.names if not any(_is_named(origin, name, each) for each in edge.targets)
        ]
        for target in targets:
            stem = _stem(target)
            if f"{stem}/".startswith(f"{self.module}/") and not target.is_guess:
                inner = stem[len(self.module) + 1 :].replace("/", ".")
                is_whole = not origin.names or any(_is_named(origin, name, target) for name in origin.names)
                yield from filter(
                    None, [inner] if is_whole else (f"{inner}.{name}".lstrip(".") for name in members)
                )


def _stem(target: Target) -> str:
    language = language_of(target.name) if target.kind in ("module", "missing") else None
    return language.module_of(target.name) if language else ""


def _is_named(origin: Import, name: str, target: Target) -> bool:
    """Whether a name of Python's `from` is this very module, rather than something defined in one."""
    if not origin.specifier.startswith("."):
        return target.package == child(origin.specifier.replace(".", "/"), name)
    tail = child(origin.specifier.lstrip(".").replace(".", "/"), name)
    return target.name.endswith((".py", ".pyi")) and f"/{_stem(target)}".endswith(f"/{tail}")


def read(table: RuleTable) -> Iterator[Rule]:
    for key in ("forbid_names", "only_names"):
        if key not in table:
            continue
        part = table.part(table.table(key).values, f"{key}.")
        part.allow_only(("specifier", "module", "names"))
        if ("specifier" in part) == ("module" in part) or "names" not in part:
            table.expected(
                key, 'a table such as { specifier = "lodash", names = ["get"] }, or with `module` a path'
            )
        # The key says whether the list may be empty.
        names = table.part({key: part.values["names"]}).text_globs(key)
        yield Names(
            **import_fields(table),
            specifiers=part.text_globs("specifier"),
            module=child(table.folder, part.text("module").strip("/")) if "module" in part else "",
            names=names,
            is_allow_list=key == "only_names",
            ignores_case=table.flag("ignore_case", False),
            allowed=table.globs("allow_imports"),
        )
