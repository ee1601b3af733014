"""Asks each configuration about each case, once."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from driftgate.errors import DriftgateError, InputError, Unavailable
from driftgate.gates.endpoint import describe_failure
from driftgate.gates.gate import Options
from driftgate.gates.kinds import CONCURRENCY
from driftgate.records.documents import Record
from driftgate.records.money import OUTPUT_PRICE, PRICE
from driftgate.runs.batch import Batch, Job
from driftgate.runs.journal import Call, CallKey
from driftgate.runs.outage import Paused, Service
from driftgate.runs.prices import PriceGuard
from driftgate.runs.runner import Runner, Stopped, open_runner
from driftgate.scoring.failures import is_overload
from driftgate.suite.askers import Asker, endpoint_asker
from driftgate.suite.calls import PRACTICE, RERUN_REASON, call_key, identity_of
from driftgate.suite.cases import Case
from driftgate.suite.folder import Freeze, has_endpoint, open_frozen
from driftgate.suite.layout import SETTINGS
from driftgate.suite.results import check_journal
from driftgate.trees.folder import FolderTree


@dataclass(frozen=True)
class Run:
    calls: Mapping[str, int]
    """How many were made just now, by configuration."""
    skipped: Mapping[str, str]
    """Why a configuration could not make all of its calls."""
    paused: list[str]
    """Those of them whose service failed."""


def run_suite(
    folder: Path,
    options: Options,
    *,
    only: Collection[str] = (),
    laya_runtime: str | None = None,
    rerun_reason: str | None = None,
) -> Run:
    """Makes the calls not yet started or, with a reason, makes the failed ones again as marked reruns."""
    suite, freeze = open_frozen(FolderTree(folder))
    if unknown := [name for name in (*only, *options.endpoints) if name not in suite.configurations]:
        raise InputError(
            f"{SETTINGS} has no configuration {unknown[0]}; it has {', '.join(suite.configurations)}"
        )
    if rerun_reason is not None and not rerun_reason.strip():
        raise InputError("A rerun needs a reason, such as who authorised it and why")

    errors: dict[str, DriftgateError] = {}
    with open_runner(folder, suite.budget) as runner:
        check_journal(FolderTree(folder), suite, freeze, runner.journal)
        calls_before = len(runner.calls)
        for name, settings in suite.configurations.items():
            pending = dict(_pending(runner, name, suite.cases, is_rerun=rerun_reason is not None))
            if not pending or (only and name not in only):
                continue
            if laya_runtime:
                settings = {**settings, "runtime": laya_runtime}
            try:
                asker = _asker(settings, folder, options)
                prices = _price_guard(runner, settings, asker)
                prices.before_any_call()
                _start(runner, name, asker, freeze, rerun_reason)
                service = _service(runner, name, asker, options)
                batch = Batch(runner, service, prices, asker.paid, settings.get(CONCURRENCY, 1))
                batch.run(Job(key, partial(asker.ask, case)) for key, case in pending.items())
            except (Unavailable, Stopped, InputError) as error:
                errors[name] = error
                if isinstance(error, Unavailable):
                    runner.note_waiting(name, 0, error)
        made = Counter(call.key.gate for call in runner.calls[calls_before:] if call.key.mode != "practice")
    paused = [name for name, error in errors.items() if isinstance(error, Paused)]
    return Run(made, {name: str(error) for name, error in errors.items()}, paused)


def _asker(settings: Record, folder: Path, options: Options) -> Asker:
    if has_endpoint(settings):
        return endpoint_asker(settings, options)
    from driftgate.suite.laya_asker import laya_asker, served_laya_asker

    if endpoint := options.endpoints.get(settings["id"]):
        return served_laya_asker(settings, endpoint, options)
    return laya_asker(settings, folder, options)


def _pending(
    runner: Runner, name: str, cases: Sequence[Case], *, is_rerun: bool
) -> Iterator[tuple[CallKey, Case]]:
    latest = {
        call.key.item: call for call in runner.calls if call.key.gate == name and call.key.mode != "practice"
    }
    for case in cases:
        call = latest.get(case.id)
        if call is None and not is_rerun:
            yield call_key(name, case.id, 1), case
        # An answer, however bad, is never asked for again.
        elif call and is_rerun and call.answer.failure:
            yield call_key(name, case.id, call.key.run + 1), case


def _price_guard(runner: Runner, settings: Record, asker: Asker) -> PriceGuard:
    remedy = f"Give the configuration its {PRICE} and {OUTPUT_PRICE}, and freeze again. 0 is a price."
    return PriceGuard(settings["id"], asker.pricing, settings, runner.ledger, remedy)


def _start(runner: Runner, name: str, asker: Asker, freeze: Freeze, reason: str | None) -> None:
    identity = dict(asker.identity)
    if first := next((call for call in runner.calls if call.key.gate == name), None):
        for field in ("model", "standIn"):
            if (before := identity_of(first).get(field)) != identity.get(field):
                raise Unavailable(
                    f"Its earlier calls had {field} {before}, and these would have {identity.get(field)}",
                    "One column holds one model's answers. Use the earlier options, or a copy of the suite.",
                )
    runner.start(name, identity | ({RERUN_REASON: reason} if reason else {}), freeze.sha256, freeze.frozen_at)


def _service(runner: Runner, name: str, asker: Asker, options: Options) -> Service:
    """The configuration's service. If it is paid or last failed, it has just answered the practice case."""

    def own_calls() -> list[Call]:
        return [call for call in runner.calls if call.key.gate == name]

    def practise() -> Call:
        run = sum(call.key.mode == "practice" for call in own_calls()) + 1
        key = CallKey(name, PRACTICE.id, run, "practice")
        return runner.call(key, partial(asker.ask, PRACTICE), paid=asker.paid)

    service = Service(name, practise, options.wait_seconds)
    failed = [call for call in own_calls()[-1:] if service.may_be_down(call)]
    for last in failed:
        service.wait_as_asked(last)
    if failed or asker.paid:
        call = practise()
        if is_overload(call.answer.failure):
            service.wait_out([call])
        elif service.may_be_down(call):
            raise Paused(
                f"The practice case failed ({describe_failure(call.answer)}), so no further case was used",
                "Check the key, the endpoint and the model's name, and run again.",
            )
    return service
