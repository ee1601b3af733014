"""The shape of a cascade's settings. Every check of a rule file reads them, so this loads no gate."""

import json
from collections.abc import Mapping
from typing import Any

from driftgate.bundled import SCHEMAS

TYPED, REVIEWER = "typed", "reviewer"
DEFAULT_KINDS = {TYPED: "systemone", REVIEWER: "reviewer"}
DEFAULT_QUESTION = "Does this change break any of these rules?"
REVIEWER_PRICE = "reviewerPrice"
RULES = "rules"


def stage_settings(cascade: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The settings of each stage that a cascade has, with its kind named."""
    return {
        stage: {"kind": kind, **cascade[stage]} for stage, kind in DEFAULT_KINDS.items() if stage in cascade
    }


def stage_kinds() -> list[str]:
    """The kinds of gate that a rule file may name. Only the command line may start a program."""
    kinds = (file.name.removeprefix("gate-").removesuffix(".schema.json") for file in SCHEMAS.glob("gate-*"))
    return sorted(set(kinds) - {"cascade", "command", "question"})


def setting_names(kind: str) -> list[str]:
    """The settings that a kind of gate takes."""
    return list(json.loads((SCHEMAS / f"gate-{kind}.schema.json").read_bytes())["properties"])


def models_of(cascade: Mapping[str, Any]) -> str:
    """Names what judges, such as "chat:qwen3, reviewer:claude-opus-5"."""
    return ", ".join(
        ":".join(str(each[key]) for key in ("kind", "model", "subdir", "revision", "effort") if key in each)
        for each in stage_settings(cascade).values()
    )
