"""Reads a registration, and what it says about money."""

from decimal import Decimal

from driftgate.gates.gate import Context, Options
from driftgate.gates.kinds import design_of, kind_of, own_settings
from driftgate.records.documents import Record, parse_record
from driftgate.records.money import dollars
from driftgate.records.schema import validate
from driftgate.runs.ledger import Budget


def parse_registration(data: bytes, source: str) -> Record:
    registration = parse_record("preregistration", data, source)
    _check_gates(registration, source)
    return registration


def check_registration(registration: Record, source: str) -> None:
    validate("preregistration", registration, source)
    _check_gates(registration, source)


def _check_gates(registration: Record, source: str) -> None:
    for name, gate in design_of(registration, source).gates.items():
        validate(f"gate-{gate.kind}", own_settings(registration["gates"][name]), source, at=f"gates.{name}")


def context_of(registration: Record, gate: str, options: Options | None = None) -> Context:
    """What the gate is built, or audited, with."""
    price = registration.get("cost", {}).get(gate, {})
    return Context(options or Options(), price, registration["decisionRules"])


def budget_of(registration: Record) -> Budget:
    """The registered cap, and the least that each gate's call is expected to cost."""
    cap = registration["spendCap"]
    spent = dollars(cap.get("alreadySpentUsd", 0))
    # The protocol takes what was already spent, one review, as the least that a review costs.
    least: dict[str, Decimal] = {
        name: spent for name, gate in registration["gates"].items() if spent and kind_of(name, gate).reviews
    }
    least |= {name: dollars(amount) for name, amount in cap.get("leastCallUsd", {}).items()}
    return Budget(dollars(cap["usd"]), spent, least)
