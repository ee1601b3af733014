"""Expected failures. The command line prints these without a traceback."""

_MOST_SHOWN = 20


class DriftgateError(Exception):
    """Something could not be decided."""

    exit_code = 2


class InputError(DriftgateError):
    """A file or an argument is not what it must be. The message names it, and what was expected."""


class SourceError(InputError):
    """A source file could not be read far enough to know its imports."""

    def __init__(self, path: str, line: int, problem: str) -> None:
        super().__init__(f"{path}:{line}: {problem}")
        self.path = path
        self.line = line
        self.problem = problem


class Unavailable(DriftgateError):
    """A tool, model or key is missing or wrong, so nothing was attempted."""

    def __init__(self, reason: str, remedy: str) -> None:
        super().__init__(f"{reason}. {remedy}")
        self.reason = reason
        self.remedy = remedy


class NotInstalled(Unavailable):
    """It is absent, as against there but unusable."""


class Mismatch(DriftgateError):
    """A record does not agree with what pins it or derives it."""

    exit_code = 1


def abridged(problems: list[str], where_the_rest_is: str = "") -> list[str]:
    """The first few, and how many more there are."""
    hidden = len(problems) - _MOST_SHOWN
    return [*problems[:_MOST_SHOWN], f"and {hidden} more{where_the_rest_is}"] if hidden > 0 else problems
