"""What answers for a configuration: here, a model behind an endpoint, in any wire format."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from driftgate.decisions.exchange import Exchange
from driftgate.decisions.formats import FORMATS
from driftgate.decisions.model import ERROR_IN_REPLY, Model
from driftgate.decisions.systemone import SystemOne
from driftgate.errors import Unavailable
from driftgate.gates.endpoint import EndpointGate, recorded_call
from driftgate.gates.gate import Answer, Context, Options, Pricing
from driftgate.records.documents import Record
from driftgate.suite.cases import Case

DEFAULT_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Asker:
    identity: Record
    """What answers, for the journal."""
    ask: Callable[[Case], Answer]
    """One request, never retried. The evidence holds it as `request`, and the raw text of its `reply`."""
    paid: bool = False
    pricing: Pricing = "free"


def model_of(settings: Record) -> Model:
    """A configuration's wire format. Laya's is System One, wherever it runs."""
    return FORMATS.get(settings["kind"], SystemOne)({"timeoutSeconds": DEFAULT_TIMEOUT_SECONDS, **settings})


def answer_in(settings: Record, case: Case, exchange: Exchange) -> Answer:
    """What goes on the journal for one exchange. Its answers are read when the suite is scored."""
    model = model_of(settings)
    reply = model.read(case.state, case.questions, exchange)
    # The matched protocol records whichever System One model answers, and scores its reply as it came.
    if isinstance(model, SystemOne) and not exchange.failure and reply.failure != ERROR_IN_REPLY:
        reply = replace(reply, failure=None)
    return recorded_call(exchange, reply, settings)


def endpoint_asker(settings: Record, options: Options) -> Asker:
    """Raises Unavailable without --allow-spend, or without the endpoint's key."""
    model = model_of(settings)
    gate = EndpointGate(settings["id"], model, Context(options, price=settings), model.question_prompt_sha256)
    if not options.allow_spend:
        shown = gate.client.address.url.partition("?")[0]  # A query may hold a key.
        raise Unavailable(f"It would send the cases to {shown}, which may charge", "Add --allow-spend.")
    identity = dict(gate.prepare([]))
    # A plain endpoint shows no hashes, so nothing says that it holds the Laya checkpoint that is named.
    if settings["kind"] == "laya":
        identity["standIn"] = True

    def ask(case: Case) -> Answer:
        return answer_in(settings, case, gate.client.ask(model.request(case.state, case.questions)))

    return Asker(identity, ask, paid=True, pricing=gate.pricing)
