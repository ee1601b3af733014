"""Which failed calls may say more about a service than about a gate."""

_TOO_LARGE = "http-413"
_OF_THE_RUNNER = ("interrupted", "excluded")
_UNANSWERED = ("http-", "error:")
_BROKEN_REPLIES = (
    "timeout",
    "malformed-answer",
    "reply-too-large",
    "unexpected-release",
    "unexpected-model",
    "client-error",
    "no-result",
)


def was_turned_away(failure: str | None) -> bool:
    """The service gave an error status, or the connection failed. Nobody has seen an answer."""
    return failure is not None and failure.startswith(_UNANSWERED) and failure != _TOO_LARGE


def may_be_the_service(failure: str | None) -> bool:
    """The next item could fail in the same way, whatever it holds."""
    return was_turned_away(failure) or failure in _BROKEN_REPLIES


def may_be_the_hour(failure: str | None) -> bool:
    """An outage, a kill or a wrong clock takes neighbouring items, whatever they hold."""
    return may_be_the_service(failure) or failure in _OF_THE_RUNNER


def is_overload(failure: str | None) -> bool:
    """The service says that it is there, and cannot answer just now."""
    return failure is not None and failure.startswith(("http-5", "http-408", "http-429"))
