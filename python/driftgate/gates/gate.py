"""The one interface that a study and `check` use to ask any gate about a change."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal, Protocol

from driftgate.errors import DriftgateError
from driftgate.records.money import listed_cost
from driftgate.scoring.table import Decision
from driftgate.trees.tree import Tree

INTERRUPTED = "interrupted"
"""The failure of a call that was cut off."""
QUESTION_ID = "q"
"""What a typed gate calls the one question about a change."""
LEAKED = "canary-leaked"
"""The failure of a probe that read what it must not."""

Settings = Mapping[str, Any]
"""A gate's entry in a registration, or its table in a rule file."""
Pricing = Literal["free", "listed", "reported", "unknown"]
"""Where a call's cost comes from: there is none, a listed price, the reply, or nowhere."""

BYTES_PER_TOKEN = 3
# In the published data of Odin Labs' EXP 005, Jev billed about this many more tokens than its input held.
_TOKENS_PER_REQUEST = 200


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
    output_tokens: int | None = None
    retry_after: float | None = None
    """The seconds that the service asked us to wait before the next call."""
    too_long: bool = False
    """The model refused or cut the input for its length. The journal keeps only the failure."""
    probabilities: Mapping[str, float | None] = field(default_factory=dict)
    """By question, when one call asked several. The journal keeps only `p`."""


def only_p(probabilities: Mapping[str, float | None]) -> float | None:
    """An answer's `p`, which it has only if one question was asked."""
    return next(iter(probabilities.values())) if len(probabilities) == 1 else None


@dataclass(frozen=True)
class Options:
    """What only the command line may decide, never a file."""

    allow_spend: bool = False
    offline: bool = False
    endpoints: Mapping[str, str] = field(default_factory=dict)
    """By gate name: an address that replaces the registered one, and may receive its key."""
    laya_weights: str | Path | None = None
    laya_precision: str | None = None
    wait_seconds: float | None = None
    """How long a run waits for a service that is down, if not the default."""


class Gate:
    """Judges changes. `driftgate.gates.kinds.create_gate` builds one."""

    paid = False
    """Its calls cost money or send code off the machine, so they need --allow-spend and go on the ledger."""
    pricing: Pricing = "reported"
    """Of a paid gate. No call is made at an unknown price."""

    def prepare(self, changes: Sequence[Change]) -> Mapping[str, Any]:
        """Checks all that can be checked without a call, and says what will answer. Raises Unavailable."""
        raise NotImplementedError

    def probe(self) -> Callable[[], Answer] | None:
        """A call that must end without a failure before any change is shown, if this gate has one."""
        return None

    def judge(self, change: Change) -> Answer:
        """One call, never retried. A failed call is an Answer, not an exception."""
        raise NotImplementedError

    def ask(self, state: str, questions: Mapping[str, Mapping[str, Any]]) -> Answer:
        """Of a typed gate: one call with up to 64 yes-or-no questions. See `Answer.probabilities`."""
        raise NotImplementedError


@dataclass(frozen=True)
class Context:
    """What a gate is built with, beside its own settings."""

    options: Options = field(default_factory=Options)
    price: Mapping[str, Any] = field(default_factory=dict)
    """The gate's entry under the registration's `cost`."""
    decision_rules: Mapping[str, Any] = field(default_factory=dict)
    """The registration's `decisionRules`; empty means the protocol's own."""


def listed_estimate(price: Settings, state_bytes: int) -> tuple[Decimal | None, str]:
    """The cost of one call at the listed price, and the basis of that figure."""
    tokens = state_bytes // BYTES_PER_TOKEN + _TOKENS_PER_REQUEST
    return listed_cost(price, tokens), f"listed price, at an estimated {tokens:,} tokens a call"


@dataclass(frozen=True)
class Kind:
    """What plans, runs and audits need to know about a kind of gate, without building one."""

    typed: bool = False
    """It answers with a probability."""
    reviews: bool = False
    """It reasons its way to a verdict, and can be a cascade's second stage."""
    local: bool = False
    """It has no price per call."""
    paid: bool = False
    """Every call belongs on the ledger."""
    dated: bool = False
    """Its replies carry a Date header, which the clock rule reads."""
    must_be_named: bool = False
    """It runs a program that the study names, so only the command line may start it."""
    concurrent: bool = True
    """Several of its calls can be in flight at once."""
    needs: str = "--allow-spend, and a key if it is hosted"
    """What it cannot run without, for the report of a study in which it has not."""
    max_state_bytes: int | None = None
    cost_source: str = "as the service reports it"
    call_seconds: float | None = None
    """How long a call usually takes, for a plan that has seen none."""
    estimate: Callable[[Settings, int], tuple[Decimal | None, str]] = listed_estimate
    """From its price and a state's size in bytes: the cost of one call, and the basis of that figure."""
    flaw: Callable[[Settings, Context, Change, Answer], str | None] | None = None
    """The audit of one call: how the answer disagrees with the evidence kept beside it, if it does."""
    count_fitting: Callable[[Settings, Options, Sequence[Change]], int] | None = None
    """How many of these changes it can read, if that can be known without a call. Raises Unavailable."""
    draft: Callable[[str, str | None], dict[str, Any]] | None = None
    """From a model's name and a base address: the settings that `new --gates` registers."""


class OverCap(DriftgateError):
    """One more call could pass the spend cap, so it was not made."""


class Caller(Protocol):
    """Makes calls under one spend cap. `driftgate.runs.executor.Executor` is the one there is."""

    def call(
        self, gate: str, make: Callable[[], Answer], *, paid: bool, most_usd: Decimal | None = None
    ) -> Answer:
        """Raises OverCap instead of making a call that could pass the cap."""

    def left_usd(self) -> Decimal:
        """What the cap still allows."""


class Interrupted(KeyboardInterrupt):
    """The user stopped a call that had already cost something. `answer` belongs on the record."""

    def __init__(self, answer: Answer) -> None:
        super().__init__()
        self.answer = answer
