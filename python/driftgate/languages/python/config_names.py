"""The names of the files that describe a Python project."""

from driftgate.trees.paths import name_of

MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py")
REQUIREMENTS_ENDINGS = (".txt", ".in", ".pip")
REQUIREMENTS_FILES = (
    *("Pipfile", "requirements.txt", "requirements.in", "dev-requirements.txt", "test-requirements.txt"),
    *(f"requirements{dash}{use}.txt" for dash in "-_" for use in ("dev", "test", "tests", "docs", "prod")),
)


def is_requirements_file(path: str) -> bool:
    """Whether this file lists dependencies, by its own name or by its folder's."""
    is_in_folder = "requirements" in path.split("/")[:-1] and "constraints" not in name_of(path)
    return name_of(path) in REQUIREMENTS_FILES or (is_in_folder and path.endswith(REQUIREMENTS_ENDINGS))
