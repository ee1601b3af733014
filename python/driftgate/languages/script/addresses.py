"""The targets of specifiers that name no file: `node:fs`, `npm:pg@8`, web addresses and their like."""

import re

from driftgate.languages.script.specifiers import is_package_name, split_package, without_version
from driftgate.languages.target import Target, Targets, normalised, unresolved

_RUNTIMES = ("bun", "cloudflare", "deno")
_VERSIONED = r"/(?:npm:|\*)?((?:@[^/@]++/)?[^/@:]++@[^/]++.*)"
# Such hosts serve packages by name, after a prefix for the registry or the build.
_ON_PACKAGE_HOST = (
    r"//[^/]*?(?:esm|cdn|pkg|jspm|deno|jsr)[^/]*+/(?:(?:npm|jsr|x|v\d++|stable|pin)/)*+(?:npm:|\*)?(.++)"
)
_LONGEST_ADDRESS = 2000


def builtin(name: str) -> Targets:
    """One of Node's modules, such as `fs/promises`."""
    return (Target("builtin", name.partition("/")[0], package=name),)


def third_party(versioned: str, declared: str, subpath: str = "", known_as: str = "") -> Target:
    """The package in `pg@8/lib`. `known_as` is the name under which the project installs it."""
    versioned = versioned.removeprefix("/")
    name = without_version(versioned)
    aliases = (normalised(known_as),) if known_as and known_as != name else ()
    path = name + split_package(versioned)[1] + subpath
    return Target("package", name, package=path.rstrip("/"), aliases=aliases, declared=declared)


def by_scheme(specifier: str, declared: str = "", known_as: str = "") -> Targets:
    """The target of a specifier such as `jsr:@std/fs` or `virtual:routes`."""
    scheme, _, rest = specifier.partition(":")
    if scheme == "node":
        return builtin(rest)
    if scheme in ("npm", "jsr"):
        return (third_party(rest, declared, known_as=known_as),)
    if scheme in ("http", "https"):
        rest = rest.partition("?")[0][:_LONGEST_ADDRESS]
        found = re.search(_VERSIONED, rest[2:]) or re.match(_ON_PACKAGE_HOST, rest)
        if found and is_package_name(without_version(found[1])):
            return (third_party(found[1], declared, known_as=known_as or specifier),)
        return (Target("package", specifier, package=specifier),)
    if scheme in ("file", "data", "blob"):
        return unresolved(specifier, f"a {scheme}: URL could load anything")
    return (Target("builtin" if scheme in _RUNTIMES else "virtual", specifier, package=specifier),)
