"""Confirms that a registration and its amendments can be seen by others, and records when."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin

from driftgate.errors import DriftgateError, InputError
from driftgate.records.documents import Record
from driftgate.records.pins import broken_pins
from driftgate.runs.lock import locked
from driftgate.study.folder import Study
from driftgate.study.layout import REGISTRATION
from driftgate.study.registration.logbook import log_event
from driftgate.study.web import fetch, shown_address
from driftgate.trees.git import GitError, git

DEFAULT_ATTEMPTS = 10
# scheme://login@host/path, or ssh's short form login@host:path.
_LOCAL_REPOSITORY, _PRIVATE_REMOTE = "the local repository", "a remote with no public address"
_REMOTE = re.compile(r"(?:(?P<scheme>[\w+]+://)|(?=[^/:]+:[^:]))(?:[^/]*@)?(?P<place>[^?#]+)")


@dataclass(frozen=True)
class Place:
    name: str
    read: Callable[[str], bytes]
    """Raises DriftgateError, saying why, if the file cannot be seen."""
    found_in: Callable[[], str] = lambda: ""
    """What to add to the name once the files have been seen."""


def publish(path: Path, place: Place, wait_seconds: float, on_attempt: Callable[[Record], None]) -> Record:
    """The log's line that found it public. Every attempt is logged, and all use the same settings."""
    Study.open(path).verify()
    with locked(path):
        study = Study.open(path)
        if study.terms.publication:
            return study.terms.publication
        pins = {version.file: version.sha256 for version in study.terms.versions}
        attempts = study.registration.get("retryProtocol", {}).get(
            "readinessGateMaxAttempts", DEFAULT_ATTEMPTS
        )
        for attempt in range(1, int(attempts) + 1):
            time.sleep(wait_seconds if attempt > 1 else 0)
            try:
                problem = next(broken_pins(pins, place.read), None)
            except DriftgateError as error:
                problem = str(error)
            kind = "publish-attempt" if problem else "published"
            where = place.name if problem else place.name + place.found_in()
            details = {"where": where, "attempt": attempt, "outcome": problem or "visible"}
            line = log_event(study, kind, study.terms.current.sha256, **details)
            on_attempt(line)
            if not problem:
                return line
    raise DriftgateError(
        f"Not published: after {attempts} attempts at {place.name}, {problem}. "
        f"This command uploads nothing: put {', '.join(pins)} there first."
    )


def at_url(url: str) -> Place:
    """`url` serves the registration's bytes, or ends in a slash; amendments lie beside it."""
    place = shown_address(url, "--url")

    def read(name: str) -> bytes:
        return fetch(url if name == REGISTRATION and not url.endswith("/") else urljoin(url, name), name)

    return Place(place, read)


def at_git_ref(folder: Path, ref: str) -> Place:
    """For REMOTE/BRANCH the remote is asked each time; any other ref is only this repository's word."""
    if ref.startswith("-"):
        raise InputError(f"--ref: {ref!r} is not a git ref")
    remote, _, branch = ref.partition("/")
    is_remote = bool(branch) and remote in git("remote", cwd=folder, as_user=True).decode().split()
    revision = "FETCH_HEAD" if is_remote else ref

    def read(name: str) -> bytes:
        if is_remote:
            ask_git(
                f"git cannot fetch {branch} from {remote}",
                "fetch",
                "--quiet",
                "--no-tags",
                "--",
                remote,
                branch,
            )
        return ask_git(f"{name}: git cannot find it there", "cat-file", "blob", f"{revision}:./{name}")

    def ask_git(problem: str, *arguments: str) -> bytes:
        try:
            return git(*arguments, cwd=folder, as_user=True)
        except GitError:
            # Git's own words may hold paths or a remote's credentials, and this goes into the log.
            raise DriftgateError(problem) from None

    def found_in() -> str:
        repository = _LOCAL_REPOSITORY
        if is_remote:
            address = ask_git(f"{remote} has no address", "remote", "get-url", "--", remote).decode().strip()
            repository = _public_address(address) or _PRIVATE_REMOTE
        commit = ask_git(f"{ref} is no commit", "rev-parse", "--verify", f"{revision}^{{commit}}")
        return f" of {repository}, commit {commit.decode().strip()}"

    return Place(f"git ref {ref}", read, found_in)


def is_out_of_reach(where: str) -> bool:
    """Whether the log's account of a publication names no place where an auditor could look."""
    return any(f" of {place}, commit " in where for place in (_LOCAL_REPOSITORY, _PRIVATE_REMOTE))


def _public_address(remote: str) -> str | None:
    """The host and path, without a login or query that may hold a token. None for a folder or a helper."""
    found = _REMOTE.match(remote)
    return f"{found['scheme'] or ''}{found['place']}" if found and found["scheme"] != "file://" else None
