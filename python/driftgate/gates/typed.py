"""A hosted typed-decision model, such as Jev, asked one yes-or-no question about each change."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from driftgate.decisions.exchange import Exchange, read_reply
from driftgate.decisions.keys import parse_address
from driftgate.decisions.usage import cost_usd, input_tokens, was_cut
from driftgate.gates.gate import Answer, Change, Context, Gate, Kind, Settings
from driftgate.gates.pricing import pricing_at
from driftgate.records.money import listed_price

QUESTION_ID = "q"
DEFAULT_TIMEOUT_SECONDS = 15

_FROM_THE_REPLY = ("p", "decision", "failure", "cost_usd", "tokens")


class TypedGate(Gate):
    paid = True

    def __init__(self, name: str, settings: Mapping[str, Any], context: Context) -> None:
        # An audit reads replies with this module, and is spared the import of requests.
        from driftgate.decisions.client import SystemOneClient

        self._model: str = settings["model"]
        self._reader = ReplyReader(settings, context.price)
        self._registered: str = settings["endpoint"]
        chosen = context.options.endpoints.get(name)
        self.pricing = pricing_at(context.price, self._registered, chosen)
        self._client = SystemOneClient(
            chosen or self._registered,
            settings.get("timeoutSeconds", DEFAULT_TIMEOUT_SECONDS),
            chosen_by_user=chosen is not None,
            key_variable=settings.get("keyVariable") or parse_address(self._registered).own_variable,
        )

    def prepare(self, changes: Sequence[Change]) -> Mapping[str, Any]:
        self._client.check_key()
        identity = {"endpoint": self._client.url_for_the_record(), "model": self._model}
        return identity if self._client.address.url == self._registered else {**identity, "standIn": True}

    def judge(self, change: Change) -> Answer:
        return self._reader.answer(self._client.ask(request_body(self._model, change)))


class ReplyReader:
    """Turns a reply into an answer and its cost. An audit reads the kept replies the same way."""

    def __init__(self, settings: Mapping[str, Any], price: Mapping[str, Any]) -> None:
        self.accepted: tuple[str, ...] = tuple(
            settings.get("acceptedServedModelPrefixes", [settings["model"]])
        )
        self._price = listed_price(price)

    def answer(self, exchange: Exchange) -> Answer:
        reply = exchange.document or {}
        served = reply.get("model")
        p = noul_probability(reply)
        failure = exchange.failure
        if not failure and not (isinstance(served, str) and served.startswith(self.accepted)):
            failure = "unexpected-release"
        elif not failure and was_cut(reply):
            failure = "input-cut"
        elif not failure and p is None:
            failure = "malformed-answer"
        unread = unread_answer(exchange, self._price)
        evidence = {"servedModel": served if isinstance(served, str) else None, **unread.evidence}
        return replace(unread, p=None if failure else p, failure=failure, evidence=evidence)


def unread_answer(exchange: Exchange, price: Decimal | None) -> Answer:
    """What a call cost, and its envelopes, whatever the questions were."""
    reply = exchange.document or {}
    return Answer(
        failure=exchange.failure,
        cost_usd=cost_usd(reply, price),
        tokens=input_tokens(reply),
        server_date=exchange.server_date,
        evidence={"request": exchange.request, "status": exchange.status, "reply": exchange.text},
    )


def kept_exchange(answer: Answer) -> Exchange:
    """The reply in an answer's evidence, read again. A recorded failure stands only if none was kept."""
    if isinstance(reply := answer.evidence.get("reply"), str):
        return read_reply(Exchange({}, answer.evidence.get("status"), text=reply))
    return Exchange({}, failure=answer.failure or "no reply")


def request_body(model: str, change: Change) -> dict[str, Any]:
    return {"model": model, "state": change.state, "questions": {QUESTION_ID: change.question}}


def noul_probability(reply: Mapping[str, Any]) -> float | None:
    """The answer to our one question, if it is a number from 0 to 1. Nothing is coerced."""
    answers = reply.get("answers")
    answer = answers.get(QUESTION_ID) if isinstance(answers, dict) else None
    if not isinstance(answer, dict) or answer.get("type") != "noul":
        return None
    p: Any = answer.get("noul")
    return float(p) if type(p) in (int, Decimal) and 0 <= p <= 1 else None


def _flaw(settings: Settings, context: Context, change: Change, answer: Answer) -> str | None:
    """A failure is held to its reply too, or an unwelcome answer could be passed off as one."""
    if answer.evidence.get("request") != request_body(settings["model"], change):
        return "the request that was kept is not this item's"
    again = ReplyReader(settings, context.price).answer(kept_exchange(answer))
    if any(getattr(again, name) != getattr(answer, name) for name in _FROM_THE_REPLY):
        return "the reply does not give the recorded answer and cost"
    return None


def kind(settings: Settings) -> Kind:
    # Jev takes 32,000 tokens of state, and no token is shorter than a byte.
    return Kind(typed=True, paid=True, dated=True, max_state_bytes=32_000, call_seconds=0.5, flaw=_flaw)


create = TypedGate
