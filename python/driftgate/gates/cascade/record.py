"""What a study keeps of a cascade's work on one change, and the audit of it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

from driftgate.decisions.formats import FORMATS
from driftgate.errors import InputError
from driftgate.gates.cascade.inquiry import TOO_LONG, Inquiry, Request
from driftgate.gates.cascade.parts import narrowed, paths_of
from driftgate.gates.cascade.rulings import Policy, Reading, Ruling, readings_of, rule_on
from driftgate.gates.cascade.settings import RULES, stage_settings
from driftgate.gates.cascade.stages import stage_context
from driftgate.gates.gate import INTERRUPTED, Answer, Change, Context, Gate, Settings
from driftgate.gates.kinds import kind_of
from driftgate.gates.typed import reread
from driftgate.records.documents import Record
from driftgate.records.money import spell
from driftgate.scoring.failures import may_be_the_service
from driftgate.scoring.table import Decision
from driftgate.trees.changed import ChangedTree, stored_bytes
from driftgate.trees.diff_reader import parse_diff
from driftgate.trees.patch import apply_patch

# The fields of a stage's Answer, by their names in the record.
_KEPT = {
    "p": "p",
    "decision": "decision",
    "failure": "failure",
    "tokens": "tokens",
    "outputTokens": "output_tokens",
    "sawChange": "saw_change",
    "conflicting": "conflicting",
    "probabilities": "probabilities",
    "evidence": "evidence",
}
_OF_A_READING = ("rule", "stage", "paths", "p", "decision", "failure")


def answer_of(inquiry: Inquiry, rulings: Mapping[str, Ruling], *, is_plain: bool) -> Answer:
    """One answer for all the calls. `is_plain` says that the change had nothing to mask."""
    answers = [answer for _, answer in inquiry.calls]
    gates = [request.stage.gate for request, _ in inquiry.calls]
    paid = [
        answer
        for gate, answer in zip(gates, answers, strict=True)
        if answer.cost_usd is not None or _bills(gate)
    ]
    decision, failure = _overall(rulings.values())
    return Answer(
        decision=decision,
        failure=failure,
        cost_usd=_total(paid),
        tokens=sum(answer.tokens or 0 for answer in answers) or None,
        output_tokens=sum(answer.output_tokens or 0 for answer in answers) or None,
        server_date=next(filter(None, (answer.server_date for answer in answers)), None),
        retry_after=max((answer.retry_after or 0 for answer in answers), default=0) or None,
        conflicting=any(answer.conflicting for answer in answers),
        evidence={
            "stage": inquiry.calls[-1][0].stage.name if inquiry.calls else None,
            "masked": not is_plain,
            "calls": [_call_record(*call) for call in inquiry.calls],
            "readings": [
                {name: getattr(each, name) for name in _OF_A_READING} | {"paths": list(each.paths)}
                for each in inquiry.readings
            ],
        },
    )


def kept_readings(answer: Answer) -> list[Reading]:
    """The readings in a journal's answer."""
    return [
        Reading(**{name: each[name] for name in _OF_A_READING} | {"paths": tuple(each["paths"])})
        for each in answer.evidence.get("readings", ())
    ]


def policies_of(settings: Settings, decision_rules: Mapping[str, Any]) -> dict[str, Policy]:
    """Each registered rule's policy, by its id."""
    policy = Policy.of(settings, decision_rules)
    return {rule["id"]: policy.with_threshold(rule.get("threshold")) for rule in settings[RULES]}


def flaw(settings: Settings, context: Context, change: Change, answer: Answer) -> str | None:
    """Holds each call to its reply and to the item, the readings to the calls, and the answer to those."""
    if answer.failure == INTERRUPTED:
        return None
    try:
        return _flaw(settings, context, change, answer)
    except (InputError, KeyError, TypeError, ValueError, AttributeError, ArithmeticError):
        return "the record of its calls is incomplete"


def _flaw(settings: Settings, context: Context, change: Change, answer: Answer) -> str | None:
    given: list[Reading] = []
    answers = []
    for call in answer.evidence["calls"]:
        cost = None if call["costUsd"] is None else Decimal(call["costUsd"])
        kept = Answer(**{field: call[name] for name, field in _KEPT.items()}, cost_usd=cost)
        problem = _call_flaw(settings, context, change, call, kept, is_masked=answer.evidence["masked"])
        if problem:
            return problem
        answers.append(kept)
        given += readings_of(
            call["stage"], call["rules"], tuple(call["paths"]), kept, as_questions="questions" in call
        )
    readings = kept_readings(answer)
    answered = [Counter(each for each in side if not each.failure) for side in (given, readings)]
    failed = Counter(each for each in given if each.failure and each.failure not in TOO_LONG)
    if answered[0] != answered[1] or failed - Counter(readings):
        return "the readings are not those that its calls gave"
    policies = policies_of(settings, context.decision_rules)
    rulings = [rule_on((each for each in readings if each.rule == rule), policies[rule]) for rule in policies]
    known_cost = sum((each.cost_usd or 0 for each in answers), Decimal(0))
    if _overall(rulings) != (answer.decision, answer.failure) or answer.cost_usd not in (None, known_cost):
        return "its calls do not give the recorded answer and cost"
    return None


def _call_flaw(
    settings: Settings, context: Context, change: Change, call: Record, kept: Answer, *, is_masked: bool
) -> str | None:
    stage, context = stage_settings(settings)[call["stage"]], stage_context(call["stage"], settings, context)
    changed = apply_patch(change.base, change.diff.encode(), "the change")
    if not is_masked and not _is_from(call, changed):
        return "a request that was kept is not this item's"
    if "questions" in call:
        again = reread(stage, context, call["diff"], call["questions"], kept)
        request = FORMATS[stage["kind"]](stage).request(call["diff"], call["questions"])
        fields = ("probabilities", "failure", "cost_usd")
        is_same = all(getattr(again, name) == getattr(kept, name) for name in fields)
        return None if is_same and kept.evidence["request"] == request else "a reply does not give its answer"
    kind = kind_of(call["stage"], stage)
    # What a reviewer saw of masked files cannot be built again, since masking improves with each release.
    if kind.flaw is None or (is_masked and not kind.typed):
        return None
    base = change.base
    if not kind.typed:
        base = narrowed(changed, tuple(parse_diff(call["diff"].encode()))).base
    return kind.flaw(
        stage, context, replace(change, rules_text=call["rulesText"], diff=call["diff"], base=base), kept
    )


def _is_from(call: Record, changed: ChangedTree) -> bool:
    """Whether the call's files are the item's, and hold each line that its diff adds."""
    if not set(call["paths"]) <= {each.path for each in changed.changes}:
        return False
    written = (stored_bytes(changed, path) for path in call["paths"] if path in changed.paths())
    lines = set(b"\n".join(written).decode(errors="backslashreplace").split("\n"))
    added = (line[1:] for line in call["diff"].split("\n") if line.startswith("+") and line[:4] != "+++ ")
    return lines.issuperset(added)


def _overall(rulings: Iterable[Ruling]) -> tuple[Decision | None, str | None]:
    rulings = list(rulings)
    if any(each.decision == "REJECT" for each in rulings):
        return "REJECT", None
    failures = sorted(each.failure for each in rulings if each.failure)
    failure = next(filter(may_be_the_service, failures), None) or next(iter(failures), None)
    return None if failure else "ACCEPT", failure


def _bills(gate: Gate) -> bool:
    return gate.paid and gate.pricing != "free"


def _total(answers: Iterable[Answer]) -> Decimal | None:
    costs = [answer.cost_usd for answer in answers]
    return None if None in costs else sum(filter(None, costs), Decimal(0))


def _call_record(request: Request, answer: Answer) -> Record:
    asked = (
        {"questions": request.questions} if request.questions else {"rulesText": request.change.rules_text}
    )
    return {
        "stage": request.stage.name,
        "rules": [each.rule for each in request.subjects],
        "paths": list(paths_of(request.part)),
        "diff": request.change.diff,
        **asked,
        **{name: getattr(answer, field) for name, field in _KEPT.items()},
        "costUsd": None if answer.cost_usd is None else spell(answer.cost_usd),
    }
