"""The `[cascade]` table for a judge that is named in one option."""

from driftgate.check.prose.cascade_writing import cascade_table, paired_gates, table_text
from driftgate.errors import InputError
from driftgate.gates.kinds import kind_of
from driftgate.gates.pricing import pricing_at
from driftgate.study.generate.registration import draft_registration
from driftgate.study.registration.choices import PRESETS, RunChoices, parse_gates

_NO_PRICE = """\
# `check` asks no hosted model without its prices, in dollars for a million tokens:
# usd_per_million_input_tokens =
# usd_per_million_output_tokens =
"""


def judge_table(judge: str) -> str:
    """TOML for jev, laya, reviewer or KIND:MODEL@BASE_URL, with the settings that a study would register."""
    entry = "reviewer" if judge.lower() == "claude" else judge
    if entry.lower() not in PRESETS and ":" not in entry:
        raise InputError(f"--judge: expected {', '.join(PRESETS)} or KIND:MODEL@BASE_URL, found {judge!r}")
    try:
        gates = parse_gates([f"judge={entry}" if ":" in entry else entry])
    except InputError as error:
        raise InputError(str(error).replace("--gates judge", "--judge")) from None
    draft = draft_registration(gates, "driftgate", RunChoices(), "", {}, [])
    [(name, gate)] = draft["gates"].items()
    reviews = kind_of(name, gate).reviews
    settings, price = paired_gates(draft, None if reviews else name, name if reviews else None)
    # With no second stage to turn to, every answer is final.
    table = cascade_table(settings if reviews else {**settings, "confidenceThreshold": 0.5}, price)
    return table_text(table) + _NO_PRICE * (pricing_at(price, gate.get("endpoint")) == "unknown")
