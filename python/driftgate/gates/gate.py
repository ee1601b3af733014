"""The one interface that a study and `check` use to ask any gate about a change."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

from driftgate.scoring.table import Decision
from driftgate.trees.tree import Tree

INTERRUPTED = "interrupted"
"""The failure of a call that was cut off."""
LEAKED = "canary-leaked"
"""The failure of a probe that read what it must not."""


@dataclass(frozen=True)
class Change:
    """All that a gate may see. It holds no label."""

    rules_text: str
    diff: str
    question: Mapping[str, Any]
    """What a typed gate is asked."""
    base: Tree
    """The files that `diff` applies to."""

    @property
    def state(self) -> str:
        return build_state(self.rules_text, self.diff)


def build_state(rules_text: str, diff: str) -> str:
    return f"{rules_text}\n\n{diff}"


@dataclass(frozen=True)
class Answer:
    """What one call gave. With neither `p` nor `decision`, it is an abstention."""

    p: float | None = None
    decision: Decision | None = None
    failure: str | None = None
    """A short status such as `timeout`, `http-500` or `malformed-answer`."""
    cost_usd: Decimal | None = None
    tokens: int | None = None
    server_date: str | None = None
    """The HTTP Date header, as sent."""
    saw_change: bool | None = None
    conflicting: bool = False
    evidence: Mapping[str, Any] = field(default_factory=dict)
    """JSON kept in the journal: envelopes, served model, transcript. No keys and no absolute paths."""


@dataclass(frozen=True)
class Options:
    """What only the command line may decide, never a file."""

    allow_spend: bool = False
    offline: bool = False
    endpoints: Mapping[str, str] = field(default_factory=dict)
    """By gate name: an address that replaces the registered one, and may receive its key."""
    laya_weights: Path | None = None
    laya_precision: str | None = None


class Gate:
    """Each kind's module has `create(name, settings, context) -> Gate`; see `driftgate.gates.kinds`."""

    paid = False
    """Its calls cost money or send code off the machine, so they need --allow-spend and go on the ledger."""

    def prepare(self, changes: Sequence[Change]) -> Mapping[str, Any]:
        """Checks all that can be checked without a call, and says what will answer. Raises Unavailable."""
        raise NotImplementedError

    def probe(self) -> Callable[[], Answer] | None:
        """A call that must end without a failure before any change is shown, if this gate has one."""
        return None

    def judge(self, change: Change) -> Answer:
        """One call, never retried. A failed call is an Answer, not an exception."""
        raise NotImplementedError


@dataclass(frozen=True)
class Context:
    """What a gate is built with, beside its own settings."""

    options: Options = field(default_factory=Options)
    price: Mapping[str, Any] = field(default_factory=dict)
    """The gate's entry under the registration's `cost`."""
    decision_rules: Mapping[str, Any] = field(default_factory=dict)
    """The registration's `decisionRules`; empty means the protocol's own."""


class Interrupted(KeyboardInterrupt):
    """The user stopped a call that had already cost something. `answer` belongs on the record."""

    def __init__(self, answer: Answer) -> None:
        super().__init__()
        self.answer = answer
