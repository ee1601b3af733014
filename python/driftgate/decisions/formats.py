"""The wire formats, by the `kind` that a gate or a suite's configuration gives."""

from collections.abc import Mapping

from driftgate.decisions.chat import Chat
from driftgate.decisions.messages import Messages
from driftgate.decisions.model import Model
from driftgate.decisions.openai_decisions import OpenAIDecisions
from driftgate.decisions.systemone import SystemOne
from driftgate.decisions.text_model import TextModel

TEXT_FORMATS: Mapping[str, type[TextModel]] = {"chat": Chat, "messages": Messages}
FORMATS: Mapping[str, type[Model]] = {
    "systemone": SystemOne,
    "openai-decisions": OpenAIDecisions,
    **TEXT_FORMATS,
}
