"""What all gates behind an HTTP endpoint share: the client, the record of a call, and its audit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from driftgate.decisions.exchange import Exchange, read_reply
from driftgate.decisions.model import (
    ERROR_IN_REPLY,
    INPUT_CUT,
    MALFORMED,
    REFUSAL,
    TOO_LONG,
    UNEXPECTED_RELEASE,
    Model,
    Reply,
)
from driftgate.decisions.systemone import SystemOne
from driftgate.decisions.text_model import OUTPUT_CUT
from driftgate.decisions.usage import stated_cost
from driftgate.errors import Unavailable
from driftgate.gates.gate import BYTES_PER_TOKEN, Answer, Change, Context, Gate, Settings
from driftgate.gates.pricing import pricing_at
from driftgate.records.money import listed_cost, listed_price
from driftgate.scoring.failures import was_turned_away

PROMPT_PIN = "promptSha256"

_FROM_THE_REPLY = ("p", "decision", "failure", "cost_usd", "tokens", "output_tokens")
_PROMPT_TOKENS = 200
_LONGEST_QUOTE = 200


class EndpointGate(Gate):
    paid = True  # On loopback too, since a local server may be a proxy.

    def __init__(self, name: str, model: Model, context: Context, prompt_sha256: str | None = None) -> None:
        # An audit reads replies with this module, and is spared the import of requests.
        from driftgate.decisions.client import Client

        chosen = context.options.endpoints.get(name)
        self.client = Client(model, chosen)
        self.pricing = pricing_at(context.price, model.endpoint, chosen, bills_output=model.bills_output)
        self._model = model
        self._price = context.price
        self._prompt_sha256 = prompt_sha256

    def prepare(self, changes: Sequence[Change]) -> Mapping[str, Any]:
        pinned = self._model.settings.get(PROMPT_PIN, self._prompt_sha256)
        if pinned != self._prompt_sha256:
            raise Unavailable(
                f"The prompt has SHA-256 {self._prompt_sha256}, but {pinned} is pinned",
                f"Use the driftgate that pinned it, or amend {PROMPT_PIN}.",
            )
        self.client.check_key()
        identity: dict[str, Any] = {"endpoint": self.client.url_for_the_record(), "model": self._model.name}
        if pinned:
            identity[PROMPT_PIN] = pinned
        return identity if self.client.address.url == self._model.endpoint else {**identity, "standIn": True}


def recorded_call(exchange: Exchange, reply: Reply, price: Settings) -> Answer:
    """A call's failure, cost and envelopes, whatever was asked."""
    is_listed = listed_price(price) is not None
    return Answer(
        failure=reply.failure,
        too_long=reply.failure in (TOO_LONG, INPUT_CUT),
        cost_usd=listed_cost(price, reply.input_tokens, reply.output_tokens)
        if is_listed
        else stated_cost(exchange.document or {}),
        tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
        server_date=exchange.server_date,
        retry_after=exchange.retry_after,
        evidence={
            "servedModel": reply.served_model,
            "request": exchange.request,
            "status": exchange.status,
            "reply": exchange.text,
        },
    )


def kept_exchange(answer: Answer) -> Exchange:
    """The exchange in an answer's evidence, read again. Its failure stands only if no reply was kept."""
    request, status, reply = (answer.evidence.get(name) for name in ("request", "status", "reply"))
    if isinstance(reply, str):
        return read_reply(Exchange(request or {}, status, text=reply))
    return Exchange(request or {}, status, failure=answer.failure or "no reply")


def describe_failure(answer: Answer) -> str:
    """A call's failure for a person to act on: with the model that answered, or the service's own words."""
    served, reply = answer.evidence.get("servedModel"), answer.evidence.get("reply")
    if answer.failure == UNEXPECTED_RELEASE and served:
        return f"{answer.failure}: {served[:_LONGEST_QUOTE]!a} is not in acceptedServedModelPrefixes"
    if was_turned_away(answer.failure) and isinstance(reply, str) and reply.strip():
        return f"{answer.failure}: {' '.join(reply.split())[:_LONGEST_QUOTE]!a}"
    if answer.failure == OUTPUT_CUT:
        return f"{answer.failure}: raise the gate's maxOutputTokens"
    return str(answer.failure)


def flaw_in_call(
    model: Model, request: Mapping[str, Any], answer: Answer, read: Callable[[Exchange], Answer]
) -> str | None:
    """A failure is held to its reply too, or an unwelcome answer could be passed off as one."""
    exchange = kept_exchange(answer)
    if exchange.request != request:
        return "the request that was kept is not this item's"
    again = read(exchange)
    if isinstance(model, SystemOne):
        again = _as_in_format_1(again, answer, exchange)
    same_answer = all(getattr(again, name) == getattr(answer, name) for name in _FROM_THE_REPLY)
    if not same_answer or again.evidence != answer.evidence:
        return "the reply does not give the recorded answer and cost"
    return None


def _as_in_format_1(again: Answer, recorded: Answer, exchange: Exchange) -> Answer:
    """Those journals hold no output tokens, and name a failure by the envelope alone."""
    if again.failure in (TOO_LONG, REFUSAL) and recorded.failure == (exchange.failure or MALFORMED):
        again = replace(again, failure=recorded.failure)
    if again.failure == ERROR_IN_REPLY and recorded.failure in (UNEXPECTED_RELEASE, MALFORMED):
        again = replace(again, failure=recorded.failure)
    return replace(again, output_tokens=None) if recorded.output_tokens is None else again


def text_estimate(price: Settings, input_bytes: int, written: int) -> tuple[Decimal | None, str]:
    """The cost of one call to a chat model that writes this many tokens, and the basis of that figure."""
    read = input_bytes // BYTES_PER_TOKEN + _PROMPT_TOKENS
    basis = f"listed prices, at an estimated {read:,} tokens read and {written} written, without reasoning"
    return listed_cost(price, read, written), basis
