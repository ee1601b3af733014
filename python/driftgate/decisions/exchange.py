"""A request with what came of it. Reading a kept reply needs no client."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from driftgate.decisions.nesting import is_too_deep
from driftgate.records.documents import unique_keys


@dataclass(frozen=True)
class Exchange:
    request: Mapping[str, Any]
    status: int | None = None
    failure: str | None = None
    """`timeout`, `http-NNN`, `error:Type`, `reply-too-large` or `malformed-answer`."""
    text: str | None = None
    """The reply as it came, with the key blanked."""
    document: Mapping[str, Any] | None = None
    """The reply's JSON object, when there was no failure. Its fractions are exact Decimals."""
    server_date: str | None = None
    retry_after: float | None = None
    """The seconds that the service asked us to wait."""


def read_reply(exchange: Exchange) -> Exchange:
    """Adds the failure or the document that follows from the status and the text."""
    if exchange.failure:
        return exchange
    if exchange.status != 200:
        return replace(exchange, failure=f"http-{exchange.status}")
    document = parse_reply(exchange.text or "")
    return replace(exchange, document=document, failure=None if document is not None else "malformed-answer")


def parse_reply(text: str) -> dict[str, Any] | None:
    """The JSON object in a text, if it has unique keys and is not nested too deeply."""
    try:
        document = json.loads(text, parse_float=Decimal, object_pairs_hook=unique_keys)
    except (ValueError, ArithmeticError, RecursionError):
        return None
    return document if isinstance(document, dict) and not is_too_deep(document) else None
