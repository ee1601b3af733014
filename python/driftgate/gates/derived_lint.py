"""A linter that applies a study's own exact rules to a diff's added lines, one line at a time.

It is the fair opponent for a model that also sees only the diff: it has the rules, but no tree. So it
guesses where an alias leads, and sees neither cycles nor chains through files that the diff leaves out.
"""

import re
from collections.abc import Iterator

from driftgate.languages import PYTHON_SUFFIXES, SOURCE_SUFFIXES
from driftgate.languages.files import join
from driftgate.languages.script.specifiers import builtin_name, is_relative
from driftgate.languages.target import Target
from driftgate.rules.rule import AddedCode
from driftgate.rules.rule_set import RuleSet
from driftgate.trees.diff import FileDiff, parse_diff
from driftgate.trees.paths import and_above, child, folder_of

_SCRIPT_COMMENT = re.compile(r"\s*(?://|/\*|\*)")
_SCRIPT_IMPORT = re.compile(
    r"""(?:\bfrom\s*|\b(?:import|require|require\.resolve)\s*\(\s*|^\s*import\s*)['"`]([^'"`$]*)(\$\{)?"""
)
_PYTHON_FROM = re.compile(r"\s*from\s+([\w.]+)(?:\s+import\b([^#]*))?")
_PYTHON_IMPORT = re.compile(r"\s*import\s+([^#]*)")
_PYTHON_CALL = re.compile(r"""\b(?:import_module|__import__)\(\s*f?['"]([\w.]*)(\{)?""")
_FIRST_NAMES = re.compile(r"(?:^|[,(])\s*([\w.]+)")
_ALIAS_MARK = re.compile(r"^(?:[@~#]/|[@~#$])")
_COMPILED_SUFFIX = re.compile(r"\.([cm]?)js(x?)$")


def breaks_a_rule(diff: str, rules: RuleSet) -> bool:
    return any(_file_breaks(file, rules) for file in parse_diff(diff.encode(errors="surrogateescape")))


def _file_breaks(file: FileDiff, rules: RuleSet) -> bool:
    path = file.new_path
    if path is None or not rules.universe.matches(path):
        return False
    lines = [line.decode(errors="replace") for _, line in file.added_lines()]
    guess = _python_targets if path.endswith(PYTHON_SUFFIXES) else _script_targets
    imports = [each for line in lines for each in guess(path, line)] if path.endswith(SOURCE_SUFFIXES) else []
    added = AddedCode(path, file.old_path, lines, imports)
    return any(
        rule.level == "block" and rule.checked.governs(path) and rule.is_broken_by(added)
        for rule in rules.rules
    )


def _script_targets(path: str, line: str) -> Iterator[list[Target]]:
    """For each import on the line, all that it may mean."""
    if _SCRIPT_COMMENT.match(line):
        return
    for specifier, is_computed in _SCRIPT_IMPORT.findall(line):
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
                targets += _files(place, _COMPILED_SUFFIX.sub(r".\1ts\2", place))
            elif place.endswith(SOURCE_SUFFIXES):
                targets += _files(place)
            else:
                suffixes = (".ts", ".tsx", ".js", ".jsx")
                targets += _files(*(place + suffix for suffix in suffixes), f"{place}/index.ts")
        yield targets


def _python_targets(path: str, line: str) -> Iterator[list[Target]]:
    if line.lstrip().startswith("#"):
        return
    if found := _PYTHON_FROM.match(line):
        joint = "" if found[1].endswith(".") else "."
        for name in _FIRST_NAMES.findall(found[2] or "") or [""]:
            yield _python_module(path, found[1]) + (
                _python_module(path, found[1] + joint + name) if name else []
            )
    elif found := _PYTHON_IMPORT.match(line):
        yield from (_python_module(path, name) for name in _FIRST_NAMES.findall(found[1]))
    for name, is_computed in _PYTHON_CALL.findall(line):
        prefixes = [child(root, name.replace(".", "/")) for root in and_above(folder_of(path))]
        yield (
            [Target("path-prefix", each) for each in prefixes] if is_computed else _python_module(path, name)
        )


def _python_module(path: str, name: str) -> list[Target]:
    roots, steps = and_above(folder_of(path)), name.lstrip(".").replace(".", "/")
    if dots := len(name) - len(steps):
        places, package = [join(root, steps) for root in roots[dots - 1 : dots]], []
    else:
        places, package = [child(root, steps) for root in roots], [Target("package", steps)]
    return package + _files(*(place + ending for place in places for ending in (".py", "/__init__.py")))


def _files(*paths: str) -> list[Target]:
    return [Target("module", path) for path in paths]
