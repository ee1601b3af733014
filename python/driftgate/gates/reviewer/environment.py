"""The only environment variables that reach the client."""

import os
from collections.abc import Mapping
from pathlib import Path

from driftgate.decisions.keys import REVIEWER_KEYS, parse_address
from driftgate.errors import Unavailable

ADDRESS_VARIABLE = "ANTHROPIC_BASE_URL"
SERVICE = "https://api.anthropic.com"

_PROXY_VARIABLES = ("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy")
_CERTIFICATE_VARIABLES = ("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE")

FIXED = {
    # A call is made once. The client would otherwise try again, and leave no mark of it.
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    # Turns off the socket on which other clients on this machine could send the reviewer messages.
    "CLAUDE_CODE_HARBOR_KITE": "0",
    "DISABLE_AUTOUPDATER": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_OPTIONAL_LOCKS": "0",
}


def service_variables(endpoint: str | None) -> dict[str, str]:
    """One key, and the way to the service. Only `endpoint`, from the command line, can name another host."""
    keys = {name: key for name in REVIEWER_KEYS if (key := os.environ.get(name, "").strip())}
    if not keys:
        raise Unavailable(
            f"neither {' nor '.join(REVIEWER_KEYS)} is set",
            "Export an API key, or the token that `claude setup-token` prints for a subscription. "
            "The isolated client cannot see a stored login.",
        )
    address = parse_address(endpoint or os.environ.get(ADDRESS_VARIABLE) or SERVICE)
    variables = dict([next(iter(keys.items()))])
    if address.url.rstrip("/") != SERVICE:
        if not (endpoint or address.is_loopback):
            raise Unavailable(
                f"{ADDRESS_VARIABLE} would send the key to {address.url}",
                "Unset it, or, if you trust that address, give it on the command line with --endpoint.",
            )
        variables[ADDRESS_VARIABLE] = address.url
    if not address.is_loopback:
        variables |= {name: os.environ[name] for name in _PROXY_VARIABLES if os.environ.get(name)}
    files = {name: os.environ.get(name, "") for name in _CERTIFICATE_VARIABLES}
    return variables | {name: os.path.realpath(file) for name, file in files.items() if os.path.isfile(file)}


def certificate_files(variables: Mapping[str, str]) -> list[Path]:
    return [Path(variables[name]) for name in _CERTIFICATE_VARIABLES if name in variables]


def private_values(variables: Mapping[str, str]) -> dict[str, str]:
    """Keys, local paths, and proxies, whose address may hold a password."""
    return {name: value for name, value in variables.items() if name.upper() != "NO_PROXY"}
