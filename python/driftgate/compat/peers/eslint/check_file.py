"""eslint-plugin-check-file's conventions for the names of files and folders."""

import re
from collections.abc import Iterator
from typing import Any

from driftgate.compat.peers.conversion import Idle, Inexact, Table, text
from driftgate.compat.peers.eslint.usage import Converter, Usage, first_table
from driftgate.compat.peers.paths.patterns import escaped
from driftgate.compat.peers.paths.wildcards import glob_paths, glob_regex, is_glob

_CASES = {
    "CAMEL_CASE": "[a-z][a-zA-Z0-9]*",
    "PASCAL_CASE": "[A-Z][a-zA-Z0-9]*",
    "FLAT_CASE": "[a-z0-9]+",
    "KEBAB_CASE": "[a-z][a-z0-9]*(-[a-z0-9]+)*",
    "SNAKE_CASE": "[a-z][a-z0-9]*(_[a-z0-9]+)*",
    "SCREAMING_SNAKE_CASE": "[A-Z][A-Z0-9]*(_[A-Z0-9]+)*",
}


def _conventions(options: list[Any]) -> Iterator[tuple[str, Any]]:
    for glob, case in first_table(options).items():
        yield str(glob), {**first_table(options[1:]), "glob": glob, "case": case}


def _case_regex(case: str) -> str:
    if case not in _CASES and not is_glob(case):
        raise Inexact(f"the convention {case} is not converted")
    return _CASES.get(case) or f"(?:{glob_regex(case)})"


def _file_names(usage: Usage, gaps: list[str]) -> Iterator[Table]:
    options = usage.options
    named = glob_paths(text(options, "glob")) - glob_paths("**/.*", "**/.*/**")
    ending = r"\." if options.get("ignoreMiddleExtensions") else r"\.[^.]*$"
    yield {
        "id": "file-names",
        "why": text(options, "errorMessage", "") or f"Files are named in {options['case']}.",
        "in": (usage.files & named.under(usage.prefix)).globs(),
        "require_name": f"^{_case_regex(text(options, 'case'))}{ending}",
    }


def _folder_names(usage: Usage, gaps: list[str]) -> Iterator[Table]:
    options = usage.options
    glob = text(options, "glob")
    # The plugin takes folders from a glob's captures, and its matcher cannot compile these with any.
    if re.search(r"!\([^()]*(?:/[^()]*\)|\)$)", glob):
        raise Idle("the plugin checks no folder if `!(...)` holds a slash or ends the glob")
    found = re.fullmatch(r"((?:[\w-]+/)*)(?:(\*\*)(?:/\*?)?|(?<=/)\*/)", glob)
    if not found or options.get("ignoreWords"):
        raise Inexact("only a convention for the folders in one, or all those below it, is converted")
    above = f"(?:.*/)?{escaped(found[1])}" if found[1] else ""
    above += "(?:.*/)?" if found[2] else ""
    misnamed = f"^{escaped(usage.prefix)}{above}(?!{_case_regex(text(options, 'case'))}/)[^/]+/"
    why = text(options, "errorMessage", "") or f"Folders are named in {options['case']}."
    yield {"id": "folder-names", "why": why, "in": usage.files.globs(), "forbid_files": [f"re:{misnamed}"]}


FILE_NAMES = Converter(_conventions, _file_names, is_relative=True)
FOLDER_NAMES = Converter(_conventions, _folder_names, is_relative=True)
