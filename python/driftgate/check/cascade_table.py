"""The rule file's `[cascade]` table. A gate's keys are those of a registration, in snake case."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from driftgate.errors import InputError
from driftgate.rules.fields import Fields
from driftgate.rules.rule_set import RuleSet

DEFAULT_MAX_SPEND_USD = 2.0
DEFAULT_QUESTION = "Does this change break any of these rules?"
DEFAULT_REVIEW_USD = 0.25

_GATE_KEYS = {
    "systemone": (
        "kind", "endpoint", "model", "acceptedServedModelPrefixes", "keyVariable", "timeoutSeconds",
    ),
    "laya": (
        "kind", "repository", "revision", "subdir", "fileSha256", "maxLen", "headMaxLen", "timeoutSeconds",
    ),
    "reviewer": (
        "tool", "release", "integrity", "clientVersion", "model", "effort", "k", "allowedTools", "prompt",
        "timeoutSeconds",
    ),
}  # fmt: skip
PRICE = "usdPerMillionInputTokens"
_OWN_KEYS = {"systemone": (PRICE,), "laya": (), "reviewer": ("usdPerRun",)}
_TOP_KEYS = (
    "study", "confidence_threshold", "decision_threshold", "max_spend_usd", "max_state_bytes", "question",
    "typed", "reviewer",
)  # fmt: skip


class CascadeTable(NamedTuple):
    place: str
    """For messages."""
    settings: dict[str, Any]
    """As `schemas/gate-cascade` describes them."""
    study: str | None
    question: str
    max_spend_usd: float
    price: dict[str, float]
    """The typed gate's, as under a registration's `cost`."""
    review_usd: float
    """The least that one run of the reviewer is expected to cost."""


def read_cascade_table(rules: RuleSet) -> CascadeTable:
    table = Fields(dict(rules.cascade), f"{rules.source}: cascade.")
    table.allow_only(_TOP_KEYS)
    settings: dict[str, Any] = {"kind": "cascade"}
    for key, least, most in (
        ("confidence_threshold", 0.5, 1),
        ("decision_threshold", 0, 1),
        ("max_state_bytes", 1, 10**9),
    ):
        if key in table:
            settings[_camel(key)] = _number(table, key, least, most)
    own: dict[str, float] = {}
    for stage in ("typed", "reviewer"):
        if stage not in table:
            continue
        gate = table.table(stage)
        kind = gate.choice("kind", ("systemone", "laya"), "systemone") if stage == "typed" else stage
        gate.allow_only([_snake(key) for key in _GATE_KEYS[kind] + _OWN_KEYS[kind]])
        for key in ("endpoint", "model") if kind == "systemone" else ():
            gate.text(key)
        settings[stage] = {key: gate.values[_snake(key)] for key in _GATE_KEYS[kind] if _snake(key) in gate}
        own |= {key: _number(gate, _snake(key), 0, 10**6) for key in _OWN_KEYS[kind] if _snake(key) in gate}
    if "typed" not in table and "reviewer" not in table:
        raise InputError(
            f"{rules.source}: [cascade] needs a [cascade.typed] table, a [cascade.reviewer], or both"
        )
    return CascadeTable(
        place=f"{rules.source}: [cascade]",
        settings=settings,
        study=table.text("study", "") or None,
        question=table.text("question", DEFAULT_QUESTION),
        max_spend_usd=_number(table, "max_spend_usd", 0, 10**6)
        if "max_spend_usd" in table
        else DEFAULT_MAX_SPEND_USD,
        price={PRICE: own[PRICE]} if PRICE in own else {},
        review_usd=own.get("usdPerRun", DEFAULT_REVIEW_USD),
    )


def _number(table: Fields, key: str, least: float, most: float) -> float:
    value = table.values[key]
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= most:
        table.expected(key, f"a number from {least} to {most:,}")
    return value


def render_cascade_table(
    registration: Mapping[str, Any],
    study_sha256: str,
    *,
    typed: str | None = None,
    reviewer: str | None = None,
    confidence_threshold: float = 0.9,
    decision_threshold: float = 0.5,
) -> str:
    """The table that runs these gates of a study in `check`. `typed` and `reviewer` are their names."""
    from driftgate.check.toml_text import toml_value
    from driftgate.scoring.design import gate_kind

    top = {
        "study": study_sha256,
        "confidenceThreshold": confidence_threshold,
        "decisionThreshold": decision_threshold,
        "maxSpendUsd": DEFAULT_MAX_SPEND_USD,
    }
    question = registration.get("gateQuestion", {}).get("instructions", DEFAULT_QUESTION)
    tables = {"cascade": top if question == DEFAULT_QUESTION else top | {"question": question}}
    for stage, name in (("typed", typed), ("reviewer", reviewer)):
        if name is None:
            continue
        kind = gate_kind(name, registration["gates"][name])
        if kind not in _GATE_KEYS or (kind == "reviewer") != (stage == "reviewer"):
            raise InputError(f"gates.{name}: `check` cannot run a {kind} gate as its {stage} gate")
        entry = {**registration["gates"][name], **registration.get("cost", {}).get(name, {}), "kind": kind}
        tables[f"cascade.{stage}"] = {
            key: entry[key] for key in _GATE_KEYS[kind] + _OWN_KEYS[kind] if key in entry
        }
    return "\n".join(
        f"[{name}]\n" + "".join(f"{_snake(key)} = {toml_value(value)}\n" for key, value in table.items())
        for name, table in tables.items()
    )


def _snake(key: str) -> str:
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in key)


def _camel(key: str) -> str:
    first, *others = key.split("_")
    return first + "".join(map(str.capitalize, others))
