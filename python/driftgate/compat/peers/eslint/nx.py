"""Nx's enforce-module-boundaries: the constraints on tags, and what it checks in every workspace."""

from collections.abc import Callable, Iterator
from itertools import filterfalse, pairwise
from typing import Any

from driftgate.compat.peers.conversion import (
    Inexact,
    Table,
    listed,
    refuse_others,
    table,
    tables,
    text,
    texts,
)
from driftgate.compat.peers.eslint.nx_projects import NxProject, read_workspace, wildcard_regex
from driftgate.compat.peers.eslint.usage import Converter, Usage, first_table
from driftgate.compat.peers.paths.patterns import ANY, REGEX, capture, escaped
from driftgate.compat.peers.paths.regexes import regex_paths
from driftgate.compat.peers.paths.sets import EVERYTHING, Paths
from driftgate.compat.peers.paths.spelling import folded

_RELATIVE = Paths.of(REGEX + r"^\.\.?/")
_OWN = Paths.of(f"{capture('project')}/{ANY}")
_BUILDING_NOTHING = tuple(f"@nx/{name}/plugin" for name in ("eslint", "jest", "cypress", "playwright"))
_LISTS = (
    "onlyDependOnLibsWithTags",
    "notDependOnLibsWithTags",
    "bannedExternalImports",
    "allowedExternalImports",
)


def _parts(options: list[Any]) -> Iterator[tuple[str, Any]]:
    config = first_table(options)
    constraints = tables(config, "depConstraints")
    shared = {"allow": config.get("allow")}
    ignored = {"ignoredCircularDependencies": config.get("ignoredCircularDependencies")}
    checks: dict[str, Table | None] = {
        "relative imports": {},
        "imports of itself": None if config.get("allowCircularSelfDependency") else ignored,
        "cycles": ignored,
        "imports of apps": {},
        "lazy-loaded libraries": {"exceptions": config.get("checkDynamicDependenciesExceptions")},
        "buildable libraries": {"buildTargets": config.get("buildTargets")}
        if config.get("enforceBuildableLibDependency")
        else None,
        "transitive dependencies": {} if config.get("banTransitiveDependencies") else None,
        "projects without a constraint": {"depConstraints": constraints} if constraints else None,
    }
    yield from ((name, {"check": name, **shared, **own}) for name, own in checks.items() if own is not None)
    for each in constraints:
        nested = bool(config.get("checkNestedExternalImports"))
        yield (
            f"tag {' and '.join(_source_tags(each))}",
            {"check": "", "constraint": each, "nested": nested, **shared},
        )


def _source_tags(constraint: Table) -> list[str]:
    return texts(constraint, "allSourceTags") or [text(constraint, "sourceTag")]


class _Workspace:
    def __init__(self, usage: Usage) -> None:
        self.usage = usage
        self.root, self.config, self.projects = read_workspace(usage.project)
        prefixes = [each.prefix for each in self.projects]
        self._outer = {first for first, second in pairwise(prefixes) if second.startswith(first)}
        self.allowed = regex_paths(*map(_allowed_regex, texts(usage.options, "allow")))

    def files(self, is_wanted: Callable[[NxProject], object]) -> Paths:
        """A file belongs to the innermost project that holds it."""
        return Paths.ordered((bool(is_wanted(each)), each.prefix + ANY) for each in self.projects)

    def governed(self, is_wanted: Callable[[NxProject], object], *, captured: bool = False) -> Table:
        """The linted files of some projects. With `captured`, `<project>` is the folder of each."""
        files = self.files(is_wanted)
        if not captured:
            return {"in": (files & self.usage.files).globs()}
        names = [each.prefix.rstrip("/") for each in self.projects if is_wanted(each)]
        return {
            "in": [f"<project:{each}>/**" for each in folded(names)],
            "except": (
                EVERYTHING - (files & self.usage.files)
                if self._is_nested()
                else EVERYTHING - self.usage.files
            ).globs(),
        }

    def groups(self) -> list[list[str]]:
        """One group for each project."""
        outer = [each for each in self.projects if self.holds_others(each) or not each.prefix]
        names = [each.prefix.rstrip("/") for each in self.projects if each not in outer]
        groups = [
            [f"<project:{each}>/**" for each in folded(names)],
            *(self.files(each.__eq__).globs() for each in outer),
        ]
        return [each for each in groups if each]

    def _is_nested(self) -> bool:
        return any(self.holds_others(each) for each in self.projects)

    def holds_others(self, outer: NxProject) -> bool:
        return outer.prefix in self._outer

    def forbid(self, is_source: Callable[[NxProject], object], targets: Paths) -> Iterator[Table]:
        """Rules that keep projects from some files, their own aside."""
        sources = [each for each in self.projects if is_source(each)]
        selves = [each for each in sources if f"{each.prefix}_" in targets]
        alone = [each for each in selves if self.holds_others(each) or not each.prefix]
        rest = [each for each in sources if each not in alone]
        if rest and targets:
            is_captured = any(each in selves for each in rest)
            forbidden = targets - _OWN if is_captured else targets
            yield {
                **self.governed(rest.__contains__, captured=is_captured),
                "forbid_imports": forbidden.globs(),
            }
        for each in alone:
            forbidden = targets - self.files(each.__eq__)
            yield from (
                [{**self.governed(each.__eq__), "forbid_imports": forbidden.globs()}] if forbidden else []
            )


def _allowed_regex(written: str) -> str:
    if written.endswith(("/**", "/*")):
        return f"^{escaped(written.rstrip('*'))}" + ("" if written.endswith("**") else "[^/]*$")
    start, middle, end = written.partition("/**/")
    return f"^{escaped(start)}.*{escaped(end)}$" if middle else written


def _convert(usage: Usage, gaps: list[str]) -> Iterator[Table]:
    workspace, check = _Workspace(usage), usage.options["check"]
    name = check or " ".join(_source_tags(usage.options["constraint"]))
    for rule in _CHECKS[check](workspace, usage.options, gaps):
        unseen = rule.pop("unseen", Paths()) | workspace.allowed
        if rule["in"]:
            yield {"id": f"nx {name}", **rule, "allow_specifiers": unseen.globs()}


def _relative_imports(workspace: _Workspace, options: Table, gaps: list[str]) -> Iterator[Table]:
    why = "Another project is imported by its name, not by a relative path."
    for rule in workspace.forbid(bool, EVERYTHING):
        yield {"why": why, **rule, "unseen": EVERYTHING - _RELATIVE}
    layout = table(workspace.config, "workspaceLayout")
    folders = (text(layout, "libsDir", "libs"), text(layout, "appsDir", "apps"))
    absolute = Paths.of(*(f"{start}{folder}/{ANY}" for start in ("", "/") for folder in folders))
    why = "A project is imported by its name, not by its path in the workspace."
    yield {
        "id": "nx absolute imports",
        "why": why,
        **workspace.governed(bool),
        "forbid_specifiers": absolute.globs(),
    }


def _imports_of_itself(workspace: _Workspace, options: Table, gaps: list[str]) -> Iterator[Table]:
    """One entry point of a project may import another by name."""

    def is_simple(project: NxProject) -> bool:
        return not (project.entry_points or workspace.holds_others(project) or not project.prefix)

    if options["ignoredCircularDependencies"]:
        gaps.append("`ignoredCircularDependencies` is not converted")
    shared = {"why": "Within a project, imports are relative.", "unseen": _RELATIVE | Paths.of(".", "..")}
    yield {**shared, **workspace.governed(is_simple, captured=True), "forbid_imports": _OWN.globs()}
    for project in filterfalse(is_simple, workspace.projects):
        rest = workspace.files(project.__eq__)
        for pattern in reversed([ANY, *project.entry_points]):
            part = rest & Paths.of(pattern)
            rest -= part
            yield {**shared, "in": (part & workspace.usage.files).globs(), "forbid_imports": part.globs()}


def _cycles(workspace: _Workspace, options: Table, gaps: list[str]) -> Iterator[Table]:
    if options["ignoredCircularDependencies"]:
        raise Inexact("`ignoredCircularDependencies` is not converted; see `forbid_cycles` and `allow_edges`")
    # Any cycle through an app has an import of one, which is reported anyway.
    if any(each.has_implicit_dependencies and each.kind == "lib" for each in workspace.projects):
        gaps.append("a library's `implicitDependencies` are no part of a cycle here")
    counts_declared = table(table(workspace.config, "pluginsConfig"), "@nx/js").get(
        "analyzePackageJson", True
    )
    yield {
        "in": workspace.files(bool).globs(),
        "forbid_cycles": workspace.groups(),
        "count_declared": bool(counts_declared),
    }


def _imports_of_apps(workspace: _Workspace, options: Table, gaps: list[str]) -> Iterator[Table]:
    for rule in workspace.forbid(bool, workspace.files(lambda each: each.kind != "lib")):
        yield {"why": "Only libraries may be imported.", **rule}


def _lazy_libraries(workspace: _Workspace, options: Table, gaps: list[str]) -> Iterator[Table]:
    yield {
        "why": "A library that is loaded lazily is not also imported.",
        **workspace.governed(bool),
        "keep_lazy": workspace.groups(),
        "allow_imports": Paths.of(*(each for own in workspace.projects for each in own.entry_points)).globs(),
        "ignore_kinds": ["re-export", "require"],
        "unseen": regex_paths(*map(_allowed_regex, texts(options, "exceptions"))),
    }


def _buildable(workspace: _Workspace, options: Table, gaps: list[str]) -> Iterator[Table]:
    def is_buildable(project: NxProject) -> bool:
        return not set(texts(options, "buildTargets") or ["build"]).isdisjoint(project.targets)

    plugins = (
        each.get("plugin") if isinstance(each, dict) else each
        for each in listed(workspace.config.get("plugins"))
    )
    if any(each not in _BUILDING_NOTHING for each in plugins):
        raise Inexact("Nx's plugins decide which libraries can be built")
    others = workspace.files(lambda each: each.kind == "lib" and not is_buildable(each))
    for rule in workspace.forbid(lambda each: each.kind == "lib" and is_buildable(each), others):
        yield {"why": "A library that is built may import only libraries that are built.", **rule}


def _transitive(workspace: _Workspace, options: Table, gaps: list[str]) -> Iterator[Table]:
    yield {**workspace.governed(bool), "forbid_dependencies": ["undeclared"]}


def _unconstrained(workspace: _Workspace, options: Table, gaps: list[str]) -> Iterator[Table]:
    def is_free(project: NxProject) -> bool:
        return not any(all(map(project.has_tag, _source_tags(each))) for each in options["depConstraints"])

    for rule in workspace.forbid(is_free, workspace.files(bool)):
        yield {"why": "A project whose tags match no constraint may import no other project.", **rule}


def _constraint(workspace: _Workspace, options: Table, gaps: list[str]) -> Iterator[Table]:
    constraint = table(options, "constraint")
    refuse_others(constraint, ("sourceTag", "allSourceTags", *_LISTS))
    only, never, banned, allowed = (texts(constraint, key) for key in _LISTS)
    subject = f"A project tagged {' and '.join(_source_tags(constraint))}"

    def is_source(project: NxProject) -> bool:
        return all(map(project.has_tag, _source_tags(constraint)))

    if not any(map(is_source, workspace.projects)):
        raise Inexact("no project has that tag")
    if constraint.get(_LISTS[0]) is not None:
        lacking = workspace.files(lambda each: not any(map(each.has_tag, only)) if only else each.tags)
        why = f"{subject} may import only " + (
            f"those tagged {', '.join(only)}." if only else "untagged ones."
        )
        yield from ({"why": why, **rule} for rule in workspace.forbid(is_source, lacking))
    if never:
        gaps.append("a chain of imports between files is forbidden, where Nx follows chains between projects")
        tagged = workspace.files(lambda each: any(map(each.has_tag, never)))
        why = f"{subject} must not depend on those tagged {', '.join(never)}."
        yield from ({"why": why, **rule, "transitive": True} for rule in workspace.forbid(is_source, tagged))
    if banned or constraint.get(_LISTS[3]) is not None:
        if options["nested"] and banned:
            gaps.append("`checkNestedExternalImports` is not converted")
        seen = regex_paths(*map(wildcard_regex, banned))
        if constraint.get(_LISTS[3]) is not None:
            seen = EVERYTHING - regex_paths(*map(wildcard_regex, allowed)) | seen
        why = f"{subject} must not import these packages."
        yield {"why": why, **workspace.governed(is_source), "only_packages": [], "unseen": EVERYTHING - seen}


_CHECKS: dict[str, Callable[[_Workspace, Table, list[str]], Iterator[Table]]] = {
    "relative imports": _relative_imports,
    "imports of itself": _imports_of_itself,
    "cycles": _cycles,
    "imports of apps": _imports_of_apps,
    "lazy-loaded libraries": _lazy_libraries,
    "buildable libraries": _buildable,
    "transitive dependencies": _transitive,
    "projects without a constraint": _unconstrained,
    "": _constraint,
}
MODULE_BOUNDARIES = Converter(_parts, _convert)
