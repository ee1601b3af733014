"""The names of the files that describe a Python project."""

from driftgate.trees.paths import name_of, words_of

MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py")
REQUIREMENTS_ENDINGS = (".txt", ".in", ".pip")


def is_requirements_file(path: str) -> bool:
    """Whether this file lists dependencies, by its own name or by its folder's."""
    name = name_of(path)
    is_named_so = "requirements" in (*words_of(name), *path.split("/")[:-1]) and "constraints" not in name
    return name == "Pipfile" or (is_named_so and name.endswith(REQUIREMENTS_ENDINGS))
