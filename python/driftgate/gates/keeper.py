"""Starts a gate's programs, so that they and their folder go when we do, even by SIGKILL.

It runs as a script, and imports little because every call waits for it. Standard input is a socket. On it
come requests, each a line of hex; a byte that asks for an interrupt or a kill; and the end of file, which
means that its parent has finished or died. Each request is answered with a line that holds an exit code.
"""

import marshal
import os
import select
import signal
import sys
from contextlib import suppress

INTERRUPT = b"!"
KILL = b"#"
CANNOT_START = 127

_CONTROL = 0
_PR_SET_CHILD_SUBREAPER = 36
_WATCH_SECONDS = 0.2


class Family:
    """The processes that descend from a program, whichever session or group they moved to."""

    def __init__(self, pid: int, adopts_orphans: bool) -> None:
        self.adopts_orphans = adopts_orphans
        self.depths = {pid: 0}
        self.groups = {pid}

    def refresh(self) -> None:
        """Where orphans go to init, only having seen them, or their group, tells that they are ours."""
        table = _table_from_proc() if self.adopts_orphans else _table_from_ps()
        known = {pid: depth for pid, depth in self.depths.items() if pid in table}
        groups = () if self.adopts_orphans else self.groups
        strays = {pid: 1 for pid, (_, group) in table.items() if group in groups}
        found = strays | known | {os.getpid(): -1}
        while children := {
            pid: found[parent] + 1
            for pid, (parent, _) in table.items()
            if parent in found and pid not in found
        }:
            found |= children
        del found[os.getpid()]
        self.depths = found
        self.groups = {table[pid][1] for pid in found} - {os.getpgrp()}

    def send(self, number: int, depth: int | None = None) -> None:
        self.refresh()
        for pid, own_depth in list(self.depths.items()):
            if depth in (None, own_depth):
                try:
                    os.kill(pid, number)
                except (ProcessLookupError, PermissionError):
                    del self.depths[pid]

    def end(self) -> None:
        while _reap() or not self.adopts_orphans:
            self.send(signal.SIGKILL)
            if not self.depths:
                _reap()
                return


def _table_from_proc() -> dict[int, tuple[int, int]]:
    """The parent and the group of every living process."""
    table = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb", buffering=0) as file:
                state, parent, group = file.read(512).rpartition(b")")[2].split()[:3]
        except (OSError, ValueError):
            continue
        if state != b"Z":
            table[int(name)] = int(parent), int(group)
    return table


def _table_from_ps() -> dict[int, tuple[int, int]]:
    import subprocess  # Only where there is no /proc.

    columns = ["-o", "pid=", "-o", "ppid=", "-o", "pgid=", "-o", "stat="]
    ps = subprocess.Popen(["/bin/ps", "-A", *columns], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    rows = (line.split() for line in ps.communicate()[0].splitlines())
    table = {int(pid): (int(parent), int(group)) for pid, parent, group, state in rows if state[:1] != b"Z"}
    table.pop(ps.pid, None)
    return table


def _reap() -> bool:
    """Whether any child is left."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def remove_folder(folder: str) -> None:
    import shutil

    shutil.rmtree(folder, ignore_errors=True)
    # A program may have left folders that not even their owner can list or empty.
    for parent, names, _ in os.walk(folder):
        for path in (os.path.join(parent, name) for name in names):
            if os.path.isdir(path) and not os.path.islink(path):
                with suppress(OSError):
                    os.chmod(path, 0o700)
    shutil.rmtree(folder, ignore_errors=True)


def _receive() -> bytes:
    try:
        return os.read(_CONTROL, 2**16)
    except ConnectionError:
        return b""


def _run(request: bytes, adopts_orphans: bool, wakeup: int) -> int:
    command, environment, cwd, (stdin, stdout, stderr), wrappers = marshal.loads(request)
    writing = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
    streams = [(0, stdin, os.O_RDONLY), (1, stdout, writing), (2, stderr, writing)]
    try:
        os.chdir(cwd)
        pid = os.posix_spawn(
            command[0],
            command,
            environment,
            file_actions=[(os.POSIX_SPAWN_OPEN, *stream, 0o600) for stream in streams],
            setpgroup=0,
            setsigdef=(signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ),
        )
    except OSError as error:
        with open(stderr, "w") as file:
            file.write(f"{os.path.basename(command[0])} could not be started: {error.strerror}")
        return -CANNOT_START
    family = Family(pid, adopts_orphans)
    try:
        while not (ended := os.waitpid(pid, os.WNOHANG))[0]:
            patience = None if adopts_orphans else _WATCH_SECONDS
            ready = select.select([_CONTROL, wakeup], [], [], patience)[0]
            if wakeup in ready:
                os.read(wakeup, 512)
            elif not ready:
                family.refresh()
            elif _receive() == INTERRUPT:
                family.send(signal.SIGINT, wrappers)
            else:
                return -signal.SIGKILL
        return os.waitstatus_to_exitcode(ended[1])
    finally:
        family.end()


def _serve(folder: str, platform: str) -> None:
    if adopts_orphans := platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    wakeup, alarm = os.pipe()
    os.set_blocking(alarm, False)
    signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    request = b""
    try:
        while data := _receive():
            request += data.lstrip(INTERRUPT + KILL)
            if b"\n" in request:
                line = request.partition(b"\n")[0]
                os.write(_CONTROL, b"%d\n" % _run(bytes.fromhex(line.decode()), adopts_orphans, wakeup))
                request = b""
    finally:
        if os.path.exists(folder):
            remove_folder(folder)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
    os._exit(0)
