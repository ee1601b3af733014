"""Holds JSON to the types of OpenAI's and Anthropic's SDKs. Run by the `models` peer's interpreter.

Reads a list of [kind, "request" or "reply", document], and prints a list of what is wrong with each, or null.
"""

import json
import sys
from collections.abc import Iterator

import anthropic.types.message_create_params
import openai.types.chat.completion_create_params
import openai.types.decision_create_params
from pydantic import TypeAdapter, ValidationError

TYPES = {
    ("chat", "request"): openai.types.chat.completion_create_params.CompletionCreateParamsNonStreaming,
    ("chat", "reply"): openai.types.chat.ChatCompletion,
    ("messages", "request"): anthropic.types.message_create_params.MessageCreateParamsNonStreaming,
    ("messages", "reply"): anthropic.types.Message,
    ("openai-decisions", "request"): openai.types.decision_create_params.DecisionCreateParams,
    ("openai-decisions", "reply"): openai.types.Decision,
}
ADAPTERS = {name: TypeAdapter(each) for name, each in TYPES.items()}


def consumed(value):
    """An Iterable field is validated only as it is read."""
    if isinstance(value, dict):
        return {name: consumed(each) for name, each in value.items()}
    return [consumed(each) for each in value] if isinstance(value, list | Iterator) else value


def problem(kind, side, document):
    try:
        validated = consumed(ADAPTERS[kind, side].validate_python(document))
    except ValidationError as error:
        return str(error)
    # Validation drops a field that the type does not have.
    return None if side == "reply" or validated == document else "it has a field that the SDK does not know"


print(json.dumps([problem(*each) for each in json.load(sys.stdin)]))
