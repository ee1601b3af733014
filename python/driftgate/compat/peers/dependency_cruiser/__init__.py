"""Converts dependency-cruiser's forbidden, allowed and required rules."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from driftgate.compat.peers.conversion import (
    Inexact,
    PeerRule,
    Table,
    attempt,
    refuse_others,
    table,
    tables,
    text,
    texts,
)
from driftgate.compat.peers.dependency_cruiser.config import read_config
from driftgate.compat.peers.dependency_cruiser.groups import Groups
from driftgate.compat.peers.dependency_cruiser.targets import (
    DECLARATIONS,
    Cruise,
    Targets,
    core_specifiers,
    targets_of,
)
from driftgate.compat.peers.node import PROGRAM_ENDINGS, known
from driftgate.compat.peers.paths.ancestors import ANY_OF_THEM, CAPTURED_FOLDERS
from driftgate.compat.peers.paths.patterns import ANY, CAPTURE, REGEX, STAR
from driftgate.compat.peers.paths.regexes import regex_paths
from driftgate.compat.peers.paths.sets import EVERYTHING, Paths
from driftgate.compat.peers.project import Project, own_configs, prefix_of
from driftgate.rules.js_regex import JsRegex

_Convert = Callable[[Cruise, str, Table, list[str]], Iterator[Table]]
_PATH_KEYS = ("path", "pathNot")
_TARGET_KEYS = (*_PATH_KEYS, "dependencyTypes", "dependencyTypesNot", "dynamic", "preCompilationOnly")
_NEEDS_OPTION = {"aliased-tsconfig": "tsConfig", "aliased-webpack": "webpackConfig"}


def find(project: Project) -> list[str]:
    """The configurations, in dependency-cruiser's order of preference."""
    endings = (".json", ".js", ".cjs", *PROGRAM_ENDINGS)
    return own_configs(project.named(*(f".dependency-cruiser{ending}" for ending in endings)))


def convert(project: Project, file: str) -> Iterator[PeerRule]:
    """One result for each rule that is not ignored, and one for all of `allowed`."""
    prefix = prefix_of(file)
    outer = [each for each in find(project) if each != file and prefix.startswith(prefix_of(each))]
    if outer and f"{prefix}package.json" not in project.paths:
        yield PeerRule(file, "", gaps=(f"not read: its folder is no package, and {outer[-1]} governs it",))
        return
    notes: list[str] = []
    config = read_config(project, file, notes)
    options = table(config, "options")
    known([options.get(key) for key in ("exclude", "includeOnly", "doNotFollow", "moduleSystems")])
    cruise = Cruise(project, file, options)
    results = []
    for key, convert_rule in (("forbidden", _forbidden), ("required", _required)):
        for number, rule in enumerate(tables(config, key), 1):
            name = str(rule.get("name") or f"{key}-{number}")
            if rule.get("severity") != "ignore":
                results.append(attempt(file, name, partial(_headed, convert_rule, cruise, name, rule)))
    if config.get("allowed") and config.get("allowedSeverity") != "ignore":
        rule = {"severity": config.get("allowedSeverity"), "allowed": config["allowed"]}
        results.append(attempt(file, "allowed", partial(_headed, _allowed, cruise, "not-in-allowed", rule)))
    yield from results
    if any(each.tables for each in results):
        yield from (PeerRule(file, "", gaps=(note,)) for note in (*notes, *_notes(cruise)))


def _notes(cruise: Cruise) -> Iterator[str]:
    options = cruise.options
    if cruise.roots:
        yield f"the rules govern {', '.join(cruise.roots)}, which the scripts in package.json cruise"
    if not options.get("tsPreCompilationDeps") and any(path.endswith((".ts", ".tsx")) for path in cruise.own):
        yield "without `tsPreCompilationDeps`, an import of types alone passes only if it says `import type`"
    if cruise.unsure_rules:
        names = ", ".join(dict.fromkeys(cruise.unsure_rules))
        yield f"paths are not matched inside installed packages ({names})"
    unread = (
        "exoticRequireStrings",
        "detectJSDocImports",
        "detectProcessBuiltinModuleCalls",
        "webpackConfig",
    )
    used = [f"`{key}`" for key in unread if options.get(key)]
    if used:
        yield f"the imports and aliases that come from {', '.join(used)} are not read"


def _headed(
    convert_rule: _Convert, cruise: Cruise, name: str, rule: Table, gaps: list[str]
) -> Iterator[Table]:
    severity = text(known(rule), "severity", "warn")
    if severity not in ("error", "warn", "info"):
        raise Inexact(f"its severity must be error, warn, info or ignore, not {severity!r}")
    level = "block" if severity == "error" else "warn"
    for each in convert_rule(cruise, name, rule, gaps):
        if not each["in"]:
            raise Inexact("it governs only files that the options leave out")
        yield {"id": name, "why": text(rule, "comment", "").strip(), "level": level, **each}


def _importers(owner: Table, *users: Table) -> tuple[Groups, Paths]:
    groups = Groups(
        texts(owner, "path"), [each for user in users for key in _PATH_KEYS for each in texts(user, key)]
    )
    return groups, groups.importers - regex_paths(*texts(owner, "pathNot"))


def _forbidden(cruise: Cruise, name: str, rule: Table, gaps: list[str]) -> Iterator[Table]:
    start, to = table(rule, "from"), table(rule, "to")
    if rule.get("scope", "module") != "module":
        raise Inexact('it is about whole folders; `forbid_cycles = "folders"` comes closest')
    refuse_others(start, (*_PATH_KEYS, "orphan"))
    groups, importers = _importers(start, to)
    if "module" in rule:
        yield _few_importers(cruise, table(rule, "module"), importers)
    elif "orphan" in start:
        if start["orphan"] is not True:
            raise Inexact("it forbids the files that are not orphans")
        yield {**cruise.importers(importers), "forbid_orphans": True, **cruise.graph()}
    elif to.get("reachable") is False:
        yield _unreachable(cruise, to, groups, importers)
    elif to.get("ancestor"):
        yield _ancestors(cruise, to, importers)
    elif to.get("circular"):
        yield _cycles(cruise, to, importers, gaps)
    elif to.get("moreThanOneDependencyType"):
        yield from _duplicates(cruise, name, to, groups, importers, gaps)
    elif not _can_never_match(cruise, to):
        harmless = [key for key in ("couldNotResolve", "exoticallyRequired") if to.get(key) is False]
        refuse_others(
            to,
            (*_TARGET_KEYS, *harmless, "reachable", *["couldNotResolve"] * bool(to.get("couldNotResolve"))),
        )
        targets = targets_of(cruise, name, to, groups, gaps)
        demands = _unresolved(to) if to.get("couldNotResolve") else _demands(cruise, to, targets, gaps)
        unseen = {
            **targets.unseen,
            "allow_specifiers": demands.pop("allow_specifiers", []) + targets.unseen["allow_specifiers"],
        }
        if any(
            value or key == "only_packages" for key, value in demands.items() if not key.startswith("allow")
        ):
            yield {**cruise.importers(importers), **demands, "transitive": "reachable" in to, **unseen}


def _can_never_match(cruise: Cruise, to: Table) -> bool:
    """Whether it asks for a type of dependency that these options never give."""
    if to.get("exoticallyRequired") and "exoticRequireNot" in to:
        spared = JsRegex("|".join(texts(to, "exoticRequireNot")))
        return all(spared.search(each) for each in texts(cruise.options, "exoticRequireStrings"))
    needs = [
        next((option for start, option in _NEEDS_OPTION.items() if each.startswith(start)), "")
        for each in texts(to, "dependencyTypes")
    ]
    return bool(needs) and all(option and option not in cruise.options for option in needs)


def _unresolved(to: Table) -> Table:
    """The path of such a dependency is its specifier."""
    wanted = regex_paths(*texts(to, "path") or [""]) - regex_paths(*texts(to, "pathNot"))
    return {"forbid_unresolved": True, "allow_specifiers": (EVERYTHING - wanted).globs()}


def _demands(cruise: Cruise, to: Table, targets: Targets, gaps: list[str]) -> Table:
    demands: Table = {
        "forbid_imports": cruise.files(targets.files),
        "allow_imports": cruise.files(targets.beyond),
    }
    demands["forbid_packages" if "reachable" in to else "forbid_specifiers"] = (
        targets.core if "reachable" in to else core_specifiers(targets.core)
    )
    is_any_list = len(targets.declarations) == len(DECLARATIONS)
    if targets.packages is None and targets.declarations and "runtime" not in targets.declarations:
        return {**demands, "forbid_dependencies": targets.declarations, "allow_packages": targets.spared}
    if targets.declarations and not is_any_list:
        if "runtime" not in targets.declarations:
            raise Inexact("it is about certain packages only while a certain list declares them")
        gaps.append("the packages are forbidden whichever list of package.json declares them")
    if targets.declarations and targets.packages is None:
        return {**demands, "only_packages": targets.spared}
    if targets.declarations:
        packages = demands.get("forbid_packages", []) + (targets.packages or [])
        return {**demands, "forbid_packages": packages, "allow_packages": targets.spared}
    is_found = targets.core or any(path in targets.files for path in cruise.own)
    if not is_found and targets.files and to.get("path") and _is_about_packages(targets):
        gaps.append("its pattern matches no file here, and is not matched inside installed packages")
    return demands


def _is_about_packages(targets: Targets) -> bool:
    """Whether the pattern asks for a whole name of a file, anywhere."""
    return all(re.fullmatch(rf"{ANY}[\w-]+\.[cm]?js", each) for is_in, each in targets.files.entries if is_in)


def _duplicates(
    cruise: Cruise, name: str, to: Table, groups: Groups, importers: Paths, gaps: list[str]
) -> Iterator[Table]:
    """Imports of a package that is in several lists of package.json."""
    refuse_others(to, ("moreThanOneDependencyType", "pathNot", "dependencyTypesNot", "dynamic"))
    if not DECLARATIONS.keys().isdisjoint(texts(to, "dependencyTypesNot")):
        raise Inexact("it is about duplicates only in certain lists of package.json")
    targets = targets_of(cruise, name, to, groups, gaps)
    if targets.declarations:
        demands = {"forbid_dependencies": ["duplicate"], "allow_packages": targets.spared}
        yield {**cruise.importers(importers), **demands, **targets.unseen}


def _ancestors(cruise: Cruise, to: Table, importers: Paths) -> Table:
    """Imports of a file that lies directly in a folder above the importer's own."""
    refuse_others(to, ("ancestor", "pathNot"))
    spared = regex_paths(*texts(to, "pathNot")) | cruise.excluded | (EVERYTHING - cruise.included)
    governed = (importers & cruise.included & cruise.entered) - cruise.unread
    return {
        "in": [f"re:{CAPTURED_FOLDERS}[^/]+/[^/]+$"],
        "except": (EVERYTHING - governed.under(cruise.prefix)).globs(),
        "forbid_imports": [f"re:{ANY_OF_THEM}[^/]+$"],
        "allow_imports": cruise.files(spared),
        "ignore_kinds": cruise.kinds,
    }


def _cycles(cruise: Cruise, to: Table, importers: Paths, gaps: list[str]) -> Table:
    refuse_others(to, ("circular", "viaOnly", "viaNot", "pathNot", "dependencyTypesNot", "dynamic"))
    via = to["viaOnly"] if isinstance(to.get("viaOnly"), dict) else {"path": to.get("viaOnly")}
    refuse_others(via, (*_PATH_KEYS, "dependencyTypesNot"))
    if any("$1" in each for each in (*texts(via, "path"), *texts(via, "pathNot"), *texts(to, "viaNot"))):
        raise Inexact("the files that a cycle may pass cannot depend on where it starts")
    narrowing = [each for each in texts(to, "pathNot") if "node_modules" not in each]
    if narrowing or to.get("dependencyTypesNot") or "dynamic" in to:
        gaps.append("what `to` leaves out is left out of the whole cycle, not only of its first import")
    types = {**to, "dependencyTypesNot": texts(via, "dependencyTypesNot") + texts(to, "dependencyTypesNot")}
    unseen = targets_of(cruise, "", {**types, "pathNot": []}, Groups([], []), []).unseen
    passable = cruise.included & regex_paths(*texts(via, "path") or [""])
    passable -= regex_paths(*texts(via, "pathNot"), *texts(to, "viaNot"), *narrowing) | cruise.excluded
    governed = cruise.importers(importers)
    governed["except"] = governed.get("except", []) + cruise.files(EVERYTHING - passable)
    return {**governed, "forbid_cycles": True, **unseen}


def _unreachable(cruise: Cruise, to: Table, groups: Groups, starts: Paths) -> Table:
    """Here the governed files are those of `to`, so a capture moves there."""
    refuse_others(to, (*_PATH_KEYS, "reachable"))
    governed = groups.paths(texts(to, "path") or [""]) - groups.paths(texts(to, "pathNot"))
    if groups.references:
        marks = CAPTURE.findall(starts.entries[0][1]) if starts else []
        if len(marks) != 1 or ":" in marks[0] or starts.entries[0][1].startswith(REGEX):
            raise Inexact("reachability is converted only with one group that is one name")
        if any(is_in and marks[0] not in each for is_in, each in governed.entries):
            raise Inexact("reachability is converted only if each path of `to` has the group")
        governed = Paths(
            tuple(
                (is_in, each if is_in else each.replace(marks[0], STAR)) for is_in, each in governed.entries
            )
        )
    return {
        **cruise.importers(governed),
        "reachable_from": cruise.files(starts),
        "skip_without_start": True,
        **cruise.graph(),
    }


def _few_importers(cruise: Cruise, module: Table, importers: Paths) -> Table:
    refuse_others(module, (*_PATH_KEYS, "numberOfDependentsLessThan"))
    least = module.get("numberOfDependentsLessThan")
    if not isinstance(least, int) or least < 1:
        raise Inexact("`numberOfDependentsLessThan` must be a positive whole number")
    counted = {"from": cruise.files(importers - cruise.excluded), "at_least": least}
    return {
        **cruise.importers(_importers(module)[1]),
        "require_importers": counted,
        "ignore_kinds": cruise.kinds,
    }


def _required(cruise: Cruise, name: str, rule: Table, gaps: list[str]) -> Iterator[Table]:
    module, to = table(rule, "module"), table(rule, "to")
    refuse_others(module, _PATH_KEYS)
    refuse_others(to, ("path", "reachable"))
    groups, governed = _importers(module, to)
    targets = targets_of(cruise, name, to, groups, gaps)
    packages = targets.core + (["*"] if targets.packages is None else targets.packages)
    if not targets.files and not packages:
        raise Inexact("what it requires is neither a file here nor a whole package")
    demands = {"require_imports": cruise.files(targets.files), "require_packages": packages}
    yield {**cruise.importers(governed), **demands, "transitive": bool(to.get("reachable")), **targets.unseen}


def _allowed(cruise: Cruise, name: str, rule: Table, gaps: list[str]) -> Iterator[Table]:
    """Everything is forbidden, and each entry is an exception."""
    edges, kinds = [], list(cruise.kinds)
    for entry in tables(rule, "allowed"):
        start, to = table(entry, "from"), table(entry, "to")
        refuse_others(start, _PATH_KEYS)
        refuse_others(to, _TARGET_KEYS)
        groups, importers = _importers(start, to)
        targets = targets_of(cruise, name, to, groups, gaps)
        if targets.unseen["ignore_kinds"] == [*cruise.kinds, "runtime"] and not start and len(to) == 1:
            kinds.append("type-only")
            continue
        if targets.unseen != {"ignore_kinds": cruise.kinds, "allow_specifiers": []}:
            raise Inexact("an entry allows only some kinds of import between its files")
        if targets.declarations and (len(targets.declarations) < len(DECLARATIONS) or targets.spared):
            gaps.append("an entry that allows some installed packages allows them all")
        every = targets.declarations and targets.packages is None
        if every and not targets.core:
            gaps.append("an entry that allows every package also allows Node's own modules")
        packages = ["*"] if every else targets.core + (targets.packages or [])
        origin = importers.under(cruise.prefix).globs()
        edges += [{"from": origin, "to": cruise.files(targets.files)}] if targets.files else []
        edges += [{"from": origin, "to_packages": packages}] if packages else []
    everything = targets_of(cruise, name, {}, Groups([], []), gaps)
    demands = _demands(cruise, {}, everything, gaps)
    yield {**cruise.importers(EVERYTHING), **demands, "ignore_kinds": kinds, "allow_edges": edges}
