"""Works out what a check looks at, and which rule file it obeys.

A change is judged by the rules of its base side, so that it cannot excuse itself.
"""

import os
from collections.abc import Callable
from typing import Literal, NamedTuple

from driftgate.errors import InputError
from driftgate.trees.folder import FolderTree, read_file
from driftgate.trees.paths import parents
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
    ref: str = ""
    patch: bytes = b""
    patch_name: str = ""
    rule_file: str | None = None


class RuleFile(NamedTuple):
    name: str
    data: bytes
    folder: str
    """Where its globs start, from the repository's root."""
    side: Literal["base", "disk"]


class Subject(NamedTuple):
    tree: Tree
    """A ChangedTree, unless the mode is `all`."""
    rule_file: RuleFile
    base_commit: str | None = None


def start_subject(request: Request) -> Callable[[], Subject]:
    """Sets git to work, and returns a function that waits for it."""
    if request.mode in ("all", "patch"):
        return _start_whole_or_patched(request, find_repository(request.folder))
    repository = Repository.find(request.folder)
    if repository is None:
        raise InputError(
            "not in a git repository, so there is no change to judge. Use --all or --patch FILE."
        )
    commit = repository.merge_base(request.ref) if request.mode == "base" else repository.head
    staged = request.mode == "staged"
    wait = repository.start_staged_change() if staged else repository.start_working_change(commit)

    def finish() -> Subject:
        changed = wait()
        return Subject(changed, _rule_file(request, repository.root, repository.prefix, changed.base), commit)

    return finish


def find_repository(folder: str) -> Repository | None:
    """None also in a folder whose files the repository around it ignores."""
    repository = Repository.find(folder)
    return None if repository and repository.prefix and repository.ignores(repository.prefix) else repository


def files_on_disk(root: str, repository: Repository | None) -> Tree:
    if repository:
        return repository.start_working_tree()()
    return FolderTree(root, lambda path: path.rpartition("/")[2] not in _INSTALLED)


def _start_whole_or_patched(request: Request, repository: Repository | None) -> Callable[[], Subject]:
    root, prefix = (repository.root, repository.prefix) if repository else _plain_root(request)
    if request.mode == "patch":
        return lambda: _patched(request, repository, root, prefix)
    rule_file = _rule_file(request, root, prefix, None)
    wait = repository.start_working_tree() if repository else lambda: files_on_disk(root, None)
    return lambda: Subject(wait(), rule_file)


def _patched(request: Request, repository: Repository | None, root: str, prefix: str) -> Subject:
    from driftgate.trees.patch import apply_patch

    if not request.patch.strip():
        raise InputError(f"{request.patch_name}: the patch is empty. Did the command that wrote it fail?")
    if repository and repository.head:
        base = repository.commit(repository.head)
        try:
            changed = apply_patch(base, request.patch, request.patch_name)
        except InputError:
            pass  # It may build on uncommitted work. If not, the same error follows.
        else:
            return Subject(changed, _rule_file(request, root, prefix, base), repository.head)
    changed = apply_patch(files_on_disk(root, repository), request.patch, request.patch_name)
    return Subject(changed, _rule_file(request, root, prefix, None))


def _plain_root(request: Request) -> tuple[str, str]:
    """Outside git, the project starts at the nearest rule file."""
    here = os.path.realpath(request.folder)
    above = () if request.rule_file else (here, *parents(here))
    return next((folder for folder in above if os.path.isfile(f"{folder}/{RULE_FILE}")), here), ""


def _rule_file(request: Request, root: str, prefix: str, base: Tree | None) -> RuleFile:
    folders = [prefix, *parents(prefix), ""]
    if request.rule_file:
        # A project's own rule file means the same whether it is found or named.
        location = os.path.realpath(request.rule_file)
        folder, _, name = location.removeprefix(f"{root}/").rpartition("/")
        is_own = name == RULE_FILE and location.startswith(f"{root}/")
        return RuleFile(
            request.rule_file, read_file(location, request.rule_file), folder if is_own else "", "disk"
        )
    candidates = {os.path.join(folder, RULE_FILE): folder for folder in folders}
    for path, folder in candidates.items():
        if base and path in base.paths():
            return RuleFile(path, base.read(path), folder, "base")
    for path, folder in candidates.items():
        if os.path.isfile(location := f"{root}/{path}"):
            return RuleFile(path, read_file(location, path), folder, "disk")
    raise InputError(
        f"no {RULE_FILE} in this folder or above it. Run `driftgate init`, or name a rule file with --rules."
    )
