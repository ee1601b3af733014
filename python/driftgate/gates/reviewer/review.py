"""One finished run of the client, as an Answer."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from driftgate.gates.gate import Answer
from driftgate.gates.reviewer.transcript import Transcript
from driftgate.gates.reviewer.verdict import Verdict, read_verdict
from driftgate.gates.scratch import Finished
from driftgate.records.hashing import sha256
from driftgate.records.money import dollars

KEPT_CHARACTERS = 500_000
"""Of a run's tool output. What comes after is recorded by its hash alone."""

_KEPT_STDERR = 2000
_CLIENT_TIMEOUT = re.compile("Request timed out|Stream idle timeout")
_INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


@dataclass(frozen=True)
class Review:
    finished: Finished
    transcript: Transcript
    diff: str
    """What `git diff` showed in its repository."""

    def answer(self, model: str, verdict_pattern: str | None, scrub: Callable[[str], str]) -> Answer:
        result = self.transcript.result or {}
        text = scrub(result["result"]) if isinstance(result.get("result"), str) else None
        failure = self._failure(model, text)
        verdict = read_verdict(text, verdict_pattern) if text and not failure else Verdict()
        evidence = {
            "servedModels": self.transcript.served_models,
            "exitCode": self.finished.exit_code,
            "subtype": result.get("subtype"),
            "isError": result.get("is_error"),
            "numTurns": result.get("num_turns"),
            "durationMs": result.get("duration_ms"),
            "permissionDenials": len(_typed(result, "permission_denials", list) or ()),
            "failedHooks": self.transcript.failed_hooks,
            "stderr": scrub(self.finished.stderr)[-_KEPT_STDERR:],
            "transcript": list(self._calls(scrub)),
        }
        usage = _typed(result, "usage", dict) or {}
        return Answer(
            decision=verdict.decision,
            failure=failure,
            cost_usd=_cost(result),
            tokens=sum(_typed(usage, name, int) or 0 for name in _INPUT_TOKENS) if usage else None,
            output_tokens=_typed(usage, "output_tokens", int),
            saw_change=self.transcript.shows(self.diff),
            conflicting=verdict.conflicting,
            evidence={"result": text, "verdictLine": verdict.line, **scrubbed(evidence, scrub)},
        )

    def _failure(self, model: str, text: str | None) -> str | None:
        result = self.transcript.result
        if self.finished.stopped:
            return self.finished.stopped
        # The subtype says "success" even after an error.
        if result is None or self.finished.exit_code or result.get("is_error") is not False:
            if status := _typed(result or {}, "api_error_status", int):
                return f"http-{status}"
            if result and result.get("subtype") == "error_max_budget_usd":
                return "over-budget"
            return "timeout" if _CLIENT_TIMEOUT.search(text or "") else "client-error"
        served = self.transcript.served_models
        if not served or not all(_is_release_of(model, name) for name in served):
            return "unexpected-model"
        return None if text and text.strip() else "no-result"

    def _calls(self, scrub: Callable[[str], str]) -> Iterator[dict[str, Any]]:
        room = KEPT_CHARACTERS
        for call in self.transcript.calls.values():
            entry = {"tool": call.tool, "input": call.input, "isError": call.is_error}
            output = call.output and scrub(call.output)
            if output and len(output) > room:
                yield entry | {"outputSha256": sha256(output.encode(errors="replace"))}
            else:
                room -= len(output or "")
                yield entry | {"output": output}


def scrubbed(value: Any, scrub: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {scrub(key): scrubbed(child, scrub) for key, child in value.items()}
    if isinstance(value, list):
        return [scrubbed(child, scrub) for child in value]
    return scrub(value) if isinstance(value, str) else value


def _is_release_of(asked: str, served: str) -> bool:
    """A full name may come back with a date. A short one, such as `opus`, stands for a family."""
    if not asked.startswith("claude-"):
        return asked == served or asked in served.split("-")
    return re.fullmatch(rf"{re.escape(asked)}(-\d{{8}})?", served) is not None


def _cost(result: dict[str, Any]) -> Decimal | None:
    cost = _typed(result, "total_cost_usd", int, float)
    # The client sums in binary, which leaves 0.018000000000000002 for 0.018.
    return dollars(round(cost, 12)) if cost is not None and cost >= 0 else None


def _typed(record: dict[str, Any], name: str, *kinds: type) -> Any:
    return record[name] if type(record.get(name)) in kinds else None
