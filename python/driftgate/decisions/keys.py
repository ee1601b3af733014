"""Which key may go to which address.

- A service gets its own key, over HTTPS.
- A loopback server gets only the key that its gate names.
- Only the user can send a key anywhere else, on the command line or in the environment. A file cannot.
"""

import ipaddress
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from urllib3.exceptions import LocationParseError
from urllib3.util import Url, parse_url

from driftgate.errors import InputError, Unavailable

SERVICES = {
    "api.typesafe.ai": "TYPESAFE_API_KEY",
    "jev-ai.pro": "JEV_AI_API_KEY",
    "openrouter.ai": "OPENROUTER_API_KEY",
    "api.openai.com": "OPENAI_API_KEY",
    "api.anthropic.com": "ANTHROPIC_API_KEY",
    "generativelanguage.googleapis.com": "GEMINI_API_KEY",
}
OWN_SERVERS = {
    "AZURE_OPENAI_API_KEY": "AZURE_OPENAI_ENDPOINT",
    "DRIFTGATE_MODEL_KEY": "DRIFTGATE_MODEL_ENDPOINT",
}
"""Keys whose host differs from user to user, each with the variable that names the host."""
# Many people keep a TypeSafe key in JEV_API_KEY, so no service gets it unless a gate names it.
MODEL_KEYS = (*SERVICES.values(), *OWN_SERVERS, "JEV_API_KEY")
"""What a gate may name as its `keyVariable`."""
SERVE_KEY = "DRIFTGATE_SERVE_KEY"
"""The optional key of `driftgate serve`."""
REVIEWER_KEYS = ("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN")
ALL_KEYS = frozenset((*MODEL_KEYS, SERVE_KEY, *REVIEWER_KEYS))

_KEY_IN_QUERY = re.compile(r"[?&][\w-]*(?:key|token|secret|password|sig)=", re.IGNORECASE)


@dataclass(frozen=True)
class Address:
    url: str
    host: str
    is_loopback: bool
    own_variable: str | None
    """The variable that holds this service's key, if there is one."""


def parse_address(url: str) -> Address:
    """Raises InputError unless `url` is an HTTP address without credentials."""
    parts = _split(url)
    if parts is None:
        raise InputError("The endpoint is not a valid address")
    if parts.auth:
        raise InputError("The endpoint holds a user name or password. Keys come only from the environment.")
    if parts.scheme not in ("http", "https") or not parts.host:
        raise InputError(f"The endpoint {url!r} must start with http:// or https://")
    is_loopback = _is_loopback(parts.host)
    return Address(url, parts.host, is_loopback, None if is_loopback else _own_variable(parts))


def refuse_keys_in_endpoints(settings: Mapping[str, Any], source: str) -> None:
    """Raises InputError if an `endpoint`, at any depth of settings about to go on record, holds a key."""
    for name, value in settings.items():
        if isinstance(value, Mapping):
            refuse_keys_in_endpoints(value, f"{source}.{name}")
        elif name == "endpoint" and isinstance(value, str):
            login = getattr(_split(value), "auth", None)
            if login or _KEY_IN_QUERY.search(value):
                raise InputError(
                    f"{source}: the endpoint holds a key, which would be published with the records. "
                    "Take it out, and export it instead."
                )


def find_key(address: Address, wanted: str | None, *, chosen_by_user: bool) -> str | None:
    """The key to send, if any. `wanted` is the variable that the gate names."""
    if wanted == SERVE_KEY:
        return _read_key(SERVE_KEY) if address.is_loopback or chosen_by_user else None
    if wanted is not None and wanted not in MODEL_KEYS:
        raise InputError(f"Keys come only from {', '.join(MODEL_KEYS)}, not from {wanted}")
    variable = address.own_variable or wanted
    if variable is None:
        return None
    if not (address.own_variable or address.is_loopback or chosen_by_user):
        export = f", or export it as {OWN_SERVERS[variable]}" if variable in OWN_SERVERS else ""
        raise Unavailable(
            f"{address.url} is not the service of {variable}, and a file cannot send a key there",
            f"If you trust that address, give it on the command line with --endpoint{export}.",
        )
    key = _read_key(variable)
    if key is None:
        remedy = f"Export {variable} with your key for {address.url}."
        if variable == SERVICES["jev-ai.pro"] and os.environ.get("JEV_API_KEY"):
            remedy += " JEV_API_KEY is not sent to this reseller, since it often holds a TypeSafe key."
        raise Unavailable(f"{variable} is not set", remedy)
    return key


def key_variable_of(settings: Mapping[str, Any]) -> str | None:
    """The variable that a gate's settings alone show to hold its key."""
    parts = _split(settings.get("endpoint", ""))
    return SERVICES.get((parts and parts.host) or "") or settings.get("keyVariable")


def keys_in_use() -> list[str]:
    """Every key that is set, longest first, so that none of them reaches a record."""
    return sorted({os.environ.get(name, "").strip() for name in ALL_KEYS} - {""}, key=len, reverse=True)


def _own_variable(parts: Url) -> str | None:
    origins = {f"https://{host}": variable for host, variable in SERVICES.items()}
    for variable, host_variable in OWN_SERVERS.items():
        origins.setdefault(os.environ.get(host_variable, "").strip(), variable)
    return next((name for url, name in origins.items() if _origin(_split(url)) == _origin(parts)), None)


def _split(url: str) -> Url | None:
    try:
        # The parser that requests connects with, so that the host checked is the host reached.
        return parse_url(url)
    except LocationParseError:
        return None


def _origin(parts: Url | None) -> tuple[str | None, str | None, int] | None:
    return parts and (parts.scheme, parts.host, parts.port or (443 if parts.scheme == "https" else 80))


def _read_key(variable: str) -> str | None:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise Unavailable(f"{variable} holds characters that no key has", "Export it again.")
    return key or None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"
