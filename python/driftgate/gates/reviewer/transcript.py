"""What happened in a review, from the client's stream of events."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

# The client writes its own errors as messages from this model.
_NO_MODEL = "<synthetic>"
_LINE_NUMBER = re.compile(r"^ *\d+[\t→]", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_RENAME = re.compile(
    r"^(diff --git .*)\n(?:old mode .*\nnew mode .*\n)?similarity .*\nrename from (.*)\nrename to (.*)",
    re.MULTILINE,
)


@dataclass
class ToolCall:
    tool: str
    input: dict[str, Any]
    output: str | None = None
    """As the model got it. None if the run ended first."""
    is_error: bool = False


@dataclass
class Transcript:
    calls: dict[str, ToolCall] = field(default_factory=dict)
    served_models: list[str] = field(default_factory=list)
    failed_hooks: list[str] = field(default_factory=list)
    result: dict[str, Any] | None = None

    @classmethod
    def parse(cls, stream: str) -> "Transcript":
        """A line that is not a whole event is passed over: a killed client stops in the middle of one."""
        transcript = cls()
        for line in stream.split("\n"):
            try:
                transcript._add(json.loads(line, parse_float=_finite, parse_constant=_finite))
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                continue
        return transcript

    def _add(self, event: dict[str, Any]) -> None:
        match event["type"]:
            case "result":
                self.result = event
            case "system" if event["subtype"] == "hook_response" and event.get("outcome") != "success":
                self.failed_hooks.append(str(event["hook_name"]))
            case "assistant":
                if (model := str(event["message"]["model"])) not in (_NO_MODEL, *self.served_models):
                    self.served_models.append(model)
                for block in _blocks(event["message"]["content"], "tool_use"):
                    self.calls[block["id"]] = ToolCall(str(block["name"]), dict(block["input"]))
            case "user":
                for block in _blocks(event["message"]["content"], "tool_result"):
                    call = self.calls[block["tool_use_id"]]
                    call.output = "\n".join(part["text"] for part in _blocks(block["content"], "text"))
                    call.is_error = bool(block.get("is_error"))

    @property
    def outputs(self) -> list[str]:
        return [call.output for call in self.calls.values() if call.output is not None]

    def shows(self, diff: str) -> bool:
        """Whether the tools' output held every changed line of `diff`, under its own file's header.

        It may have come in pieces, or with line numbers from the file where the client put a long output.
        """
        seen = _changed_lines(_LINE_NUMBER.sub("", output) for output in self.outputs)
        # Asked for one path at a time, git shows a rename as a deletion and a new file.
        for header, old, new in _RENAME.findall(diff):
            if (deleted := _header(old)) in seen and (added := _header(new)) in seen:
                seen[header.rstrip()] |= seen[deleted] | seen[added]
        return all(
            header in seen and lines <= seen[header] for header, lines in _changed_lines([diff]).items()
        )


def _changed_lines(texts: Iterable[str]) -> dict[str, set[str]]:
    files: dict[str, set[str]] = defaultdict(set)
    lines: set[str] = set()
    for text in texts:
        for line in _COLOUR.sub("", text).split("\n"):
            if line.startswith("diff --git "):
                lines = files[line.rstrip()]
            elif line.startswith(("+", "-")):
                lines.add(line.rstrip())
    return files


def _header(name: str) -> str:
    """Of a file that keeps its name, which git may have put in quotes."""
    quote = '"' if name.startswith('"') else ""
    name = name.removeprefix(quote)
    return f"diff --git {quote}a/{name} {quote}b/{name}".rstrip()


def _blocks(content: Any, kind: str) -> Iterator[dict[str, Any]]:
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return (block for block in blocks if block["type"] == kind)


def _finite(text: str) -> float | None:
    return number if math.isfinite(number := float(text)) else None
