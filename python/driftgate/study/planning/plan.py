"""What a study can show at its size, and what it is likely to cost. It makes no call or download."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from math import ceil
from pathlib import Path

from driftgate.errors import InputError
from driftgate.gates.gate import Options
from driftgate.runs.journal import calls_in
from driftgate.runs.ledger import Ledger
from driftgate.scoring.baselines import best_baseline, resolved
from driftgate.scoring.design import Criterion, Design
from driftgate.scoring.metrics import RATES
from driftgate.scoring.power import Trial
from driftgate.scoring.table import MEANT_LABEL, Label
from driftgate.study.derived.baselines import run_baseline
from driftgate.study.derived.inputs import states
from driftgate.study.derived.labels import primary_labels
from driftgate.study.folder import Study
from driftgate.study.layout import BASELINES
from driftgate.study.planning.costs import Expense, Fit, expenses, fits
from driftgate.study.registration.document import budget_of


@dataclass(frozen=True)
class Assumptions:
    rate: float = 0.03
    """The true error rate of each gate under test."""
    compared_rate: float = 0.1
    """That of a gate it is compared with. A baseline's own rate is known, and used instead."""
    power: float = 0.8
    call_usd: Mapping[str, Decimal] = field(default_factory=dict)


@dataclass(frozen=True)
class Outlook:
    """One criterion on a rate. Counts are of the items that the rate is taken over."""

    trial: Trial
    items: int
    most_errors: int
    """The most with which it still passes; -1 if it cannot pass at this size."""
    other_errors_needed: int | None
    """The fewest by an untried gate that it is compared with, for it to pass at this size."""
    power: float
    fewest_items: int | None
    items_needed: int | None
    study_size: int | None
    """The items of both labels that would hold `items_needed`, in this study's proportions."""

    @property
    def can_pass(self) -> bool:
        return self.most_errors >= 0 or self.other_errors_needed is not None


@dataclass(frozen=True)
class Plan:
    design: Design
    assumptions: Assumptions
    labels: Mapping[Label, int]
    outlooks: list[Outlook]
    expenses: list[Expense]
    spent_usd: Decimal
    cap_usd: Decimal
    fits: list[Fit]

    @property
    def expected_usd(self) -> Decimal:
        """What is spent, and what the remaining calls of known price will add."""
        return sum((each.usd for each in self.expenses if each.usd), self.spent_usd)


def make_plan(study: Study, assumptions: Assumptions | None = None, weights: Path | None = None) -> Plan:
    """The plan of a draft, or of what remains of a registered study."""
    assumptions, design = assumptions or Assumptions(), study.design
    if strangers := assumptions.call_usd.keys() - design.gates.keys():
        raise InputError(f"--cost: expected one of {', '.join(design.gates)}, found {min(strangers)!r}")
    if study.is_registered:
        study.verify()
    labels = _labels(study)
    predictions = _predictions(study)
    best = design.best_baseline if study.is_registered else best_baseline(predictions, labels)
    criteria = [resolved(each, best) for each in design.criteria if each.kind != "point-ratio"]
    inputs, calls = states(study.corpus), calls_in(study.journal)
    ledger = Ledger(budget_of(study.registration), calls)
    return Plan(
        design=design,
        assumptions=assumptions,
        labels=Counter(labels.values()),
        outlooks=[_outlook(each, design.z, assumptions, labels, predictions) for each in criteria],
        expenses=list(expenses(study, inputs, calls, assumptions.call_usd)),
        spent_usd=ledger.total_usd,
        cap_usd=ledger.budget.cap_usd,
        fits=list(fits(study, Options(laya_weights=weights))),
    )


def _labels(study: Study) -> dict[str, Label]:
    """The primary population. In a draft, labels may be stale, so each change is taken as it was meant."""
    if study.is_registered:
        return primary_labels(study.labels)
    return {
        each["id"]: MEANT_LABEL[each["intent"]] for each in study.corpus.entries if "excluded" not in each
    }


def _predictions(study: Study) -> dict[str, dict[str, Label]]:
    if study.is_registered:
        stored = study.tree.record("baselines", BASELINES)["baselines"]
        return {name: stored[name]["predictions"] for name in study.design.baselines}
    return {each["id"]: run_baseline(each, study.corpus) for each in study.registration.get("baselines", [])}


def _outlook(
    criterion: Criterion,
    z: float,
    assumptions: Assumptions,
    labels: Mapping[str, Label],
    predictions: Mapping[str, Mapping[str, Label]],
) -> Outlook:
    counted_label = RATES[criterion.metric].label
    items = [item for item, label in labels.items() if counted_label in (None, label)]

    def rate_of(name: str, assumed: float) -> float:
        if name not in predictions or not items:
            return assumed
        # Rates over both labels count abstentions or escalations, and a baseline has neither.
        return (
            sum(predictions[name][item] != counted_label for item in items) / len(items)
            if counted_label
            else 0
        )

    other = rate_of(criterion.compared_with, assumptions.compared_rate) if criterion.compared_with else 0
    trial = Trial(criterion, z, rate_of(criterion.gate, assumptions.rate), other)
    n, needed = len(items), trial.items_needed(assumptions.power)
    untried = criterion.compared_with and criterion.compared_with not in predictions
    return Outlook(
        trial=trial,
        items=n,
        most_errors=trial.most_errors(n, round(n * other)),
        other_errors_needed=trial.fewest_other_errors(n) if untried else None,
        power=trial.power(n),
        fewest_items=trial.fewest_items(),
        items_needed=needed,
        study_size=ceil(needed * len(labels) / n) if needed and n else None,
    )
