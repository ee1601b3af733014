"""What answers for a configuration: here, any System One endpoint."""

from collections.abc import Callable
from dataclasses import dataclass

from driftgate.decisions.keys import parse_address
from driftgate.errors import Unavailable
from driftgate.gates.gate import Answer, Options
from driftgate.gates.typed import unread_answer
from driftgate.records.documents import Record
from driftgate.records.money import listed_price
from driftgate.suite.cases import Case

DEFAULT_TIMEOUT_SECONDS = 60
TYPESAFE = "https://api.typesafe.ai/v1/systemone"
OPENROUTER = "https://openrouter.ai/api/alpha/decisions"


@dataclass(frozen=True)
class Asker:
    identity: Record
    """What answers, for the journal."""
    ask: Callable[[Case], Answer]
    """One request, never retried. The evidence holds it as `request`, and the raw text of its `reply`."""
    paid: bool = False


def endpoint_asker(settings: Record, options: Options) -> Asker:
    from driftgate.decisions.client import SystemOneClient

    model = settings["model"]
    # Only OpenRouter puts the maker before a model's name.
    frozen = settings.get("endpoint") or (OPENROUTER if model.startswith("typesafe/") else TYPESAFE)
    chosen = options.endpoints.get(settings["id"])
    client = SystemOneClient(
        chosen or frozen,
        settings.get("timeoutSeconds", DEFAULT_TIMEOUT_SECONDS),
        chosen_by_user=chosen is not None,
        key_variable=settings.get("keyVariable") or parse_address(frozen).own_variable,
    )
    shown = client.address.url.partition("?")[0]  # A query may hold a key.
    if not options.allow_spend:
        raise Unavailable(f"It would send the cases to {shown}, which may charge", "Add --allow-spend.")
    client.check_key()
    price = listed_price(settings)
    # Of the services that are sure to bill, only OpenRouter says in its replies what a call cost.
    if price is None and client.address.own_variable not in (None, parse_address(OPENROUTER).own_variable):
        raise Unavailable(
            f"The replies of {shown} state no cost, so the cap could not hold",
            "Give the configuration its usdPerMillionInputTokens, and freeze again.",
        )

    identity: Record = {"endpoint": client.url_for_the_record(), "model": model}
    # A plain endpoint shows no hashes, so nothing says that it holds the Laya checkpoint that is named.
    if client.address.url != frozen or settings["kind"] == "laya":
        identity["standIn"] = True
    return Asker(identity, lambda case: unread_answer(client.ask(case.request(model)), price), paid=True)
