"""Converts tach's modules, layers and interfaces."""

from collections.abc import Iterator
from functools import partial

from driftgate.compat.peers.conversion import Inexact, PeerRule, Table, attempt, listed, table, text, texts
from driftgate.compat.peers.paths.regexes import regex_paths
from driftgate.compat.peers.paths.sets import EVERYTHING as EVERYTHING
from driftgate.compat.peers.paths.sets import Paths
from driftgate.compat.peers.project import Project, own_configs
from driftgate.compat.peers.python_modules import is_within, stem_of
from driftgate.compat.peers.tach.modules import ROOT, Interface, Module, Modules, dependencies, fits

_UNCONVERTED = {
    "exact": "it looks for declared dependencies that no import uses, which is upkeep of tach's own file",
    "include_string_imports": "driftgate does not take a string for an import",
    "plugins": "driftgate does not take Django's references between models for imports",
}


def find(project: Project) -> list[str]:
    """The configurations, in tach's order of preference."""
    named = project.named("tach.toml", "tach.yml", "pyproject.toml")
    return own_configs(
        path for path in named if not path.endswith("pyproject.toml") or project.mentions(path, "tool.tach")
    )


def convert(project: Project, file: str) -> Iterator[PeerRule]:
    """One result for each module, each interface, and each check that is switched on."""
    config = project.yaml(file) if file.endswith(".yml") else project.toml(file)
    config = table(table(config, "tool"), "tach") if file.endswith("pyproject.toml") else config
    if config.get("use_regex_matching"):
        raise Inexact("its `exclude` holds regular expressions, which tach no longer reads")
    checker = _Checker(Modules(project, file, config), config)
    covering = {(each.root, each.glob) for each in checker.modules.all if checker.covers_members(each)}
    for module in checker.modules.all:
        is_covered = "*" not in module.name and (module.root, module.glob) in covering
        if not is_covered and not checker.is_ignored(module):
            yield attempt(module.file, f"module {module.name}", partial(checker.module_rules, module))
    for module in checker.modules.missing:
        yield PeerRule(module.file, f"module {module.name}", gaps=("there is no such module",))
    for module in checker.modules.all:
        own = [
            each for each in checker.modules.interfaces if "*" not in module.name and each.is_of(module.name)
        ]
        if own and module.name != ROOT:
            yield attempt(
                own[0].file, f"interface of {module.name}", partial(checker.interface_rules, module, own)
            )
    if "external" in config:
        yield attempt(file, "external", checker.external_rules)
    if config.get("root_module") == "forbid":
        yield attempt(file, "root_module", checker.no_root_rules)
    if config.get("forbid_circular_dependencies"):
        reason = "it checks the lists in tach's own file, which the modules' rules hold the code to"
        yield PeerRule(file, "forbid_circular_dependencies", gaps=(reason,), is_idle=True)
    yield from (
        PeerRule(file, key, gaps=(reason,)) for key, reason in _UNCONVERTED.items() if config.get(key)
    )


class _Checker:
    """Decides as tach does, between whole modules."""

    def __init__(self, modules: Modules, config: Table) -> None:
        self.modules, self.config = modules, config
        layers = [each if isinstance(each, dict) else {"name": each} for each in listed(config.get("layers"))]
        self.layers = [text(each, "name") for each in layers]
        self.closed = [bool(each.get("closed")) for each in layers]
        sources = (path for path in modules.project.paths if path.endswith(".py"))
        self._excluded_files = [
            path for path in sources if path in modules.excluded and path in modules.sources
        ]
        self.local_imports = text(table(config, "rules"), "local_imports", "error")
        self.kinds = ["dynamic", *["type-only"] * bool(config.get("ignore_type_checking_imports", True))]
        self.kinds += ["in-function"] * (self.local_imports != "error")

    def is_ignored(self, module: Module) -> bool:
        return module.name == ROOT and self.config.get("root_module", "ignore") in ("ignore", "forbid")

    def _is_checked(self, module: Module) -> bool:
        return not self.is_ignored(module) and not module.settings.get("unchecked")

    def _rank(self, module: Module) -> int | None:
        layer = text(module.settings, "layer", "")
        if layer and layer not in self.layers:
            raise Inexact(f"the layer {layer} is not in `layers`")
        return self.layers.index(layer) if layer else None

    def _verdict(self, source: Module, target: Module) -> str:
        """The level at which an import is reported, or nothing."""
        is_own = source is target and "*" not in source.name
        if (
            is_own
            or self.is_ignored(target)
            or self.modules.packages[source.root] != self.modules.packages[target.root]
        ):
            return ""
        upper, lower = self._rank(source), self._rank(target)
        is_downward = False
        if upper is not None and lower is not None and upper != lower:
            if upper > lower or any(self.closed[upper + 1 : lower]):
                return "block"
            is_downward = True

        def is_listed(key: str, deprecated: bool | None = None) -> bool:
            return any(
                fits(each, target.name) for each in dependencies(source.settings, key, deprecated=deprecated)
            )

        if is_downward and not self.config.get("layers_explicit_depends_on"):
            return ""
        if is_listed("cannot_depend_on"):
            return "block"
        if source.settings.get("depends_on") is None or target.settings.get("utility"):
            return ""
        return "warn" if is_listed("depends_on", True) else "" if is_listed("depends_on") else "block"

    def _shared(self, gaps: list[str]) -> Table:
        if self.local_imports == "warn":
            gaps.append("an import inside a function passes, where tach warns")
        return {"ignore_kinds": self.kinds}

    def covers_members(self, module: Module) -> bool:
        """Whether one rule with a capture serves for every module that a glob stands for."""
        return (
            "*" in module.name and "**" not in module.name and self.modules.others_within(module) is not None
        )

    def module_rules(self, module: Module, gaps: list[str]) -> Iterator[Table]:
        if not self._is_checked(module):
            return
        if module.settings.get("strict"):
            gaps.append("`strict` is not converted; tach has replaced it with interfaces")
        modules, shared = self.modules, self._shared(gaps)
        name = module.name.replace("**", "all").replace("*", "each")
        own = modules.files(lambda each: each is module)
        itself: list[str] = []
        if "*" in module.name and "**" not in module.name:
            others = modules.others_within(module)
            if others is None:
                others = Paths.union(map(modules.extent, modules.all[modules.all.index(module) + 1 :]))
                others = Paths.of(*(pattern for is_in, pattern in others.entries if is_in))
            own = modules.extent(module, captured=True) - others
            itself = own.globs()
        governed = (own - modules.excluded).globs()
        for level in ("block", "warn"):
            forbidden = self._reported(module, level)
            if forbidden:
                lists = {"in": governed, "forbid_imports": forbidden.globs(), "allow_imports": itself}
                yield {
                    "id": name + ":deprecated" * (level == "warn"),
                    "level": level,
                    **lists,
                    **shared,
                }
        packages: Table = {"forbid_packages": texts(module.settings, "cannot_depend_on_external")}
        if module.settings.get("depends_on_external") is not None:
            always = texts(table(self.config, "external"), "exclude")
            packages["only_packages"] = texts(module.settings, "depends_on_external") + always
        if packages["forbid_packages"] or "only_packages" in packages:
            yield {"id": f"{name}:packages", "in": governed, **packages, **shared}

    def _reported(self, source: Module, level: str) -> Paths:
        """The files whose import has this level. Excluded ones are named only if there are any."""
        targets = self.modules.files(lambda each: self._verdict(source, each) == level)
        has_any = any(path in targets for path in self._excluded_files)
        return targets - self.modules.excluded if has_any else targets

    def interface_rules(
        self, module: Module, interfaces: list[Interface], gaps: list[str]
    ) -> Iterator[Table]:
        if any(each.settings.get("data_types", "all") != "all" for each in interfaces):
            gaps.append("the names are checked, but not that their types are primitive")
        modules = self.modules
        users: dict[tuple[str, ...], list[Module]] = {}
        for user in filter(self._is_checked, modules.all):
            visible = [each for each in interfaces if _is_visible(each, user)]
            visible = [each for each in visible if each.settings.get("exclusive")][:1] or visible
            if (
                visible
                and user is not module
                and modules.packages[user.root] == modules.packages[module.root]
            ):
                exposed = tuple(name for each in visible for name in texts(each.settings, "expose"))
                users.setdefault(exposed, []).append(user)
        inner = modules.files(lambda each: each is not module and is_within(each.name, module.name))
        for exposed, group in users.items():
            names = regex_paths(*(f"^{each}$".replace(".*", "[^/]*") for each in exposed))
            yield {
                "id": f"{module.name}:interface",
                "in": (modules.files(group.__contains__) - modules.excluded).globs(),
                "only_names": {"module": stem_of(module.root, module.name), "names": names.globs()},
                "allow_imports": inner.globs(),
                **self._shared(gaps),
            }

    def external_rules(self, gaps: list[str]) -> Iterator[Table]:
        gaps.append(
            "a package may be declared in any list of the manifest, and an unused one is not reported"
        )
        yield {
            "id": "declared-packages",
            "in": (self.modules.sources - self.modules.excluded).globs(),
            "forbid_dependencies": ["undeclared"],
            "allow_packages": texts(table(self.config, "external"), "exclude"),
            **self._shared(gaps),
        }

    def no_root_rules(self, gaps: list[str]) -> Iterator[Table]:
        loose = (
            self.modules.files(lambda each: each.name == ROOT) & regex_paths(r"\.py$") - self.modules.excluded
        )
        yield {"id": "every-file-in-a-module", "forbid_files": loose.globs()}


def _is_visible(interface: Interface, user: Module) -> bool:
    return interface.settings.get("visibility") is None or user.name in texts(
        interface.settings, "visibility"
    )
