"""The Laya gate through a `driftgate serve` elsewhere, such as on the host of a container."""

from collections.abc import Mapping, Sequence
from typing import Any

from driftgate.decisions.client import Client
from driftgate.decisions.exchange import Exchange
from driftgate.decisions.keys import SERVE_KEY
from driftgate.decisions.model import MALFORMED, TOO_LONG, UNEXPECTED_RELEASE, Questions
from driftgate.decisions.systemone import SystemOne
from driftgate.errors import InputError, Unavailable
from driftgate.gates.gate import QUESTION_ID, Answer, Change, Gate, Options, only_p
from driftgate.gates.laya_requests import describe, parse_nouls
from driftgate.laya import source
from driftgate.laya.sequence import MAX_CHARACTERS, too_many_characters
from driftgate.records.documents import Record, parse_record

DEFAULT_TIMEOUT_SECONDS = 120
_EMPTY_REQUEST = {"state": "", "questions": {QUESTION_ID: {"type": "noul"}}}


class RemoteLayaGate(Gate):
    def __init__(self, endpoint: str, settings: Mapping[str, Any], options: Options) -> None:
        self._settings = settings
        self._options = options
        self._source = source.Source.from_settings(settings)
        self._server = endpoint.rstrip("/").removesuffix("/systemone").removesuffix("/v1")
        timeout = settings.get("timeoutSeconds", DEFAULT_TIMEOUT_SECONDS)
        # The reply's identity is checked, which says more than its model's name.
        reached = {"timeoutSeconds": timeout, "keyVariable": SERVE_KEY, "acceptedServedModelPrefixes": [""]}
        self._model = SystemOne({"model": "laya", **reached})
        self.client = Client(self._model, f"{self._server}/v1/systemone")
        self._measurer = Client(self._model, f"{self._server}/v1/fit")

    def prepare(self, changes: Sequence[Change]) -> Mapping[str, Any]:
        if not (self.client.address.is_loopback or self._options.allow_spend):
            raise Unavailable(
                f"Asking Laya at {self._server} sends code off this machine", "Pass --allow-spend."
            )
        self._identity = self._measure(_EMPTY_REQUEST)["identity"]
        hashes = self._identity["fileSha256"]
        source.verify(self._source, hashes, f"the server at {self._server}")
        self._check_settings()
        # The name follows from the hashes, whatever the server calls itself.
        identity = {**self._identity, "model": source.model_name(hashes), "endpoint": self.client.address.url}
        return describe(self._source, identity, [self._fit(change) for change in changes])

    def judge(self, change: Change) -> Answer:
        return self.ask(change.state, {QUESTION_ID: change.question})

    def ask(self, state: str, questions: Questions) -> Answer:
        if len(state) > MAX_CHARACTERS:
            return _too_long(too_many_characters(len(state)).counts)
        exchange = self.client.ask(self._request(state, questions))
        counts = _refusal(exchange)
        if counts:
            return _too_long(counts)
        reply = self._model.read(state, questions, exchange)
        probabilities = {name: reply.p(name) for name in questions}
        failure = reply.failure
        # The server may have been restarted with other weights.
        if not failure and (exchange.document or {}).get("identity") != self._identity:
            failure = UNEXPECTED_RELEASE
        elif not failure and None in probabilities.values():
            failure = MALFORMED
        if failure:
            return Answer(failure=failure, tokens=reply.input_tokens, retry_after=exchange.retry_after)
        return Answer(p=only_p(probabilities), probabilities=probabilities, tokens=reply.input_tokens)

    def _request(self, state: str, questions: Questions) -> Record:
        parse_nouls(questions)
        return self._model.request(state, questions)

    def _check_settings(self) -> None:
        for field, option, wanted in (
            ("maxLen", "--max-len", self._settings.get("maxLen")),
            ("headMaxLen", "--head-max-len", self._settings.get("headMaxLen")),
            ("precision", "--precision", self._options.laya_precision),
        ):
            if wanted not in (None, self._identity[field]):
                raise Unavailable(
                    f"The server at {self._server} has {field} {self._identity[field]}, not {wanted}",
                    f"Start it with {option} {wanted}.",
                )

    def _fit(self, change: Change) -> Mapping[str, Any]:
        if len(change.state) > MAX_CHARACTERS:
            return too_many_characters(len(change.state)).counts
        fit: Record = self._measure(self._request(change.state, {QUESTION_ID: change.question}))["fit"]
        return fit

    def _measure(self, request: Mapping[str, Any]) -> Record:
        exchange = self._measurer.ask(request)
        if exchange.status == 401:
            raise Unavailable(
                f"The server at {self._server} refused the key", f"Export its key as {SERVE_KEY}."
            )
        problem = exchange.failure
        if not problem:
            try:
                return parse_record("laya-fit", (exchange.text or "").encode(), "its reply")
            except InputError as error:
                problem = str(error)
        raise Unavailable(
            f"No `driftgate serve` answered at {self._server} ({problem})",
            "Start one there. Other System One servers report no hashes, and may cut their input.",
        )


def _too_long(counts: Mapping[str, Any]) -> Answer:
    return Answer(failure=TOO_LONG, too_long=True, evidence={"fit": counts})


def _refusal(exchange: Exchange) -> Record | None:
    """The counts, if the server refused an input that does not fit."""
    try:
        refusal = (
            parse_record("laya-refusal", (exchange.text or "").encode(), "")
            if exchange.status == 400
            else None
        )
    except InputError:
        return None
    return refusal and refusal["error"]["fit"]
