"""The table of gate kinds. A kind's module is imported only when a gate of that kind is asked for.

Each module has `kind(settings) -> Kind` and `create(name, settings, context) -> Gate`.
Its settings fit `schemas/gate-KIND.schema.json`.
"""

from collections.abc import Mapping
from importlib import import_module
from types import ModuleType
from typing import Any

from driftgate.errors import InputError
from driftgate.gates.gate import Context, Gate, Kind, Settings
from driftgate.records.money import OUTPUT_PRICE, listed_price
from driftgate.scoring.design import Design, GateDesign

_MODULES = {
    "systemone": "typed",
    "chat": "typed",
    "messages": "typed",
    "openai-decisions": "typed",
    "laya": "laya",
    "chat-reviewer": "chat_reviewer",
    "messages-reviewer": "chat_reviewer",
    "reviewer": "reviewer",
    "command": "command",
    "cascade": "cascade.gate",
}
# The published protocol names no kinds. Its reviewer has a `command` too, so the order matters.
_IDENTIFYING_FIELDS = {
    "systemone": ("endpoint",),
    "laya": ("fileSha256", "revision", "subdir"),
    "reviewer": ("prompt", "client", "clientVersion", "allowedTools"),
    "command": ("command",),
}

KINDS = tuple(_MODULES)
CONCURRENCY = "concurrency"


def kind_name(name: str, settings: Settings) -> str:
    """The kind that the settings name, or else the one whose fields they have."""
    identified = (kind for kind, fields in _IDENTIFYING_FIELDS.items() if settings.keys() & fields)
    kind = settings.get("kind") or next(identified, None)
    if kind not in KINDS:
        raise InputError(f"gates.{name}.kind: expected one of {', '.join(KINDS)}")
    return str(kind)


def kind_of(name: str, settings: Settings) -> Kind:
    """What a gate with these settings can do."""
    kind: Kind = _module(kind_name(name, settings)).kind(settings)
    return kind


def create_gate(name: str, kind: str, settings: Settings, context: Context) -> Gate:
    """Builds a gate. It makes no call yet."""
    gate: Gate = _module(kind).create(name, own_settings(settings), context)
    return gate


def own_settings(settings: Settings) -> dict[str, Any]:
    """The settings that decide a gate's answers, without the one that only decides how soon they come."""
    return {field: value for field, value in settings.items() if field != CONCURRENCY}


def design_of(registration: Mapping[str, Any], source: str = "registration") -> Design:
    """The design of a registration that fits its schema. Raises InputError if its parts disagree."""
    prices = registration.get("cost") or {}
    try:
        gates = [_design(name, each, prices.get(name)) for name, each in registration["gates"].items()]
        return Design.read(registration, gates)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _design(name: str, settings: Settings, price: object) -> GateDesign:
    kind, concurrency = kind_of(name, settings), settings.get(CONCURRENCY, 1)
    if concurrency > 1 and not kind.concurrent:
        raise InputError(f"gates.{name}.{CONCURRENCY}: this kind of gate makes one call at a time")
    price = price if isinstance(price, Mapping) else {}
    return GateDesign(
        name=name,
        kind=kind_name(name, settings),
        runs=settings.get("k", 1),
        usd_per_million_tokens=listed_price(price),
        cost_basis=price.get("basis", ""),
        typed=kind.typed,
        reviews=kind.reviews,
        local=kind.local,
        dated=kind.dated,
        cost_source=kind.cost_source,
        concurrency=concurrency,
        usd_per_million_output_tokens=listed_price(price, OUTPUT_PRICE),
    )


def _module(kind: str) -> ModuleType:
    return import_module(f"driftgate.gates.{_MODULES[kind]}")
