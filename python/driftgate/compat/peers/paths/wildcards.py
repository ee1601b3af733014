"""Reads the globs of other tools: minimatch's, and those of an ignore file."""

import re
from collections.abc import Iterable

from driftgate.compat.peers.conversion import Inexact
from driftgate.compat.peers.paths.patterns import ANY, REGEX, escaped
from driftgate.compat.peers.paths.regexes import regex_paths
from driftgate.compat.peers.paths.sets import Entry, Paths
from driftgate.languages import SOURCE_SUFFIXES

_TOKEN = re.compile(r"\\.|(?<![^/{,])\*\*(?:/|(?![^},]))|[?*+@!]\(|\*+|\[[!^]?[^]]+\]|.", re.DOTALL)
_CLOSINGS = {"{": ")", "@(": ")", "?(": ")?", "*(": ")*", "+(": ")+", "!(": ")(?:/|$))[^/]*"}


def is_glob(text: str) -> bool:
    """Whether minimatch would read anything in it as a wildcard."""
    return bool(re.search(r"[*?]|\[[^]]+\]|\{[^}]*,[^}]*\}|[+@!]\(", text))


def glob_regex(glob: str, *, is_extended: bool = True) -> str:
    """An unanchored regular expression for a glob. An extended one has braces and groups such as `@(a|b)`."""
    source, opened = "", []
    tokens = _TOKEN.findall(glob)
    for index, token in enumerate(tokens):
        if token in _CLOSINGS and is_extended:
            opened.append(token)
            source += "(?!(?:" if token == "!(" else "(?:"
        elif opened and token == ("}" if opened[-1] == "{" else ")"):
            if opened[-1] == "!(" and tokens[index + 1 : index + 2] not in ([], ["/"]):
                raise Inexact(f"the glob {glob} negates part of a name")
            source += _CLOSINGS[opened.pop()]
        elif opened and token == ("," if opened[-1] == "{" else "|"):
            source += "|"
        else:
            source += _token_regex(token, is_whole_name=index == 0 or tokens[index - 1][-1] in "/{,")
    if opened or re.search(r"\{[^,}]*\}", glob if is_extended else ""):
        raise Inexact(f"the glob {glob} has a range, or a bracket that is not closed")
    return source


def _token_regex(token: str, *, is_whole_name: bool) -> str:
    if token == "**/":
        return "(?:.*/)?"
    if token == "**" and is_whole_name:
        return ".*"
    if token.startswith(("*", "?")):
        return ("[^/]*" if token[0] == "*" else "[^/]") + (r"\(" if token.endswith("(") else "")
    if token.startswith("[") and len(token) > 1:
        return f"[^/{token[2:]}" if token[1] in "!^" else token
    return escaped(token[-1] if token.startswith("\\") else token)


def glob_paths(*globs: str) -> Paths:
    """What any of minimatch's globs matches."""
    return regex_paths(*(f"^{glob_regex(glob.removeprefix('./'))}$" for glob in globs))


def ordered_paths(globs: Iterable[str], *, with_contents: bool = False) -> Paths:
    """A list of minimatch's globs, in which `!` takes out again. A folder may bring what is in it."""
    entries: list[Entry] = []
    for glob in globs:
        body = glob.removeprefix("!")
        choices = [body]
        if with_contents and not body.endswith(("/**", *SOURCE_SUFFIXES)):
            choices = [f"{body}**"] if body.endswith("/") else [body, f"{body}/**"]
        entries += [(body == glob, pattern) for _, pattern in glob_paths(*choices).entries]
    return Paths.ordered(entries)


def ignored_paths(lines: Iterable[str], file_endings: tuple[str, ...] = ()) -> Paths:
    """What lines in the syntax of .gitignore match. A name with one of `file_endings` is no folder."""
    parsed: list[tuple[bool, str, bool]] = []
    for line in map(str.rstrip, lines):
        body = line.removeprefix("!")
        if body.strip("/") and not line.startswith("#"):
            name = glob_regex(body.strip("/"), is_extended=False)
            name = name if "/" in body.rstrip("/") else f"(?:.*/)?{name}"
            parsed.append((body == line, name, body.endswith("/")))
    # A path is ignored if a line matches it or a folder above it, and no later `!` line matches that one.
    ignored = Paths()
    for index, (is_ignored, name, is_folder) in enumerate(parsed):
        if is_ignored:
            later = [each for each in parsed[index:] if not each[0]]
            if not name.endswith(tuple(map(escaped, file_endings))):
                ignored |= _contents(name, [other for _, other, _ in later])
            if not is_folder:
                spared = [f"^{other}$" for _, other, only_folders in later if not only_folders]
                ignored |= regex_paths(f"^{name}$") - regex_paths(*spared)
    return ignored


def _contents(name: str, spared: list[str]) -> Paths:
    """What lies in a folder that one regular expression matches, and none of the others."""
    folders = regex_paths(f"^{name}$")
    kept = folders - regex_paths(*(f"^{other}$" for other in spared))
    patterns = [pattern for _, pattern in kept.entries]
    depths = {pattern.count("/") for pattern in patterns}
    is_level = len(depths) < 2 and not any(ANY in each or REGEX in each for each in patterns)
    if not kept:
        return Paths()
    if kept == folders:
        return regex_paths(f"^{name}/")
    if is_level:
        return Paths(tuple((is_in, f"{pattern}/{ANY}") for is_in, pattern in kept.entries))
    exceptions = "".join(f"(?<!^{other})" for other in spared)
    return Paths.of(f"{REGEX}^{name}{exceptions}/")
