"""Writes changes that should break a rule. Whether they do is for the engine to say."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from random import Random
from typing import NamedTuple

from driftgate.check.inspection.samples import sample_code, sample_path, sample_text
from driftgate.graph.import_graph import ImportGraph
from driftgate.languages import LANGUAGES, language_of
from driftgate.languages.lines import lines_of
from driftgate.languages.target import Target
from driftgate.rules.breach import Breach, Way
from driftgate.rules.rule import Rule
from driftgate.trees.globs import fixed_start
from driftgate.trees.paths import and_above, child, folder_of, path_problem
from driftgate.trees.repository import Repository

_STEM = "planted"
_ODD_STEMS = (_STEM, "Planted", "planted_file", "planted-file", "0 Planted.x")
_MOST_TARGETS = 200
_MOST_PARTNERS = 4
_SAMPLES = 4

Files = dict[str, str]


class Site(NamedTuple):
    """A file in which a rule is to be broken."""

    rule: Rule
    breach: Breach
    path: str
    subjects: Sequence[str]
    """All the files that the rule checks."""
    graph: ImportGraph
    repository: Repository | None

    def beside(self, stem: str) -> str:
        return child(folder_of(self.path), stem + self.suffix)

    def sample(self, glob: str) -> str:
        return sample_path(glob, folder_of(self.path), _STEM, self.suffix)

    @property
    def suffix(self) -> str:
        return posixpath.splitext(self.path)[1]


def plants(site: Site) -> Iterator[Files]:
    """Each change, as the new text of the files that it writes."""
    for files in _WRITERS[site.breach.way](site):
        if files and not any(map(path_problem, files)):
            yield files


def forbids_anything(site: Site, alike: Sequence[str]) -> bool:
    """False only if nothing is forbidden to any of the files with this site's breach."""
    if site.breach.way != "import" or _packages(site):
        return True
    targets = [*_forbidden_files(site), *_invented_targets(site)]
    return bool(targets) and any(site.rule.closed_to(site.graph, path, targets) for path in alike)


def _importing(path: str, files: Sequence[str] = (), packages: Sequence[str] = ()) -> Files:
    syntax = lines_of(path)
    if not syntax:
        return {}
    specifiers = [each for target in files for each in syntax.specifiers_of(path, target)]
    return _holding(path, syntax.write_imports([*packages, *specifiers]))


def _holding(path: str, code: str) -> Files:
    syntax = lines_of(path)
    return {path: syntax.as_file(path, code) if syntax else code}


def _forbidden_files(site: Site) -> Iterator[str]:
    own = language_of(site.path)
    paths = (path for path in sorted(site.graph.tree.paths()) if language_of(path) in (own, None))
    return (path for path in paths if site.rule.forbids(site.path, Target("module", path)))


def _invented_targets(site: Site) -> list[str]:
    """Forbidden files that may yet come, in a folder that is there or that a build writes."""
    found = []
    for pattern in (each for modules in site.breach.modules for each in modules.paths.widened().patterns):
        path, start = site.sample(pattern), fixed_start(pattern)
        if not path_problem(path) and site.rule.forbids(site.path, Target("module", path)):
            is_expected = start != pattern and site.graph.tree.children(folder_of(start))
            if is_expected or (site.repository and site.repository.ignored([path])):
                found.append(path)
    return [path for path in found if path not in site.graph.tree.paths()]


def _packages(site: Site) -> list[str]:
    named = (name for modules in site.breach.modules for name in (*modules.packages, *modules.builtins))
    names = (name.replace("*", _STEM) for name in named)
    return [name for name in names if not site.breach.allowed.covers(Target("package", name))]


def _forbidden_import(site: Site) -> Iterator[Files]:
    yield _importing(site.path, list(islice(_forbidden_files(site), _MOST_TARGETS)), _packages(site))
    invented = _invented_targets(site)
    yield _importing(site.path, invented) | dict.fromkeys(invented, "") if invented else {}


def _dependency(site: Site) -> Iterator[Files]:
    """An unknown package, and then each word of the manifests above the file: some are packages."""
    yield _importing(site.path, packages=[f"{_STEM}_package"])
    # In Python, only a well-known module can be shown not to come with some other dependency.
    yield _importing(site.path, packages=["paramiko", "seaborn", "sympy"])
    manifests = (
        child(folder, name)
        for folder in and_above(site.path)
        for each in LANGUAGES
        for name in each.manifests
    )
    for path in filter(site.graph.is_file, manifests):
        words = re.findall(r"@?[A-Za-z][\w./-]*", site.graph.read(path).decode(errors="replace"))
        yield _importing(site.path, packages=list(dict.fromkeys(words)))


def _cycle(site: Site) -> Iterator[Files]:
    """The partners are spread over the rule's files, since a cycle may have to leave a folder."""
    others = [path for path in site.subjects if path != site.path and lines_of(path) is lines_of(site.path)]
    for other in (*others[:: max(1, len(others) // _MOST_PARTNERS)], *others[-1:], site.beside(_STEM)):
        yield _importing(site.path, [other]) | _importing(other, [site.path])


def _specifier(site: Site) -> Iterator[Files]:
    patterns = site.breach.globs.widened().patterns
    yield _importing(site.path, packages=[sample_path(each, "", _STEM, "") for each in patterns])
    yield _importing(site.path, site.subjects[:_MOST_TARGETS])


def _imported_name(site: Site) -> Iterator[Files]:
    syntax = lines_of(site.path)
    if syntax:
        files = sorted(site.breach.modules[0].paths.select(site.graph.tree.paths()), key=len)
        specifiers = [sample_path(each, "", _STEM, "") for each in site.breach.globs.widened().patterns]
        specifiers += (each for path in files[:_SAMPLES] for each in syntax.specifiers_of(site.path, path))
        name = sample_path(next(iter(site.breach.names), _STEM), "", _STEM, "")
        yield from (_holding(site.path, syntax.write_named_import(each, name)) for each in specifiers)


def _line(site: Site) -> Iterator[Files]:
    source = site.breach.pattern.source if site.breach.pattern else ""
    return ({site.path: f"{sample_text(source, 'PLANTED', Random(seed))}\n"} for seed in range(_SAMPLES))


_WRITERS: Mapping[Way, Callable[[Site], Iterator[Files] | list[Files]]] = {
    "none": lambda site: [],
    "import": _forbidden_import,
    "dependency": _dependency,
    "specifier": _specifier,
    "imported-name": _imported_name,
    "unresolved": lambda site: [_importing(site.path, [site.beside(_STEM)])],
    "cycle": _cycle,
    "missing-import": lambda site: [{site.path: ""}],
    "unused-file": lambda site: [{site.beside(_STEM): ""}, {site.path: ""}],
    "file": lambda site: [{site.sample(each): ""} for each in site.breach.globs.widened().patterns],
    "name": lambda site: [{site.beside(stem): ""} for stem in _ODD_STEMS],
    "line": _line,
    "code": lambda site: [_holding(site.path, f"{sample_code(each, _STEM)}\n") for each in site.breach.code],
}
