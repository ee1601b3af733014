"""Rewrites a clone's latest commits so that some also break a rule, and sees whether replay says so.

A rule's own patterns say which file may not import which. Everything after that is put to the test: the
scanners, the resolvers, the pairing of renames, and the graph that replay carries from commit to commit.
"""

import posixpath
from collections.abc import Iterator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

from bench.replays.rule_sets import Trial
from driftgate.check.replay import replay_rule_files
from driftgate.check.result import CheckResult
from driftgate.languages.target import Target
from driftgate.rules.kinds.cycles import FileCycles
from driftgate.rules.rule import Rule
from driftgate.trees.commits import Commit, read_commits
from driftgate.trees.git import git
from driftgate.trees.git_trees import CommitTree
from driftgate.trees.quoting import quote
from driftgate.trees.repository import Repository

_SCRIPTS = (".ts", ".tsx", ".js", ".jsx", ".mjs")
_TRIES = 30


class Plant(NamedTuple):
    commit: str
    rule: str
    files: dict[str, bytes]
    """The files that differ from the real commit's."""


def plant(clone: Path, trial: Trial, most: int, seed: int) -> tuple[list[Plant], list[Plant]]:
    """The plants, and those that their rule did not report. The commit after each takes it out again."""
    random = Random(seed)
    with TemporaryDirectory() as scratch:
        git("clone", "--quiet", "--shared", "--no-checkout", str(clone), scratch, cwd=scratch, as_user=True)
        with Repository(scratch, "", _head(scratch, "HEAD")) as repository:
            commits = list(read_commits(repository, with_merges=True, most=trial.commits))
            plants = {}
            # Not in neighbouring commits, where one plant could pass for another's rename.
            for commit in random.sample(commits[::2], len(commits[::2])):
                tree = CommitTree(repository.objects, commit.id)
                if len(plants) < most and (found := _plant_in(commit, tree, trial, random)):
                    plants[commit.id] = found
        git("fast-import", "--quiet", cwd=scratch, input=b"".join(_rewritten(scratch, commits, plants)))
        with Repository(scratch, "", _head(scratch, "planted")) as repository:
            replayed = replay_rule_files(repository, [trial.rules], trial.commits)
    results = {commit.id: each.result for commit, each in zip(commits, replayed, strict=True)}
    missed = [each for each in plants.values() if not _is_caught(each, results[each.commit])]
    return list(plants.values()), missed


def _is_caught(plant: Plant, result: CheckResult) -> bool:
    findings = [*result.violations, *(each for each in result.warnings if each.kind == "warn")]
    return any(each.rule == plant.rule and each.path in plant.files for each in findings)


def _head(clone: str, name: str) -> str:
    return git("rev-parse", name, cwd=clone).decode().strip()


def _plant_in(commit: Commit, tree: CommitTree, trial: Trial, random: Random) -> Plant | None:
    """In a file that the commit edits, if a rule governs one."""
    code = sorted(
        path
        for path in tree.paths()
        if path.endswith((".py", *_SCRIPTS)) and ".d." not in path and tree.entry(path)[0] != "120000"
    )
    rules = list(trial.rules.loaded().rules)
    random.shuffle(rules)
    for hosts in ([path for path in code if path in commit.entries], code):
        for rule in rules:
            governed = list(rule.checked.select(hosts))
            for host in random.sample(governed, min(3, len(governed))):
                files = _breaking(rule, host, code, random)
                if files:
                    files[host] = tree.read(host) + b"\n" + files[host]
                    return Plant(commit.id, rule.id, files)
    return None


def _breaking(rule: Rule, host: str, code: list[str], random: Random) -> dict[str, bytes]:
    """A line for the host, and a new file that it imports: an old one might have been imported already."""
    is_python = host.endswith(".py")
    ending = ".py" if is_python else ".js" if host.endswith((".js", ".jsx", ".mjs")) else ".ts"
    name = f"planted{random.randrange(10**6)}{ending}"
    if isinstance(rule, FileCycles):
        new = posixpath.join(posixpath.dirname(host), name)
        files = {host: _import(host, new), new: _import(new, host)}
        return files if rule.applies_to(new) and all(files.values()) else {}
    alike = [path for path in code if path.endswith(".py") == is_python]
    for other in random.sample(alike, min(_TRIES, len(alike))):
        new = posixpath.join(posixpath.dirname(other), name)
        if rule.breach(host).way == "import" and rule.forbids(host, Target("module", new)):
            line = _import(host, new)
            specifier = line.decode().partition('"')[2].partition('"')[0]
            if line and not rule.filter.specifiers.matches(specifier):
                return {host: line, new: b"planted = 1\n" if is_python else b"export default 1;\n"}
    return {}


def _import(importer: str, target: str) -> bytes:
    """A relative import. Empty if Python could not spell it."""
    path = posixpath.relpath(target, posixpath.dirname(importer) or ".")
    if not target.endswith(".py"):
        return f'import "{"" if path.startswith("../") else "./"}{path}";\n'.encode()
    steps = path.removesuffix(".py").removesuffix("__init__").split("/")
    names = [each for each in steps if each not in ("..", "")]
    is_inside = steps.count("..") < importer.count("/")
    line = f"from .{'.' * steps.count('..')}{'.'.join(names)} import planted\n"
    return line.encode() if is_inside and all(map(str.isidentifier, names)) else b""


def _rewritten(clone: str, commits: list[Commit], plants: dict[str, Plant]) -> Iterator[bytes]:
    """A stream for `git fast-import`: the same trees in the same order, and the plants."""
    trees = git("rev-parse", *(f"{each.id}^{{tree}}" for each in commits), cwd=clone).split()
    yield f"reset refs/heads/planted\nfrom {commits[-1].parent}\n\n".encode()
    for commit, tree in zip(reversed(commits), reversed(trees), strict=True):
        yield b"commit refs/heads/planted\ncommitter bench <bench@invalid> 0 +0000\ndata 0\n"
        yield b'M 040000 %s ""\n' % tree
        for path, data in plants[commit.id].files.items() if commit.id in plants else ():
            yield b"M 100644 inline %s\ndata %d\n%s\n" % (quote(path), len(data), data)
