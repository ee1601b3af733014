"""TypeSafe's System One, which Jev speaks, and Laya's servers too."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from driftgate.decisions.exchange import Exchange
from driftgate.decisions.model import REFUSAL, Abstention, Model, Questions, Reply
from driftgate.decisions.questions import Content
from driftgate.records.documents import Record

TYPESAFE = "https://api.typesafe.ai/v1/systemone"
OPENROUTER = "https://openrouter.ai/api/alpha/decisions"


class SystemOne(Model):
    service = TYPESAFE
    default_timeout_seconds = 15

    def default_endpoint(self) -> str:
        # Only OpenRouter puts the maker before a model's name.
        return OPENROUTER if self.name.startswith("typesafe/") else self.service

    def request(self, state: Content, questions: Questions) -> Record:
        return {"model": self.name, "state": state, "questions": questions}

    def read(self, state: Content, questions: Questions, exchange: Exchange) -> Reply:
        reply = self.read_envelope(exchange)
        answers = (exchange.document or {}).get("answers")
        if reply.failure or not isinstance(answers, dict):
            return reply
        return replace(reply, answers=_with_abstentions(answers))

    def accepts(self, served: str) -> bool:
        return served.startswith(tuple(self.settings.get("acceptedServedModelPrefixes", [self.name])))


def _with_abstentions(answers: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: Abstention(REFUSAL) if isinstance(each, dict) and each.get("type") == "refusal" else each
        for name, each in answers.items()
    }
