"""Asks the cascade about each prose rule whose files changed, one rule at a time, under one spend cap."""

from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from textwrap import shorten
from typing import Any

from driftgate.check.cascade_table import PRICE, CascadeTable
from driftgate.check.outcome import Outcome, Problem, ProseResult
from driftgate.errors import InputError
from driftgate.gates.cascade.gate import REVIEWER, TYPED, Cascade, Ruling
from driftgate.gates.gate import INTERRUPTED, Context, Options
from driftgate.records.money import dollars
from driftgate.records.schema import validate
from driftgate.records.secrets import mask_secrets
from driftgate.rules.finding import Finding
from driftgate.rules.kinds.prose import ProseRule
from driftgate.rules.rule_set import RuleSet
from driftgate.runs.ledger import Budget, Ledger
from driftgate.trees.changed import ChangedTree

_NAME = "cascade"
# Dollars for a million tokens. It reserves spend for a typed gate whose price the table does not give.
_ASSUMED_PRICE = 0.3
_MAX_REASONING = 600
_MAX_NAMED_FILES = 5
_FAILURES = {
    "conflicting-verdicts": "the reviewer gave both verdicts",
    "change-not-read": "the reviewer approved without reading the whole diff",
    "no-verdict": "the reviewer gave no verdict",
    "no-majority": "the reviewer's runs gave no majority",
    "over-budget": "the review was ended at the spend cap",
    "spend-cap": "the next call would pass the spend cap",
}


class _Cap(Ledger):
    def left_usd(self) -> Decimal:
        return self.budget.cap_usd - self.total_usd


def judge_prose(
    parts: Mapping[ProseRule, ChangedTree],
    table: CascadeTable | None,
    gate_options: Mapping[str, Any],
    outcome: Outcome,
) -> Outcome:
    if table is None:
        reason = "the rule file has no [cascade] table. Add one, or skip prose rules with --exact-only."
        return _with_results(outcome, [ProseResult(rule.id, "unjudged", reason) for rule in parts])
    cascade = _cascade(table, Options(**gate_options))
    price = dollars(table.price.get(PRICE, _ASSUMED_PRICE))
    least = {TYPED: price * cascade.max_state_bytes / 1_000_000, REVIEWER: dollars(table.review_usd)}
    ledger = _Cap(Budget(dollars(table.max_spend_usd), least_call_usd=least))
    question = {"type": "noul", "instructions": table.question}
    results, violations = [], []
    for rule, changed in parts.items():
        rules_text = RuleSet(source="", rules=(), prose=(rule,)).describe()
        ruling = cascade.decide(rules_text, question, changed, meter=ledger)
        if ruling.failure == INTERRUPTED:
            raise KeyboardInterrupt
        results.append(_result(rule, ruling))
        if ruling.decision == "REJECT":
            violations.append(_violation(rule, ruling))
    record = {"study": table.study, "gates": cascade.identities, "ledger": ledger.summary()}
    called = any(result.calls for result in results)
    return _with_results(outcome._replace(violations=violations, cascade=record if called else None), results)


def _cascade(table: CascadeTable, options: Options) -> Cascade:
    validate("gate-cascade", table.settings, table.place)
    if unknown := options.endpoints.keys() - {TYPED, REVIEWER}:
        raise InputError(f"--endpoint {min(unknown)}: expected {TYPED}=URL or {REVIEWER}=URL")
    endpoints = {f"{_NAME}.{stage}": address for stage, address in options.endpoints.items()}
    return Cascade(_NAME, table.settings, Context(replace(options, endpoints=endpoints), table.price))


def _with_results(outcome: Outcome, results: list[ProseResult]) -> Outcome:
    problems = [
        Problem(f'the prose rule "{result.rule}" applies, and nothing judged it: {result.reason}')
        for result in results
        if result.status == "unjudged"
    ]
    return outcome._replace(prose=results, problems=problems)


def _result(rule: ProseRule, ruling: Ruling) -> ProseResult:
    stage, calls = ruling.calls[-1][0] if ruling.calls else None, len(ruling.calls)
    if ruling.decision:
        return ProseResult(rule.id, "pass" if ruling.decision == "ACCEPT" else "fail", "", stage, calls)
    failure = _FAILURES.get(ruling.failure or "") or (
        "" if ruling.remedy else f"the reviewer failed ({ruling.failure})"
    )
    reason = f"{failure}. {ruling.remedy}".strip(". ") + "."
    return ProseResult(rule.id, "unjudged", reason, stage, calls)


def _violation(rule: ProseRule, ruling: Ruling) -> Finding:
    first, *others = ruling.paths
    answer = ruling.calls[-1][1]
    where = "this change"
    if others:
        more = len(others) - _MAX_NAMED_FILES
        where += (
            f" (here or in {', '.join(others[:_MAX_NAMED_FILES])}{f' or {more} more' if more > 0 else ''})"
        )
    if ruling.stage == TYPED:
        message = f"the typed gate rejects {where}, with p = {answer.p}. {rule.describe()}"
    else:
        reasoning = shorten(mask_secrets(str(answer.evidence.get("result", ""))), _MAX_REASONING)
        message = f"the reviewer rejects {where}. {rule.describe()} The reviewer wrote: {reasoning}"
    return Finding(rule.id, first, ruling.line, message, severity=rule.severity)
