"""A study's plan, for the terminal and as JSON."""

from collections.abc import Iterator
from dataclasses import asdict

from driftgate.records.documents import Record
from driftgate.report.blocks import Block, Bullets, Heading, Paragraph, Table
from driftgate.report.study.wording import limit, short_percent
from driftgate.report.terminal import print_blocks
from driftgate.report.text import counted, money, percent
from driftgate.runs.clock import spell_duration
from driftgate.scoring.costs import as_number
from driftgate.scoring.design import Design
from driftgate.scoring.metrics import RATES
from driftgate.scoring.power import MOST_ITEMS
from driftgate.study.planning.costs import Expense
from driftgate.study.planning.plan import Outlook, Plan


def print_plan(plan: Plan) -> None:
    print_blocks([*_criteria(plan), *_costs(plan), *_fits(plan)])


def plan_json(plan: Plan) -> Record:
    outlooks = {each.trial.criterion.id: _outlook_json(each) for each in plan.outlooks}
    return {
        "red": plan.labels["RED"],
        "green": plan.labels["GREEN"],
        "power": plan.assumptions.power,
        "criteria": [
            {"id": each.id, "kind": each.kind, **outlooks.get(each.id, {"canBeEstablished": True})}
            for each in plan.design.criteria
        ],
        "cost": {
            "gates": {
                each.gate: {
                    "calls": each.calls,
                    "usd": as_number(each.usd),
                    "basis": each.basis,
                    "concurrency": each.concurrency,
                    "seconds": each.seconds,
                }
                for each in plan.expenses
            },
            "spentUsd": as_number(plan.spent_usd),
            "expectedUsd": as_number(plan.expected_usd),
            "capUsd": as_number(plan.cap_usd),
            "withinCap": _is_within_cap(plan),
        },
        "layaFit": list(map(asdict, plan.fits)),
    }


def _outlook_json(outlook: Outlook) -> Record:
    trial = outlook.trial
    return {
        "n": outlook.items,
        "canBeEstablished": outlook.can_pass,
        "comparedErrorsNeeded": outlook.other_errors_needed,
        "mostErrors": outlook.most_errors if outlook.most_errors >= 0 else None,
        "fewestItems": outlook.fewest_items,
        "rate": trial.rate,
        "comparedRate": trial.other_rate if trial.criterion.compared_with else None,
        "powerAtN": outlook.power,
        "itemsNeeded": outlook.items_needed,
        "studySizeNeeded": outlook.study_size,
    }


def _is_within_cap(plan: Plan) -> bool | None:
    if plan.expected_usd > plan.cap_usd:
        return False
    return None if any(each.calls and each.usd is None for each in plan.expenses) else True


def _criteria(plan: Plan) -> Iterator[Block]:
    size = f"{plan.labels['RED']:,} RED and {plan.labels['GREEN']:,} GREEN items"
    power = short_percent(plan.assumptions.power)
    if beyond := sum(not each.can_pass for each in plan.outlooks):
        total = counted(len(plan.design.criteria), "criterion", "criteria")
        yield Paragraph(
            f"With {size}, {beyond} of {total} cannot be established, even without an error.", "warn"
        )
    elif weak := [each.trial.criterion.id for each in plan.outlooks if each.power < plan.assumptions.power]:
        yield Paragraph(
            f"{size} can establish every criterion, but at the rates below the chance of that is under "
            f"{power} for {', '.join(weak)}.",
            "warn",
        )
    else:
        yield Paragraph(f"{size} are enough for every criterion.", "good")
    header = ["Criterion", "Limit", "At this N", "True rate", "Power", f"N for {power} power"]
    outlooks = {each.trial.criterion.id: each for each in plan.outlooks}
    yield Table(
        header,
        [
            _row(outlooks[each.id], plan.design)
            if each.id in outlooks
            else [
                each.id,
                limit(each),
                Paragraph("can be established: it has no interval", "good"),
                "",
                "",
                "",
            ]
            for each in plan.design.criteria
        ],
    )
    if plan.outlooks:
        yield Paragraph(
            "A baseline's rate is measured. The others are assumed: set them with "
            "`driftgate plan --rate R --compared-rate R --power P`.",
            "muted",
        )


def _row(outlook: Outlook, design: Design) -> list[str | Paragraph]:
    trial, criterion = outlook.trial, outlook.trial.criterion
    label = RATES[criterion.metric].label or "items"
    known = round(trial.rate * outlook.items) if criterion.gate in design.baselines else 0
    if 0 <= outlook.most_errors < known:
        now = Paragraph(
            f"allows {counted(outlook.most_errors, 'error')}, but {criterion.gate} makes {known:,}", "bad"
        )
    elif outlook.most_errors >= 0:
        allowed = f"at most {counted(outlook.most_errors, 'error')}" if outlook.most_errors else "no error"
        now = Paragraph(f"can be established, with {allowed} in {outlook.items:,}", "good")
    elif outlook.other_errors_needed:
        errors = counted(outlook.other_errors_needed, "error")
        now = Paragraph(f"can be established if {criterion.compared_with} makes {errors} or more", "warn")
    elif outlook.fewest_items:
        now = Paragraph(f"cannot be established below {outlook.fewest_items:,} {label}", "warn")
    elif criterion.compared_with and not trial.other_rate:
        now = Paragraph(f"cannot be established: {criterion.compared_with} makes no such error", "warn")
    else:
        now = Paragraph("cannot be established", "warn")
    rates = [trial.rate, *([trial.other_rate] if criterion.compared_with else [])]
    if outlook.items_needed:
        needed = f"{outlook.items_needed:,} {label}"
        needed += f" ({outlook.study_size:,} in all)" if outlook.study_size and label != "items" else ""
    else:
        needed = "none at this rate" if trial.is_hopeless else f"over {MOST_ITEMS:,}"
    assumed = " against ".join(map(percent, rates))
    return [criterion.id, limit(criterion), now, assumed, f"{outlook.power:.0%}", needed]


def _costs(plan: Plan) -> Iterator[Block]:
    yield Heading("Expected cost and time")
    if not plan.expenses:
        yield Paragraph("Nothing: this study makes no calls.")
        return
    rows = [
        [each.gate, f"{each.calls:,}", money(each.usd), _time(each), each.basis] for each in plan.expenses
    ]
    yield Table(["Gate", "Calls left", "Cost", "Time", "Basis"], rows, (1, 2, 3))
    if plan.design.sequential:
        yield Paragraph(
            "These are the most: in a sequential design, a gate stops once its criteria are decided."
        )
    expected, spent, cap = map(money, (plan.expected_usd, plan.spent_usd, plan.cap_usd))
    total = f"{expected}, with the {spent} already spent or reserved,"
    match _is_within_cap(plan):
        case True:
            yield Paragraph(f"About {total} is within the cap of {cap}.")
        case False:
            yield Paragraph(
                f"About {total} is over the cap of {cap}. The run would stop early and decide nothing.", "bad"
            )
        case None:
            yield Paragraph(f"At least {total} against a cap of {cap}. Some prices are unknown.", "warn")


def _time(expense: Expense) -> str:
    if expense.seconds is None:
        return "unknown"
    at_once = f", {expense.concurrency} at once" if expense.concurrency > 1 and expense.calls else ""
    return spell_duration(expense.seconds) + at_once


def _fits(plan: Plan) -> Iterator[Block]:
    lines = [
        f"{each.gate}: not counted. {each.problem}"
        if each.fitting is None
        else f"{each.gate}: {each.fitting:,} of {counted(each.inputs, 'input')} fit."
        + (" The rest would be refused, and count against it." if each.fitting < each.inputs else "")
        for each in plan.fits
    ]
    if lines:
        yield from (Heading("Inputs that fit Laya"), Bullets(lines))
