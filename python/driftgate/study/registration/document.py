"""Reads a registration, and what it says about money."""

from decimal import Decimal

from driftgate.records.documents import Record, parse_record
from driftgate.records.money import dollars
from driftgate.records.schema import validate
from driftgate.runs.ledger import Budget
from driftgate.scoring.design import Design, gate_kind


def parse_registration(data: bytes, source: str) -> Record:
    registration = parse_record("preregistration", data, source)
    _check_gates(registration, source)
    return registration


def check_registration(registration: Record, source: str) -> None:
    validate("preregistration", registration, source)
    _check_gates(registration, source)


def _check_gates(registration: Record, source: str) -> None:
    for name, gate in Design.from_registration(registration, source).gates.items():
        validate(f"gate-{gate.kind}", registration["gates"][name], source, at=f"gates.{name}")


def budget_of(registration: Record) -> Budget:
    cap = registration["spendCap"]
    spent = dollars(cap.get("alreadySpentUsd", 0))
    # The protocol takes what was already spent, one review, as the least that a review costs.
    least: dict[str, Decimal] = {
        name: spent for name, gate in registration["gates"].items() if gate_kind(name, gate) == "reviewer"
    }
    least |= {name: dollars(amount) for name, amount in cap.get("leastCallUsd", {}).items()}
    return Budget(dollars(cap["usd"]), spent, least)
