"""A folder for one call, and the programs that run in it. Neither outlives the call, or this process."""

import fcntl
import marshal
import os
import re
import select
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from driftgate.gates import keeper
from driftgate.gates.gate import INTERRUPTED

MAX_OUTPUT_BYTES = 64 * 2**20
GRACE_SECONDS = 5.0
"""How long an interrupted program has to report and leave."""
PLATFORM = sys.platform

_PREFIX = "driftgate-call-"
_NAME = re.compile(rf"{_PREFIX}[0-9a-f]{{12}}")
_WATCH_MILLISECONDS = 50
_SHORTEST_SECRET = 8


@dataclass(frozen=True)
class Finished:
    exit_code: int
    """Negative when a signal ended the program, or it never started."""
    stdout: str
    stderr: str
    stopped: str | None
    """Why we ended it: timeout, interrupted or output-too-large."""

    @property
    def succeeded(self) -> bool:
        """For a step of preparation, where Ctrl-C has nothing to put on record."""
        if self.stopped == INTERRUPTED:
            raise KeyboardInterrupt
        return self.exit_code == 0 and not self.stopped

    @property
    def complaint(self) -> str:
        lines = (self.stderr.strip() or self.stdout.strip()).splitlines()
        return self.stopped or (lines[-1][:300] if lines else f"exit code {self.exit_code}")


class Scratch:
    """Use `open_scratch`."""

    def __init__(self, folder: Path, control: socket.socket) -> None:
        self.folder = folder
        self.home = folder / "home"
        self.temp = folder / "tmp"
        self._control = control
        self._outputs = (folder / "stdout", folder / "stderr")
        self.home.mkdir()
        self.temp.mkdir()

    def environment(self, search_path: str) -> dict[str, str]:
        """The least that a program needs, with nothing of the user's."""
        places = {"HOME": str(self.home), "TMPDIR": str(self.temp)}
        return {"PATH": search_path, **places, "LANG": "C.UTF-8", "NO_COLOR": "1"}

    def run(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        *,
        timeout_seconds: float,
        cwd: Path | None = None,
        stdin: Path = Path(os.devnull),
        wrappers: int = 0,
        stopped_file: Path | None = None,
    ) -> Finished:
        """Runs the program at `command[0]`, with no shell. Past its time, or on Ctrl-C, it gets SIGINT first.

        `wrappers` counts the processes of a sandbox that stand between us and the one to interrupt.
        `stopped_file` is made just before that signal.
        """
        streams = [str(path) for path in (stdin, *self._outputs)]
        request = (list(command), dict(environment), str(cwd or self.folder), streams, wrappers)
        self._control.sendall(marshal.dumps(request).hex().encode() + b"\n")
        if stopped := self._wait(timeout_seconds):
            if stopped_file:
                with suppress(OSError):
                    stopped_file.touch()
            self._control.sendall(keeper.INTERRUPT)
            if self._wait(GRACE_SECONDS):
                self._control.sendall(keeper.KILL)
        exit_code = int(self._control.recv(64) or -keeper.CANNOT_START)
        if self._said_too_much():
            stopped = stopped or "output-too-large"
        stdout, stderr = map(_text, self._outputs)
        return Finished(exit_code, stdout, stderr, stopped)

    def scrub(self, text: str, private: Mapping[str, str]) -> str:
        """Text fit for a record: names stand in for this folder's path and for the `private` values."""
        names = {value: name for name, value in private.items()}
        # Programs also name files after a folder, with dashes for its punctuation.
        names |= dict.fromkeys((str(self.folder), re.sub(r"\W|_", "-", str(self.folder))), "scratch")
        names.setdefault(os.path.expanduser("~"), "home")
        for value in sorted(names, key=len, reverse=True):
            if len(value) >= _SHORTEST_SECRET:
                text = text.replace(value, f"<{names[value]}>")
        return text

    def _wait(self, seconds: float) -> str | None:
        """None once the program has ended, or else the reason to end it."""
        deadline = monotonic() + seconds
        answered = select.poll()
        answered.register(self._control, select.POLLIN)
        try:
            while not answered.poll(_WATCH_MILLISECONDS):
                if monotonic() > deadline:
                    return "timeout"
                if self._said_too_much():
                    return "output-too-large"
        except KeyboardInterrupt:
            return INTERRUPTED
        return None

    def _said_too_much(self) -> bool:
        return any(path.exists() and path.stat().st_size > MAX_OUTPUT_BYTES for path in self._outputs)


@contextmanager
def open_scratch() -> Iterator[Scratch]:
    folder = Path(tempfile.gettempdir()).resolve() / f"{_PREFIX}{os.urandom(6).hex()}"
    ours, theirs = socket.socketpair()
    with ExitStack() as cleanup:
        with theirs:
            # Started first, it gets ready while the caller fills the folder.
            process = subprocess.Popen(
                [sys.executable, "-I", "-S", keeper.__file__, str(folder), PLATFORM],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        cleanup.callback(process.wait)
        cleanup.enter_context(ours)
        while not _claim(folder, cleanup):
            pass
        cleanup.callback(keeper.remove_folder, str(folder))
        yield Scratch(folder, ours)


def sweep() -> None:
    """Removes the folders of calls that ended with the machine or with their keeper. One in use is locked."""
    temp = Path(tempfile.gettempdir())
    for name in filter(_NAME.fullmatch, os.listdir(temp)):
        with suppress(OSError), _locked(temp / name, fcntl.LOCK_NB) as status:
            if status.st_uid == os.geteuid():
                keeper.remove_folder(str(temp / name))


def _claim(folder: Path, cleanup: ExitStack) -> bool:
    """False if another process swept the folder away before it was locked."""
    folder.mkdir(0o700)
    with suppress(FileNotFoundError):
        cleanup.enter_context(_locked(folder))
    return folder.exists()


@contextmanager
def _locked(folder: Path, flags: int = 0) -> Iterator[os.stat_result]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | flags)
        yield os.fstat(descriptor)
    finally:
        os.close(descriptor)


def _text(path: Path) -> str:
    with suppress(FileNotFoundError), path.open("rb") as file:
        return file.read(MAX_OUTPUT_BYTES).decode(errors="replace")
    return ""
