"""Which calls are made again. Only one that a service turned away unanswered is, and only as registered."""

from collections.abc import Iterable, Iterator

from driftgate.runs.journal import JOURNAL, Call, CallKey
from driftgate.scoring.failures import was_turned_away
from driftgate.study.registration.terms import Terms

MAX_ATTEMPTS = "turnedAwayMaxAttempts"


def is_made_again(terms: Terms, call: Call) -> bool:
    """By the terms that the call was made under, so that no amendment can reopen a failure."""
    version = terms.version(call.start["termsSha256"])
    allowed: int = version.registration.get("retryProtocol", {}).get(MAX_ATTEMPTS, 1) if version else 1
    return call.key.mode == "counted" and was_turned_away(call.answer.failure) and call.key.attempt < allowed


def last_attempts(calls: Iterable[Call]) -> dict[CallKey, Call]:
    """By the key of the first attempt."""
    return {call.key._replace(attempt=1): call for call in calls}


def final_calls(terms: Terms, calls: Iterable[Call]) -> list[Call]:
    """The attempts that count. A call that is still to be made again has none."""
    return [call for call in last_attempts(calls).values() if not is_made_again(terms, call)]


def unregistered_attempts(terms: Terms, calls: Iterable[Call]) -> Iterator[str]:
    """Each further attempt that did not follow one which the registration lets be made again."""
    earlier: dict[CallKey, Call] = {}
    for call in calls:
        key = call.key
        before = earlier.get(key._replace(attempt=key.attempt - 1))
        has_ended = before and before.outcome_line and before.outcome_line < call.intent_line
        if key.attempt > 1 and not (before and has_ended and is_made_again(terms, before)):
            yield f"{JOURNAL}: {key.gate} was asked again about {key.item}, which its terms do not allow"
        earlier[key] = call
