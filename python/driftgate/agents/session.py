"""What the hook remembers of an agent's session, in the user's cache folder.

Each session has a folder that only the user can read: its state, and a snapshot of each repository.
A session that cannot be stored, or has been dropped, reads as a new one.
"""

import fcntl
import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from driftgate.cache_folder import cache_folder
from driftgate.errors import InputError
from driftgate.trees.snapshot import Snapshot

MOST_SESSIONS = 100
_MOST_BYTES = 512 * 2**20
_MOST_SECONDS = 30 * 86_400
_MOST_REMEMBERED = 500
_STATE = "state.json"
_HELD = "held.txt"


def digest(data: str | bytes) -> str:
    """A short name for any text."""
    encoded = data.encode(errors="backslashreplace") if isinstance(data, str) else data
    return hashlib.sha256(encoded).hexdigest()[:32]


class Session:
    """One session's state. With no `folder`, nothing is stored."""

    def __init__(self, folder: str | None = None) -> None:
        self._folder = folder
        self._stored = self._read(_STATE)
        self.problem = ""
        """Why the session could not be stored."""
        self.folders: list[str] = []
        """The project, then each repository inside it that the agent has entered."""
        self.saw_start = False
        self.left_as = ""
        """Between turns, a digest of the files as the agent left them."""
        self._remembered: list[str] = []
        with suppress(ValueError, TypeError):
            self.folders, self.saw_start, self.left_as, self._remembered = json.loads(self._stored)

    def has_seen(self, text: str) -> bool:
        """Whether `remember` was given this text lately."""
        return digest(text) in self._remembered

    def remember(self, text: str) -> None:
        """Notes a text, at the cost of the oldest one."""
        self._remembered = [*self._remembered[1 - _MOST_REMEMBERED :], digest(text)]

    def hold(self, text: str) -> None:
        """Keeps a text for the agent, until an event comes whose reply it can read."""
        if text:
            self._write(_HELD, self._read(_HELD).decode(errors="replace") + text)

    def take_held(self) -> str:
        """What `hold` has kept, once."""
        text = self._read(_HELD).decode(errors="replace")
        if text:
            self._write(_HELD, "")
        return text

    def baseline(self, folder: str) -> Snapshot | None:
        """The snapshot that a repository's changes are measured from."""
        try:
            return Snapshot.from_json(self._read(digest(folder)))
        except InputError:
            return None

    def set_baseline(self, folder: str, snapshot: Snapshot | None) -> None:
        """Stores a repository's snapshot, or with None forgets it."""
        self._write(digest(folder), snapshot.to_json() if snapshot else "")

    def save(self) -> None:
        """Stores the state, if it has changed."""
        state = json.dumps([self.folders, self.saw_start, self.left_as, self._remembered])
        if state.encode() != self._stored:
            self._write(_STATE, state)

    def _read(self, name: str) -> bytes:
        if self._folder:
            with suppress(OSError), open(f"{self._folder}/{name}", "rb") as file:
                return file.read()
        return b""

    def _write(self, name: str, text: str) -> None:
        if not self._folder:
            return
        try:
            with open(f"{self._folder}/draft", "w", encoding="utf-8", errors="replace") as file:
                file.write(text)
            os.replace(file.name, f"{self._folder}/{name}")
        except OSError as error:
            self.problem = str(error)


@contextmanager
def open_session(key: str) -> Iterator[Session]:
    """A session, locked against other runs of the hook, and saved when the block ends. "" has no state."""
    sessions = os.path.join(cache_folder(), "sessions")
    folder = os.path.join(sessions, digest(key))
    session = Session()
    with ExitStack() as held:
        try:
            if key:
                if not os.path.isdir(folder):
                    os.makedirs(folder, mode=0o700, exist_ok=True)
                    _drop_old(sessions)
                lock = os.open(folder, os.O_RDONLY)
                held.callback(os.close, lock)
                fcntl.flock(lock, fcntl.LOCK_EX)
                os.utime(folder)
                session = Session(folder)
        except OSError as error:
            session.problem = str(error)
        yield session
        session.save()


def _drop_old(sessions: str) -> None:
    """Keeps the sessions that were used last, within the limits."""
    found = []
    for entry in os.scandir(sessions):
        with suppress(OSError):  # Another run may be dropping it.
            size = sum(file.stat().st_size for file in os.scandir(entry))
            found.append((entry.stat().st_mtime, size, entry.path))
    total = 0
    for count, (used, size, path) in enumerate(sorted(found, reverse=True), 1):
        total += size
        if count > MOST_SESSIONS or total > _MOST_BYTES or time.time() - used > _MOST_SECONDS:
            shutil.rmtree(path, ignore_errors=True)
