"""What a Python project's files declare: its name, its source roots and its dependencies."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from driftgate.errors import SourceError
from driftgate.languages.config_files import Json, strings, table
from driftgate.languages.target import normalised
from driftgate.languages.text import with_line_feeds
from driftgate.trees.paths import folder_of, name_of, words_of

KINDS = ("runtime", "optional", "dev")
"""Of a dependency that is declared in several ways, the first counts."""

_DEV_WORDS = (
    "dev",
    "development",
    "test",
    "tests",
    "testing",
    "doc",
    "docs",
    "lint",
    "typing",
    "ci",
    "local",
    "quality",
)
_REQUIREMENT = r"\s*+(?:(?:-e|\w++\+\w++:)\S*? ?\S*?#egg=)?([A-Za-z0-9][\w.-]*+)\s*+(?:[\[(<>=!~;@#,\\]|$)"
_INCLUDE = r"(?m)^[ \t]*+(?:-r|--requirement)[ \t=]*+(\S++)"


class Manifest(NamedTuple):
    """One file's declarations. Versions are left out, since no import depends on them."""

    name: str = ""
    roots: tuple[str, ...] = ()
    """From the file's folder."""
    dependencies: tuple[tuple[str, str], ...] = ()
    """Each normalised name, with its kind."""
    lists_dependencies: bool = False
    """Whether it says what the project needs to run, even if that is nothing."""
    includes: tuple[tuple[str, str], ...] = ()
    """Each requirements file that it takes in, from its own folder, with the kind of its dependencies."""
    packages: tuple[tuple[str, str], ...] = ()
    """Each top-level package that is given a folder of its own, with that folder."""


@lru_cache(maxsize=1024)  # A replay reads the same ones for each commit that changes one.
def read_manifest(path: str, data: bytes) -> Manifest:
    """Reads a pyproject.toml, Pipfile, setup.cfg, setup.py or requirements file."""
    text, name = with_line_feeds(data).decode(errors="replace"), name_of(path)
    if name in ("pyproject.toml", "Pipfile"):
        return _pyproject(_toml(path, text))
    if name == "setup.cfg":
        return _setup_cfg(path, text)
    if name == "setup.py":
        return _setup_py(text)
    words = words_of(name)
    is_dev = any(word in _DEV_WORDS for word in words)
    # One such as `requirements-gpu.txt` adds to a list that may be elsewhere.
    is_addition = "requirements" in words and not {"requirements", "prod"}.issuperset(words[:-1])
    kind = "dev" if is_dev else "runtime"
    return Manifest(
        dependencies=_named(kind, text.splitlines()),
        lists_dependencies=not (is_dev or is_addition),
        includes=tuple((file, kind) for file in re.findall(_INCLUDE, text)),
    )


def inline_dependencies(metadata: str) -> dict[str, str]:
    """The kind of each dependency in a script's own metadata (PEP 723). Invalid TOML declares none."""
    try:
        return dict(_named("runtime", strings(_toml("", metadata).get("dependencies"))))
    except SourceError:
        return {}


def _named(kind: str, requirements: Iterable[str]) -> tuple[tuple[str, str], ...]:
    found = (re.match(_REQUIREMENT, requirement[:500]) for requirement in requirements)
    return tuple((normalised(each[1]), kind) for each in found if each)


def _in_groups(groups: Json) -> list[str]:
    return [requirement for group in groups.values() for requirement in strings(group)]


def _toml(path: str, text: str) -> Json:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise SourceError(path, 1, "nested too deeply") from None
    except ValueError as error:
        raise SourceError(path, 1, f"not valid TOML: {error}") from None


def _pyproject(document: Json) -> Manifest:
    project, tool = table(document, "project"), table(document, "tool")
    poetry = table(tool, "poetry")
    by_poetry = table(poetry, "dependencies")
    optional = [name for name, value in by_poetry.items() if table(value).get("optional")]
    runtime = [*strings(project.get("dependencies")), *table(document, "packages")]
    runtime += [name for name in by_poetry if name not in optional]
    dev = [
        *_in_groups(table(document, "dependency-groups")),
        *_in_groups(table(tool, "pdm", "dev-dependencies")),
        *strings(table(tool, "uv").get("dev-dependencies")),
        *strings(table(document, "build-system").get("requires")),
        *table(poetry, "dev-dependencies"),
        *table(document, "dev-packages"),
        *(name for group in table(poetry, "group").values() for name in table(group, "dependencies")),
        *(
            name
            for env in table(tool, "hatch", "envs").values()
            for name in strings(table(env).get("dependencies"))
        ),
    ]
    optional += _in_groups(table(project, "optional-dependencies"))
    dynamic, folders = table(tool, "setuptools", "dynamic"), table(tool, "setuptools", "package-dir")
    in_files = [(table(dynamic, "dependencies"), "runtime")]
    in_files += [(table(extra), "optional") for extra in table(dynamic, "optional-dependencies").values()]
    return Manifest(
        name=normalised("".join(strings(project.get("name", poetry.get("name"))))),
        roots=tuple(_roots(tool)),
        includes=tuple((file, kind) for each, kind in in_files for file in strings(each.get("file"))),
        packages=tuple((name, each) for name in folders if name for each in strings(folders[name])),
        dependencies=_named("runtime", runtime) + _named("optional", optional) + _named("dev", dev),
        lists_dependencies=bool(
            runtime or (project and "dependencies" not in strings(project.get("dynamic")))
        ),
    )


def _roots(tool: Json) -> Iterator[str]:
    yield from strings(table(tool, "setuptools", "package-dir").get(""))
    yield from strings(table(tool, "setuptools", "packages", "find").get("where"))
    yield from strings(table(tool, "pdm", "build").get("package-dir"))
    yield from strings(table(tool, "maturin").get("python-source"))
    yield from strings(table(tool, "uv", "build-backend").get("module-root"))
    if isinstance(packages := table(tool, "poetry").get("packages"), list):
        yield from strings([table(package).get("from") for package in packages])
    for build in (table(tool, "hatch", "build"), table(tool, "hatch", "build", "targets", "wheel")):
        yield from (folder_of(package.rstrip("/")) for package in strings(build.get("packages")))
        sources = build.get("sources")
        yield from strings(sources) + [folder for folder, to in table(sources).items() if to == ""]
    for pytest in (table(tool, "pytest"), table(tool, "pytest", "ini_options")):
        yield from strings(pytest.get("pythonpath"))


def _setup_cfg(path: str, text: str) -> Manifest:
    if "[options" not in text:
        return Manifest()
    import configparser  # Few projects need it, and it is slow to load.

    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text, path)
    except configparser.Error as error:
        raise SourceError(path, 1, f"not valid: {' '.join(str(error).split())}") from None

    def lines(section: str, option: str) -> list[str]:
        return [line.strip() for line in parser.get(section, option, fallback="").splitlines()]

    extras = dict(parser).get("options.extras_require", ())
    optional = [line for extra in extras for line in lines("options.extras_require", extra)]
    runtime = _named("runtime", lines("options", "install_requires"))
    return Manifest(
        name=normalised(parser.get("metadata", "name", fallback="")),
        roots=tuple(line[1:].strip() for line in lines("options", "package_dir") if line.startswith("=")),
        dependencies=runtime
        + _named("optional", optional)
        + _named("dev", lines("options", "tests_require")),
        lists_dependencies=bool(runtime),
    )


def _setup_py(text: str) -> Manifest:
    """Reads only what is written out as literals."""
    string = r"""(?:"[^"\n]*+"|'[^'\n]*+')"""

    def listed(keyword: str, brackets: str) -> list[str]:
        opener, closer = map(re.escape, brackets)
        found = re.search(
            rf"(?i)\b{keyword}\s*+=\s*+{opener}((?:{string}|#.*+|[^\"'#={closer}]|(?!))*+){closer}", text
        )
        return [each[1:-1] for each in re.findall(rf"{string}(?!\s*+:)", found[1])] if found else []

    name = re.search(rf"\bname\s*+=\s*+({string})", text)
    root = re.search(rf"""\bpackage_dir\s*+=\s*+\{{\s*+(?:""|'')\s*+:\s*+({string})""", text)
    runtime = _named("runtime", listed("install_requires", "[]"))
    return Manifest(
        name=normalised(name[1][1:-1]) if name else "",
        roots=(root[1][1:-1],) if root else (),
        dependencies=runtime
        + _named("optional", listed("extras_require", "{}"))
        + _named("dev", listed("tests_require", "[]")),
        lists_dependencies=bool(runtime),
    )
