"""Puts the parts together: finds them once, then runs one isolated review for each call."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from driftgate.errors import DriftgateError
from driftgate.gates.gate import INTERRUPTED, LEAKED, Answer, Change, Context, Gate, Interrupted
from driftgate.gates.reviewer.agent import Agent
from driftgate.gates.reviewer.client import STOPPED_FILE, Client, client_arguments, find_client
from driftgate.gates.reviewer.environment import (
    ADDRESS_VARIABLE,
    FIXED,
    certificate_files,
    private_values,
    service_variables,
)
from driftgate.gates.reviewer.nina import NinaAgent, find_nina
from driftgate.gates.reviewer.probe import Probe
from driftgate.gates.reviewer.review import Review
from driftgate.gates.reviewer.sandbox import Sandbox, find_sandbox, repository_in
from driftgate.gates.reviewer.settings import Settings
from driftgate.gates.reviewer.transcript import Transcript
from driftgate.gates.reviewer.verdict import compile_pattern
from driftgate.gates.reviewer.workspace import Workspaces
from driftgate.gates.scratch import Scratch, open_scratch


@dataclass(frozen=True)
class _Parts:
    service: Mapping[str, str]
    sandbox: Sandbox
    client: Client
    agent: Agent


class ReviewerGate(Gate):
    paid = True

    def __init__(self, name: str, settings: Mapping[str, Any], context: Context) -> None:
        self._settings = Settings.read(name, settings)
        self._endpoint = context.options.endpoints.get(name)
        self._verdict_pattern: str | None = context.decision_rules.get("verdictPattern")
        compile_pattern(self._verdict_pattern)
        self._workspaces = Workspaces()

    @cached_property
    def _parts(self) -> _Parts:
        settings = self._settings
        service = service_variables(self._endpoint)
        nina = find_nina(settings.release, settings.integrity) if settings.tool == "nina" else None
        sandbox = find_sandbox()
        client = find_client(settings.client_version, sandbox)
        return _Parts(service, sandbox, client, NinaAgent(nina, sandbox) if nina else Agent())

    def prepare(self, changes: Sequence[Change]) -> Mapping[str, Any]:
        parts = self._parts
        for change in changes:
            parts.agent.furnishing(change.base)
        endpoint = parts.service.get(ADDRESS_VARIABLE)
        return {
            **parts.agent.identity(),
            "client": "Claude Code",
            "clientVersion": parts.client.version,
            "model": self._settings.model,
            "effort": self._settings.effort,
            "isolation": parts.sandbox.name,
            "arguments": client_arguments(self._settings, parts.agent, Path("."), {}, "<prompt>"),
            **({"endpoint": endpoint} if endpoint else {}),
            **({"standIn": True} if endpoint or parts.client.is_stand_in else {}),
        }

    def probe(self) -> Callable[[], Answer]:
        return self._probe

    def judge(self, change: Change) -> Answer:
        with open_scratch() as scratch:
            answer, _ = self._review(scratch, change, self._settings.prompt)
        return answer

    def _probe(self) -> Answer:
        with open_scratch() as scratch:
            probe = Probe(repository_in(scratch))
            answer, review = self._review(scratch, probe.change, probe.prompt)
        if review is None:
            return answer
        findings = [name for name, found in probe.findings(review).items() if found]
        # A leak outranks an error, and an error explains the other findings.
        failures = [answer.failure, *findings] if LEAKED not in findings else findings
        evidence = {**answer.evidence, "findings": findings}
        return replace(answer, decision=None, failure=next(filter(None, failures), None), evidence=evidence)

    def _review(self, scratch: Scratch, change: Change, prompt: str) -> tuple[Answer, Review | None]:
        parts, settings = self._parts, self._settings
        repository = repository_in(scratch)
        private = {**private_values(parts.service), "client": str(parts.client.path)}
        scrub = partial(scratch.scrub, private=private)
        try:
            diff = self._workspaces.build(repository, change, parts.agent.furnishing(change.base))
        except (DriftgateError, OSError) as error:
            return Answer(
                failure="workspace", cost_usd=Decimal(0), evidence={"problem": scrub(str(error))}
            ), None
        isolation = parts.sandbox.client_settings(repository)
        finished = parts.sandbox.run(
            scratch,
            [str(parts.client.path), *client_arguments(settings, parts.agent, repository, isolation, prompt)],
            {**FIXED, **parts.service, **parts.agent.variables(scratch.temp)},
            timeout_seconds=settings.timeout_seconds,
            programs=(*parts.agent.programs, *parts.client.interpreters),
            files=certificate_files(parts.service),
            reviewing=True,
            stopped_file=repository / STOPPED_FILE,
        )
        review = Review(finished, Transcript.parse(finished.stdout), diff)
        answer = review.answer(settings.model, self._verdict_pattern, scrub)
        answer = replace(answer, evidence={"agent": settings.tool, **answer.evidence})
        if answer.failure == INTERRUPTED:
            raise Interrupted(answer)
        return answer, review
