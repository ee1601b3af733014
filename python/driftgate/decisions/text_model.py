"""Typed answers from a model that only writes text. The chat and Messages formats share this."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from driftgate.decisions import logprobs
from driftgate.decisions.exchange import Exchange, parse_reply
from driftgate.decisions.model import INPUT_CUT, Abstention, Model, Questions, Reply, objects_in
from driftgate.decisions.prompt import (
    ANSWER,
    QUESTION_PROMPT_SHA256,
    STATED_P,
    Prompt,
    field_names,
    options_of,
    question_prompt,
)
from driftgate.decisions.questions import Content
from driftgate.records.documents import Record

NO_VERDICT = "no-verdict"
OUTPUT_CUT = "output-cut"
LOW_MASS = "low-mass"
CONFLICTING = "conflicting-answer"

_TOKENS_TO_REASON = 2000
_TOKENS_PER_FIELD = 48
_FENCED_OBJECT = re.compile(r"(?m)^```(?:json)?[ \t]*+\r?\n\s*+(\{(?:[^\n]*+\n(?!```))*+[^\n]*+)\n```")
_HALF = Decimal("0.5")


@dataclass(frozen=True)
class Completion:
    """What a model wrote."""

    text: str = ""
    failure: str | None = None
    is_unfinished: bool = False
    """Whether it ran into the limit on output tokens."""
    tokens: Sequence[Record] = ()
    """Each token with its log-probability and alternatives, where the server gives them."""

    @property
    def answer_text(self) -> str:
        """The text without the reasoning that some models write first.

        A chat template may supply the opening tag. Then a text that was cut off is all reasoning.
        """
        text = self.text.lstrip()
        if text.startswith(("{", "```")):  # The answer itself may quote the tag.
            return self.text
        _, closing, answer = text.partition("</think>")
        if closing:
            return answer
        return "" if text.startswith("<think>") or (self.is_unfinished and "{" in text) else self.text

    def json_object(self) -> Record:
        """The one JSON object in the text, or in its one code fence for JSON. Empty if there is none."""
        text = self.answer_text
        fenced = _FENCED_OBJECT.findall(text)
        whole = parse_reply(text[text.find("{") : text.rfind("}") + 1])
        return whole or (parse_reply(fenced[0]) if len(fenced) == 1 else None) or {}

    @property
    def why_unanswered(self) -> str:
        return OUTPUT_CUT if self.is_unfinished else NO_VERDICT


def text_in(blocks: object) -> str:
    """What a list of content blocks says, without those that hold reasoning."""
    texts = (block.get("text") for block in objects_in(blocks) if block.get("type") == "text")
    return "".join(each for each in texts if isinstance(each, str))


class TextModel(Model):
    default_timeout_seconds = 120
    largest_reply = 2**23  # Log-probabilities take about 500 bytes a token.
    bills_output = True
    question_prompt_sha256 = QUESTION_PROMPT_SHA256

    def most_output_tokens(self, prompt: Prompt) -> int:
        """The limit on what the model may write, which by default grows with the number of questions."""
        usual = _TOKENS_TO_REASON + _TOKENS_PER_FIELD * len(prompt.schema["properties"])
        return int(self.settings.get("maxOutputTokens", usual))

    def body(self, prompt: Prompt, *, wants_p: bool) -> Record:
        """This format's request for a prompt."""
        raise NotImplementedError

    def completion(self, document: Mapping[str, Any]) -> Completion:
        """What the model wrote, from this format's reply."""
        raise NotImplementedError

    def context_sizes(self, document: Mapping[str, Any]) -> Sequence[int]:
        """The counts of tokens past which this server may forget the start of the prompt."""
        return [self.settings["contextTokens"]] if "contextTokens" in self.settings else []

    def prompt_request(self, prompt: Prompt, *, wants_p: bool = False) -> Record:
        """The body with the gate's own `parameters`. One that is null takes a field out, as `omit` does."""
        body = self.body(prompt, wants_p=wants_p) | dict(self.settings.get("parameters", {}))
        omitted = self.settings.get("omit", ())
        return {name: value for name, value in body.items() if value is not None and name not in omitted}

    def read_completion(self, prompt: Prompt, exchange: Exchange) -> tuple[Reply, Completion]:
        """The reply to `prompt_request(prompt)`. Its text counts only if the reply has no failure."""
        reply = self.read_envelope(exchange)
        if reply.failure:
            return reply, Completion()
        document = exchange.document or {}
        completion = self.completion(document)
        read, written = reply.input_tokens, reply.output_tokens or 0
        overflowed = read and any(read <= size < read + written for size in self.context_sizes(document))
        is_cut = overflowed or (read and read < prompt.fewest_tokens)
        return replace(reply, failure=completion.failure or (INPUT_CUT if is_cut else None)), completion

    def request(self, state: Content, questions: Questions) -> Record:
        wants_p = any(question["type"] == "noul" for question in questions.values())
        return self.prompt_request(question_prompt(state, questions), wants_p=wants_p)

    def read(self, state: Content, questions: Questions, exchange: Exchange) -> Reply:
        reply, completion = self.read_completion(question_prompt(state, questions), exchange)
        if reply.failure:
            return reply
        written = completion.json_object()
        answers = {}
        for name, field in field_names(questions).items():
            question = questions[name]
            measured = question["type"] == "noul" and _measured(completion, field, len(questions))
            answers[name] = (
                measured or _stated(question, written.get(field)) or Abstention(completion.why_unanswered)
            )
        return replace(reply, answers=answers)


def _measured(completion: Completion, field: str, questions: int) -> Record | Abstention | None:
    """A yes-or-no answer from log-probabilities, or None where the reply has none for it."""
    opening = re.compile(rf'"{field}"\s*:\s*\{{[^{{}}]*?"{ANSWER}"\s*:\s*"')
    text, spelt = completion.answer_text.strip(), logprobs.text_of(completion.tokens)
    # The tokens may begin with reasoning, so the answer is the last that they spell.
    if len(opening.findall(text)) == 1:
        position = max((match.end() for match in opening.finditer(spelt)), default=-1)
        word = opening.split(text)[1].partition('"')[0]
        if not spelt.startswith(word, max(position, 0)):
            return None  # They spell only a draft, which the model went on to change.
    elif questions == 1 and text and "{" not in text:
        position = spelt.rfind(text)  # The server ignored the schema, and the model answered in words.
    else:
        return None
    masses = logprobs.yes_and_no(completion.tokens, position) if position >= 0 else None
    if masses is None:
        return None
    yes, no = masses
    if yes + no < logprobs.LEAST_MASS:
        return Abstention(LOW_MASS)
    return {"type": "noul", "noul": round(yes / (yes + no), 12), "source": "logprobs"}


def _stated(question: Mapping[str, Any], written: Any) -> Record | Abstention | None:
    """The answer as the model wrote it, or None unless it has the form that was asked for."""
    kind = question["type"]
    if not isinstance(written, dict) or written.get(ANSWER) not in options_of(question):
        return None
    value = written[ANSWER]
    if kind == "noul":
        p: Any = written.get(STATED_P)
        if type(p) not in (int, Decimal) or not 0 <= p <= 1:
            return None
        # "No" beside 0.9 is most likely the model's confidence in No, but that would be a guess.
        if p != _HALF and (p > _HALF) != (value == "Yes"):
            return Abstention(CONFLICTING)
        value = p
    return {"type": kind, kind: int(value) if kind == "score" else value, "source": "structured"}
