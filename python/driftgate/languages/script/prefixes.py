"""What a computed import or a glob can reach, judged by the part of its specifier that is fixed."""

import re
from collections.abc import Iterator

from driftgate.languages.config_files import table
from driftgate.languages.files import Files, is_outside, join
from driftgate.languages.imports import Import
from driftgate.languages.script.aliases import AliasTable
from driftgate.languages.script.globs import SegmentGlob
from driftgate.languages.script.packages import Packages, alternatives
from driftgate.languages.script.specifiers import is_package_name, split_package, without_version
from driftgate.languages.script.tsconfig import TsConfig
from driftgate.languages.script.workspaces import Workspaces
from driftgate.languages.target import ANYTHING, Target, Targets, as_guesses, unresolved
from driftgate.trees.paths import child, folder_of

_LONGEST_GLOB = 1000


class Prefixes:
    """Follows the fixed start of a specifier, under one tsconfig and one set of aliases."""

    def __init__(
        self,
        files: Files,
        packages: Packages,
        workspaces: Workspaces,
        config: TsConfig,
        aliases: list[AliasTable],
    ) -> None:
        self._files = files
        self._packages = packages
        self._workspaces = workspaces
        self._config = config
        self._aliases = aliases

    def reach(self, folder: str, prefix: str) -> Targets:
        """All that a specifier with this prefix may lead to."""
        prefix = prefix.rpartition("!")[2].replace("\\", "/")
        if not prefix:
            return ANYTHING
        if prefix.startswith("."):
            return (self._path(folder, prefix),)
        targets = [
            *self._by_aliases(prefix),
            *self._by_imports_field(folder, prefix),
            *self._by_name(folder, prefix),
        ]
        return tuple(dict.fromkeys(targets)) or unresolved(
            f"{prefix}<computed>", "nothing defines this alias"
        )

    def expand(self, folder: str, imp: Import) -> Targets:
        """The files that a glob import or a webpack context takes in."""
        if max(map(len, (imp.specifier, *imp.names))) > _LONGEST_GLOB:
            return unresolved(imp.specifier[:80], f"a glob is longer than {_LONGEST_GLOB} characters")
        found = self._matches(folder, imp.specifier)
        if found is None:
            return unresolved(imp.specifier, "nothing defines this alias")
        is_exact = True
        for name in imp.names:
            if imp.form == "glob":
                left_out = (
                    set(self._matches(folder, name) or ())
                    if name[:1] != "*"
                    else set(filter(_glob(name).matches, found))
                )
                found = {path: inner for path, inner in found.items() if path not in left_out}
            elif regex := _simple_regex(name):
                found = {path: inner for path, inner in found.items() if regex.search(f"./{inner}")}
            else:
                is_exact = False
        targets = tuple([Target("module", real) for real in map(self._files.file, found) if real])
        return targets if is_exact else as_guesses(targets)

    def _matches(self, folder: str, glob: str) -> dict[str, str] | None:
        """The files that match, each with its path below the glob's fixed folder."""
        start = re.split(r"[*?{(\[]", glob, maxsplit=1)[0].rpartition("/")[0]
        rest = _glob(glob[len(start) :].lstrip("/"))
        if glob.startswith(("/", "*")):
            places = [join(self._packages.folder_around(folder), f".{start}")]
        else:
            reached = self.reach(folder, f"{start or '.'}/")
            if reached[0].kind == "unresolved":
                return None
            places = [
                each.name.rstrip("/") for each in reached if each.kind == "path-prefix" and not each.package
            ]
        found = {}
        for place in places:
            for path in [] if is_outside(place) else self._files.under(place):
                inner = path.removeprefix(child(place, ""))
                if rest.matches(inner):
                    found[path] = inner
        return found

    def _path(self, folder: str, prefix: str) -> Target:
        whole, _, partial = prefix.rpartition("/")
        if partial in (".", ".."):  # What follows could make it climb.
            return Target("path-prefix", "")
        place = self._config.place(folder, whole or ".")
        return Target("path-prefix", child(self._files.real_folder(place) or place, partial))

    def _by_aliases(self, prefix: str) -> Iterator[Target]:
        config = self._config
        for key, targets in config.aliases.items():
            for folder, target in targets:
                if (start := _substituted(key, target, prefix)) is not None:
                    yield self._path(folder, start)
        for aliases in self._aliases:
            for key, meanings in aliases.items():
                for path, _, _ in meanings if "*" in key or key.startswith(prefix) else ():
                    if path is not None and (start := _substituted(key, path, prefix)) is not None:
                        yield self._path("", start)
        if config.base_url is not None and prefix[0].isalnum():
            yield self._path(config.base_url, prefix)

    def _by_imports_field(self, folder: str, prefix: str) -> Iterator[Target]:
        for package in self._packages.around(folder)[:1] if prefix.startswith("#") else []:
            for key, entry in table(package.manifest, "imports").items():
                for target in alternatives(entry, None):
                    if (start := _substituted(key, target, prefix)) is None:
                        continue
                    if not start.startswith("."):
                        yield from self._by_name(folder, start) if start else ANYTHING
                    elif self._files.is_folder(join(package.folder, folder_of(start))):
                        yield self._path(package.folder, start)
                    else:  # Unbuilt output, which may come from any of the package's sources.
                        yield Target("path-prefix", child(package.folder, ""))

    def _by_name(self, folder: str, prefix: str) -> Iterator[Target]:
        if prefix.startswith(("npm:", "jsr:")):
            yield Target("package-prefix", without_version(prefix[4:]))
            return
        name, subpath = split_package(prefix.removeprefix("node:"))
        if prefix.startswith(("file:", "data:", "blob:")):
            return
        if subpath and (member := self._workspaces.find(folder, name)):
            yield Target("path-prefix", child(member.folder, ""), package=name)
        elif subpath and is_package_name(name):
            yield Target("package", name, package=name + subpath.rpartition("/")[0])
            yield Target("package-prefix", name + subpath)
        elif not subpath and (name in ("", "@") or is_package_name(name) or is_package_name(f"{name}/x")):
            yield Target("package-prefix", name)
            for member in self._workspaces.starting_with(folder, prefix):
                yield Target("path-prefix", child(member.folder, ""), package=member.name)


def _glob(written: str) -> SegmentGlob:
    """`@(a|b)` and `(a|b)` are `{a,b}`."""
    return SegmentGlob(
        re.sub(r"[@+]?\(([^()|]*+\|[^()]*+)\)", lambda found: "{" + found[1].replace("|", ",") + "}", written)
    )


def _simple_regex(source: str) -> re.Pattern[str] | None:
    """The regular expression, if Python reads it too and it repeats too little to be slow."""
    repeats = len(re.findall(r"[*+{]", source))
    if (
        repeats > 2
        or source.count("?") + source.count("|") > 12
        or re.search(r"\)[*+{]|\[\[|--|&&|~~|\|\|", source)
    ):
        return None
    try:
        return re.compile(source)
    except (re.error, RecursionError, OverflowError):
        return None


def _substituted(key: str, target: str, prefix: str) -> str | None:
    """How the target starts, if a specifier with this prefix could match the key."""
    key_head, star, _ = key.partition("*")
    head, target_star, _ = target.partition("*")
    if not target_star:  # The file found may have another extension than the one written.
        head = target.removesuffix(".js").removesuffix("/")
    if key_head.startswith(prefix):
        return head
    if star and prefix.startswith(key_head):
        return head + prefix[len(key_head) :] if target_star else head
    return None
