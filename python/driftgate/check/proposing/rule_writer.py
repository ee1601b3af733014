"""Writes a rule's table as a person would lay it out."""

import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

import tomlkit
from tomlkit.items import Array, Item

_WIDTH = 110
_NOTES = {"layers": "from the top; none may import from one above it"}


def rule_text(table: Mapping[str, Any], comments: Iterable[str] = ()) -> str:
    """One `[[rule]]`, after an empty line and any comments."""
    return "\n" + "".join(map(comment, comments)) + tomlkit.dumps({"rule": [_table(table)]})


def paths_text(named: Mapping[str, list[str]]) -> str:
    """The `[paths]` table, after an empty line; or nothing."""
    return "\n" + tomlkit.dumps({"paths": _table(named)}) if named else ""


def _table(values: Mapping[str, Any]) -> Item:
    table = tomlkit.table()
    for key, value in values.items():
        item = _item(value)
        if isinstance(item, Array) and (key in _NOTES or len(f"{key} = {item.as_string()}") > _WIDTH):
            item = _lines(value, is_packed=key not in _NOTES)
            item = item.comment(_NOTES[key]) if key in _NOTES else item
        table[key] = item
    return table


def comment(text: str) -> str:
    """Lines of comment, whatever the text holds."""
    printable = "".join(each if each.isprintable() else " " for each in text)
    lines = textwrap.wrap(
        printable, _WIDTH - 2, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    return "".join(f"# {line}\n" for line in lines)


def _item(value: Any) -> Item:
    if isinstance(value, Mapping):
        inline = tomlkit.inline_table()
        inline.update({key: _item(_unlisted(each)) for key, each in value.items()})
        return inline
    if isinstance(value, list | tuple):
        array = tomlkit.array()
        array.extend(_item(_unlisted(each)) for each in value)
        return array
    if isinstance(value, str) and "\\" in value and "'" not in value and value.isprintable():
        return tomlkit.string(value, literal=True)
    if isinstance(value, str) and "\x1b" in value:  # tomlkit's escape for it is newer than Python's reader.
        return tomlkit.string(value.replace("\x1b", "?"))
    item: Item = tomlkit.item(value)
    return item


def _unlisted(value: Any) -> Any:
    """Within a key's value, a list of one glob needs no brackets."""
    return value[0] if isinstance(value, list) and len(value) == 1 and isinstance(value[0], str) else value


def _lines(values: list[Any], *, is_packed: bool) -> Array:
    rows: list[list[Item]] = []
    for item in (_item(_unlisted(each)) for each in values):
        length = sum(len(each.as_string()) + 2 for each in (*(rows[-1] if rows else ()), item))
        if not rows or not is_packed or length > _WIDTH - 2 or not isinstance(item, str):
            rows.append([])
        rows[-1].append(item)
    array = tomlkit.array()
    for row in rows:
        array.add_line(*row, indent="  ")
    array.add_line(indent="")
    return array
