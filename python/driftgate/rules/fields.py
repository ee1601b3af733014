"""Reads a parsed rule file's values, with errors that name the field and what was expected."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Any, NoReturn

from driftgate.errors import InputError

if TYPE_CHECKING:
    from driftgate.rules.js_regex import JsRegex


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing."""
    from difflib import get_close_matches

    close = get_close_matches(word.lower(), sorted(choices), n=1)
    return f' Did you mean "{close[0]}"?' if close else ""


class Fields:
    """One table or object."""

    def __init__(self, values: Any, place: str) -> None:
        """`place` is put before a key to say where it is."""
        if not isinstance(values, dict):
            raise InputError(f"{place.rstrip('.: ')}: expected keys and values, found {values!r:.80}")
        self.values: dict[str, Any] = values
        self.place = place

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def refuse(self, key: str, problem: str) -> NoReturn:
        raise InputError(f"{self.place}{key}: {problem}")

    def expected(self, key: str, what: str) -> NoReturn:
        found = f"found {self.values[key]!r:.80}" if key in self else "but it is missing"
        self.refuse(key, f"expected {what}, {found}")

    def allow_only(self, keys: Collection[str]) -> None:
        for key in self.values:
            if key not in keys:
                hint = did_you_mean(key, keys) or f" The keys are {', '.join(keys)}."
                self.refuse(key, f"unknown key.{hint}")

    def text(self, key: str, default: str | None = None, *, may_be_empty: bool = False) -> str:
        if key not in self and default is not None:
            return default
        value = self.values.get(key)
        if not isinstance(value, str) or not (value or may_be_empty):
            self.expected(key, "text")
        return value

    def choice(self, key: str, choices: Collection[str], default: str | None = None) -> str:
        value = self.values.get(key, default)
        if not isinstance(value, str) or value not in choices:
            self.expected(key, " or ".join(f'"{choice}"' for choice in choices))
        return value

    def flag(self, key: str, default: bool | None = None) -> bool:
        value = self.values.get(key, default)
        if not isinstance(value, bool):
            self.expected(key, "true or false")
        return value

    def texts(self, key: str, *, required: bool = True) -> tuple[str, ...]:
        value = self.values.get(key, [])
        if not isinstance(value, list) or not all(isinstance(each, str) and each for each in value):
            self.expected(key, "a list of texts")
        if required and not value:
            self.expected(key, "a list of at least one text")
        return tuple(value)

    def regex(self, key: str) -> "JsRegex":
        from driftgate.rules.js_regex import JsRegex

        source = self.text(key)
        try:
            return JsRegex(source)
        except InputError as error:
            self.refuse(key, str(error))

    def table(self, key: str) -> "Fields":
        if key not in self:
            self.expected(key, "keys and values")
        return Fields(self.values[key], f"{self.place}{key}.")

    def tables(self, key: str) -> list["Fields"]:
        value = self.values.get(key)
        if not isinstance(value, list):
            self.expected(key, "a list")
        return [Fields(each, f"{self.place}{key}[{index}].") for index, each in enumerate(value)]
