"""ESLint's no-restricted-imports, which reads an import as it is written."""

import re
from collections.abc import Iterator
from typing import Any

from driftgate.compat.peers.conversion import Inexact, Table, listed, refuse_others, text, texts
from driftgate.compat.peers.eslint.usage import STATIC_ONLY, Converter, Usage
from driftgate.compat.peers.paths.regexes import regex_paths
from driftgate.compat.peers.paths.sets import Paths
from driftgate.compat.peers.paths.wildcards import ignored_paths

_NAME_KEYS = {
    "forbid_names": ("importNames", "importNamePattern"),
    "only_names": ("allowImportNames", "allowImportNamePattern"),
}
_KEYS = ("name", "group", "regex", "message", "caseSensitive", "allowTypeImports")


def _entries(options: list[Any]) -> Iterator[tuple[str, Any]]:
    is_table = options and isinstance(options[0], dict) and options[0].keys() & {"paths", "patterns"}
    paths = listed(options[0].get("paths")) if is_table else options
    patterns = listed(options[0].get("patterns")) if is_table else []
    if patterns and isinstance(patterns[0], str):
        patterns = [{"group": patterns}]
    for entry in [each if isinstance(each, dict) else {"name": each} for each in paths + patterns]:
        if entry:
            yield ", ".join(texts(entry, "name") or texts(entry, "group") or texts(entry, "regex")), entry


def _entry(usage: Usage, gaps: list[str]) -> Iterator[Table]:
    entry = usage.options
    refuse_others(entry, (*_KEYS, *(key for keys in _NAME_KEYS.values() for key in keys)))
    ignores_case = "name" not in entry and not entry.get("caseSensitive")
    if "name" in entry:
        specifiers = Paths.of(text(entry, "name"))
    elif "regex" in entry:
        specifiers = regex_paths(_regex(text(entry, "regex"), ignores_case))
    else:
        specifiers = ignored_paths(each.lower() if ignores_case else each for each in texts(entry, "group"))
    demands: Table = {}
    for key, (listing, pattern) in _NAME_KEYS.items():
        if listing in entry or pattern in entry:
            names = Paths.of(*texts(entry, listing)) | regex_paths(
                *(_regex(each) for each in texts(entry, pattern))
            )
            demands[key] = {"specifier": specifiers.globs(), "names": names.globs()}
    if demands and entry.get("allowTypeImports"):
        gaps.append("a restricted name passes as a type only if all that is imported with it are types")
    if specifiers:
        yield {
            "id": "no-restricted-imports",
            "why": text(entry, "message", ""),
            "in": usage.files.globs(),
            **(demands or {"forbid_specifiers": specifiers.globs()}),
            "ignore_case": ignores_case,
            "ignore_kinds": [*STATIC_ONLY, *["type-only"] * bool(entry.get("allowTypeImports"))],
        }


def _regex(source: str, ignores_case: bool = False) -> str:
    if re.search(r"\\[pP]\{|\\u\{", source):
        raise Inexact(f"/{source}/ needs JavaScript's Unicode mode")
    return (
        re.sub(r"\\.|[A-Z]", lambda found: found[0] if found[0][1:] else found[0].lower(), source)
        if ignores_case
        else source
    )


RESTRICTED_IMPORTS = Converter(_entries, _entry)
