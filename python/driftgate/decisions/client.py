"""One request to a model: no retry, no redirect, one deadline for all of it, and no key in the result."""

import re
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import requests

from driftgate.decisions.exchange import Exchange, read_reply
from driftgate.decisions.keys import find_key, keys_in_use, parse_address
from driftgate.decisions.model import Model
from driftgate.version import __version__

T = TypeVar("T")

# Anything shorter is a placeholder, and blanking it would garble the reply.
_SHORTEST_KEY = 8


class Client:
    """Reaches a model at its endpoint, or at the one that the user chose on the command line."""

    def __init__(self, model: Model, chosen: str | None = None) -> None:
        self._model = model
        self.address = parse_address(model.full_url(chosen) if chosen else model.endpoint)
        self._timeout: float = model.settings.get("timeoutSeconds", model.default_timeout_seconds)
        self._chosen_by_user = chosen is not None
        self._key_variable = model.key_variable()

    def check_key(self) -> None:
        """Raises Unavailable if the endpoint needs a key that is missing, or that may not go there."""
        self._key()

    def url_for_the_record(self) -> str:
        """The address, with any key in its query blanked."""
        return _blank(self.address.url, *keys_in_use()) or ""

    def ask(self, body: Mapping[str, Any]) -> Exchange:
        """Posts the body once. A failure is in the result."""
        key = self._key()
        deadline = time.monotonic() + self._timeout
        exchange = in_time(self._timeout, lambda: self._post(body, key, deadline))
        if exchange is None:
            return Exchange(body, failure="timeout")
        return read_reply(
            replace(exchange, text=_blank(exchange.text, key), server_date=_blank(exchange.server_date, key))
        )

    def _key(self) -> str | None:
        return find_key(self.address, self._key_variable, chosen_by_user=self._chosen_by_user)

    def _post(self, body: Mapping[str, Any], key: str | None, deadline: float) -> Exchange:
        def authorise(request: requests.PreparedRequest) -> requests.PreparedRequest:
            request.headers.update(self._model.headers(key))
            return request

        exchange = Exchange(body)
        try:
            # A new connection each time: one that went stale would fail a call that is never retried.
            with _Session() as session:
                session.trust_env = not self.address.is_loopback
                response = session.post(
                    self.address.url,
                    json=body,
                    auth=authorise,
                    headers={"User-Agent": f"driftgate/{__version__}"},
                    timeout=self._timeout,
                    allow_redirects=False,
                    stream=True,
                )
                exchange = Exchange(body, response.status_code, server_date=response.headers.get("Date"))
                exchange = replace(exchange, retry_after=_retry_after(response.headers))
                with response:
                    return _receive(exchange, response, deadline, self._model.largest_reply)
        except (OSError, ValueError) as error:
            timed_out = isinstance(error, requests.Timeout) or time.monotonic() >= deadline
            return replace(exchange, failure="timeout" if timed_out else f"error:{type(error).__name__}")


def in_time(seconds: float, exchange: Callable[[], T]) -> T | None:
    """None if it takes longer. A socket's timeout starts again with each byte, so it never ends a drip."""
    done: list[T] = []
    worker = threading.Thread(target=lambda: done.append(exchange()), daemon=True)
    worker.start()
    worker.join(seconds)
    return done[0] if done else None


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        # Even when it is not to follow a redirect, requests would read that reply's body without a limit.
        return None


def _receive(exchange: Exchange, response: requests.Response, deadline: float, largest: int) -> Exchange:
    data = bytearray()
    for chunk in response.iter_content(2**16):
        data += chunk
        if len(data) > largest:
            return replace(exchange, failure="reply-too-large")
        if time.monotonic() >= deadline:
            return replace(exchange, failure="timeout")
    return replace(exchange, text=data.decode(errors="replace"))


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds, from either header. A date is set against the server's own clock."""
    for name, unit in (("Retry-After-Ms", 0.001), ("Retry-After", 1)):
        if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", headers.get(name, "").strip()):
            return float(headers[name]) * unit
    try:
        wait = parsedate_to_datetime(headers["Retry-After"]) - parsedate_to_datetime(headers["Date"])
    except (KeyError, TypeError, ValueError, OverflowError):
        return None
    return max(wait.total_seconds(), 0)


def _blank(text: str | None, *keys: str | None) -> str | None:
    for key in keys:
        if text and key and len(key) >= _SHORTEST_KEY:
            text = re.sub("".join(map(_spellings, key)), "[key]", text)
    return text


def _spellings(character: str) -> str:
    """A pattern for the character as it is, or as JSON (nested, too) or an address may escape it."""
    code = f"(?i:{ord(character):02x})"
    return rf"(?:\\{{0,3}}{re.escape(character)}|\\{{1,2}}u00{code}|%{code})"
