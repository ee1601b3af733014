"""Each of import-linter's own types of contract, as rules."""

import re
from collections.abc import Callable, Iterator

from driftgate.compat.peers.conversion import (
    Inexact,
    Table,
)
from driftgate.compat.peers.import_linter.packages import Packages, fits, flag, listed_names
from driftgate.compat.peers.paths.ancestors import ANY_OF_THEM, CAPTURED_FOLDERS
from driftgate.compat.peers.paths.patterns import ANY, as_regex, capture
from driftgate.compat.peers.paths.sets import EVERYTHING, Paths
from driftgate.compat.peers.paths.spelling import spelled
from driftgate.compat.peers.python_modules import is_within, module_paths, stem_of

_DEFAULT_DEPTH = 10


def _forbidden(packages: Packages, contract: Table, gaps: list[str]) -> Iterator[Table]:
    sources, forbidden = listed_names(contract, "source_modules"), listed_names(contract, "forbidden_modules")
    whole = flag(contract, "as_packages", default=True)
    transitive = not flag(contract, "allow_indirect_imports")
    own = [name for name in forbidden if packages.is_own(name)]
    external = ["*" if name == "**" else name for name in forbidden if name not in own or name in ("*", "**")]
    if whole and sources == forbidden and "**" not in "".join(sources):
        yield from (
            {**rule, "transitive": transitive} for rule in _independence(packages, {"modules": own}, gaps)
        )
        return
    by_targets: dict[Paths, list[str]] = {}
    for source in sources:
        overlaps = "*" in source and packages.paths([source], whole=whole) & packages.paths(own, whole=whole)
        if overlaps:
            gaps.append(
                f"{source} overlaps what is forbidden, so only today's modules of that name are governed"
            )
        for module in packages.expanded(source) if overlaps else [source]:
            targets = Paths.union(_apart_from(packages, name, module, whole=whole) for name in own)
            by_targets.setdefault(targets, []).append(module)
    for targets, modules in by_targets.items():
        if targets or external:
            yield {
                "in": (packages.paths(modules, whole=whole) - packages.unread).globs(),
                "forbid_imports": (targets - packages.unread).globs(),
                "forbid_packages": external,
                "transitive": transitive,
            }


def _apart_from(packages: Packages, name: str, source: str, *, whole: bool) -> Paths:
    """The files of a forbidden name. A module that holds the source, or that the source holds, is skipped."""
    targets = packages.paths([name], whole=whole)
    if "*" in source:
        return targets
    parts = source.split(".")
    holders = [".".join(parts[:end]) for end in range(1, len(parts))] if whole else []
    skipped = [holder for holder in holders if fits(name, holder)]
    return targets - packages.paths([source], whole=whole) - packages.paths(skipped, whole="**" not in name)


def _independence(packages: Packages, contract: Table, gaps: list[str]) -> Iterator[Table]:
    modules = listed_names(contract, "modules")
    if any("**" in name for name in modules):
        raise Inexact("`**` names modules that lie within each other")
    groups = [(packages.paths([name], captured=True) - packages.unread).globs() for name in modules]
    if len(groups) > 1 or "*" in modules[0]:
        yield {"independent": groups, "transitive": True}


def _protected(packages: Packages, contract: Table, gaps: list[str]) -> Iterator[Table]:
    whole = flag(contract, "as_packages", default=True)
    allowed = packages.paths(listed_names(contract, "allowed_importers"), whole=whole)
    names = listed_names(contract, "protected_modules")
    for name in filter(packages.is_own, names):
        protected = packages.paths([name], whole=whole, captured=True)
        if "**" in name:  # Each module is protected from every other.
            yield {"in": (packages.files - allowed).globs(), "forbid_imports": protected.globs()}
        else:
            yield {"in": protected.globs(), "only_importable_by": allowed.globs()}
    external = [name for name in names if not packages.is_own(name)]
    if external:
        yield {"in": (packages.files - allowed).globs(), "forbid_packages": external}


def _layers(packages: Packages, contract: Table, gaps: list[str]) -> Iterator[Table]:
    containers = listed_names(contract, "containers", required=False)
    if not containers:
        yield {"layers": _layer_globs(packages, contract, "", [""], gaps), "transitive": True}
    for container in containers:
        if "**" in container:
            gaps.append(f"only today's containers that fit {container} are governed")
        for name in packages.expanded(container) if "**" in container else [container]:
            if "**" not in container or packages.stems(name)[0] in packages.project.folders:
                yield _container(packages, contract, name, gaps)


def _container(packages: Packages, contract: Table, name: str, gaps: list[str]) -> Table:
    stem, plain = packages.stems(name, captured=True)[0], packages.stems(name)[0]
    layers = _layer_globs(packages, contract, stem, packages.expanded(name), gaps)
    if not flag(contract, "exhaustive"):
        return {"in": spelled([f"{stem}/{ANY}"]), "layers": layers, "transitive": True}
    ignored = [f"{name}.{each}" for each in listed_names(contract, "exhaustive_ignores", required=False)]
    free = Paths.of(f"{plain}/__init__.py") | packages.paths(ignored) | packages.unread
    governed = Paths(
        (*Paths.of(f"{stem}/{ANY}.py").entries, *((not is_in, each) for is_in, each in free.entries))
    )
    return {"in": governed.globs(), "layers": layers, "exhaustive": True, "transitive": True}


def _layer_globs(
    packages: Packages, contract: Table, stem: str, containers: list[str], gaps: list[str]
) -> list[object]:
    layers: list[object] = []
    for line in listed_names(contract, "layers"):
        if "|" in line and ":" in line:
            raise Inexact(f"the layer {line!r} mixes | and :")
        groups = []
        for member in re.split("[|:]", line):
            tail = member.strip().removeprefix("(").removesuffix(")")
            today = packages.paths([f"{each}.{tail}".lstrip(".") for each in containers])
            files = module_paths(packages.project, stem_of(f"{stem}/", tail)) if stem else today
            groups.append((files - packages.unread).globs())
        if "|" in line and len(groups) > 1:
            layers.append({"independent": groups})
        elif groups:
            layers.append([glob for group in groups for glob in group])
    return layers


def _acyclic_siblings(packages: Packages, contract: Table, gaps: list[str]) -> Iterator[Table]:
    depth = str(contract.get("depth", _DEFAULT_DEPTH))
    if not re.fullmatch("[0-9]{1,3}", depth):
        raise Inexact("`depth` must be a whole number")
    skipped = [
        each
        for name in listed_names(contract, "skip_descendants", required=False)
        for each in packages.expanded(name)
    ]
    for name in listed_names(contract, "ancestors"):
        for ancestor in packages.expanded(name):
            if "*" in name:
                gaps.append(f"only today's packages that fit {name} are governed")
            stem = packages.stems(ancestor)[0]
            if stem not in packages.project.folders:
                continue
            governed = (Paths.of(f"{stem}/{ANY}") - packages.unread).globs()
            if int(depth) == 0:
                children = module_paths(packages.project, f"{stem}/{capture('child')}")
                yield {"in": governed, "forbid_cycles": [children.globs()]}
                continue
            too_deep = packages.expanded(ancestor + ".*" * (int(depth) + 1))
            if int(depth) < _DEFAULT_DEPTH:
                gaps.append("`depth` spares only the packages that lie below it today")
            spared = [packages.stems(each)[0] for each in skipped + too_deep if is_within(each, ancestor)]
            inner = [spelled([f"{each}/{ANY}"]) for each in spared if each in packages.project.folders]
            yield {
                "in": governed,
                "forbid_cycles": "folders",
                "allow_edges": [{"from": g, "to": g} for g in inner],
            }


def _private_modules(packages: Packages, contract: Table, gaps: list[str]) -> Iterator[Table]:
    names = listed_names(contract, "packages_with_private_modules", required=False) or list(packages.roots)
    stems = [as_regex(stem)[1:-1] for name in names for stem in packages.stems(name)]
    # The innermost private name decides, since its parent lies within the parents of the others.
    private = r"(?!__[^/]*__(?:\.py$|/))_[^/]*(?=\.py$|/)"
    anywhere = f"re:^(?:{'|'.join(stems)})/(?:.*/)?{private}"
    in_a_parent = f"!re:{ANY_OF_THEM}{private}(?!.*/{private})"
    outside = (EVERYTHING - packages.files).globs()
    yield {"in": [f"re:{CAPTURED_FOLDERS}"], "except": outside, "forbid_imports": [anywhere, in_a_parent]}


CONTRACTS: dict[str, tuple[Callable[[Packages, Table, list[str]], Iterator[Table]], tuple[str, ...]]] = {
    "forbidden": (
        _forbidden,
        ("source_modules", "forbidden_modules", "allow_indirect_imports", "as_packages"),
    ),
    "independence": (_independence, ("modules",)),
    "protected": (_protected, ("protected_modules", "allowed_importers", "as_packages")),
    "layers": (_layers, ("layers", "containers", "exhaustive", "exhaustive_ignores")),
    "private_modules": (_private_modules, ("packages_with_private_modules",)),
    "acyclic_siblings": (_acyclic_siblings, ("ancestors", "depth", "skip_descendants")),
}
