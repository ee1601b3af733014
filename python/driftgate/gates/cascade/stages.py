"""The two gates of a cascade. Any kind of gate can be either."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from driftgate.errors import DriftgateError, Unavailable
from driftgate.gates.cascade.settings import REVIEWER_PRICE, TYPED, setting_names, stage_settings
from driftgate.gates.gate import Answer, Caller, Change, Context, Gate, Kind, OverCap, Settings
from driftgate.gates.kinds import create_gate, kind_of

_BUDGET = "maxBudgetUsd"


class NoCall(DriftgateError):
    """A call that was needed could not be made."""

    def __init__(self, failure: str, remedy: str) -> None:
        self.failure = failure
        self.remedy = remedy


def stage_context(stage: str, cascade: Settings, context: Context) -> Context:
    """The cascade's own price is its first stage's."""
    is_first = stage == TYPED or TYPED not in cascade
    return context if is_first else replace(context, price=cascade.get(REVIEWER_PRICE, {}))


class Stage:
    """One gate, prepared when it is first needed. Safe to share between threads."""

    def __init__(self, cascade_name: str, name: str, settings: Settings, context: Context) -> None:
        self.name = name
        self.settings = settings
        self.context = context
        self._gate_name = f"{cascade_name}.{name}"
        self.kind: Kind = kind_of(self._gate_name, settings)
        self.gate = self._create(settings)
        self.identity: Mapping[str, Any] | None = None
        """What answers, once the stage is prepared."""
        self.takes_budget = _BUDGET in setting_names(settings["kind"])
        self._preparing = threading.Lock()

    @property
    def endpoint(self) -> str | None:
        """The address that the command line chose for it."""
        return self.context.options.endpoints.get(self._gate_name)

    @property
    def takes_many_questions(self) -> bool:
        """A model on this machine reads the state anew for each question, and takes only short ones."""
        return self.kind.typed and not self.kind.local

    def prepare(self, changes: Sequence[Change]) -> Mapping[str, Any]:
        """Says what will answer. Raises Unavailable."""
        with self._preparing:
            if self.identity is None:
                self.identity = self.gate.prepare(changes)
            return self.identity

    def require_leave(self) -> None:
        """Raises NoCall unless this stage may be asked."""
        if self.gate.paid and not self.context.options.allow_spend:
            raise NoCall(
                "not-allowed",
                "its gate sends code away and may cost money. Add --allow-spend, or --exact-only.",
            )
        if self.gate.paid and self.gate.pricing == "unknown":
            raise NoCall(
                "no-price",
                f"its gate has no price, so the cap could not hold. Under [cascade.{self.name}], give "
                "usd_per_million_input_tokens, and for a chat model usd_per_million_output_tokens.",
            )

    def call(self, make: Callable[[Gate], Answer], sample: Change, caller: Caller | None) -> Answer:
        """One call, under the caller's cap. `sample` is what the gate is prepared with. Raises NoCall."""
        self.require_leave()
        try:
            self.prepare([sample])
            if caller is None:
                return make(self.gate)
            gate = self.gate
            if self.takes_budget and caller.left_usd() > 0:
                # A review's cost is unknown until it ends, so its client is told where to stop.
                gate = self._create({**self.settings, _BUDGET: float(caller.left_usd())})
            return caller.call(self.name, lambda: make(gate), paid=gate.paid)
        except Unavailable as error:
            raise NoCall("unavailable", f"{error.reason}. {error.remedy}") from None
        except OverCap:
            raise NoCall(
                "spend-cap",
                "the next call would pass the spend cap. "
                "Raise max_spend_usd under [cascade], or split the change.",
            ) from None

    def _create(self, settings: Settings) -> Gate:
        return create_gate(self._gate_name, settings["kind"], settings, self.context)


def create_stages(name: str, cascade: Settings, context: Context) -> dict[str, Stage]:
    """A cascade's stages in order. An address that is given for the cascade itself is its first stage's."""
    stages, endpoints = stage_settings(cascade), context.options.endpoints
    if name in endpoints:
        endpoints = {f"{name}.{next(iter(stages))}": endpoints[name], **endpoints}
        context = replace(context, options=replace(context.options, endpoints=endpoints))
    return {
        stage: Stage(name, stage, settings, stage_context(stage, cascade, context))
        for stage, settings in stages.items()
    }
