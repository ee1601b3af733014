"""What the `to` of a dependency-cruiser rule selects: files, Node's modules, packages and kinds of import."""

import posixpath
import re
from typing import NamedTuple

from driftgate.compat.peers.conversion import Inexact, Table, texts
from driftgate.compat.peers.dependency_cruiser.config import cruised_paths, manifest_of
from driftgate.compat.peers.dependency_cruiser.groups import Groups
from driftgate.compat.peers.paths.patterns import ANY, MARKS, OPEN, REGEX, STAR, covers, may_overlap
from driftgate.compat.peers.paths.regexes import regex_paths
from driftgate.compat.peers.paths.sets import EVERYTHING, Entry, Paths
from driftgate.compat.peers.project import Project, prefix_of
from driftgate.languages import SCRIPT_SUFFIXES, SOURCE_SUFFIXES
from driftgate.languages.config_files import table as table_at
from driftgate.languages.script.specifiers import NODE_BUILTINS

DECLARATIONS = {
    "npm": "runtime",
    "npm-dev": "dev",
    "npm-optional": "optional",
    "npm-peer": "peer",
    "npm-no-pkg": "undeclared",
}
_ORIGINS = ("local", "core", *DECLARATIONS)
_KINDS = {
    "type-only": "type-only",
    "type-import": "type-only",
    "triple-slash-type-reference": "type-only",
    "pre-compilation-only": "type-only",
    "dynamic-import": "dynamic",
    "require": "require",
    "export": "re-export",
}
_NEVER_SEEN = ("npm-unknown", "npm-bundled", "unknown", "undetermined", "exotic-require")
"""Types of imports that are broken, or that driftgate does not read."""
_SUBPATH = "aliased-subpath-import"
_INSTALLED = f"node_modules/{ANY}"
_CORE = sorted(NODE_BUILTINS | {"_stream_wrap"})
_MANIFEST_LISTS = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")


class Cruise:
    """What the options let the tool see. Its own paths are from the configuration's folder."""

    def __init__(self, project: Project, file: str, options: Table) -> None:
        self.project, self.prefix, self.options = project, prefix_of(file), options
        self.excluded = regex_paths(*_paths_option(options, "exclude"))
        self.included = regex_paths(*_paths_option(options, "includeOnly") or [""])
        self.roots = cruised_paths(project, file)
        self.own = [path[len(self.prefix) :] for path in project.under(self.prefix)]
        others = [each for each in SOURCE_SUFFIXES if each not in (*SCRIPT_SUFFIXES, ".vue", ".svelte")]
        foreign = Paths.of(*(ANY + each for each in others if any(path.endswith(each) for path in self.own)))
        roots = [f"{each}/{ANY}" if self.prefix + each in project.folders else each for each in self.roots]
        self.entered = Paths.of(*roots or [ANY])
        has_installed = any("node_modules/" in path for path in self.own)
        unfollowed = [
            each
            for each in _paths_option(options, "doNotFollow")
            if has_installed or "node_modules" not in each
        ]
        self.unread = self.excluded | regex_paths(*unfollowed) | foreign
        systems = texts(options, "moduleSystems") or ["cjs"]
        self.kinds = (
            ["mention"]
            + ["type-only"] * (not options.get("tsPreCompilationDeps"))
            + ["require"] * ("cjs" not in systems)
        )
        manifest = manifest_of(project, file)
        self.declared = sorted({name for key in _MANIFEST_LISTS for name in table_at(manifest, key)})
        self.unsure_rules: list[str] = []
        """Those with a pattern that might also match inside an installed package."""

    def importers(self, wanted: Paths) -> Table:
        """`in`, and `except` where the limits that the options set cannot be put there."""
        limit = self.included & self.entered
        if any(re.search(f"[{OPEN}{REGEX}]", pattern) for _, pattern in wanted.entries + limit.entries):
            positive = Paths.of(*(pattern for is_in, pattern in wanted.entries if is_in))
            is_inside = all(
                any(covers(outer, inner) for _, outer in limit.entries) for _, inner in positive.entries
            )
            outside = Paths() if is_inside else EVERYTHING - limit
            return {"in": (wanted - self.unread).under(self.prefix).globs(), "except": self.files(outside)}
        return {"in": ((wanted & limit) - self.unread).under(self.prefix).globs()}

    def graph(self) -> Table:
        """For a rule that reads the imports of files that it does not govern: those to leave out."""
        unseen = self.files(self.unread | (EVERYTHING - self.included))
        # A file that a comment refers to is in use, if the tool reads comments.
        kinds = [
            each for each in self.kinds if each != "mention" or not self.options.get("detectJSDocImports")
        ]
        return {"ignore_kinds": kinds, "allow_edges": [{"from": unseen, "to": ["**"]}] if unseen else []}

    def files(self, paths: Paths) -> list[str]:
        """Globs from the rule file's folder. What matches anywhere also does outside the tool's folder."""
        entries: list[Entry] = []
        for is_in, pattern in paths.entries:
            is_anywhere = pattern == ANY or (
                pattern.startswith(ANY) and not covers(pattern, self.prefix + ANY)
            )
            local = Paths(((is_in, pattern),))
            is_implied = any(each == ANY + "/" + pattern for _, each in paths.entries)
            if is_anywhere or (is_implied and not covers(ANY + "/" + pattern, self.prefix + ANY)):
                entries += local.entries
            elif pattern.startswith("../"):
                entries += [(is_in, posixpath.normpath(self.prefix + pattern))]
            else:
                entries += local.under(self.prefix).entries
        return Paths.ordered(entries).globs()


def _paths_option(options: Table, key: str) -> list[str]:
    value = options.get(key)
    return texts(value, "path") if isinstance(value, dict) else texts(options, key)


class Targets(NamedTuple):
    files: Paths
    beyond: Paths
    """Files to take out of those, where that cannot be said in one list."""
    core: list[str]
    packages: list[str] | None
    """None for all but the `spared`."""
    spared: list[str]
    declarations: list[str]
    """Which packages count, by the list that declares them."""
    unseen: Table
    """`ignore_kinds` and `allow_specifiers`."""


def targets_of(cruise: Cruise, name: str, to: Table, groups: Groups, gaps: list[str]) -> Targets:
    """Raises Inexact for a condition that driftgate cannot test."""
    origins, unseen = _types(cruise, to)
    wanted, unwanted = groups.paths(texts(to, "path") or [""]), groups.paths(texts(to, "pathNot"))
    own = Paths(
        tuple(entry for entry in wanted.entries if not _package_name(entry[1]) and entry[1] not in _CORE)
    )
    files, beyond = (own - unwanted - cruise.excluded if "local" in origins else Paths()), Paths()
    if cruise.included != EVERYTHING and files:
        if any(
            re.search(f"[{OPEN}{REGEX}]", pattern) for _, pattern in files.entries + cruise.included.entries
        ):
            inside = all(
                any(covers(a, b) for _, a in cruise.included.entries) for is_in, b in files.entries if is_in
            )
            beyond = Paths() if inside else EVERYTHING - cruise.included
        else:
            files = (own & cruise.included) - unwanted - cruise.excluded
    wanted, unwanted = _without_captures(wanted), _without_captures(unwanted) | cruise.excluded
    core = [
        each
        for each in _CORE
        if "core" in origins and each in wanted and each not in unwanted and each in cruise.included
    ]
    sees_packages = "node_modules/_/_" in cruise.included and "node_modules/_/_" not in unwanted
    declarations = [DECLARATIONS[each] for each in DECLARATIONS if each in origins and sees_packages]
    packages = (
        None if "node_modules/_/_" in wanted else _packages(cruise, wanted, gaps) if declarations else []
    )
    spared = _packages(cruise, unwanted, []) if declarations else []
    if declarations and packages == [] and any(may_overlap(each, _INSTALLED) for _, each in wanted.entries):
        cruise.unsure_rules.append(name)
    return Targets(files, beyond, core, packages, spared, declarations if packages != [] else [], unseen)


def _without_captures(paths: Paths) -> Paths:
    return Paths(tuple(entry for entry in paths.entries if OPEN not in entry[1] and "<" not in entry[1]))


def _package_name(pattern: str) -> str:
    """The packages that a pattern such as `node_modules/@scope/` matches whole, as a rule names them."""
    found = re.fullmatch(f"(?:{ANY}/?|(?:\\.\\./)*)node_modules/([^{MARKS}]*?{STAR}?)(/?){ANY}", pattern)
    if not found or not found[1]:
        return "*" if found else ""
    name = found[1].replace(STAR, "*") + ("" if found[2] else "*")
    return f"{name}/*" if name.startswith("@") and "/" not in name else name


def _packages(cruise: Cruise, paths: Paths, gaps: list[str]) -> list[str]:
    names = [_package_name(pattern) for _, pattern in paths.entries]
    others = Paths(tuple(entry for entry, name in zip(paths.entries, names, strict=True) if not name))
    if any("node_modules" in pattern for _, pattern in others.entries):
        gaps.append(
            "a path inside a package is not converted, since driftgate does not read installed packages"
        )
    for name in cruise.declared:
        if f"node_modules/{name}/_" in others:
            names.append(name)
        elif name in others and name not in NODE_BUILTINS:
            gaps.append(
                f"{name} is forbidden, though dependency-cruiser sees that name only if it is not installed"
            )
            names.append(name)
    return list(dict.fromkeys(filter(None, names)))


def _types(cruise: Cruise, to: Table) -> tuple[list[str], Table]:
    """Where a dependency may come from, and the imports that the rule does not see."""
    wanted = [each for each in texts(to, "dependencyTypes") if each not in _NEVER_SEEN]
    unwanted = [each for each in texts(to, "dependencyTypesNot") if each not in _NEVER_SEEN]
    if to.get("dependencyTypes") and not wanted:
        raise Inexact(f"driftgate cannot tell a dependency of the type {texts(to, 'dependencyTypes')[0]}")
    unknown = [each for each in wanted + unwanted if each not in (*_ORIGINS, *_KINDS, _SUBPATH)]
    if unknown:
        raise Inexact(f"driftgate cannot tell a dependency of the type {unknown[0]}")
    ignored = [_KINDS[each] for each in unwanted if each in _KINDS]
    ignored += ["dynamic"] * (to.get("dynamic") is False) + ["type-only"] * (
        to.get("preCompilationOnly") is False
    )
    specifiers = ["#**"] * (_SUBPATH in unwanted)
    if to.get("dynamic"):
        raise Inexact("a rule cannot be about dynamic imports alone")
    if to.get("preCompilationOnly") or (wanted and all(_KINDS.get(each) == "type-only" for each in wanted)):
        ignored.append("runtime")
        wanted = [each for each in wanted if each not in _KINDS]
    if not set(wanted) <= set(_ORIGINS):
        raise Inexact(f"a rule cannot be about imports of the types {', '.join(wanted)} alone")
    origins = [each for each in wanted or _ORIGINS if each not in unwanted]
    return origins, {
        "ignore_kinds": list(dict.fromkeys(cruise.kinds + ignored)),
        "allow_specifiers": specifiers,
    }


def core_specifiers(names: list[str]) -> list[str]:
    """Node's modules under both of their spellings."""
    if len(names) == len(_CORE):
        return ["node:**", *_joined("", names)]
    return _joined("{,node:}", names)


def _joined(start: str, names: list[str]) -> list[str]:
    batches = [names[at : at + 8] for at in range(0, len(names), 8)]
    return [start + (each[0] if len(each) == 1 else f"{{{','.join(each)}}}") for each in batches]
