"""The project as a fresh clone holds it."""

import shutil

from tests.support.peers import ROOT

_PARTS = (".gitattributes", ".gitignore", "LICENSE", "README.md", "flake.lock", "flake.nix", "pyproject.toml")
_FOLDERS = ("experiments", "nix", "node", "python", "schemas")


def copy_checkout(target):
    """All that a build reads, with nothing that running the project has left behind."""
    for folder in _FOLDERS:
        results = ["results"] if folder == "experiments" else []
        leftovers = shutil.ignore_patterns("__pycache__", "node_modules", *results)
        shutil.copytree(ROOT / folder, target / folder, ignore=leftovers)
    for name in _PARTS:
        shutil.copy(ROOT / name, target)
    return target


def files_under(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }
