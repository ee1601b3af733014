"""Every registered figure and verdict, from a design and a per-item table."""

from collections import Counter
from collections.abc import Mapping, Sequence

from driftgate.scoring.costs import Costs, as_number, calls_made, latency
from driftgate.scoring.design import CASCADE, Design
from driftgate.scoring.judgements import Judged, is_primary, judge_all, paired, primary
from driftgate.scoring.metrics import Figures, gate_metrics
from driftgate.scoring.sequential import Stopping
from driftgate.scoring.table import Item, Outcome
from driftgate.scoring.verdicts import verdicts


def score(design: Design, items: Sequence[Item], stopped: str | None = None) -> Figures:
    """`stopped` says why a run was cut short. It makes the run partial, as does any needed call not made."""
    stopping = Stopping(design, items)
    all_calls = {gate: len(calls_made(gate, items)) for gate in design.gates}
    items = stopping.counted_items()
    judged = judge_all(design, items)
    main = {name: primary(own) for name, own in judged.items()}
    labelled = sum(item.label is not None for item in items)
    labels = Counter(item.label for item in items if is_primary(item))
    figures = wider = {
        name: gate_metrics(name, own, design, list(filter(is_primary, stopping.spared(name))))
        for name, own in main.items()
    }
    if labelled > labels.total():
        wider = {
            name: gate_metrics(
                name,
                [each for each in own if each.item.label],
                design,
                [item for item in stopping.spared(name) if item.label],
            )
            for name, own in judged.items()
        }
    made = {gate: calls_made(gate, items) for gate in design.gates}
    calls = {
        name: _call_counts(made[name], stopping.extent(name) * gate.runs)
        for name, gate in design.gates.items()
    }
    partial = _partial(calls, stopped)
    costs = Costs(design, items)
    per_1000 = {gate: costs.per_1000(gate) for gate in design.gates}
    if design.cascade:
        mean = costs.per_change(CASCADE, main[CASCADE], impute=True)
        per_1000[CASCADE] = {"usd": as_number(mean and mean * 1000)}
    sequential = {}
    if design.sequential:
        stops = {name: stopping.extent(name) for name in design.contenders if stopping.spared(name)}
        unused = {gate: all_calls[gate] - len(made[gate]) for gate in stopping.stops}
        sequential["sequential"] = {
            "seed": design.sequential.seed,
            "risk": design.sequential.risk,
            "items": len(items),
            "stops": stops,
            "callsPastStop": unused,
        }
    return {
        "partial": partial,
        **sequential,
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
        **verdicts(design, items, stopping.stops, decide=not partial),
        "calls": calls,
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
