"""Puts prose rules to the cascade that their rule file names."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

from driftgate.check.prose.cache import AnswerCache
from driftgate.check.prose.cascade_table import CascadeTable, read_cascade_table
from driftgate.check.prose.courier import CheckCourier
from driftgate.check.prose.findings import findings_of, located, telling_ground, why_unjudged
from driftgate.check.prose.preview import preview_of
from driftgate.check.result import CheckResult, Problem, ProseResult
from driftgate.errors import InputError
from driftgate.gates.cascade.inquiry import Inquiry
from driftgate.gates.cascade.masking import mask_change
from driftgate.gates.cascade.rulings import Policy, Ruling
from driftgate.gates.cascade.settings import DEFAULT_QUESTION, REVIEWER, TYPED
from driftgate.gates.cascade.stages import Stage, create_stages
from driftgate.gates.cascade.subjects import subjects_of
from driftgate.gates.gate import Context, Options
from driftgate.gates.kinds import kind_of
from driftgate.records.schema import validate
from driftgate.rules.finding import UNVERIFIED, Finding
from driftgate.rules.rule_set import RuleSet
from driftgate.trees.changed import ChangedTree

_NAME = "cascade"
_NO_TABLE = "the rule file has no [cascade] table. Add one, or skip prose rules with --exact-only."
_MOST_WARNED_SINGLY = 3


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
            subjects = subjects_of(rules.prose, masked, {"instructions": DEFAULT_QUESTION}, Policy())
            unjudged = [ProseResult(each.rule, "unjudged", _NO_TABLE) for each in subjects]
            return _with_results(
                result, rules, {each.rule: each.files[0].path for each in subjects}, unjudged
            )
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
            return _with_results(result, rules, {}, skipped)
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
        return _with_results(result, rules, paths, results)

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


def _with_results(
    result: CheckResult, rules: RuleSet, paths: Mapping[str, str], results: Sequence[ProseResult]
) -> CheckResult:
    """A rule that nothing judged is an error if it may block, and otherwise a warning at its path."""
    levels = {rule.id: rule.level for rule in rules.prose}
    errors, by_reason = [], dict[str, list[str]]()
    for each in results:
        if each.status == "unjudged" and levels[each.rule] == "warn":
            by_reason.setdefault(each.reason, []).append(each.rule)
        elif each.status == "unjudged":
            errors.append(
                Problem(f'the prose rule "{each.rule}" applies, and nothing judged it: {each.reason}')
            )
    warnings = []
    for reason, names in by_reason.items():
        # A rule file made from AGENTS.md may hold a hundred, and all lack the same judge.
        is_many = len(names) > _MOST_WARNED_SINGLY
        which = f"this and {len(names) - 1} more prose rules apply, and nothing judged them"
        message = f"{which if is_many else 'this prose rule applies, and nothing judged it'}: {reason}"
        warnings += [
            Finding(name, paths[name], 1, message, UNVERIFIED) for name in names[: 1 if is_many else None]
        ]
    return result.with_findings(warnings)._replace(
        errors=[*result.errors, *errors], prose=[*result.prose, *results]
    )
