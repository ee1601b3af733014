"""OpenAI's decisions endpoint, which answers typed questions under other names than System One's."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from driftgate.decisions.exchange import Exchange
from driftgate.decisions.model import MALFORMED, REFUSAL, Abstention, Model, Questions, Reply, objects_in
from driftgate.decisions.prompt import instructions_of
from driftgate.decisions.questions import Content, as_text
from driftgate.records.documents import Record


class OpenAIDecisions(Model):
    service = "https://api.openai.com/v1"
    route = "/decisions"

    def request(self, state: Content, questions: Questions) -> Record:
        asked = [_question(name, question) for name, question in questions.items()]
        return {"model": self.name, "input": as_text(state), "questions": asked}

    def read(self, state: Content, questions: Questions, exchange: Exchange) -> Reply:
        reply = self.read_envelope(exchange)
        if reply.failure:
            return reply
        answers = objects_in((exchange.document or {}).get("answers"))
        if [answer.get("name") for answer in answers] != list(questions):
            return replace(reply, failure=MALFORMED)
        return replace(reply, answers={answer["name"]: _answer(answer) for answer in answers})


def _question(name: str, question: Mapping[str, Any]) -> Record:
    asked = {"type": question["type"], "name": name, "instructions": instructions_of(question)}
    if question["type"] == "choice":
        choices = [
            {"value": label} if description is None else {"value": label, "description": as_text(description)}
            for label, description in question["criteria"].items()
        ]
        return asked | {"choices": choices}
    if question["type"] == "score":
        return asked | {"levels": [{"label": as_text(level)} for level in question["criteria"]]}
    return asked | {"type": "predicate"}


def _answer(answer: Record) -> Record | Abstention:
    match answer.get("type"):
        case "refusal":
            return Abstention(REFUSAL)
        case "predicate":
            return {"type": "noul", "noul": answer.get("probability")}
        case "choice" | "score" as kind:
            return {"type": kind, kind: answer.get(kind)}
    return Abstention(MALFORMED)
