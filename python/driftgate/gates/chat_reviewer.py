"""A chat model as a reviewer. It needs no client or sandbox: one request shows it the diff and the files."""

from dataclasses import replace
from functools import partial
from typing import Any

from driftgate.decisions.exchange import Exchange
from driftgate.decisions.formats import TEXT_FORMATS
from driftgate.decisions.model import Abstention
from driftgate.decisions.review import REVIEW_PROMPT_SHA256, Files, read_verdict, review_prompt
from driftgate.decisions.text_model import TextModel
from driftgate.gates.endpoint import PROMPT_PIN, EndpointGate, flaw_in_call, recorded_call, text_estimate
from driftgate.gates.gate import Answer, Change, Context, Kind, Settings
from driftgate.trees.changed import stored_bytes
from driftgate.trees.patch import apply_patch

FILE_BYTES = 100_000
"""The changed files are shown, smallest first, while they fit in this. The diff is always shown whole."""

_SUFFIX = "-reviewer"
_REVIEW_TOKENS = 100
_FILES_BY_DIFF = 4  # A guess, for plans: how much larger a prompt with the files is than one without.


class ChatReviewer(EndpointGate):
    def __init__(self, name: str, settings: Settings, context: Context) -> None:
        super().__init__(name, _format(settings["kind"])(settings), context, REVIEW_PROMPT_SHA256)

    def judge(self, change: Change) -> Answer:
        review = _Review(self._model.settings, self._price, change)
        return review.answer(self.client.ask(review.request))


class _Review:
    """The request for one change, and what a reply to it means."""

    def __init__(self, settings: Settings, price: Settings, change: Change) -> None:
        self.model = _format(settings["kind"])(settings)
        self._price = price
        self._files = _changed_files(change)
        self._prompt = review_prompt(change.rules_text, change.diff, self._files)
        self.request = self.model.prompt_request(self._prompt)

    def answer(self, exchange: Exchange) -> Answer:
        reply, completion = self.model.read_completion(self._prompt, exchange)
        call = recorded_call(exchange, reply, self._price)
        if call.failure:
            return call
        verdict = read_verdict(completion, self._files)
        if isinstance(verdict, Abstention):
            return replace(call, failure=verdict.reason)
        finding = {"file": verdict.file, "line": verdict.line, "reason": verdict.reason}
        place = ":".join(str(part) for part in (verdict.file, verdict.line) if part)
        readable = f"{place}: {verdict.reason}" if place else verdict.reason
        evidence = {**call.evidence, "finding": finding, "result": readable}
        return replace(call, decision=verdict.decision, saw_change=True, evidence=evidence)


def _format(kind: str) -> type[TextModel]:
    return TEXT_FORMATS[kind.removesuffix(_SUFFIX)]


def _changed_files(change: Change) -> Files:
    changed = apply_patch(change.base, change.diff.encode(), "the change")
    # A link is shown as what it says, since its target is no part of the change.
    written = {new: stored_bytes(changed, new) for _, new in changed.changes if new}
    files: dict[str, str | None] = {each.path: None for each in changed.changes}
    room = FILE_BYTES
    for path, data in sorted(written.items(), key=lambda item: len(item[1])):
        if len(data) <= room and b"\0" not in data:
            files[path] = data.decode(errors="replace")
            room -= len(data)
    return files


def _flaw(settings: Settings, context: Context, change: Change, answer: Answer) -> str | None:
    review = _Review(settings, context.price, change)
    return flaw_in_call(review.model, review.request, answer, review.answer)


def _draft(kind: str, name: str, base_url: str | None) -> dict[str, Any]:
    endpoint = _format(kind)({"model": name, "endpoint": base_url}).endpoint
    return {"kind": kind, "model": name, "endpoint": endpoint, PROMPT_PIN: REVIEW_PROMPT_SHA256}


def kind(settings: Settings) -> Kind:
    return Kind(
        reviews=True,
        paid=True,
        call_seconds=5,
        estimate=lambda price, size: text_estimate(price, size * _FILES_BY_DIFF, _REVIEW_TOKENS),
        flaw=_flaw,
        draft=partial(_draft, settings["kind"]),
    )


create = ChatReviewer
