"""The gate, from Python. The commands go through it too."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, BinaryIO, Self

from driftgate.check import comparison
from driftgate.check.inspection.loaded import loaded_rules, path_from_root
from driftgate.check.prose.asking import with_prose
from driftgate.check.replay import Progress, replay_commits
from driftgate.check.result import CheckMode, CheckResult, Problem, ReplayedCommit
from driftgate.check.run import check_change, check_tree
from driftgate.errors import DriftgateError, InputError
from driftgate.trees.paths import MAX_FILE_BYTES
from driftgate.trees.snapshot import Snapshot, take_snapshot

if TYPE_CHECKING:  # A check has no use for these, so each method loads its own.
    from driftgate.check.inspection.explanation import Explanation, Route
    from driftgate.check.inspection.folder_graph import FolderGraph
    from driftgate.check.inspection.rule_tests import RuleTest

FilePath = str | os.PathLike[str]


class Project:
    """A repository and its architecture rules.

    Each call sees the files as they are then, and ends the processes that it started before it returns.
    So one project can be called any number of times, from any thread, with or without a `with` block.
    """

    def __init__(self, path: FilePath = ".", *, rules: FilePath | None = None) -> None:
        """`path` is any folder of the repository. `rules` is a rule file to use in place of its own."""
        self.path = os.path.abspath(path)
        self._rules = None if rules is None else os.fspath(rules)

    def __repr__(self) -> str:
        return f"Project({self.path!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Nothing outlives a call, so there is nothing to end."""

    def check(
        self,
        *,
        base: str | None = None,
        staged: bool = False,
        patch: bytes | FilePath | BinaryIO | None = None,
        since: Snapshot | None = None,
        all: bool = False,
        exact_only: bool = False,
        allow_spend: bool = False,
        dry_run: bool = False,
        gate_options: Mapping[str, Any] | None = None,
    ) -> CheckResult:
        """The violations and warnings that a change adds. What cannot be decided is in `errors`.

        The change is the working tree against HEAD, unless one of these says otherwise:

        - `base`: the working tree against the merge base with this branch or commit;
        - `staged`: the index against HEAD;
        - `patch`: a diff, as bytes, a file's path or an open file;
        - `since`: the working tree against a `snapshot()`;
        - `all`: no change, but every violation in the working tree.

        `exact_only` leaves prose rules unasked. `allow_spend` lets them go to a model that costs money
        or is on another machine, and `dry_run` only puts what would be sent in the result's `preview`.
        `gate_options` has the command's other flags, such as `{"offline": True}`.
        """
        given: dict[CheckMode, bool] = {
            "base": base is not None,
            "staged": staged,
            "patch": patch is not None,
            "since": since is not None,
            "all": all,
        }
        modes = [mode for mode, is_given in given.items() if is_given]
        if len(modes) > 1:
            raise ValueError(f"{modes[0]} and {modes[1]} cannot be given together")
        mode = modes[0] if modes else "working"
        options = None if exact_only else {"allow_spend": allow_spend, **(gate_options or {})}
        if dry_run and options:
            options["dry_run"] = True
        try:
            with self._located() as location:
                if all:
                    return with_prose(*check_tree(location, self._rules), options)
                if patch is not None:
                    compared = comparison.patched(location, *_read_patch(patch))
                elif base is not None:
                    compared = comparison.since_merge_base(location.in_git(), base)
                elif since is not None:
                    compared = comparison.since_snapshot(location.in_git(), since)
                else:
                    compared = comparison.uncommitted(location.in_git(), staged=staged)
                return with_prose(*check_change(mode, location, compared, self._rules), options)
        except (DriftgateError, OSError) as error:
            return CheckResult(mode, errors=[Problem.of(error)])

    def snapshot(self) -> Snapshot:
        """The working tree as it is now, for a later `check(since=…)`. Raises DriftgateError.

        Nothing is written to the repository.
        """
        with self._located() as location:
            return take_snapshot(location.in_git())

    def replay(
        self,
        commits: int = 200,
        *,
        progress: Progress | None = None,
        allow_spend: bool = False,
        gate_options: Mapping[str, Any] | None = None,
    ) -> list[ReplayedCommit]:
        """What today's rules say of the branch's latest commits, newest first. Raises DriftgateError.

        `progress` is called after each commit with the number done and the number in all. Prose rules are
        asked only with `allow_spend`, under one spend cap for all the commits.
        """
        if commits < 1:
            raise ValueError(f"commits must be at least 1, not {commits}")
        with self._located() as location:
            if not allow_spend:
                return replay_commits(location, self._rules, commits, progress)
            from driftgate.check.prose.judge import ProseJudge  # It loads the gates.

            with ProseJudge({**(gate_options or {}), "allow_spend": True}) as judge:
                return replay_commits(location, self._rules, commits, progress, judge.judge)

    def explain(self, path: FilePath) -> "Explanation":
        """The rules that govern a file, and what it may import. It need not exist. Raises DriftgateError.

        Here and below, a relative path starts in the project's folder.
        """
        from driftgate.check.inspection.explanation import explain_file

        with self._located() as location, loaded_rules(location, self._rules, required=True) as loaded:
            return explain_file(loaded, path_from_root(location, os.fspath(path)))

    def route(self, start: FilePath, end: FilePath) -> "Route":
        """A shortest chain of imports from one file or folder to another. Raises DriftgateError."""
        from driftgate.check.inspection.explanation import find_route

        with self._located() as location, loaded_rules(location, self._rules, required=False) as loaded:
            return find_route(loaded, *(path_from_root(location, os.fspath(each)) for each in (start, end)))

    def graph(self, folder: FilePath = ".", *, depth: int | None = None) -> "FolderGraph":
        """The folders under one, with the imports and violations between them. Raises DriftgateError."""
        from driftgate.check.inspection.folder_graph import folder_graph

        if depth is not None and depth < 1:
            raise ValueError(f"depth must be at least 1, not {depth}")
        with self._located() as location, loaded_rules(location, self._rules, required=False) as loaded:
            return folder_graph(loaded, path_from_root(location, os.fspath(folder)), depth)

    def test(self) -> "list[RuleTest]":
        """Runs the rules' examples, and tries to make each exact rule fail. Raises DriftgateError."""
        from driftgate.check.inspection.rule_tests import run_rule_tests

        with self._located() as location, loaded_rules(location, self._rules, required=True) as loaded:
            return run_rule_tests(loaded, location.repository)

    @contextmanager
    def _located(self) -> Iterator[comparison.Location]:
        if not os.path.isdir(self.path):
            raise InputError(f"{self.path}: no such folder")
        location = comparison.locate(self.path, has_own_rules=self._rules is not None)
        with location.repository or nullcontext():
            yield location


def _read_patch(patch: bytes | FilePath | BinaryIO) -> tuple[bytes, str]:
    """Its bytes, up to one more than a patch may have, and what errors call it."""
    if isinstance(patch, bytes):
        return patch, "the patch"
    if isinstance(patch, str | os.PathLike):
        with open(patch, "rb") as file:
            return file.read(MAX_FILE_BYTES + 1), os.fspath(patch)
    return patch.read(MAX_FILE_BYTES + 1), "stdin" if patch is sys.stdin.buffer else "the patch"
