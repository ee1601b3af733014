"""Measures inputs for a registered Laya gate, with no model loaded and nothing downloaded."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from driftgate.decisions.questions import Content, Question
from driftgate.errors import Unavailable
from driftgate.laya.backends import choose_backend
from driftgate.laya.config import read_config
from driftgate.laya.sequence import Fit, Sequencer
from driftgate.laya.source import AGENT_CONFIG, ENCODER_CONFIG, TOKENIZER, Source

_NEEDED = (AGENT_CONFIG, ENCODER_CONFIG, TOKENIZER)


def load_fitter(
    settings: Mapping[str, Any], weights: str | Path | None
) -> Callable[[Content, Question], Fit]:
    """Gives what `Laya.fit` would. Raises Unavailable if the tokenizer is not at hand."""
    choose_backend(None, None)
    from driftgate.laya import hub

    source = Source.from_settings(settings)
    folder = source.within(weights) if weights else hub.cached_folder(source, _NEEDED)
    if folder is None or not all((folder / name).is_file() for name in _NEEDED):
        raise Unavailable(
            "Laya's tokenizer is not on this machine",
            "Run the Laya gate once, or give its folder with --laya-weights.",
        )
    return Sequencer(folder, read_config(folder, settings.get("maxLen"), settings.get("headMaxLen"))).fit
