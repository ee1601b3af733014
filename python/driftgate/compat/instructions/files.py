"""Finds the files that instruct coding agents, and the paths that each one applies to."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from driftgate.errors import InputError
from driftgate.trees.paths import child
from driftgate.trees.tree import Tree

MAX_FILE_BYTES = 500_000

# `folder` is what the file applies to. `key` is the field of its front matter that narrows that.
_FOLDER = r"(?P<folder>(?:[^./][^/]*/)*?)"
_NAMES = {
    re.compile(_FOLDER + name, re.IGNORECASE): key
    for name, key in (
        # Below the root, a name in another letter case is a page about agents, such as docs/agents.md.
        (r"(?:\.(?:claude|agents|github|gemini)/|^|(?=(?-i:[A-Z]{6})))(?:AGENTS|CLAUDE|GEMINI)\.md", None),
        (r"(?:\.cursorrules|\.github/copilot-instructions\.md)", None),
        (r"\.cursor/rules/.+\.mdc?", "globs"),
        (r"\.github/instructions/.+\.instructions\.md", "applyto"),
        (r"\.claude/rules/.+\.md", "paths"),
    )
}
_OTHERS_FOLDERS = re.compile(r"(?:^|/)(?:node_modules|vendor|third_party|fixtures|__fixtures__)/")
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)")
_FIELD = re.compile(r"^(\w+)[ \t]*:(.*(?:\n(?:[ \t\]-].*)?$)*)", re.MULTILINE)
# Commas part the globs, except between braces.
_GLOB = re.compile(r"(?:[^,;\n\"'{}]|\{[^{}\n]*\})+")
_IMPORT = re.compile(r"(?<![\w`])@([\w./-]+\.md)\b")


class InstructionFile(NamedTuple):
    path: str
    text: str
    """Its front matter is blanked, so that the lines keep their numbers."""
    folder: str
    globs: tuple[str, ...] = ()
    """Relative to `folder`. With none, it applies to all of it."""
    condition: str = ""
    """When it applies, where only words say so."""
    problem: str = ""
    """Why none of its instructions is in force, or why it cannot be read."""


def instruction_files(tree: Tree) -> Iterator[InstructionFile]:
    """Outermost first, each followed by the files that it takes in with `@path`."""
    seen: set[tuple[str, str]] = set()
    candidates = (path for path in tree.paths() if path.lower().endswith((".md", ".mdc", "rules")))
    for path in sorted(candidates, key=lambda path: (path.count("/"), path)):
        for name, key in _NAMES.items():
            found = name.fullmatch(path)
            if found and not _OTHERS_FOLDERS.search(path):
                yield from _with_imports(tree, _read(tree, path, found["folder"].rstrip("/"), key), seen)


def read_text(tree: Tree, path: str) -> str:
    """An instruction file's text without its front matter. Raises InputError or OSError."""
    return _split(_decoded(tree, path))[1]


def _with_imports(
    tree: Tree, first: InstructionFile, seen: set[tuple[str, str]]
) -> Iterator[InstructionFile]:
    waiting = [first]
    while waiting:
        file = waiting.pop(0)
        if (file.path, file.folder) in seen:
            continue
        seen.add((file.path, file.folder))
        yield file
        for name in _IMPORT.findall(file.text):
            path = posixpath.normpath(child(posixpath.dirname(file.path), name))
            if path in tree.paths():
                waiting.append(_read(tree, path, file.folder, None)._replace(globs=file.globs))


def _read(tree: Tree, path: str, folder: str, key: str | None) -> InstructionFile:
    try:
        fields, text = _split(_decoded(tree, path))
    except (InputError, OSError) as error:
        return InstructionFile(path, "", folder, problem=f"it cannot be read: {error}")
    file = InstructionFile(path, text, folder)
    if key is None or fields.get("alwaysapply", "").strip("\"'").lower() == "true":
        return file
    globs = tuple(_globs(fields.get(key, "")))
    condition = " ".join(fields.get("description", "").strip("\"'>|- \n").split())
    if globs or key == "paths":
        return file._replace(globs=globs)
    if condition:
        return file._replace(condition=condition)
    return file._replace(problem="its front matter names no files, so an agent reads it only when told to")


def _decoded(tree: Tree, path: str) -> str:
    data = tree.read(path)
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"it has {len(data):,} bytes, and the limit is {MAX_FILE_BYTES:,}")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError("it is not UTF-8. Save it as UTF-8")
    return re.sub(r"\r\n?", "\n", text).replace("\N{NO-BREAK SPACE}", " ")


def _split(text: str) -> tuple[dict[str, str], str]:
    """The front matter's fields as written. It is often not YAML: Cursor leaves `*.ts` without quotes."""
    found = _FRONT_MATTER.match(text)
    if not found or not _FIELD.search(found[1]):
        return {}, text
    fields = {key.lower(): re.sub(r"\s#.*", "", value).strip() for key, value in _FIELD.findall(found[1])}
    return fields, "\n" * found[0].count("\n") + text[found.end() :]


def _globs(value: str) -> Iterator[str]:
    """From a list in either of YAML's forms, or from one text with commas."""
    value = re.sub(r"^\[|\]$|^\s*- ", "", value, flags=re.MULTILINE)
    for glob in filter(None, map(str.strip, _GLOB.findall(value))):
        sign, glob = ("!", glob[1:]) if glob.startswith("!") else ("", glob)
        # As in .gitignore, a bare name matches at any depth.
        glob = f"**/{glob}" if "/" not in glob and not glob.startswith("**") else glob
        glob = glob.removeprefix("./").removeprefix("/")
        if glob not in ("**/null", "**/~"):
            yield sign + (f"{glob}**" if glob.endswith("/") else glob)
