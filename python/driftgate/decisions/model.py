"""A model behind an endpoint, in any wire format: what it is sent, and what its reply means.

Building a request and reading a reply touch no network, so an audit does both again from the journal.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, ClassVar

from driftgate.decisions.exchange import Exchange
from driftgate.decisions.keys import parse_address
from driftgate.decisions.questions import Content
from driftgate.decisions.usage import count, usage_of, was_cut
from driftgate.records.documents import Record

Questions = Mapping[str, Mapping[str, Any]]
"""By id, as a System One request spells them."""

TOO_LONG = "refused-input"
INPUT_CUT = "input-cut"
REFUSAL = "refusal"
MALFORMED = "malformed-answer"
UNEXPECTED_RELEASE = "unexpected-release"
ERROR_IN_REPLY = "error:InReply"
"""Status 200 with an error or an empty object for a body, as a gateway sends once its headers have left."""

# No status means "too long". Some services give a code for it, and the others only a sentence.
_TOO_LONG = re.compile(
    r"max_tokens_exceeded|context_length_exceeded|context_overflow|exceed_context_size_error"
    r"|string_above_max_length|(?:prompt|input) is too long|maximum context length"
    r"|exceeds the (?:maximum number of tokens|context (?:length|window))",
    re.IGNORECASE,
)
_FILTERED = re.compile(r'"code"\s*:\s*"(?:content_filter|content_policy_violation|invalid_prompt)"')
_ANSWER_FIELDS = ("answers", "choices", "content")
# What a server may add to a model's name without meaning another model.
_RELEASE = r"(?:[-@]\d{3}[-\d]*|:latest|\.gguf)?"


@dataclass(frozen=True)
class Reply:
    """What one exchange means, whichever format it was in."""

    failure: str | None = None
    """Why the call gave no answers at all."""
    served_model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    answers: Mapping[str, Any] = field(default_factory=dict)
    """By question, as a System One reply spells them. One that the model did not give is an `abstention`."""

    def p(self, question: str) -> float | None:
        """The probability of yes, if the answer is a number from 0 to 1. Nothing is coerced."""
        p: Any = self._field(question, "noul") if self._field(question, "type") == "noul" else None
        return float(p) if type(p) in (int, Decimal) and 0 <= p <= 1 else None

    def source(self, question: str) -> str | None:
        """Where a chat model's answer came from: `logprobs` or `structured`."""
        source = self._field(question, "source")
        return source if source in ("logprobs", "structured") else None

    def abstention(self, question: str) -> str | None:
        """Why a yes-or-no question has no p."""
        if self.failure or self.p(question) is not None:
            return self.failure
        answer = self.answers.get(question)
        return answer.reason if isinstance(answer, Abstention) else MALFORMED

    def _field(self, question: str, name: str) -> Any:
        answer = self.answers.get(question)
        return answer.get(name) if isinstance(answer, dict) else None


@dataclass(frozen=True)
class Abstention:
    """The service worked, and the model gave no usable answer to this question."""

    reason: str


class Model:
    """One subclass for each wire format. `settings` is a gate's or a suite configuration's entry."""

    service: ClassVar[str]
    """The default endpoint."""
    route: ClassVar[str] = ""
    """What follows a base URL."""
    default_timeout_seconds: ClassVar[float] = 60
    largest_reply: ClassVar[int] = 2**20
    bills_output: ClassVar[bool] = False
    question_prompt_sha256: ClassVar[str | None] = None
    """Of the prompt that puts typed questions into words, where the format needs one."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.settings = settings
        self.name: str = settings["model"]
        self.endpoint = self.full_url(settings.get("endpoint") or self.default_endpoint())

    def default_endpoint(self) -> str:
        return self.service

    def full_url(self, url: str) -> str:
        """A base URL with this format's route added. A full one stays as it is."""
        base, mark, query = url.partition("?")
        if base.rstrip("/").endswith(self.route):
            return url
        return f"{self.versioned(base.rstrip('/'))}{self.route}{mark}{query}"

    def versioned(self, base: str) -> str:
        """A base URL with the API's version, if it was given as a bare host."""
        return f"{base}/v1" if base.count("/") == 2 else base

    def key_variable(self) -> str | None:
        """The variable whose key the gate names, outright or by its endpoint."""
        return self.settings.get("keyVariable") or parse_address(self.endpoint).own_variable

    def headers(self, key: str | None) -> dict[str, str]:
        """The request headers that this format needs, the key's among them."""
        return {"Authorization": f"Bearer {key}"} if key else {}

    def request(self, state: Content, questions: Questions) -> Record:
        """The body of one request that asks every question about the state."""
        raise NotImplementedError

    def read(self, state: Content, questions: Questions, exchange: Exchange) -> Reply:
        """The answers in the reply to `request(state, questions)`."""
        raise NotImplementedError

    def read_envelope(self, exchange: Exchange) -> Reply:
        """All but the answers: whether the call failed, who served it, and how much it read and wrote."""
        document = exchange.document or {}
        served = document.get("model")
        reply = Reply(None, served if isinstance(served, str) else None, *self.tokens(usage_of(document)))
        if exchange.failure:
            return replace(reply, failure=_cause(exchange))
        is_error = document.get("error") and not any(map(document.get, _ANSWER_FIELDS))
        if is_error or document.keys().isdisjoint(("model", *_ANSWER_FIELDS)):
            return replace(reply, failure=ERROR_IN_REPLY)
        if reply.served_model is None or not self.accepts(reply.served_model):
            return replace(reply, failure=UNEXPECTED_RELEASE)
        return replace(reply, failure=INPUT_CUT if was_cut(document) else None)

    def tokens(self, usage: Mapping[str, Any]) -> tuple[int | None, int | None]:
        """The input and output tokens that are billed."""
        return count(usage.get("input_tokens")), count(usage.get("output_tokens"))

    def accepts(self, served: str) -> bool:
        """Whether a reply's model is the one that was asked for, or a dated release of it."""
        if "acceptedServedModelPrefixes" in self.settings:
            return served.startswith(tuple(self.settings["acceptedServedModelPrefixes"]))
        name = self.name.removeprefix("models/")
        return re.fullmatch(re.escape(name) + _RELEASE, served.removeprefix("models/")) is not None


def _cause(exchange: Exchange) -> str | None:
    """Tells a fault of the input, which no waiting mends, from any other failure."""
    if exchange.status == 413:
        return TOO_LONG
    if exchange.status in (400, 422) and _TOO_LONG.search(exchange.text or ""):
        return TOO_LONG
    if exchange.status == 400 and _FILTERED.search(exchange.text or ""):
        return REFUSAL
    return exchange.failure


def objects_in(value: Any) -> list[Record]:
    """The objects of what should be a list of them."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
