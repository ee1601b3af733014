"""Answers one event: works out which changes are the agent's, and checks them.

A start is never refused, since that would discard the person's prompt. A stop is refused once in a turn.
"""

import os
from contextlib import suppress
from typing import NamedTuple

from driftgate.agents.events import Event, read_event
from driftgate.agents.feedback import feedback_on, with_held
from driftgate.agents.protocols import AGENTS, COPILOT, CURSOR, Feedback, Reply
from driftgate.agents.session import Session, digest, open_session
from driftgate.check.project import Project
from driftgate.check.result import CheckResult
from driftgate.check.rule_files import RULE_FILE
from driftgate.errors import DriftgateError
from driftgate.trees.paths import and_above
from driftgate.trees.snapshot import Snapshot


class Options(NamedTuple):
    """The hook's command line."""

    agent: str | None = None
    base: str | None = None
    allow_spend: bool = False


def answer(data: bytes, options: Options) -> Reply:
    """The reply to an event, as the agent that sent it wants it. Raises InputError if it is no event."""
    event = read_event(data, AGENTS.get(options.agent or ""))
    try:
        feedback = _feedback(event, options)
    except Exception as error:  # A crash exits with 2, which would refuse every prompt and every stop.
        failure = f"driftgate failed, so the rules were not checked: {error!r}\n"
        blocks = event.moment == "stop" and not event.was_sent_back
        feedback = Feedback(failure if blocks else "", failure, blocks)
    return event.agent.reply(event.name, event.moment, feedback)


def _feedback(event: Event, options: Options) -> Feedback:
    with open_session(event.session and f"{event.session} {event.project}") as session:
        session.folders = session.folders or [event.project or event.folder]
        if event.moment == "start":
            _start(event, session)
            return with_held(Feedback(), session) if event.agent.hears_at_start else Feedback()
        if _is_answered(event, options, session):
            return Feedback()
        session.left_as = ""
        results = {each: _check(each, event, options, session) for each in _folders(event, session)}
        feedback = feedback_on(results, event, session)
        if event.moment == "edit":
            feedback = with_held(feedback, session)
        if event.agent in (COPILOT, CURSOR):
            # A hook that may ask about prose rules still has its say after one that let the agent stop.
            is_final = feedback.blocks or options.allow_spend
            session.remember(f"{digest(event.data)} {bool(options.agent)} {is_final}")
        if event.moment == "stop" and not (feedback.blocks or event.is_mid_turn):
            _end_turn(session)
        return feedback


def _start(event: Event, session: Session) -> None:
    """Takes the baseline. It stays for later turns, unless the person has changed something between them."""
    if not session.saw_start:
        for folder, snapshot in _snapshots(session).items():
            if session.baseline(folder) is None:
                # At a compaction, what is uncommitted may well be the agent's.
                session.set_baseline(folder, _committed(snapshot) if event.is_mid_turn else snapshot)
    elif session.left_as and not event.is_mid_turn:
        snapshots = _snapshots(session)
        if _digest_of(snapshots) != session.left_as:
            for folder, snapshot in snapshots.items():
                session.set_baseline(folder, snapshot)
    session.saw_start, session.left_as = True, ""


def _end_turn(session: Session) -> None:
    if session.saw_start:
        session.left_as = _digest_of(_snapshots(session))
        return
    # No event will say when the next turn starts, and what the person commits until then is theirs.
    for folder in session.folders:
        session.set_baseline(folder, None)


def _check(folder: str, event: Event, options: Options, session: Session) -> CheckResult:
    since = None if options.base or not event.session else _baseline(folder, session)
    asks = options.allow_spend and event.moment == "stop"
    return Project(folder).check(base=options.base, since=since, exact_only=not asks, allow_spend=asks)


def _baseline(folder: str, session: Session) -> Snapshot | None:
    """If no start was seen, the agent is taken to have begun at the commit that is checked out now."""
    baseline = session.baseline(folder)
    if baseline is None:
        with suppress(DriftgateError, OSError):  # The check will meet the same error, and report it.
            baseline = _committed(Project(folder).snapshot())
            session.set_baseline(folder, baseline)
    return baseline


def _committed(snapshot: Snapshot) -> Snapshot:
    return snapshot._replace(files={}, links={}, large={})


def _snapshots(session: Session) -> dict[str, Snapshot]:
    snapshots = {}
    for folder in session.folders:
        with suppress(DriftgateError, OSError):
            snapshots[folder] = Project(folder).snapshot()
    return snapshots


def _digest_of(snapshots: dict[str, Snapshot]) -> str:
    """Editors fetch in the background, which moves branches and is nobody's change."""
    return digest("".join(each._replace(tips=()).to_json() for each in snapshots.values()))


def _folders(event: Event, session: Session) -> list[str]:
    """The project, wherever the shell is, and the repositories inside it that the agent has entered."""
    project = session.folders[0]
    here = _nested_repository(project, event.folder)
    if here and here not in session.folders:
        session.folders.append(here)
    # Subagents share a session, and each may have its own worktree. Only the main agent answers for all.
    is_last_word = event.moment == "stop" and not event.is_mid_turn
    nested = [each for each in session.folders[1:] if each == here or (is_last_word and os.path.isdir(each))]
    # A folder that merely holds several repositories has nothing of its own to check.
    is_in_git = any(os.path.lexists(f"{each}/.git") for each in and_above(project))
    return nested if session.folders[1:] and not is_in_git else [project, *nested]


def _nested_repository(project: str, folder: str) -> str | None:
    """The worktree, submodule or clone inside the project that holds a folder, if it has rules there."""
    has_rules = False
    for each in and_above(folder):
        if not each.startswith(f"{project}/"):
            break
        has_rules = has_rules or os.path.isfile(f"{each}/{RULE_FILE}")
        if has_rules and os.path.lexists(f"{each}/.git"):
            return each
    return None


def _is_answered(event: Event, options: Options, session: Session) -> bool:
    """Copilot and Cursor run their own hook and Claude Code's, on the same event. The first one answers."""
    if event.agent not in (COPILOT, CURSOR):
        return False
    other = f"{digest(event.data)} {not options.agent}"
    has_more_to_ask = options.allow_spend and event.moment == "stop"
    return session.has_seen(f"{other} True") or (session.has_seen(f"{other} False") and not has_more_to_ask)
