"""A model behind an endpoint, in any wire format, asked yes-or-no questions about a change."""

from dataclasses import replace
from functools import partial
from typing import Any

from driftgate.decisions.exchange import Exchange
from driftgate.decisions.formats import FORMATS, TEXT_FORMATS
from driftgate.decisions.keys import key_variable_of
from driftgate.decisions.model import Model, Questions
from driftgate.decisions.prompt import QUESTION_PROMPT_SHA256
from driftgate.decisions.text_model import TextModel
from driftgate.gates.endpoint import (
    PROMPT_PIN,
    EndpointGate,
    flaw_in_call,
    kept_exchange,
    recorded_call,
    text_estimate,
)
from driftgate.gates.gate import QUESTION_ID, Answer, Change, Context, Kind, Settings, only_p

_ANSWER_TOKENS = 20


class TypedGate(EndpointGate):
    def __init__(self, name: str, settings: Settings, context: Context) -> None:
        model = _model(settings)
        super().__init__(name, model, context, model.question_prompt_sha256)

    def judge(self, change: Change) -> Answer:
        return self.ask(change.state, {QUESTION_ID: change.question})

    def ask(self, state: str, questions: Questions) -> Answer:
        exchange = self.client.ask(self._model.request(state, questions))
        return _answer(self._model, self._price, state, questions, exchange)


def _model(settings: Settings) -> Model:
    return FORMATS[settings.get("kind", "systemone")](settings)


def _answer(model: Model, price: Settings, state: str, questions: Questions, exchange: Exchange) -> Answer:
    """The call fails only if no question has a p."""
    reply = model.read(state, questions, exchange)
    call = recorded_call(exchange, reply, price)
    probabilities = {name: reply.p(name) for name in questions}
    abstentions = {name: reply.abstention(name) for name in questions if probabilities[name] is None}
    evidence = dict(call.evidence)
    sources = {name: reply.source(name) for name in questions if reply.source(name)}
    if sources and isinstance(model, TextModel):
        evidence["pFrom"] = sources
    is_unanswered = len(abstentions) == len(questions)
    if abstentions and not is_unanswered:
        evidence["abstentions"] = abstentions
    return replace(
        call,
        p=only_p(probabilities),
        probabilities=probabilities,
        failure=next(iter(abstentions.values())) if is_unanswered else None,
        evidence=evidence,
    )


def reread(settings: Settings, context: Context, state: str, questions: Questions, answer: Answer) -> Answer:
    """What `ask(state, questions)` gave, computed again from the reply in the answer's evidence."""
    return _answer(_model(settings), context.price, state, questions, kept_exchange(answer))


def _flaw(settings: Settings, context: Context, change: Change, answer: Answer) -> str | None:
    model, questions = _model(settings), {QUESTION_ID: change.question}
    read = partial(_answer, model, context.price, change.state, questions)
    return flaw_in_call(model, model.request(change.state, questions), answer, read)


def _draft(kind: str, name: str, base_url: str | None) -> dict[str, Any]:
    model = FORMATS[kind]({"model": name})
    # Unlike the others', a System One gate's endpoint is taken as it stands, so a base URL is completed here.
    if kind == "systemone" and base_url and not base_url.rstrip("/").endswith(("/systemone", "/decisions")):
        base_url = f"{base_url.rstrip('/').removesuffix('/v1')}/v1/systemone"
    settings = {"kind": kind, "model": name, "endpoint": model.full_url(base_url or model.endpoint)}
    return settings | ({PROMPT_PIN: QUESTION_PROMPT_SHA256} if kind in TEXT_FORMATS else {})


def kind(settings: Settings) -> Kind:
    name = settings.get("kind", "systemone")
    # Jev takes 32,000 tokens of state, and no token is shorter than a byte. A model that takes less says so.
    typed = Kind(typed=True, paid=True, max_state_bytes=32_000, flaw=_flaw, draft=partial(_draft, name))
    if key := key_variable_of(settings):
        typed = replace(typed, needs=f"{key} and --allow-spend")
    if name in TEXT_FORMATS:
        return replace(typed, estimate=partial(text_estimate, written=_ANSWER_TOKENS), call_seconds=2)
    # Only the protocol's clock rule needs a Date header, which llama.cpp and some proxies do not send.
    return replace(typed, dated=name == "systemone", call_seconds=0.5)


create = TypedGate
