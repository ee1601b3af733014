"""Makes a tree harmless to review: what a program would obey becomes plain text under another name."""

import codecs
import re
from collections.abc import Iterable

from driftgate.languages import SOURCE_SUFFIXES
from driftgate.records.hashing import sha256
from driftgate.trees.paths import encode_path, parents
from driftgate.trees.tree import Tree

SUFFIX = ".inert"

STEERING = (
    # The client's instructions, settings, hooks and servers, and what Node would load into a hook.
    *("claude.md", "claude.local.md", "agents.md", ".claude", ".claude.json", ".mcp.json"),
    *(".nina", "node_modules"),
    # What hides a file or its lines from git and from the search tools.
    *(".gitattributes", ".gitignore", ".gitmodules", ".ignore", ".rgignore", ".ripgreprc"),
)
# With this file, git would take a folder for a repository, and run the programs that its `config` names.
_GIT_MARKER = "head"
_TEXT_BYTES = bytes([*b"\t\n\f\r", *range(32, 256)])
_BINARY_SHARE = 0.05
"""Control characters make up about a tenth of compressed data, and more of other binary files."""
_SUFFIXES = re.compile(rf"(?:{re.escape(SUFFIX)})+(?=/|$)")


class Names:
    """Gives each path the name under which it is shown. Letter case is ignored, as macOS ignores it."""

    def __init__(self, taken: Iterable[str], folders: Iterable[str] = ()) -> None:
        """Nothing may stand at a `taken` path, and no file where there is, or will be, a folder."""
        self._taken = set(map(_stem, taken))
        self._folders = {folder for path in self._taken for folder in parents(path)} | set(
            map(_stem, folders)
        )

    def shown(self, path: str) -> str:
        parts = path.split("/")
        stem = _stem(path)
        prefix = ""
        for index, name in enumerate(stem.split("/")):
            prefix += name
            is_misplaced_file = prefix == stem and (name == _GIT_MARKER or stem in self._folders)
            if name in STEERING or prefix in self._taken or is_misplaced_file:
                parts[index] += SUFFIX
            prefix += "/"
        return "/".join(parts)


def _stem(path: str) -> str:
    """Without our suffix, so that a name which already has it gets one more and no two names meet."""
    path = path.casefold()
    return _SUFFIXES.sub("", path) if SUFFIX in path else path


def shown_bytes(tree: Tree, path: str) -> bytes:
    """A file's text, or a line that describes a link or a binary file."""
    if (target := tree.link_target(path)) is not None:
        return encode_path(f"symbolic link to {target}\n")
    data = tree.read(path)
    if b"\0" in data and data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        # The mark stays, so that saving a file in this encoding is a change that shows.
        data = codecs.BOM_UTF8 + data.decode("utf-16", "backslashreplace").encode()
    # Code stays code, however many control characters its comments hold.
    if _is_binary(data) and not path.endswith(SOURCE_SUFFIXES):
        return f"binary file of {len(data)} bytes, SHA-256 {sha256(data)}\n".encode()
    return data


def _is_binary(data: bytes) -> bool:
    """For git one NUL is enough, which would let a comment hide a whole source file."""
    if b"\0" not in data or data.decode(errors="ignore").encode() == data:
        return False
    return len(data.translate(None, _TEXT_BYTES)) > len(data) * _BINARY_SHARE
