"""What a study's remaining calls should cost in money and time, and how many inputs each gate can read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from math import ceil
from statistics import fmean

from driftgate.errors import Unavailable
from driftgate.gates.gate import Answer, Kind, Options, Settings
from driftgate.gates.kinds import kind_of
from driftgate.runs.journal import Call, counted_calls
from driftgate.study.folder import Study
from driftgate.study.registration.document import context_of
from driftgate.study.running.attempts import final_calls
from driftgate.study.running.stopping import stopped_gates


@dataclass(frozen=True)
class Expense:
    gate: str
    calls: int
    """Those not yet made. A sequential design may stop before all of them."""
    call_usd: Decimal | None
    basis: str
    concurrency: int
    call_seconds: float | None

    @property
    def usd(self) -> Decimal | None:
        return None if self.call_usd is None else self.calls * self.call_usd

    @property
    def seconds(self) -> float | None:
        if self.call_seconds is None:
            return None if self.calls else 0
        return ceil(self.calls / self.concurrency) * self.call_seconds


@dataclass(frozen=True)
class Fit:
    gate: str
    inputs: int
    fitting: int | None = None
    problem: str = ""
    """Why they could not be counted."""


def expenses(
    study: Study, states: Mapping[str, str], calls: Sequence[Call], given: Mapping[str, Decimal]
) -> Iterator[Expense]:
    """Each gate's expense. Its own answered calls are the best guide, then what its kind usually takes."""
    mean_bytes = sum(len(state.encode()) for state in states.values()) // len(states)
    stopped = stopped_gates(study, calls) if calls else {}
    for name, gate in study.design.gates.items():
        kind = kind_of(name, study.registration["gates"][name])
        own = [call for call in calls if (call.key.gate, call.key.series) == (name, study.terms.series(name))]
        made = len(final_calls(study.terms, counted_calls(own))) if own else 0
        answered = [call for call in own if call.key.mode != "probe" and not call.answer.failure]
        if name in given:
            usd, basis = given.get(name), "as given"
        else:
            price = context_of(study.registration, name).price
            usd, basis = _call_price(kind, price, [call.answer for call in answered], mean_bytes)
        yield Expense(
            gate=name,
            calls=0 if name in stopped else len(states) * gate.runs - made,
            call_usd=usd,
            basis=f"unknown: make practice calls, or pass --cost {name}=USD" if usd is None else basis,
            concurrency=gate.concurrency,
            call_seconds=fmean(call.latency_ms or 0 for call in answered) / 1000
            if answered
            else kind.call_seconds,
        )


def fits(study: Study, options: Options) -> Iterator[Fit]:
    """For each gate whose kind can tell, without a call, which inputs it can read."""
    corpus = study.corpus
    for name, settings in study.registration["gates"].items():
        count_fitting = kind_of(name, settings).count_fitting
        if count_fitting is None:
            continue
        changes = [corpus.change(entry["id"]) for entry in corpus.entries]
        try:
            yield Fit(name, len(changes), count_fitting(settings, options, changes))
        except Unavailable as error:
            yield Fit(name, len(changes), problem=str(error))


def _call_price(
    kind: Kind, price: Settings, answers: Sequence[Answer], state_bytes: int
) -> tuple[Decimal | None, str]:
    if recorded := [answer.cost_usd for answer in answers if answer.cost_usd is not None]:
        return sum(recorded, Decimal(0)) / len(recorded), "the mean of its calls so far"
    if kind.local and not kind.paid:
        return Decimal(0), "runs locally"
    return kind.estimate(price, state_bytes)
