"""Writes a study's gates and findings into a rule file, keeping its comments."""

import tomllib
from collections.abc import Mapping, MutableMapping
from typing import Any

import tomlkit
from tomlkit.exceptions import ConvertError

from driftgate.check.prose.cascade_table import DEFAULT_MAX_SPEND_USD, PRICES, snake, table_keys
from driftgate.errors import InputError
from driftgate.gates.cascade.settings import (
    DEFAULT_KINDS,
    DEFAULT_QUESTION,
    REVIEWER_PRICE,
    stage_kinds,
    stage_settings,
)
from driftgate.gates.kinds import kind_name

Table = dict[str, Any]

_TUNED_KEYS = ("confidenceThreshold", "decisionThreshold", "maxStateBytes")
_USERS_KEYS = ("max_spend_usd", "concurrency", "usd_per_run")


def cascade_table(
    settings: Mapping[str, Any], price: Mapping[str, Any], question: str = DEFAULT_QUESTION
) -> Table:
    """The `[cascade]` table that runs a cascade with these settings in `check`."""
    table: Table = {snake(key): settings[key] for key in _TUNED_KEYS if key in settings}
    table["max_spend_usd"] = DEFAULT_MAX_SPEND_USD
    if question != DEFAULT_QUESTION:
        table["question"] = question
    prices = (price, settings.get(REVIEWER_PRICE, {}))
    for (stage, gate), own_price in zip(stage_settings(settings).items(), prices, strict=False):
        if gate["kind"] not in stage_kinds():
            raise InputError(f"a rule file cannot name a {gate['kind']} gate, so `check` cannot run this one")
        entry = {**_without_nulls(gate), **own_price}
        table[stage] = {
            snake(key): entry[key] for key in (*table_keys(gate["kind"]), *PRICES) if key in entry
        }
    return table


def _without_nulls(gate: Mapping[str, Any]) -> Table:
    """TOML has no null, so a parameter that is one is named under `omit`."""
    parameters = gate.get("parameters", {})
    kept = {name: value for name, value in parameters.items() if value is not None}
    try:
        tomlkit.item(kept)
    except ConvertError:
        raise InputError("a rule file cannot hold the null inside this gate's `parameters`") from None
    omitted = [*gate.get("omit", ()), *(name for name in parameters if name not in kept)]
    return {**gate, "parameters": kept, "omit": omitted} if kept != parameters else dict(gate)


def paired_gates(
    registration: Mapping[str, Any], typed: str | None, reviewer: str | None
) -> tuple[Table, Table]:
    """The settings and the price of a cascade of these registered gates."""
    names = {stage: name for stage, name in zip(DEFAULT_KINDS, (typed, reviewer), strict=True) if name}
    gates = registration["gates"]
    settings: Table = {
        stage: {**gates[name], "kind": kind_name(name, gates[name])} for stage, name in names.items()
    }
    first, *second = (registration.get("cost", {}).get(name, {}) for name in names.values())
    return settings | ({REVIEWER_PRICE: second[0]} if second else {}), first


def table_text(table: Table) -> str:
    """The table as TOML, to append to a rule file."""
    return tomlkit.dumps({"cascade": table})


def with_edits(data: bytes, source: str, cascade: Table, rules: Mapping[str, Table]) -> bytes:
    """The rule file with this `[cascade]` table, and with these keys set in each rule. None removes a key."""
    text = data.decode("utf-8-sig")
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    for table in document["rule"]:
        for key, value in rules.get(table["id"], {}).items():
            if value is None:
                table.pop(key, None)
            elif table.get(key) != value:
                table[key] = _inline(value)
    if "cascade" in document:
        _match(document["cascade"], _without_implied_kinds(cascade, document["cascade"]))
    else:
        document["cascade"] = cascade
    edited = tomlkit.dumps(document)
    try:
        is_faithful = tomllib.loads(edited) == document.unwrap()
    except tomllib.TOMLDecodeError:
        is_faithful = False
    if not is_faithful:
        raise InputError(
            f"{source}: its layout cannot be edited safely. Run without --write, and edit it by hand."
        )
    edited = edited.replace("\n", "\r\n") if "\r\n" in text else edited
    return edited.encode("utf-8-sig" if data.startswith(b"\xef\xbb\xbf") else "utf-8")


def _without_implied_kinds(cascade: Table, written: Mapping[str, Any]) -> Table:
    """Spelling out a default would read as a change of judge."""
    return cascade | {
        stage: {key: value for key, value in cascade[stage].items() if (key, value) != ("kind", kind)}
        for stage, kind in DEFAULT_KINDS.items()
        if stage in cascade and stage in written and "kind" not in written[stage]
    }


def _match(written: MutableMapping[str, Any], wanted: Table) -> None:
    """Changes only what differs, since a key that is set again loses its place."""
    for key in written.keys() - wanted.keys() - set(_USERS_KEYS):
        del written[key]
    for key, value in wanted.items():
        if isinstance(value, dict) and isinstance(written.get(key), dict):
            _match(written[key], value)
        elif key not in written or (written[key] != value and key not in _USERS_KEYS):
            written[key] = value


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update(value)
    return table
