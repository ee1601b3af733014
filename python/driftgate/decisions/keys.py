"""Which key may go to which address.

A key goes to its own service over HTTPS, or to loopback. Only the person at the command line can
send it anywhere else; an address in a file cannot.
"""

import ipaddress
import os
from dataclasses import dataclass

from driftgate.errors import InputError, Unavailable

SERVICES = {
    "jev-ai.pro": "JEV_API_KEY",
    "api.typesafe.ai": "TYPESAFE_API_KEY",
    "openrouter.ai": "OPENROUTER_API_KEY",
}
SERVE_KEY = "DRIFTGATE_SERVE_KEY"
"""The optional key of `driftgate serve`."""
REVIEWER_KEYS = ("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN")
ALL_KEYS = frozenset((*SERVICES.values(), SERVE_KEY, *REVIEWER_KEYS))


@dataclass(frozen=True)
class Address:
    url: str
    is_loopback: bool
    own_variable: str | None
    """The variable that holds this service's key, if it is one that we know."""


def parse_address(url: str) -> Address:
    from urllib3.exceptions import LocationParseError
    from urllib3.util import parse_url

    try:
        # The parser that requests connects with, so that the host checked is the host reached.
        parts = parse_url(url)
    except LocationParseError:
        raise InputError("The endpoint is not a valid address") from None
    if parts.auth:
        raise InputError("The endpoint holds a user name or password. Keys come only from the environment.")
    if parts.scheme not in ("http", "https") or not parts.host:
        raise InputError(f"The endpoint {url!r} must start with http:// or https://")
    is_service = parts.scheme == "https" and parts.port in (None, 443)
    return Address(url, _is_loopback(parts.host), SERVICES.get(parts.host) if is_service else None)


def find_key(address: Address, wanted: str | None, *, chosen_by_user: bool) -> str | None:
    """The key to send, if any. `wanted` names a variable whose key the address needs."""
    if wanted == SERVE_KEY:
        return _read_key(SERVE_KEY) if address.is_loopback or chosen_by_user else None
    if wanted is not None and wanted not in SERVICES.values():
        raise InputError(f"Keys come only from {', '.join(SERVICES.values())}, not from {wanted}")
    variable = address.own_variable or wanted
    if variable is None:
        return None
    if not (address.own_variable or address.is_loopback or chosen_by_user):
        raise Unavailable(
            f"{address.url} is not the service of {variable}, and a file cannot send a key there",
            "If you trust that address, give it on the command line with --endpoint.",
        )
    if not (key := _read_key(variable)):
        raise Unavailable(f"{variable} is not set", f"Export {variable} with your key for {address.url}.")
    return key


def _read_key(variable: str) -> str | None:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise Unavailable(f"{variable} holds characters that no key has", "Export it again.")
    return key or None


def variable_for_loopback(address: Address) -> str | None:
    """A local server may want a key or not, so it gets the first that is set."""
    variables = list(SERVICES.values())
    if address.url.endswith("/decisions"):
        variables.reverse()
    return next((name for name in variables if address.is_loopback and os.environ.get(name)), None)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"
