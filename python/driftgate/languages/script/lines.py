"""Single lines of TypeScript and JavaScript that import: guessing where one leads, and writing one."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence

from driftgate.languages.files import join
from driftgate.languages.script.specifiers import SCRIPT_SUFFIXES, builtin_name, is_relative
from driftgate.languages.target import Target
from driftgate.trees.paths import and_above, child, folder_of

_WRAPPERS = {
    ".vue": "<script>\n{}</script>\n",
    ".svelte": "<script>\n{}</script>\n",
    ".astro": "---\n{}---\n",
}
SUFFIXES = (*SCRIPT_SUFFIXES, *_WRAPPERS)

_COMMENT = re.compile(r"\s*(?://|/\*|\*)")
_IMPORT = re.compile(
    r"""(?:\bfrom\s*|\b(?:import|require|require\.resolve)\s*\(\s*|^\s*import\s*)['"`]([^'"`$]*)(\$\{)?"""
)
_ALIAS_MARK = re.compile(r"^(?:[@~#]/|[@~#$])")
_COMPILED_SUFFIX = re.compile(r"\.([cm]?)js(x?)$")


def guess_targets(path: str, line: str) -> Iterator[list[Target]]:
    """For each import on the line, all that it may mean."""
    if _COMMENT.match(line):
        return
    for specifier, is_computed in _IMPORT.findall(line):
        targets, folder = [], folder_of(path)
        if is_relative(specifier):
            places = [join(folder, specifier)]
        elif builtin := builtin_name(specifier):
            targets, places = [Target("builtin", builtin)], []
        else:
            targets = [Target("package", specifier)]
            places = [child(root, _ALIAS_MARK.sub("", specifier)) for root in and_above(folder)]
        for place in places:
            if is_computed:
                targets.append(Target("path-prefix", child(place, "") if specifier.endswith("/") else place))
            elif _COMPILED_SUFFIX.search(place):
                targets += [
                    Target("module", each) for each in (place, _COMPILED_SUFFIX.sub(r".\1ts\2", place))
                ]
            elif place.endswith((*SUFFIXES, ".py", ".pyi")):
                targets.append(Target("module", place))
            else:
                targets += [
                    Target("module", place + end) for end in (".ts", ".tsx", ".js", ".jsx", "/index.ts")
                ]
        yield targets


def specifiers_of(importer: str, target: str) -> list[str]:
    """Ways to name a file, of which one should resolve."""
    return [relative_path(folder_of(importer), target)]


def relative_path(folder: str, path: str) -> str:
    """A path as seen from a folder, starting with a dot."""
    # Both are made absolute, so that the current folder plays no part.
    relative = posixpath.relpath(f"/{path}", f"/{folder}")
    return relative if relative == "." or relative.split("/")[0] == ".." else f"./{relative}"


def write_imports(specifiers: Sequence[str]) -> str:
    """Code that imports each specifier for its values, and then for its types."""
    quoted = [json.dumps(each, ensure_ascii=False) for each in specifiers]
    typed = (f"/** @import * as types{number} from {each} */\n" for number, each in enumerate(quoted))
    return "".join((*(f"import {each};\n" for each in quoted), *typed))


def write_named_import(specifier: str, name: str) -> str:
    """Code that imports one name."""
    return f"import {{ {name} as taken }} from {json.dumps(specifier, ensure_ascii=False)};\n"


def as_file(path: str, code: str) -> str:
    """The text of a file that holds this code."""
    return _WRAPPERS.get(posixpath.splitext(path)[1], "{}").format(code)
