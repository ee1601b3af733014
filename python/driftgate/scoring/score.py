"""Every registered figure and verdict, from a design and a per-item table."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from driftgate.scoring.baselines import best_baseline
from driftgate.scoring.costs import Costs, as_number, calls_made, latency
from driftgate.scoring.criteria import Finding, judge_criterion
from driftgate.scoring.design import BEST_BASELINE, CASCADE, Criterion, Design
from driftgate.scoring.judgements import Judged, is_primary, judge_all, paired, primary
from driftgate.scoring.metrics import Figures, gate_metrics
from driftgate.scoring.table import Item, Outcome


def score(design: Design, items: Sequence[Item], stopped: str | None = None) -> Figures:
    """`stopped` says why a run ended early. It makes the run partial, as does any call not made."""
    judged = judge_all(design, items)
    main = {name: primary(own) for name, own in judged.items()}
    labelled = sum(item.label is not None for item in items)
    labels = Counter(item.label for item in items if is_primary(item))
    figures = wider = {name: gate_metrics(name, own, design) for name, own in main.items()}
    if labelled > labels.total():
        wider = {
            name: gate_metrics(name, [each for each in own if each.item.label], design)
            for name, own in judged.items()
        }
    made = {gate: calls_made(gate, items) for gate in design.gates}
    calls = {name: _call_counts(made[name], len(items) * gate.runs) for name, gate in design.gates.items()}
    partial = _partial(calls, stopped)
    costs = Costs(design, items)
    per_1000 = {gate: costs.per_1000(gate) for gate in design.gates}
    if design.cascade:
        mean = costs.per_change(CASCADE, main[CASCADE], impute=True)
        per_1000[CASCADE] = {"usd": as_number(mean and mean * 1000)}
    return {
        "partial": partial,
        "primary": {
            "items": labels.total(),
            "red": labels["RED"],
            "green": labels["GREEN"],
            "gates": figures,
        },
        "sensitivity": {"items": labelled, "gates": wider},
        "latency": {gate: latency(own) for gate, own in made.items()},
        "costPer1000": per_1000,
        "meanCostPerChange": _mean_cost(design, main, costs),
        **_verdicts(design, main, costs, chosen_baseline(design, items), decide=not partial),
        "calls": calls,
    }


def chosen_baseline(design: Design, items: Sequence[Item]) -> str | None:
    if design.best_baseline:
        return design.best_baseline
    items = [item for item in items if is_primary(item)]
    predictions = {name: {item.id: item.baselines[name] for item in items} for name in design.baselines}
    return best_baseline(predictions, {item.id: item.label for item in items if item.label})


def resolved(criterion: Criterion, best: str | None) -> Criterion:
    """The criterion with the best baseline's own id in place of `bestBaseline`."""
    gate, other = (
        best if best and name == BEST_BASELINE else name for name in (criterion.gate, criterion.compared_with)
    )
    return replace(criterion, gate=gate, compared_with=other)


def _verdicts(design: Design, main: Judged, costs: Costs, best: str | None, *, decide: bool) -> Figures:
    def find(criterion: Criterion) -> Finding:
        each = resolved(criterion, best)
        finding = judge_criterion(each, main[each.gate], main.get(each.compared_with, ()), costs, design.z)
        return finding if decide else Finding(None, finding.figures)

    validity, unfit = None, None
    if design.validity:
        state, figures = find(design.validity)
        gate = resolved(design.validity, best).gate
        validity = {"gate": gate, "valid": state and state != "refuted", **figures}
        unfit = gate if state == "refuted" else None

    def entry(criterion: Criterion) -> Figures:
        state, figures = find(criterion)
        if (
            state
            and criterion.kind == "paired-difference"
            and resolved(criterion, best).compared_with == unfit
        ):
            state = "uninformative"
        return {
            "id": criterion.id,
            "kind": criterion.kind,
            "state": state and design.states[state],
            **figures,
        }

    criteria = [entry(each) for each in design.criteria]
    states = [each["state"] for each in criteria]
    refuted = design.states["refuted"] in states
    return {
        "criteria": criteria,
        "layaCriteria": [
            {key: value for key, value in entry(each).items() if key != "kind"}
            for each in design.reported_criteria
        ],
        "claim": {"refuted": refuted if refuted or (states and None not in states) else None},
        "bestBaseline": best,
        "baselineValidity": validity,
    }


def _mean_cost(design: Design, main: Judged, costs: Costs) -> Figures | None:
    if not (cascade := design.cascade):
        return None
    alone = [slow for _, slow in paired(main[CASCADE], main[cascade.escalate_to])]
    return {
        "cascade": as_number(costs.per_change(CASCADE, main[CASCADE], impute=True)),
        "reviewerAlone": as_number(costs.per_change(cascade.escalate_to, alone, impute=False)),
        "imputedJevAt": as_number(costs.largest[cascade.fast_gate]),
        "imputedReviewerAt": as_number(costs.largest[cascade.escalate_to]),
    }


def _call_counts(made: Sequence[Outcome], planned: int) -> Figures:
    return {
        "planned": planned,
        "made": len(made),
        "failures": dict(sorted(Counter(call.failure for call in made if call.failure).items())),
        "blind": sum(call.saw_change is False and not call.failure for call in made),
        "conflicting": sum(call.conflicting for call in made),
    }


def _partial(calls: Mapping[str, Figures], stopped: str | None) -> Figures | None:
    unfinished = {gate: counts for gate, counts in calls.items() if counts["made"] < counts["planned"]}
    reasons = [stopped] if stopped else []
    reasons += [
        f"{gate} made {counts['made']} of {counts['planned']} calls"
        for gate, counts in unfinished.items()
        if counts["made"]
    ]
    if idle := [gate for gate, counts in unfinished.items() if not counts["made"]]:
        reasons.append(f"not run: {', '.join(idle)}")
    return {"reason": "; ".join(reasons)} if reasons else None
