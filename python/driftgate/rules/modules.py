"""Sets of things that a file can import, and whether an import's target is in one."""

import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from driftgate.languages.imports import Import
from driftgate.languages.target import Target
from driftgate.trees.globs import NOTHING, Globs, fixed_start

FILE_KINDS = ("module", "asset", "missing")
_OUTSIDE_KINDS = ("package", "builtin", "virtual")


class Modules(NamedTuple):
    """Files by their paths, and packages by their names."""

    paths: Globs = NOTHING
    packages: tuple[str, ...] = ()
    """`*` stands for everything from outside the repository."""
    builtins: tuple[str, ...] = ()
    """Modules of the platform only, whatever package shares their name. `*` stands for all."""
    unless: tuple[Globs, ...] = ()
    """Paths that are taken out of `paths`."""

    def __bool__(self) -> bool:
        return bool(self.paths or self.packages or self.builtins)

    def __str__(self) -> str:
        parts = [str(self.paths)] if self.paths else []
        if self.packages:
            parts.append(f"the package{'s' * (len(self.packages) > 1)} {', '.join(self.packages)}")
        parts += [
            "the standard library" if name == "*" else f"Node's {name} module" for name in self.builtins
        ]
        return " or ".join(parts)

    def covers(self, target: Target) -> bool:
        """Whether all that a target can be is in this set."""
        kind, name = target.kind, target.name
        if kind in FILE_KINDS:
            if self.paths.matches(name) and not any(globs.matches(name) for globs in self.unless):
                return True
        elif kind == "path-prefix":
            if self.paths.match_all_after(name) and not any(
                globs.match_some_after(name) for globs in self.unless
            ):
                return True
        elif kind in ("builtin", "virtual") and ("*" in self.builtins or name in self.builtins):
            return True
        return bool(self.packages) and self.package_entry(target) is not None

    def may_cover(self, target: Target) -> bool:
        """Whether something that a target can be is in this set."""
        kind, name = target.kind, target.name
        if kind == "unresolved" or self.covers(target):
            return bool(self)
        if kind == "path-prefix":
            return self.paths.match_some_after(name) and not any(
                each.match_all_after(name) for each in self.unless
            )
        return kind == "package-prefix" and any(
            fixed_start(spelling).startswith(name) or _is_wildcard_over(spelling, name)
            for entry in self.packages
            for spelling in _spellings(entry)
        )

    def package_entry(self, target: Target) -> str | None:
        """The entry of `packages` that names a target. A package's parts go with it."""
        if target.kind == "package-prefix":
            return next((entry for entry in self.packages if _covers_prefix(entry, target.name)), None)
        is_outside = target.kind in _OUTSIDE_KINDS
        whole = target.package or (target.name if is_outside else "")
        for entry in self.packages if whole else ():
            if entry == "*" and not is_outside:
                continue
            for spelling in _spellings(entry):
                if f"{whole}/".startswith(f"{spelling}/"):
                    return entry
                if "*" in spelling and any(
                    fnmatchcase(name, spelling) for name in (whole, target.name * is_outside)
                ):
                    return entry
            if entry != "*" and any(fnmatchcase(each, _distribution(entry)) for each in target.aliases):
                return entry
        return None

    def identity(self, target: Target) -> dict[str, str]:
        """The fields of a finding that say what was imported, however the import spells it."""
        if target.kind in FILE_KINDS and self.paths.matches(target.name):
            return {"target": target.name}
        entry = self.package_entry(target)
        if entry is None or "*" in entry:
            return identity(target)
        return {"subject": f"package:{entry}"}


def identity(target: Target) -> dict[str, str]:
    """The fields of a finding that say what was imported."""
    return (
        {"target": target.name} if target.kind in FILE_KINDS else {"subject": f"{target.kind}:{target.name}"}
    )


def describe_import(origin: Import, target: Target) -> str:
    """What an import does, as the end of a sentence about its file."""
    if origin.computed:
        return "has a computed import" + (
            f' that starts with "{origin.specifier}"' if origin.specifier else ""
        )
    said = f'imports "{origin.specifier}"'
    match target.kind:
        case "module" | "asset":
            return f"{said} ({target.name})"
        case "missing":
            return f"{said} ({target.name}, which is not in the repository)"
        case "path-prefix":
            return f"{said} (something in {target.name})"
        case "unresolved":
            return f"{said}, which cannot be resolved ({target.reason})"
    return said


def _spellings(entry: str) -> tuple[str, ...]:
    """Python's parts are set off by slashes here, since `lodash.get` is no part of `lodash`."""
    return (entry, entry.replace(".", "/")) if "." in entry else (entry,)


def _distribution(entry: str) -> str:
    return re.sub(r"[-_.]+", "-", entry).lower()


def _covers_prefix(entry: str, prefix: str) -> bool:
    return bool(prefix) and any(
        prefix.startswith(f"{spelling}/") or (spelling.endswith("*") and fnmatchcase(prefix, spelling))
        for spelling in _spellings(entry)
    )


def _is_wildcard_over(spelling: str, prefix: str) -> bool:
    return "*" in spelling and prefix.startswith(fixed_start(spelling))
