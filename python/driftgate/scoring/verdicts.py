"""The state of every criterion, and the claim's verdict."""

from collections.abc import Sequence

from driftgate.scoring.baselines import chosen_baseline, resolved
from driftgate.scoring.costs import Costs
from driftgate.scoring.criteria import Finding, judge_criterion
from driftgate.scoring.design import Criterion, Design
from driftgate.scoring.judgements import answered_rightly, judge_all, primary
from driftgate.scoring.metrics import Figures
from driftgate.scoring.sequential import Stopping
from driftgate.scoring.table import Item


def verdicts(design: Design, items: Sequence[Item], stops: dict[str, int], *, decide: bool) -> Figures:
    """`stops` are a sequential design's. Unless `decide`, there are figures but no states."""
    best = chosen_baseline(design, items)
    found = _findings(design, items, stops, best)
    if not decide:
        found = {each: Finding(None, finding.figures) for each, finding in found.items()}
    unfailed = answered_rightly(items, lambda _: True) if decide else None
    mended = _findings(design, unfailed, stops, best) if unfailed else found

    def entry(criterion: Criterion) -> Figures:
        state, figures = found[criterion]
        otherwise = mended[criterion].state
        tipped = (
            {"withoutFailures": otherwise and design.states[otherwise]}
            if state and otherwise != state
            else {}
        )
        return {
            "id": criterion.id,
            "kind": criterion.kind,
            "state": state and design.states[state],
            **figures,
            **tipped,
        }

    validity = None
    if design.validity:
        state, figures = found[design.validity]
        validity = {
            "gate": resolved(design.validity, best).gate,
            "valid": state and state != "refuted",
            **figures,
        }
    states = [found[each].state for each in design.criteria]
    refuted = "refuted" in states
    return {
        "criteria": [entry(each) for each in design.criteria],
        "layaCriteria": [
            {key: value for key, value in entry(each).items() if key != "kind"}
            for each in design.reported_criteria
        ],
        "claim": {"refuted": refuted if refuted or (states and None not in states) else None},
        "bestBaseline": best,
        "baselineValidity": validity,
    }


def _findings(
    design: Design, items: Sequence[Item], stops: dict[str, int], best: str | None
) -> dict[Criterion, Finding]:
    main = {name: primary(own) for name, own in judge_all(design, items).items()}
    costs, stopping = Costs(design, items), Stopping(design, items, stops)

    def find(criterion: Criterion) -> Finding:
        each = resolved(criterion, best)
        finding = judge_criterion(each, main[each.gate], main.get(each.compared_with, ()), costs, design.z)
        return stopping.adjusted(each, finding)

    found = {
        each: find(each) for each in (*design.criteria, *design.reported_criteria, design.validity) if each
    }
    if design.validity and found[design.validity].state == "refuted":
        unfit = resolved(design.validity, best).gate
        for each, (state, figures) in found.items():
            if state and each.kind == "paired-difference" and resolved(each, best).compared_with == unfit:
                found[each] = Finding("uninformative", figures)
    return found
