"""The files that a blueprint has scanned. Where bce would drop one silently, this refuses."""

from typing import Literal, NamedTuple

from driftgate.errors import InputError
from driftgate.languages import SCRIPT_SUFFIXES
from driftgate.trees.globs import Globs, fixed_start
from driftgate.trees.paths import follow_links
from driftgate.trees.tree import Tree

_DROPPED_NAMES = frozenset({"node_modules", ".git", "dist"})
_DEEPEST = 64


class Extraction(NamedTuple):
    """Which files a blueprint has scanned, and how their imports resolve."""

    language: Literal["typescript", "python"]
    paths: Globs
    min_files: int
    tsconfig: str | None = None
    python_roots: tuple[str, ...] = ()

    def covers(self, tree: Tree, path: str) -> bool:
        """Whether a file is scanned. A link that is named in full stands for the file that it leads to."""
        named = (pattern for pattern in self.paths.patterns if fixed_start(pattern) == pattern)
        return bool(self.paths.matches(path)) or any(follow_links(tree, pattern) == path for pattern in named)

    def check(self, tree: Tree) -> None:
        """Raises InputError if bce would drop a file that is covered, or find too few."""
        found: set[str] = set()
        dropped: dict[str, str] = {}
        links = {path for path in tree.paths() if tree.link_target(path) is not None}
        for pattern, glob in self.paths.by_spelling().items():
            if fixed_start(pattern) == pattern:
                found.update(_named_file(tree, pattern))
                continue
            start = fixed_start(pattern).rfind("/") + 1
            for path in glob.select(tree.paths()):
                if reason := "it is a symbolic link" if path in links else _why_dropped(path[start:]):
                    dropped[path] = reason
                else:
                    found.add(path)
            dropped |= {link: "it is a symbolic link" for link in links if _hides_files(tree, link, glob)}
        if unseen := min(dropped.keys() - found, default=None):
            raise InputError(
                f"{unseen}: extraction.paths covers it, but bce would silently skip it "
                f"because {dropped[unseen]}. Move it, or change extraction.paths."
            )
        suffixes = ".py" if self.language == "python" else SCRIPT_SUFFIXES
        if foreign := min((path for path in found if not path.endswith(suffixes)), default=None):
            raise InputError(f"{foreign}: extraction.paths covers it, but it is no {self.language} source")
        if len(found) < self.min_files:
            raise InputError(
                f"extraction.paths ({self.paths}) covers {len(found)} file(s), but minFiles is "
                f"{self.min_files}. In a blueprint's globs only * and ? are special."
            )


def _named_file(tree: Tree, path: str) -> list[str]:
    real = follow_links(tree, path)
    if real is None:
        raise InputError(f"{path}: extraction.paths names it, but it leads out of the repository")
    return [real] if real in tree.paths() else []


def _why_dropped(below_start: str) -> str:
    names = below_start.split("/")
    if not _DROPPED_NAMES.isdisjoint(names):
        return f"of the name {min(_DROPPED_NAMES.intersection(names))}"
    return f"it is more than {_DEEPEST} folders deep" if len(names) > _DEEPEST + 1 else ""


def _hides_files(tree: Tree, link: str, glob: Globs) -> bool:
    return glob.match_some_after(f"{link}/") and follow_links(tree, link) not in tree.paths()
