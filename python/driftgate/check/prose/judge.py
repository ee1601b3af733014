"""Puts prose rules to the cascade that their rule file names."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Self

from driftgate.check.prose.cache import AnswerCache
from driftgate.check.prose.cascade_table import CascadeTable, read_cascade_table
from driftgate.check.prose.courier import CheckCourier
from driftgate.check.prose.findings import findings_of, located, telling_ground, why_unjudged
from driftgate.check.prose.preview import preview_of
from driftgate.check.prose.unjudged import with_results, without_cascade
from driftgate.check.result import CheckResult, ProseResult
from driftgate.errors import InputError
from driftgate.gates.cascade.inquiry import Inquiry
from driftgate.gates.cascade.masking import mask_change
from driftgate.gates.cascade.rulings import Policy, Ruling
from driftgate.gates.cascade.settings import REVIEWER, TYPED
from driftgate.gates.cascade.stages import Stage, create_stages
from driftgate.gates.cascade.subjects import first_paths, subjects_of
from driftgate.gates.gate import Context, Options
from driftgate.gates.kinds import kind_of
from driftgate.records.schema import validate
from driftgate.rules.rule_set import RuleSet
from driftgate.trees.changed import ChangedTree

_NAME = "cascade"


class _Cascade(NamedTuple):
    table: CascadeTable
    stages: Mapping[str, Stage]
    courier: CheckCourier


class ProseJudge:
    """Serves one command. A `[cascade]` table's spend cap holds over all the changes that it judges."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        """`options` are the fields of `gates.gate.Options`, and `dry_run`."""
        self._dry_run = bool(options.get("dry_run"))
        self._options = Options(**{name: value for name, value in options.items() if name != "dry_run"})
        unknown = self._options.endpoints.keys() - {TYPED, REVIEWER}
        if unknown:
            raise InputError(f"--endpoint {min(unknown)}: expected {TYPED}=URL or {REVIEWER}=URL")
        self._cache = AnswerCache()
        self._cascades: dict[str, _Cascade] = {}
        self._calls = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cache.close()

    def judge(self, result: CheckResult, rules: RuleSet, changed: ChangedTree) -> CheckResult:
        """Adds to a result what one rule file's prose rules say of a change."""
        masked = mask_change(changed)
        if not rules.cascade:
            return without_cascade(result, rules, first_paths(rules.prose, masked))
        table, stages, courier = self._cascade(rules)
        question = {"type": "noul", "instructions": table.question}
        subjects = subjects_of(rules.prose, masked, question, Policy.of(table.settings, {}))
        inquiry = Inquiry(stages, table.settings, masked, courier)
        rulings = inquiry.decide(subjects)
        rejected = [
            (each, rulings[each.rule]) for each in subjects if rulings[each.rule].decision == "REJECT"
        ]
        rejections = located(inquiry, rejected)
        if self._dry_run:
            # Whatever the cache holds, a dry run gives no verdict.
            skipped = [ProseResult(each.rule, "skipped", "this is a dry run") for each in subjects]
            return with_results(result, rules, {}, skipped)
        findings = [each for rule in rules.prose for each in findings_of(rule, rejections.get(rule.id, ()))]
        result = result.with_findings(findings)
        self._calls += len(inquiry.calls)
        if inquiry.calls or courier.recalled:
            record = {
                "study": table.study,
                "gates": {name: stage.identity for name, stage in stages.items() if stage.identity},
                "ledger": courier.executor.ledger.summary(),
                "calls": self._calls,
                "cachedAnswers": courier.recalled,
            }
            result = result._replace(cascade=record)
        results = [_result(each.rule, rulings[each.rule], inquiry) for each in subjects]
        paths = {rule: telling_ground(each).paths[0] for rule, each in rulings.items() if not each.decision}
        return with_results(result, rules, paths, results)

    def preview(self) -> dict[str, Any]:
        """What a dry run would have sent so far."""
        cascades = self._cascades.values()
        return preview_of(
            [request for each in cascades for request in each.courier.planned],
            sum(each.courier.recalled for each in cascades),
            may_escalate=any(len(each.stages) > 1 for each in cascades),
        )

    def _cascade(self, rules: RuleSet) -> _Cascade:
        key = json.dumps(dict(rules.cascade), sort_keys=True, default=str)
        if key not in self._cascades:
            table = read_cascade_table(rules)
            validate("gate-cascade", table.settings, table.place)
            try:
                kind_of(_NAME, table.settings)
            except InputError as error:
                raise InputError(f"{rules.source}: {error}") from None
            endpoints = {f"{_NAME}.{stage}": address for stage, address in self._options.endpoints.items()}
            context = Context(replace(self._options, endpoints=endpoints), table.price)
            stages = create_stages(_NAME, table.settings, context)
            self._cascades[key] = _Cascade(
                table, stages, CheckCourier(table, stages, self._cache, dry_run=self._dry_run)
            )
        return self._cascades[key]


def _result(rule: str, ruling: Ruling, inquiry: Inquiry) -> ProseResult:
    calls = sum(any(each.rule == rule for each in request.subjects) for request, _ in inquiry.calls)
    answered = [each for each in ruling.grounds if calls or not each.failure]
    stage = answered[0].stage if answered else None
    if ruling.decision:
        return ProseResult(rule, "pass" if ruling.decision == "ACCEPT" else "fail", "", stage, calls)
    return ProseResult(rule, "unjudged", why_unjudged(ruling), stage, calls)
