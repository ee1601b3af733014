"""Makes the calls of a study that have not been started yet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Literal

from driftgate.errors import InputError, Unavailable
from driftgate.gates.gate import Change, Gate, Options
from driftgate.gates.kinds import create_gate, kind_of
from driftgate.records.money import OUTPUT_PRICE, PRICE
from driftgate.runs import clock
from driftgate.runs.batch import Batch, Job
from driftgate.runs.journal import Call, CallKey, counted_calls
from driftgate.runs.outage import Paused, Service
from driftgate.runs.prices import PriceGuard
from driftgate.runs.runner import Runner, Stopped, open_runner
from driftgate.scoring.failures import may_be_the_service
from driftgate.study.folder import Study
from driftgate.study.registration.document import budget_of, context_of
from driftgate.study.results.compute import refuse_lost_calls
from driftgate.study.running.attempts import final_calls, is_made_again, last_attempts
from driftgate.study.running.hang_stop import HANG_STOP, HangStop
from driftgate.study.running.practice import practice_items
from driftgate.study.running.preflight import Preflight
from driftgate.study.running.stopping import EarlyStop, gate_order, item_order


@dataclass(frozen=True)
class GateRun:
    gate: str
    state: Literal["complete", "practised", "stopped", "paused", "unavailable"]
    reason: str = ""
    remedy: str = ""
    practice: list[Call] = field(default_factory=list)


def run_study(
    study: Study, named: Sequence[str], options: Options, *, practice: bool = False
) -> list[GateRun]:
    """Runs the named gates, or all. A gate that cannot run does not keep the others from it."""
    study.verify()
    path, gates = study.path, study.design.gates
    # A cascade's stages are reached as NAME.STAGE.
    reached = (name if name in gates else name.rpartition(".")[0] or name for name in options.endpoints)
    for name in (*named, *reached):
        if name not in gates:
            raise InputError(f"This study has no gate {name!r}; it has {', '.join(gates) or 'none'}")
    with open_runner(path, budget_of(study.registration)) as runner:
        now = Study.open(path)
        if now.terms.log.head != study.terms.log.head:
            raise InputError(f"{path} was amended or published just now. Run again.")
        refuse_lost_calls(now, runner.journal)
        return [
            _GateRunner(study, runner, name, options).run(is_named=bool(named), practice=practice)
            for name in gate_order(study.design)
            if name in named or not named
        ]


class _GateRunner:
    def __init__(self, study: Study, runner: Runner, name: str, options: Options) -> None:
        self._study = study
        self._runner = runner
        self._name = name
        self._options = options
        self._design = study.design.gates[name]
        self._settings = study.registration["gates"][name]
        self._kind = kind_of(name, self._settings)
        self._context = context_of(study.registration, name, options)
        self._series = study.terms.series(name)
        mine = (name, self._series)
        self._earlier = [
            call for call in counted_calls(runner.calls) if (call.key.gate, call.key.series) == mine
        ]
        self._hang_stop = HangStop(self._settings, final_calls(study.terms, self._earlier))
        self._early_stop = EarlyStop(study, name, runner.calls)

    def run(self, *, is_named: bool, practice: bool) -> GateRun:
        try:
            if practice and not self._hang_stop.reason():
                _, preflight, _ = self._start(is_named)
                return GateRun(self._name, "practised", practice=preflight.practise_on_each())
            if (pending := self._pending()) and not self._has_enough():
                self._make_calls(pending, *self._start(is_named))
        except Unavailable as error:
            if not practice:
                self._runner.note_waiting(self._name, self._series, error)
            state: Literal["paused", "unavailable"] = "paused" if isinstance(error, Paused) else "unavailable"
            return GateRun(self._name, state, error.reason, error.remedy)
        except Stopped as stop:
            amend = f"driftgate amend {self._study.path} --set spendCap.usd=N --reason WHY"
            return GateRun(self._name, "stopped", f"At the cap: {stop}", f"To go on, run `{amend}`.")
        if reason := self._hang_stop.reason():
            remedy = "Revisit the design. An amendment to this gate starts a new run of it."
            return GateRun(self._name, "stopped", reason, remedy)
        if self._early_stop.is_reached:
            return GateRun(
                self._name,
                "complete",
                "It met the registered stopping rule",
                "The other items are not needed.",
            )
        return GateRun(self._name, "complete")

    def _pending(self) -> list[CallKey]:
        made, pending = last_attempts(self._earlier), []
        for item in self._changes:
            for run in range(1, self._design.runs + 1):
                key = CallKey(self._name, item, run, "counted", self._series)
                if key not in made:
                    pending.append(key)
                elif is_made_again(self._study.terms, made[key]):
                    pending.append(key._replace(attempt=made[key].key.attempt + 1))
        return pending

    @cached_property
    def _changes(self) -> dict[str, Change]:
        """In the order in which the gate takes them."""
        return {item: self._study.corpus.change(item) for item in item_order(self._study)}

    def _start(self, is_named: bool) -> tuple[Gate, Preflight, PriceGuard]:
        """Checks all that needs no call, writes the `start` line, and has the gate pass its probe."""
        if self._kind.must_be_named and not is_named:
            raise Unavailable(
                "It runs a program that the study names",
                f"Read gates.{self._name} in the registration, then pass --gate {self._name}.",
            )
        gate = create_gate(self._name, self._design.kind, self._settings, self._context)
        refused = gate.paid and not self._options.allow_spend
        try:
            identity = gate.prepare(list(self._changes.values()))
        except Unavailable as error:
            raise Unavailable(error.reason, error.remedy + " Then pass --allow-spend." * refused) from None
        if refused:
            raise Unavailable("Its calls may cost money or send code off this machine", "Pass --allow-spend.")
        prices = self._price_guard(gate)
        prices.before_any_call()

        terms, dated = self._study.terms, self._design.dated
        not_before = clock.parse_stamp(terms.not_before)
        clock.wait_until(clock.next_whole_second(not_before) if dated else not_before)
        start = self._runner.start(self._name, identity, terms.current.sha256, terms.not_before, self._series)
        preflight = Preflight(self._runner, gate, start, practice_items(self._study.corpus), dated=dated)
        preflight.probe(self._options.wait_seconds)
        return gate, preflight, prices

    def _price_guard(self, gate: Gate) -> PriceGuard:
        least = f"spendCap.leastCallUsd.{self._name}, the price of one call. 0 is a price."
        listed = "" if self._kind.local else f"cost.{self._name} with {PRICE} and {OUTPUT_PRICE}, or "
        remedy = f"Amend {listed}{least}"
        pricing = gate.pricing if gate.paid else "free"
        return PriceGuard(self._name, pricing, self._context.price, self._runner.ledger, remedy)

    def _make_calls(
        self, pending: list[CallKey], gate: Gate, preflight: Preflight, prices: PriceGuard
    ) -> None:
        service = Service(self._name, preflight.practise, self._options.wait_seconds, self._suspicion(gate))
        preflight.practise_until_it_works(service)
        prices.after_an_answer()
        preflight.wait_for_the_servers_clock()
        batch = Batch(
            self._runner,
            service,
            prices,
            paid=gate.paid,
            concurrency=self._design.concurrency,
            is_made_again=partial(is_made_again, self._study.terms),
            is_enough=self._is_enough,
        )
        batch.run(self._job(gate, key) for key in pending)
        if reason := self._hang_stop.reason():
            self._runner.stop(HANG_STOP, reason)

    def _suspicion(self, gate: Gate) -> Callable[[str | None], bool]:
        """Which of the gate's failures may be a service's. A program's exit code does not say."""
        if self._kind.must_be_named:
            return lambda failure: gate.paid and failure is not None
        return may_be_the_service

    def _job(self, gate: Gate, key: CallKey) -> Job:
        change = self._changes[key.item]
        # No token is shorter than a byte.
        return Job(key, partial(gate.judge, change), self._design.cost_of(len(change.state.encode())))

    def _is_enough(self, call: Call) -> bool:
        self._hang_stop.add(call)
        self._early_stop.add(call)
        return self._has_enough()

    def _has_enough(self) -> bool:
        return self._early_stop.is_reached or self._hang_stop.reason() is not None
