"""Any program as a gate: it gets the changed tree and the diff, and answers by its exit code."""

import os
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any

from driftgate.decisions.keys import ALL_KEYS
from driftgate.errors import DriftgateError, InputError, Unavailable
from driftgate.gates.gate import INTERRUPTED, Answer, Change, Context, Gate, Interrupted, Kind, Settings
from driftgate.gates.programs import find_program, without_folders
from driftgate.gates.scratch import Finished, Scratch, open_scratch, sweep
from driftgate.records.hashing import sha256_file
from driftgate.records.schema import validate
from driftgate.scoring.table import Decision
from driftgate.trees.patch import apply_patch
from driftgate.trees.paths import encode_path
from driftgate.trees.write import write_tree

DEFAULT_TIMEOUT_SECONDS = 600
KEPT_CHARACTERS = 20_000

_EXIT_CODES = frozenset(range(256))
_PLACES = {"tree": "tree", "base": "base", "diff": "change.patch", "rules": "rules.txt", "files": "files"}
_PLACEHOLDER = re.compile(rf"\{{({'|'.join(_PLACES)})\}}")


class CommandGate(Gate):
    pricing = "unknown"

    def __init__(self, name: str, settings: Mapping[str, Any]) -> None:
        validate("gate-command", dict(settings), f"gates.{name}")
        self.paid = settings.get("paid", False)
        self._settings = settings
        self._name, *self._arguments = settings["command"]
        self._accepting = set(settings.get("acceptExitCodes", [0]))
        # Some programs exit with their number of findings. Only the output tells that from a crash.
        rejecting = _EXIT_CODES - self._accepting if "rejectOutput" in settings else {1}
        self._rejecting = set(settings.get("rejectExitCodes", rejecting))
        self._variables: list[str] = settings.get("environment", [])
        if both := self._accepting & self._rejecting:
            raise InputError(f"gates.{name}: exit code {min(both)} cannot both accept and reject")
        if keys := set(self._variables) & ALL_KEYS:
            raise InputError(
                f"gates.{name}: environment: {min(keys)} goes only to its own service. "
                "Export the program's key under another name."
            )

    @cached_property
    def _program(self) -> Path:
        """Found from where the user stands, so that a change cannot supply the program that judges it."""
        return find_program(self._name)

    def prepare(self, changes: Sequence[Change]) -> Mapping[str, Any]:
        if missing := [name for name in self._variables if name not in os.environ]:
            raise Unavailable(f"{missing[0]} is not set", f"Export it: {self._program.name} is to get it.")
        return {"program": self._program.name, "programSha256": sha256_file(self._program)}

    def judge(self, change: Change) -> Answer:
        passed = {name: os.environ[name] for name in self._variables if name in os.environ}
        with open_scratch() as scratch:
            try:
                self._write_inputs(scratch.folder, change)
            except (DriftgateError, OSError) as error:
                problem = scratch.scrub(str(error), passed)
                cost = Decimal(0) if self.paid else None
                return Answer(failure="workspace", cost_usd=cost, evidence={"problem": problem})
            finished = self._run(scratch, passed)
            outputs = {"stdout": finished.stdout, "stderr": finished.stderr}
            kept = {
                name: without_folders(scratch.scrub(text, passed)[-KEPT_CHARACTERS:])
                for name, text in outputs.items()
            }
        decision = None if finished.stopped else self._decision(finished)
        code = finished.exit_code
        failure = finished.stopped or (None if decision else f"exit-{code}" if code >= 0 else "crashed")
        answer = Answer(decision=decision, failure=failure, evidence={"exitCode": code, **kept})
        if failure == INTERRUPTED:
            raise Interrupted(answer)
        return answer

    def _write_inputs(self, folder: Path, change: Change) -> None:
        patch = encode_path(change.diff)
        write_tree(apply_patch(change.base, patch, "the change"), folder / _PLACES["tree"])
        if any("{base}" in argument for argument in self._arguments):
            write_tree(change.base, folder / _PLACES["base"])
        (folder / _PLACES["diff"]).write_bytes(patch)
        (folder / _PLACES["rules"]).write_bytes(encode_path(change.rules_text))
        (folder / _PLACES["files"]).mkdir()
        for name, text in self._settings.get("files", {}).items():
            (folder / _PLACES["files"] / name).write_bytes(text.encode(errors="replace"))

    def _run(self, scratch: Scratch, passed: Mapping[str, str]) -> Finished:
        places = {name: scratch.folder / place for name, place in _PLACES.items()}
        arguments = [_PLACEHOLDER.sub(lambda match: str(places[match[1]]), each) for each in self._arguments]
        # A relative entry would be looked up in the changed tree.
        search_path = os.pathsep.join(map(os.path.abspath, os.get_exec_path()))
        return scratch.run(
            [str(self._program), *arguments],
            {**scratch.environment(search_path), **passed, "PATH": search_path},
            timeout_seconds=self._settings.get("timeoutSeconds", DEFAULT_TIMEOUT_SECONDS),
            cwd=places["tree"],
            stdin=places["diff"],
        )

    def _decision(self, finished: Finished) -> Decision | None:
        def printed(field: str) -> bool:
            sign = self._settings.get(field, "")
            return sign in finished.stdout or sign in finished.stderr

        if finished.exit_code in self._accepting and printed("acceptOutput"):
            return "ACCEPT"
        if finished.exit_code in self._rejecting and printed("rejectOutput"):
            return "REJECT"
        return None


def kind(settings: Settings) -> Kind:
    return Kind(
        needs="to be named with --gate", local=True, must_be_named=True, paid=bool(settings.get("paid"))
    )


def create(name: str, settings: Mapping[str, Any], context: Context) -> Gate:
    sweep()
    return CommandGate(name, settings)
