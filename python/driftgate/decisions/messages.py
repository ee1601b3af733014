"""Anthropic's Messages. It has no log-probabilities, so p is always the one that the model states."""

from collections.abc import Mapping
from typing import Any

from driftgate.decisions.model import MALFORMED, REFUSAL, TOO_LONG
from driftgate.decisions.prompt import Prompt
from driftgate.decisions.text_model import Completion, TextModel, text_in
from driftgate.decisions.usage import count
from driftgate.records.documents import Record

_FAILURES = {"refusal": REFUSAL, "model_context_window_exceeded": TOO_LONG}
_CACHED = ("cache_creation_input_tokens", "cache_read_input_tokens")


class Messages(TextModel):
    service = "https://api.anthropic.com/v1"
    route = "/messages"

    def versioned(self, base: str) -> str:
        # Anthropic's own clients take a base URL without the version, a proxy's path included.
        return f"{base.removesuffix('/v1')}/v1"

    def headers(self, key: str | None) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01", **({"x-api-key": key} if key else {})}

    def body(self, prompt: Prompt, *, wants_p: bool) -> Record:
        return {
            "model": self.name,
            "max_tokens": self.most_output_tokens(prompt),
            "system": prompt.system,
            "messages": prompt.turns,
            "output_config": {"format": {"type": "json_schema", "schema": prompt.schema}},
        }

    def completion(self, document: Mapping[str, Any]) -> Completion:
        blocks, ending = document.get("content"), str(document.get("stop_reason"))
        if not isinstance(blocks, list):
            return Completion(failure=MALFORMED)
        text = text_in(blocks)
        return Completion(text, _FAILURES.get(ending), is_unfinished=ending == "max_tokens")

    def tokens(self, usage: Mapping[str, Any]) -> tuple[int | None, int | None]:
        read, written = super().tokens(usage)
        cached = sum(count(usage.get(name)) or 0 for name in _CACHED)
        return None if read is None else read + cached, written
