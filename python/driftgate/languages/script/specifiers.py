"""What can be told from a JavaScript module specifier alone."""

import re
from collections.abc import Iterable
from functools import lru_cache

NODE_BUILTINS = frozenset(
    """assert assert/strict async_hooks buffer child_process cluster console constants crypto dgram
    diagnostics_channel dns dns/promises domain events fs fs/promises http http2 https inspector
    inspector/promises module net os path path/posix path/win32 perf_hooks process punycode querystring
    readline readline/promises repl stream stream/consumers stream/promises stream/web string_decoder sys
    timers timers/promises tls trace_events tty url util util/types v8 vm wasi worker_threads zlib""".split()  # noqa: SIM905
)

SCRIPT_SUFFIXES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
COMPONENT_SUFFIXES = (".vue", ".svelte", ".astro")
DECLARATIONS = (".d.ts", ".d.mts", ".d.cts")

_ASSET_ENDINGS = frozenset(
    """avif bmp css eot gif ico jpeg jpg less mp3 mp4 ogg otf pdf png sass scss styl svg ttf wav webm webp
    woff woff2""".split()  # noqa: SIM905
)
_NAMES_ONLY = (
    r"\?(?!.*worker)(?:.*&)?(?:raw|url)(?:&|$)|(?:^|!)(?:(?:raw|file|url)-loader|text)(?:\?[^!]*+)?!"
)


def loads_no_code(specifier: str) -> bool:
    """Whether a bundler gives the file's text or address, as for `./a.ts?raw`, and does not run it."""
    is_marked = "?" in specifier or "!" in specifier
    return is_marked and len(specifier) < 1000 and re.search(_NAMES_ONLY, specifier) is not None


@lru_cache(maxsize=4096)
def is_asset(specifier: str) -> bool:
    """Whether it names a stylesheet, a picture or their like, or any file whose code is not loaded."""
    _, dot, ending = specifier.partition("?")[0].rpartition(".")
    return (ending in _ASSET_ENDINGS and dot == ".") or loads_no_code(specifier)


def builtin_name(specifier: str) -> str | None:
    """The name of Node's module without `node:`, if the specifier is one."""
    if specifier.startswith("node:"):
        return specifier.removeprefix("node:")
    return specifier if specifier in NODE_BUILTINS else None


def is_relative(specifier: str) -> bool:
    """Whether a specifier is a path from the importer's folder."""
    return specifier.startswith(("./", "../")) or specifier in (".", "..")


def is_absolute(specifier: str) -> bool:
    """Whether a specifier starts at a root or a drive."""
    return specifier.startswith(("/", "\\")) or specifier[1:3] in (":/", ":\\")


def has_scheme(specifier: str) -> bool:
    """Whether a specifier starts like `npm:` or `https:`."""
    return ":" in specifier and re.match(r"[a-zA-Z][a-zA-Z0-9+.-]*:", specifier) is not None


def names_folder(specifier: str) -> bool:
    """Whether a specifier is written so that it can only be a folder."""
    return specifier.rpartition("/")[2] in ("", ".", "..")


def split_package(specifier: str) -> tuple[str, str]:
    """`@a/b/c` gives `@a/b` and `/c`."""
    segments = 2 if specifier.startswith("@") else 1
    name = "/".join(specifier.split("/", segments)[:segments])
    return name, specifier[len(name) :]


def without_version(versioned: str) -> str:
    """`pg` from `pg@8`, and `@a/b` from `@a/b@1/c`."""
    name = split_package(versioned)[0]
    return name[:1] + name[1:].partition("@")[0]


def is_package_name(name: str) -> bool:
    """Whether a registry could hold it. Aliases such as `@/x`, `~` and `$lib` are chosen so that none can."""
    first = name[1:2] if name.startswith("@") else name[:1]
    return (
        first.isascii()
        and (first.isalnum() or first == "-")
        and (name[0] != "@" or "/" in name)
        and ":" not in name
    )


def best_match(keys: Iterable[str], name: str) -> tuple[str, str] | None:
    """The key that equals the name, or the first pattern with the longest head, and what its `*` is."""
    best, longest = None, -1
    for key in keys:
        head, star, tail = key.partition("*")
        if not star:
            if key == name:
                return key, ""
        elif name.startswith(head) and name.endswith(tail, len(head)) and len(head) > longest:
            best, longest = (key, name[len(head) : len(name) - len(tail)]), len(head)
    return best
