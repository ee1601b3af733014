"""Runs git."""

import os
import subprocess
import sys
import weakref
from contextlib import suppress

from driftgate.errors import DriftgateError, Unavailable

if sys.platform == "linux":
    import fcntl

_FIXED = {
    "LC_ALL": "C",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_GLOB_PATHSPECS": "0",
    "GIT_NOGLOB_PATHSPECS": "0",
    "GIT_ICASE_PATHSPECS": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
}
_PLACES = ("GIT_DIR", "GIT_WORK_TREE")
_NO_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "driftgate",
    "GIT_AUTHOR_EMAIL": "driftgate@invalid",
    "GIT_COMMITTER_NAME": "driftgate",
    "GIT_COMMITTER_EMAIL": "driftgate@invalid",
}
# git reads these files from the home folder even when no configuration names them.
_NO_HOME_FILES = ("-c", f"core.attributesFile={os.devnull}", "-c", f"core.excludesFile={os.devnull}")
_PIPE_BYTES = 2**20

Folder = str | os.PathLike[str]


class GitError(DriftgateError):
    def __init__(self, command: str, status: int, stderr: str) -> None:
        super().__init__(f"git {command}: {stderr.removeprefix('fatal: ') or f'exit status {status}'}")
        self.status = status
        self.stderr = stderr


class Git:
    """A running git command, so that several can work side by side."""

    def __init__(self, *args: str, cwd: Folder, as_user: bool = False) -> None:
        """`as_user` keeps the user's settings and GIT_ variables, which their own repository may need.

        Use it only with commands and flags whose output no setting changes.
        """
        if as_user:
            # These start at the folder where the user typed the command, which need not be `cwd`.
            places = {name: os.path.abspath(os.environ[name]) for name in _PLACES if os.environ.get(name)}
            env = os.environ | places | _FIXED
        else:
            env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
            env |= _FIXED | _NO_SETTINGS
        self._name = next((arg for arg in args if arg[0] != "-" and "=" not in arg), args[0])
        try:
            self.process = subprocess.Popen(
                ["git", *(() if as_user else _NO_HOME_FILES), *args],
                cwd=cwd,
                env=env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except FileNotFoundError as error:
            if error.filename != "git":
                raise
            raise Unavailable("git is not installed", "Install it, and put it on PATH.") from None
        self.stop = weakref.finalize(self, _stop, self.process, os.getpid())
        """Also runs when nobody holds the command any more, so that no error leaves one behind."""
        # git works on while nobody reads only as long as its output fits the pipe. Linux can widen that.
        if sys.platform == "linux":
            with suppress(OSError):
                fcntl.fcntl(self.process.stdout or -1, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    def output(self, input: bytes | None = None) -> bytes:
        """Waits for the command. Raises GitError."""
        stdout, stderr = self.process.communicate(input)
        if self.process.returncode:
            raise GitError(self._name, self.process.returncode, stderr.decode(errors="replace").strip())
        return stdout


def _stop(process: "subprocess.Popen[bytes]", owner: int) -> None:
    if os.getpid() == owner:
        with process:
            process.terminate()


def git(*args: str, cwd: Folder, input: bytes | None = None, as_user: bool = False) -> bytes:
    """Runs git without the user's settings, and as the author "driftgate". Raises GitError."""
    return Git(*args, cwd=cwd, as_user=as_user).output(input)
