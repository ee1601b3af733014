"""Runs a check from start to end. What cannot be decided is in the outcome, not raised."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from driftgate.check.subject import Request, start_subject
from driftgate.errors import DriftgateError

if TYPE_CHECKING:
    from driftgate.check.outcome import Outcome


def check(request: Request, gate_options: Mapping[str, Any] | None) -> "Outcome":
    """`gate_options` are the fields of `gates.gate.Options`. None leaves prose rules unasked."""
    try:
        subject = start_subject(request)
        # Loading the engine takes about as long as git does, so the two run side by side.
        from driftgate.check.judge import judge

        return judge(request.mode, subject, gate_options)
    except (DriftgateError, OSError) as error:
        from driftgate.check.outcome import Outcome, Problem

        file = getattr(error, "filename", None)
        message = f"{file}: {error.strerror}" if file and isinstance(error, OSError) else str(error)
        return Outcome(request.mode, problems=[Problem(message)])
