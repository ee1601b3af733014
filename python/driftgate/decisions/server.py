"""A System One endpoint for any model that is passed to it.

Beside the protocol's two routes there are `GET /health`, and `POST /v1/fit`, which measures a request without
answering it. Each reply to a POST carries the model's `identity`, so that a client can check what answered.
"""

import asyncio
import hmac
import io
import os
import socket
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

import uvicorn
import zstandard
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.requests import Request as HttpRequest
from starlette.responses import Response as HttpResponse
from starlette.routing import Route

from driftgate.decisions.answers import Response
from driftgate.decisions.questions import (
    MAX_REQUEST_BYTES,
    Content,
    InvalidRequest,
    Question,
    Refused,
    Request,
    parse_request,
)
from driftgate.errors import DriftgateError, InputError, Unavailable
from driftgate.records.documents import dump_json, parse_json

MAX_WAITING = 32
BODY_SECONDS = 30


class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def identity(self) -> Mapping[str, Any]: ...

    def ask(self, state: Content, questions: Mapping[str, Question]) -> Response: ...

    def measure(self, state: Content, questions: Mapping[str, Question]) -> Mapping[str, Any]: ...


def create_app(model: Model, *, key: str | None) -> Starlette:
    service = _Service(model, key)
    return Starlette(
        routes=[
            Route("/v1/systemone", service.answer, methods=["POST"]),
            Route("/v1/fit", service.fit, methods=["POST"]),
            Route("/v1/models", service.models),
            Route("/health", service.health),
        ],
        exception_handlers={HTTPException: _failure, DriftgateError: _failure},
    )


class _Service:
    def __init__(self, model: Model, key: str | None) -> None:
        self._model = model
        self._key = key
        self._turn = asyncio.Lock()
        # Always the same thread, since MLX keeps what it has compiled by thread.
        self._worker = ThreadPoolExecutor(1)
        self._waiting = 0

    async def answer(self, http: HttpRequest) -> HttpResponse:
        return await self._work(http, lambda asked: self._model.ask(asked.state, asked.questions).to_json())

    async def fit(self, http: HttpRequest) -> HttpResponse:
        return await self._work(
            http, lambda asked: {"fit": self._model.measure(asked.state, asked.questions)}
        )

    async def models(self, http: HttpRequest) -> HttpResponse:
        self._admit(http)
        # The protocol demands a release date, and a checkpoint holds none.
        entry = {"name": self._model.name, "description": "Answers whichever model a request names."}
        return _reply({"models": [{**entry, "release_date": "", "identity": self._model.identity}]})

    async def health(self, http: HttpRequest) -> HttpResponse:
        return _reply({"status": "ok"})

    async def _work(self, http: HttpRequest, work: Callable[[Request], Mapping[str, Any]]) -> HttpResponse:
        self._admit(http)
        if self._waiting >= MAX_WAITING:
            raise HTTPException(429, f"{MAX_WAITING} requests are already waiting", {"Retry-After": "1"})
        self._waiting += 1
        try:
            body = await _read_body(http)
            async with self._turn:
                # A client that timed out will have asked again; answering both would only lengthen the queue.
                if await http.is_disconnected():
                    raise HTTPException(408, "The client left")
                result = await asyncio.wrap_future(self._worker.submit(lambda: work(_parse(body))))
        finally:
            self._waiting -= 1
        return _reply({**result, "identity": self._model.identity})

    def _admit(self, http: HttpRequest) -> None:
        if self._key is not None:
            scheme, _, key = http.headers.get("Authorization", "").partition(" ")
            # Starlette reads a header's bytes as Latin-1, so this gives back what was sent.
            sent = key.encode("latin-1").strip()
            if scheme.lower() != "bearer" or not hmac.compare_digest(sent, os.fsencode(self._key)):
                raise HTTPException(401, "The bearer key is missing or wrong", {"WWW-Authenticate": "Bearer"})
        # Any web page can make a browser post to loopback. The browser then names that page as the origin.
        elif "Origin" in http.headers:
            raise HTTPException(403, "Without a key, this server answers no web page")


async def _read_body(http: HttpRequest) -> bytes:
    encoding = http.headers.get("Content-Encoding", "identity").lower()
    if encoding not in ("identity", "zstd"):
        raise HTTPException(415, "Send the body as it is, or compressed with zstd")
    if http.headers.get("Content-Type", "").lower().startswith("multipart/"):
        raise HTTPException(415, "Send JSON; images are not supported")
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in http.stream():
                body += chunk
                _check_size(body)
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, f"The body did not arrive within {BODY_SECONDS} seconds") from None
    return _expand(bytes(body)) if encoding == "zstd" else bytes(body)


def _expand(body: bytes) -> bytes:
    # zstd's own tools use windows of 8 MiB at most, short of their "ultra" levels.
    decompressor = zstandard.ZstdDecompressor(max_window_size=2**23)
    try:
        with decompressor.stream_reader(io.BytesIO(body), read_across_frames=True) as reader:
            expanded = reader.read(MAX_REQUEST_BYTES + 1)
    except zstandard.ZstdError as error:
        raise HTTPException(400, f"The body is not valid zstd: {error}") from None
    _check_size(expanded)
    return expanded


def _check_size(body: bytes | bytearray) -> None:
    if len(body) > MAX_REQUEST_BYTES:
        raise HTTPException(413, f"The body is larger than {MAX_REQUEST_BYTES} bytes")


def _parse(body: bytes) -> Request:
    try:
        document = parse_json(body, "body")
    except InputError as error:
        raise InvalidRequest((), str(error)) from None
    return parse_request(document)


async def _failure(http: HttpRequest, error: Exception) -> HttpResponse:
    if isinstance(error, HTTPException):
        return _reply({"error": {"message": error.detail}}, error.status_code, error.headers)
    if isinstance(error, InvalidRequest):
        detail = {"loc": ["body", *error.location], "msg": error.problem, "type": "value_error"}
        return _reply({"detail": [detail]}, 422)
    if isinstance(error, Refused):
        return _reply(
            {"error": {"message": str(error), "type": "context_overflow", "fit": error.counts}}, 400
        )
    return _reply({"error": {"message": str(error)}}, 500)


def _reply(document: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> HttpResponse:
    headers = {**(headers or {}), "x-typesafe-request-id": uuid.uuid4().hex}
    return HttpResponse(dump_json(document), status, headers, "application/json")


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise Unavailable(
            f"Cannot listen on {host}, port {port}: {error.strerror}", "Choose another with --host or --port."
        ) from None
    # Connections inherit this. Without it, a reply's body waits for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve(model: Model, listener: socket.socket, *, key: str | None) -> None:
    """Answers on a socket that already listens, until interrupted."""
    config = uvicorn.Config(create_app(model, key=key), log_level="warning", lifespan="off", ws="none")
    uvicorn.Server(config).run([listener])
