"""What a converter returns, and how it reads the values of a configuration that nobody has validated."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from driftgate.errors import InputError

Table = dict[str, Any]


class Inexact(InputError):
    """Part of a configuration cannot be converted. The message is the reason."""


class Idle(InputError):
    """The original tool never reports this rule. The message is the reason."""


class PeerRule(NamedTuple):
    """One rule of another tool, and what became of it."""

    file: str
    name: str
    """Empty where the entry is about the whole file."""
    tables: tuple[Table, ...] = ()
    """The `[[rule]]` tables that replace it."""
    gaps: tuple[str, ...] = ()
    """How the tables differ from the original, or why there are none."""
    is_idle: bool = False
    """No import can break the original, so nothing is lost without it."""

    @property
    def source(self) -> str:
        return f"{self.file}: {self.name}" if self.name else self.file

    @property
    def status(self) -> str:
        if self.tables:
            return "partial" if self.gaps else "exact"
        return "idle" if self.is_idle else "unconverted" if self.name else "note"


def attempt(file: str, name: str, convert: Callable[[list[str]], Iterable[Table]]) -> PeerRule:
    """Runs the conversion of one rule, which may add gaps to the list that it is given, or raise."""
    gaps: list[str] = []
    try:
        tables = tuple(convert(gaps))
    except InputError as error:
        return PeerRule(file, name, gaps=(str(error),), is_idle=isinstance(error, Idle))
    except RecursionError:
        return PeerRule(file, name, gaps=("a pattern is too long",))
    if not tables and not gaps:
        return PeerRule(file, name, gaps=("no import can break it",), is_idle=True)
    return PeerRule(file, name, tables, tuple(dict.fromkeys(gaps)))


def text(owner: Table, key: str, default: str | None = None) -> str:
    """A string. Without a default, it is required."""
    value = default if owner.get(key) is None else owner[key]
    if not isinstance(value, str):
        raise Inexact(f"`{key}` must be text")
    return value


def texts(owner: Table, key: str) -> list[str]:
    """A string or a list of them, or none."""
    found = listed(owner.get(key))
    if not all(isinstance(each, str) for each in found):
        raise Inexact(f"`{key}` must be text or a list of texts")
    return found


def table(owner: Table, key: str) -> Table:
    """A table, or an empty one."""
    value = {} if owner.get(key) is None else owner[key]
    if not isinstance(value, dict):
        raise Inexact(f"`{key}` must be a table")
    return value


def tables(owner: Table, key: str) -> list[Table]:
    """A list of tables, or none."""
    found = listed(owner.get(key))
    if not all(isinstance(each, dict) for each in found):
        raise Inexact(f"`{key}` must be a list of tables")
    return found


def listed(value: object) -> list[Any]:
    """A list as it is, nothing as an empty list, and anything else as a list of one."""
    return value if isinstance(value, list) else [] if value is None else [value]


def refuse_others(owner: Table, known: Iterable[str]) -> None:
    """Raises Inexact for a key that the converter does not know, since it may change what the rule means."""
    others = sorted(map(str, owner.keys() - set(known)))
    if others:
        raise Inexact(f"driftgate has nothing like {', '.join(f'`{key}`' for key in others)}")
