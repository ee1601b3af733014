"""Makes the calls of a study that have not been started yet."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from driftgate.decisions.keys import parse_address
from driftgate.errors import InputError, Unavailable
from driftgate.gates.gate import Change, Context, Gate, Options
from driftgate.gates.kinds import create_gate, kind_of
from driftgate.runs import clock, outage
from driftgate.runs.journal import Call, CallKey
from driftgate.runs.progress import with_progress
from driftgate.runs.runner import Runner, Stopped, open_runner
from driftgate.study.folder import Study
from driftgate.study.registration.document import budget_of
from driftgate.study.results.compute import refuse_lost_calls
from driftgate.study.running.hang_stop import HANG_STOP, HangStop
from driftgate.study.running.preflight import Preflight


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
    for name in (*named, *options.endpoints):
        if name not in gates:
            raise InputError(f"This study has no gate {name!r}; it has {', '.join(gates) or 'none'}")
    if practice and not study.corpus.practice():
        raise InputError(f"{path} has no practice items (practice/*.patch)")
    with open_runner(path, budget_of(study.registration)) as runner:
        now = Study.open(path)
        if now.terms.log.head != study.terms.log.head:
            raise InputError(f"{path} was amended or published just now. Run again.")
        refuse_lost_calls(now, runner.journal)
        runs = [_GateRunner(study, runner, name, options) for name in gates if name in named or not named]
        return [run.run(is_named=bool(named), practice=practice) for run in runs]


class _GateRunner:
    def __init__(self, study: Study, runner: Runner, name: str, options: Options) -> None:
        self._study = study
        self._runner = runner
        self._name = name
        self._options = options
        self._design = study.design.gates[name]
        self._settings = study.registration["gates"][name]
        self._series = study.terms.series(name)

    def run(self, *, is_named: bool, practice: bool) -> GateRun:
        mine = (self._name, "counted", self._series)
        counted = (
            call for call in self._runner.calls if (call.key.gate, call.key.mode, call.key.series) == mine
        )
        hang_stop = HangStop(self._settings, counted)
        if reason := hang_stop.reason():
            return self._hung(reason)
        pending = self._pending()
        if not pending and not practice:
            return GateRun(self._name, "complete")
        try:
            gate, changes, preflight = self._start(is_named)
            preflight.probe()
            if practice:
                return GateRun(
                    self._name, "practised", practice=preflight.practise(self._study.corpus.practice())
                )
            if gate.paid:
                preflight.practise_until_it_works(self._study.corpus.practice())
            preflight.wait_for_the_servers_clock()
            return self._make_calls(gate, changes, pending, hang_stop, preflight)
        except Unavailable as error:
            return GateRun(self._name, "unavailable", error.reason, error.remedy)
        except Stopped as stop:
            amend = f"driftgate amend {self._study.path} --set spendCap.usd=N --reason WHY"
            return GateRun(self._name, "stopped", f"At the cap: {stop}", f"To go on, run `{amend}`.")

    def _pending(self) -> list[CallKey]:
        planned = (
            CallKey(self._name, entry["id"], run, "counted", self._series)
            for entry in self._study.corpus.entries
            for run in range(1, self._design.runs + 1)
        )
        return [key for key in planned if not self._runner.has_started(key)]

    def _start(self, is_named: bool) -> tuple[Gate, dict[str, Change], Preflight]:
        if kind_of(self._name, self._settings).must_be_named and not is_named:
            raise Unavailable(
                "It runs a program that the study names",
                f"Read gates.{self._name} in the registration, then pass --gate {self._name}.",
            )
        study, registration = self._study, self._study.registration
        price = registration.get("cost", {}).get(self._name, {})
        context = Context(self._options, price, registration["decisionRules"])
        gate = create_gate(self._name, self._design.kind, self._settings, context)
        changes = {entry["id"]: study.corpus.change(entry["id"]) for entry in study.corpus.entries}
        refused = gate.paid and not self._options.allow_spend
        try:
            identity = gate.prepare(list(changes.values()))
        except Unavailable as error:
            raise Unavailable(error.reason, error.remedy + " Then pass --allow-spend." * refused) from None
        if refused:
            raise Unavailable("Its calls cost money and send code off this machine", "Pass --allow-spend.")

        needs_date_header = self._design.dated
        not_before = clock.parse_stamp(study.terms.not_before)
        clock.wait_until(clock.next_whole_second(not_before) if needs_date_header else not_before)
        start = self._runner.start(
            self._name, identity, study.terms.current.sha256, study.terms.not_before, self._series
        )
        return gate, changes, Preflight(self._runner, gate, start, needs_date_header=needs_date_header)

    def _make_calls(
        self,
        gate: Gate,
        changes: dict[str, Change],
        pending: list[CallKey],
        hang_stop: HangStop,
        preflight: Preflight,
    ) -> GateRun:
        watch = outage.OutageWatch()
        for key in with_progress(self._name, pending, self._runner.ledger):
            self._refuse_unpriced_calls()
            if (pause := watch.reason_to_pause()) and not self._answers_a_practice_item(preflight):
                return GateRun(self._name, "paused", f"{pause}, and each is an abstention", outage.REMEDY)
            call = self._runner.call(key, partial(gate.judge, changes[key.item]), paid=gate.paid)
            watch.add(call.answer.failure)
            hang_stop.add(call)
            if reason := hang_stop.reason():
                self._runner.stop(HANG_STOP, reason)
                return self._hung(reason)
        return GateRun(self._name, "complete")

    def _refuse_unpriced_calls(self) -> None:
        """Only where a bill is certain: a server of one's own may well be free."""
        addresses = (self._settings.get("endpoint"), self._options.endpoints.get(self._name))
        if (
            self._design.kind == "systemone"
            and self._design.usd_per_million_tokens is None
            and not self._runner.ledger.knows_a_price_of(self._name)
            and any(parse_address(address).own_variable for address in addresses if address)
        ):
            raise Unavailable(
                "It has no listed price and its replies state no cost, so the cap could not hold",
                f"Amend cost.{self._name}.usdPerMillionInputTokens, or spendCap.leastCallUsd.{self._name}.",
            )

    def _answers_a_practice_item(self, preflight: Preflight) -> bool:
        practice = self._study.corpus.practice()
        try:
            preflight.practise_until_it_works(practice)
        except Unavailable:
            return False
        return bool(practice)

    def _hung(self, reason: str) -> GateRun:
        remedy = "Revisit the design. An amendment to this gate starts a new run of it."
        return GateRun(self._name, "stopped", reason, remedy)
