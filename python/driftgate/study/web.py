"""Requests to a public address, with no login, and with limits on time and size."""

from urllib.parse import urlsplit

import requests

from driftgate.decisions.client import in_time
from driftgate.errors import DriftgateError, InputError
from driftgate.version import __version__

_TIMEOUT_SECONDS = 15
_LARGEST_REPLY = 16 * 2**20


def shown_address(url: str, option: str) -> str:
    """`url` without its query, which may hold a token. Refuses one that is not http(s), or has a login."""
    try:
        parts = urlsplit(url)
    except ValueError:
        raise InputError(f"{option}: not a valid address") from None
    if parts.scheme not in ("http", "https") or "@" in parts.netloc:
        raise InputError(
            f"{option}: expected an http(s) address that anyone can read, with no user name or password"
        )
    return parts._replace(query="", fragment="").geturl()


def fetch(url: str, name: str, body: bytes | None = None, content_type: str | None = None) -> bytes:
    """The reply to a GET, or to a POST of `body`. Raises DriftgateError, starting with `name`."""
    reply = in_time(_TIMEOUT_SECONDS, lambda: _reply_or_problem(url, body, content_type))
    if not isinstance(reply, bytes):
        raise DriftgateError(f"{name}: {reply or 'the reply is too slow'}")
    return reply


def _reply_or_problem(url: str, body: bytes | None, content_type: str | None) -> bytes | str:
    headers = {"User-Agent": f"driftgate/{__version__}", "Cache-Control": "no-cache"}
    data = bytearray()
    try:
        with requests.request(
            "GET" if body is None else "POST",
            url,
            data=body,
            headers=headers | ({"Content-Type": content_type} if content_type else {}),
            # An auth that adds nothing keeps ~/.netrc out: what needs a login is not public.
            auth=lambda request: request,
            timeout=_TIMEOUT_SECONDS,
            stream=True,
        ) as reply:
            if reply.status_code != 200:
                return f"HTTP {reply.status_code}"
            for chunk in reply.iter_content(2**16):
                data += chunk
                if len(data) > _LARGEST_REPLY:
                    return "the reply is too large"
    except (OSError, ValueError) as error:
        return type(error).__name__
    return bytes(data)
