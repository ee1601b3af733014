"""Builds a gate from its settings, importing only the kind that is asked for."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from driftgate.gates.gate import Context, Gate

_MODULES = {
    "systemone": "typed",
    "laya": "laya",
    "reviewer": "reviewer",
    "command": "command",
    "cascade": "cascade.gate",
}


def create_gate(name: str, kind: str, settings: Mapping[str, Any], context: Context) -> Gate:
    gate: Gate = import_module(f"driftgate.gates.{_MODULES[kind]}").create(name, settings, context)
    return gate
