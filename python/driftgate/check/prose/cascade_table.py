"""Reads the rule file's `[cascade]` table. A gate's keys are those of a registration, in snake case."""

from typing import Any, NamedTuple

from driftgate.errors import InputError
from driftgate.gates.cascade.settings import (
    DEFAULT_KINDS,
    DEFAULT_QUESTION,
    REVIEWER,
    REVIEWER_PRICE,
    TYPED,
    setting_names,
    stage_kinds,
)
from driftgate.records.money import OUTPUT_PRICE, PRICE
from driftgate.rules.fields import Fields
from driftgate.rules.rule_set import RuleSet

DEFAULT_MAX_SPEND_USD = 2.0
PRICES = (PRICE, OUTPUT_PRICE)

_DEFAULT_REVIEW_USD = 0.25
_DEFAULT_CONCURRENCY = 8
_PER_RUN = "usdPerRun"
# A registration has these to describe a gate or to run a study. They do nothing in a check.
_STUDY_ONLY = (
    "role", "provider", "request", "stateConstruction", "answer", "order", "revisionSource", "backend",
    "sequence", "agent", "client", "hangStop", "commit", "command", "workspace", "promptAuthorship",
    "isolationProof", "maxBudgetUsd",
)  # fmt: skip
_RANGES = {
    "confidence_threshold": (0.5, 1),
    "decision_threshold": (0, 1),
    "max_state_bytes": (1, 10**9),
}
_TOP_KEYS = ("study", "max_spend_usd", "concurrency", "question", *_RANGES, TYPED, REVIEWER)


class CascadeTable(NamedTuple):
    place: str
    """For messages."""
    settings: dict[str, Any]
    """As `schemas/gate-cascade` describes them."""
    study: str | None
    question: str
    max_spend_usd: float
    concurrency: int
    price: dict[str, float]
    """The first stage's, as under a registration's `cost`."""
    review_usd: float
    """The least that one run of a reviewer without a listed price is expected to cost."""


def read_cascade_table(rules: RuleSet) -> CascadeTable:
    """Raises InputError for a key or a number that the table may not have."""
    table = Fields(dict(rules.cascade), f"{rules.source}: cascade.")
    table.allow_only(_TOP_KEYS)
    settings: dict[str, Any] = {"kind": "cascade"}
    settings |= {_camel(key): _number(table, key, *limits) for key, limits in _RANGES.items() if key in table}
    prices = []
    for stage in filter(table.__contains__, DEFAULT_KINDS):
        settings[stage], price = _stage(stage, table.table(stage))
        prices.append(price)
    if not prices:
        raise InputError(
            f"{rules.source}: [cascade] needs a [cascade.typed] table, a [cascade.reviewer], or both"
        )
    review_usd = prices[-1].pop(_PER_RUN, _DEFAULT_REVIEW_USD)
    if any(prices[1:]):
        settings[REVIEWER_PRICE] = prices[1]
    return CascadeTable(
        place=f"{rules.source}: [cascade]",
        settings=settings,
        study=table.text("study", "") or None,
        question=table.text("question", DEFAULT_QUESTION),
        max_spend_usd=_number(table, "max_spend_usd", 0, 10**6, DEFAULT_MAX_SPEND_USD),
        concurrency=int(_number(table, "concurrency", 1, 64, _DEFAULT_CONCURRENCY)),
        price=prices[0],
        review_usd=review_usd,
    )


def table_keys(kind: str) -> list[str]:
    """The settings of a kind of gate that a rule file may give."""
    return [key for key in setting_names(kind) if key not in _STUDY_ONLY]


def snake(key: str) -> str:
    """A registration's key as a rule file spells it."""
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in key)


def _stage(stage: str, gate: Fields) -> tuple[dict[str, Any], dict[str, float]]:
    """A stage's settings and its prices."""
    kinds = stage_kinds()
    kind = gate.choice("kind", kinds, DEFAULT_KINDS[stage])
    if stage == REVIEWER and f"{kind}-reviewer" in kinds:
        kind = f"{kind}-reviewer"
    keys, prices = table_keys(kind), (*PRICES, _PER_RUN) if stage == REVIEWER else PRICES
    gate.allow_only([snake(key) for key in (*keys, *prices)])
    if "model" in keys and kind != DEFAULT_KINDS[REVIEWER]:
        gate.text("model")
    settings = {key: gate.values[snake(key)] for key in keys if snake(key) in gate} | {"kind": kind}
    return settings, {key: _number(gate, snake(key), 0, 10**6) for key in prices if snake(key) in gate}


def _number(table: Fields, key: str, least: float, most: float, default: float = 0) -> float:
    value = table.values.get(key, default)
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= most:
        table.expected(key, f"a number from {least} to {most:,}")
    return value


def _camel(key: str) -> str:
    first, *others = key.split("_")
    return first + "".join(map(str.capitalize, others))
