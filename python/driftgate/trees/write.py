"""Puts a tree on disk."""

from pathlib import Path

from driftgate.errors import InputError
from driftgate.trees.paths import follow_links, path_problem
from driftgate.trees.tree import Tree


def write_tree(tree: Tree, folder: Path) -> None:
    """Writes into a new or empty folder. A link that leads out of the tree is left out."""
    links = {}
    folder.mkdir(parents=True, exist_ok=True)
    for path in sorted(tree.paths()):
        if problem := path_problem(path):
            raise InputError(f"the path {path!r} {problem}")
        file = folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        target = tree.link_target(path)
        if target is None:
            with file.open("xb") as opened:
                opened.write(tree.read(path))
        elif follow_links(tree, path) is not None:
            links[file] = target
    # Links come last, so that nothing is written through one.
    for file, target in links.items():
        file.symlink_to(target)
