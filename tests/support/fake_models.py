"""Scripted replies in each wire format, for the loopback server in `fake_jev`."""

import json
import math

from tests.support.fake_jev import FakeJev

KINDS = ("systemone", "chat", "messages", "openai-decisions")


class FakeModel(FakeJev):
    """Answers in the format that it is asked in. `p(text, number)` gives each question's probability of yes.

    `text` is the whole request as JSON, and `number` counts its questions from 0. `review(text)` gives a
    reviewer's verdict. Set `answer` for any other reply.
    """

    def __init__(self, p=lambda text, number: 0.9, review=lambda text: verdict("ACCEPT")):
        super().__init__(lambda body: reply_to(body, p, review))
        self.base_url = self.url.removesuffix("/systemone")

    def settings(self, kind, **more):
        endpoint = self.url if kind == "systemone" else self.base_url
        return {"kind": kind, "model": "m", "endpoint": endpoint, **more}


def verdict(decision, file="", line=0, reason="The domain imports the database."):
    return {"reason": reason, "file": file, "line": line, "verdict": decision}


def reply_to(body, p, review=None):
    text = json.dumps(body)
    if "state" in body:
        answers = {
            name: _typed(question, p(text, number))
            for number, (name, question) in enumerate(body["questions"].items())
        }
        usage = {"input_tokens": tokens_in(body), "output_tokens": 0}
        return {"model": body["model"], "answers": answers, "usage": usage}
    if "input" in body:
        return decision(
            body, [_decided(each, p(text, number)) for number, each in enumerate(body["questions"])]
        )
    is_chat = "response_format" in body
    schema = (body["response_format"]["json_schema"] if is_chat else body["output_config"]["format"])[
        "schema"
    ]
    if "verdict" in schema["properties"]:
        return (completion if is_chat else message)(body, json.dumps(review(text)))
    pieces = []
    for number, (field, shape) in enumerate(schema["properties"].items()):
        yes, options = p(text, number), shape["properties"]["answer"]["enum"]
        pieces.append(f'{", " if number else "{"}"{field}": {{"answer": "')
        if "probability_of_yes" in shape["properties"]:
            pieces += [{"Yes": yes, "No": 1 - yes}, f'", "probability_of_yes": {round(yes, 1)}}}']
        else:
            pieces.append(f'{options[-1]}"}}')
    tokens = [token(piece) for piece in [*pieces, "}"]]
    written = "".join(each["token"] for each in tokens)
    return (
        completion(body, written, tokens if body.get("logprobs") else None)
        if is_chat
        else message(body, written)
    )


def token(odds):
    """A chosen token with its alternatives, from a text or from each text's probability."""
    odds = {odds: 1} if isinstance(odds, str) else odds
    listed = [
        {"token": text, "logprob": math.log(p) if p else -9999.0, "bytes": None} for text, p in odds.items()
    ]
    return {**max(listed, key=lambda each: each["logprob"]), "top_logprobs": listed}


def tokens_in(body):
    return len(json.dumps(body)) // 4


def completion(body, text, tokens=None, finish="stop", **message):
    choice = {
        "index": 0,
        "finish_reason": finish,
        "message": {"role": "assistant", "content": text, **message},
        "logprobs": tokens and {"content": tokens},
    }
    usage = {"prompt_tokens": tokens_in(body), "completion_tokens": 20, "total_tokens": tokens_in(body) + 20}
    envelope = {"id": "c", "object": "chat.completion", "created": 1, "model": body["model"]}
    return envelope | {"choices": [choice], "usage": usage}


def message(body, text, stop="end_turn"):
    envelope = {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "stop_reason": stop,
    }
    usage = {"input_tokens": tokens_in(body), "output_tokens": 20}
    return envelope | {"content": [{"type": "text", "text": text}], "usage": usage}


def decision(body, answers):
    usage = {
        "input_tokens": tokens_in(body),
        "input_tokens_details": {"cache_write_tokens": 0, "cached_tokens": 0},
        "output_tokens": 0,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": tokens_in(body),
    }
    return {"model": body["model"], "answers": answers, "usage": usage}


def _typed(question, p):
    """As in the other formats, a choice or a score gets its last option."""
    kind, options = question["type"], list(question.get("criteria") or ())
    return {
        "type": kind,
        kind: p if kind == "noul" else options[-1] if kind == "choice" else len(options) - 1,
    }


def _decided(question, p):
    answer = {"type": question["type"], "name": question["name"]}
    if question["type"] == "predicate":
        return answer | {"probability": p}
    value = question["choices"][-1]["value"] if "choices" in question else len(question["levels"]) - 1
    return answer | {question["type"]: value, "confidence": 1, "probabilities": []}
