"""Works out what a check looks at, and which rule file it obeys.

A change is judged by the rules of its base side, so that it cannot excuse itself.
"""

import os
import sys
from collections.abc import Callable
from contextlib import nullcontext
from typing import Literal, NamedTuple

from driftgate.errors import InputError
from driftgate.trees.folder import FolderTree, read_file
from driftgate.trees.paths import and_above, child, name_of, parents
from driftgate.trees.repository import Repository
from driftgate.trees.tree import Tree

RULE_FILE = "driftgate.toml"
# Outside git there is no .gitignore to say what is not the project's own.
_INSTALLED = ("node_modules", ".venv", "__pycache__")

Mode = Literal["working", "base", "staged", "patch", "all"]


class Request(NamedTuple):
    folder: str
    """Where the command was typed."""
    mode: Mode = "working"
    argument: str = ""
    """The ref of `base`, or the file of `patch`."""
    rule_file: str | None = None


class RuleFile(NamedTuple):
    name: str
    data: bytes
    folder: str
    """Where its globs start, from the repository's root."""
    side: Literal["base", "disk"]


class Subject(NamedTuple):
    wait_for_tree: Callable[[], Tree]
    """git is still at work on it. It is a ChangedTree, unless the mode is `all`."""
    rule_file: RuleFile
    base_commit: str | None = None


def start_subject(request: Request) -> Subject:
    if request.mode in ("all", "patch"):
        repository = find_repository(request.folder)
        root, prefix = (repository.root, repository.prefix) if repository else _plain_root(request)
        if request.mode == "patch":
            return _patched(request, repository, root, prefix)
        return Subject(lambda: files_on_disk(root, repository), _rule_file(request, root, prefix, None))

    repository = Repository.find(request.folder)
    if repository is None:
        raise InputError(
            "not in a git repository, so there is no change to judge. Use --all or --patch FILE."
        )
    commit = repository.merge_base(request.argument) if request.mode == "base" else repository.head
    start = repository.start_staged_changes if request.mode == "staged" else repository.start_working_changes
    wait = start([commit])
    base = repository.commit(commit)
    return Subject(lambda: wait()[0], _rule_file(request, repository.root, repository.prefix, base), commit)


def find_repository(folder: str) -> Repository | None:
    """None also in a folder whose files the repository around it ignores."""
    repository = Repository.find(folder)
    return None if repository and repository.prefix and repository.ignores(repository.prefix) else repository


def files_on_disk(root: str, repository: Repository | None) -> Tree:
    if repository:
        return repository.start_working_tree()()
    return FolderTree(root, lambda path: name_of(path) not in _INSTALLED)


def _patched(request: Request, repository: Repository | None, root: str, prefix: str) -> Subject:
    from driftgate.trees.diff import MAX_PATCH_BYTES
    from driftgate.trees.patch import apply_patch

    name = "stdin" if request.argument == "-" else request.argument
    with nullcontext(sys.stdin.buffer) if request.argument == "-" else open(name, "rb") as file:
        patch = file.read(MAX_PATCH_BYTES + 1)
    if not patch.strip():
        raise InputError(f"{name}: the patch is empty. Did the command that wrote it fail?")
    if repository and repository.head:
        base = repository.commit(repository.head)
        try:
            changed = apply_patch(base, patch, name)
        except InputError:
            pass  # It may build on uncommitted work. If not, the same error follows.
        else:
            return Subject(lambda: changed, _rule_file(request, root, prefix, base), repository.head)
    changed = apply_patch(files_on_disk(root, repository), patch, name)
    return Subject(lambda: changed, _rule_file(request, root, prefix, None))


def _plain_root(request: Request) -> tuple[str, str]:
    """Outside git, the project starts at the nearest rule file."""
    here = os.path.realpath(request.folder)
    above = () if request.rule_file else (here, *parents(here))
    return next((folder for folder in above if os.path.isfile(f"{folder}/{RULE_FILE}")), here), ""


def _rule_file(request: Request, root: str, prefix: str, base: Tree | None) -> RuleFile:
    if request.rule_file:
        # A project's own rule file means the same whether it is found or named.
        location = os.path.realpath(request.rule_file)
        folder, _, name = location.removeprefix(f"{root}/").rpartition("/")
        is_own = name == RULE_FILE and location.startswith(f"{root}/")
        return RuleFile(
            request.rule_file,
            read_file(request.rule_file, request.rule_file),
            folder if is_own else "",
            "disk",
        )
    candidates = {child(folder, RULE_FILE): folder for folder in and_above(prefix)}
    for path, folder in candidates.items():
        if base and path in base.paths():
            return RuleFile(path, base.read(path), folder, "base")
    for path, folder in candidates.items():
        if os.path.isfile(location := f"{root}/{path}"):
            return RuleFile(path, read_file(location, path), folder, "disk")
    raise InputError(
        f"no {RULE_FILE} in this folder or above it. Run `driftgate init`, or name a rule file with --rules."
    )
