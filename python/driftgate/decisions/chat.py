"""OpenAI's chat completions, as OpenAI, Azure, Gemini, OpenRouter, Ollama, llama.cpp and vLLM speak them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from driftgate.decisions.keys import parse_address
from driftgate.decisions.model import MALFORMED, REFUSAL, objects_in
from driftgate.decisions.prompt import Prompt
from driftgate.decisions.text_model import Completion, TextModel, text_in
from driftgate.decisions.usage import count
from driftgate.records.documents import Record

_AZURE = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")
_API_PATHS = {
    "//openrouter.ai": "/api/v1",
    "//generativelanguage.googleapis.com": "/v1beta/openai",
    **dict.fromkeys(_AZURE, "/openai/v1"),
}
# OpenAI's reasoning models turn away a request that sets a temperature or asks for log-probabilities.
_REASONING_MODEL = re.compile(r"(?:openai/)?(?:o\d|gpt-[5-9])")
_ALTERNATIVES = 5  # The most that Azure gives.
_OLLAMA_DEFAULT_CONTEXTS = (4096, 32768, 262144)


class Chat(TextModel):
    service = "https://api.openai.com/v1"
    route = "/chat/completions"

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        self._host = parse_address(self.endpoint).host
        self._is_azure = self._host.endswith(_AZURE)

    def versioned(self, base: str) -> str:
        paths = (path for host, path in _API_PATHS.items() if base.endswith(host))
        return super().versioned(base + next(paths, ""))

    def key_variable(self) -> str | None:
        return super().key_variable() or ("AZURE_OPENAI_API_KEY" if self._is_azure else None)

    def headers(self, key: str | None) -> dict[str, str]:
        return {"api-key": key} if key and self._is_azure else super().headers(key)

    def body(self, prompt: Prompt, *, wants_p: bool) -> Record:
        reasons = _REASONING_MODEL.match(self.name) is not None
        # OpenAI has replaced max_tokens, which is the only name that Ollama knows.
        is_openai = reasons or self._is_azure or self._host == "api.openai.com"
        body: Record = {
            "model": self.name,
            "messages": [{"role": "system", "content": prompt.system}, *prompt.turns],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": True, "schema": prompt.schema},
            },
            "max_completion_tokens" if is_openai else "max_tokens": self.most_output_tokens(prompt),
        }
        if not reasons:
            body["temperature"] = 0
        # Most of Gemini's models turn away a request for them, too.
        if wants_p and self.settings.get("logprobs", not reasons and "gemini" not in self.name):
            body |= {"logprobs": True, "top_logprobs": _ALTERNATIVES}
        if self._host == "openrouter.ai":
            body["transforms"] = []  # Or it may take the middle out of a long prompt.
        return body

    def completion(self, document: Mapping[str, Any]) -> Completion:
        choice = next(iter(objects_in(document.get("choices"))), {})
        message, ending = choice.get("message"), choice.get("finish_reason")
        if str(ending).startswith("content_filter") or (isinstance(message, dict) and message.get("refusal")):
            return Completion(failure=REFUSAL)
        if ending == "error" or not isinstance(message, dict):
            return Completion(failure=MALFORMED)
        text, logprobs = message.get("content"), choice.get("logprobs")
        return Completion(
            text if isinstance(text, str) else text_in(text),
            is_unfinished=ending == "length",
            tokens=objects_in(logprobs.get("content")) if isinstance(logprobs, dict) else (),
        )

    def tokens(self, usage: Mapping[str, Any]) -> tuple[int | None, int | None]:
        read, written = count(usage.get("prompt_tokens")), count(usage.get("completion_tokens"))
        if read is None or written is None:
            return read, written
        # Gemini bills its reasoning as output, and counts it only in the total.
        return read, max(written, (count(usage.get("total_tokens")) or 0) - read)

    def context_sizes(self, document: Mapping[str, Any]) -> Sequence[int]:
        is_ollama = document.get("system_fingerprint") == "fp_ollama"
        return super().context_sizes(document) or (_OLLAMA_DEFAULT_CONTEXTS if is_ollama else ())

    def accepts(self, served: str) -> bool:
        # At OpenRouter, what follows a colon chooses a route, and the reply may leave it out.
        is_routed = self._host == "openrouter.ai" and served == self.name.partition(":")[0]
        return super().accepts(served) or (is_routed and "acceptedServedModelPrefixes" not in self.settings)
