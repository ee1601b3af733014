"""The per-item table that every figure is computed from, whether it came from a journal or a CSV file."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

Label = Literal["RED", "GREEN"]
Decision = Literal["ACCEPT", "REJECT"]
Intent = Literal["drift", "clean"]

MEANT_LABEL: Mapping[str, Label] = {"drift": "RED", "clean": "GREEN"}
"""By its author's intent. The items that have it are the primary population."""

NOT_RUN = "not-run"


@dataclass(frozen=True, slots=True)
class Outcome:
    """One call of one gate on one item. With neither `p` nor `decision`, it is an abstention."""

    p: float | None = None
    """A typed gate's probability that the change breaks a rule."""
    decision: Decision | None = None
    """The verdict of a gate that gives no probability."""
    failure: str | None = None
    """Why the call failed or was excluded. NOT_RUN makes the whole run partial."""
    cost_usd: Decimal | None = None
    """None is unknown, not free."""
    latency_ms: float | None = None
    tokens: int | None = None
    saw_change: bool | None = None
    """Whether a reviewer's tool output held the whole change."""
    conflicting: bool = False
    """The reviewer's text held both verdicts; the first one counts."""


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    family: str
    intent: Intent
    label: Label | None
    """None when the engine excluded the item."""
    violated_rules: tuple[str, ...]
    baselines: Mapping[str, Label]
    """Each baseline's prediction, by its id."""
    calls: Mapping[str, tuple[Outcome, ...]]
    """Each gate's k outcomes, by its name."""
