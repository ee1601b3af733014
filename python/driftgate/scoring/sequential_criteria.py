"""Which states a criterion could still have reached, had its gates judged every item."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from driftgate.scoring.costs import Costs
from driftgate.scoring.criteria import judge_criterion, paired_state, single_rate_state
from driftgate.scoring.design import CASCADE, Criterion, Design, State
from driftgate.scoring.intervals import Pairs, newcombe
from driftgate.scoring.judgements import Judgement, is_primary, judge_all, primary
from driftgate.scoring.metrics import RATES
from driftgate.scoring.sequential_bounds import count_range, extreme_tables, stopped_wilson
from driftgate.scoring.table import Item

States = frozenset[State]
ANY_STATE: States = frozenset({"refuted", "notEstablished", "passes"})


class Tally(NamedTuple):
    """A rate's counts part of the way through a corpus."""

    seen: Pairs
    """A single rate is counted against a gate that never errs."""
    total: int
    other_errors: int | None
    """The other's count on all items, if it is a baseline."""


def tallies(
    criterion: Criterion,
    design: Design,
    ordered: Sequence[Item],
    judged: Mapping[str, Mapping[str, Judgement]],
) -> Iterator[Tally]:
    """The tally after each item, up to the first that a gate lacks. `judged` is by contender, then item."""
    metric = RATES[criterion.metric]
    counted = {item.id for item in ordered if is_primary(item) and metric.label in (None, item.label)}
    first = judged[criterion.gate]
    other = judged[criterion.compared_with] if criterion.kind == "paired-difference" else None
    other_errors = None
    if other is not None and criterion.compared_with in design.baselines:
        other_errors = sum(metric.happened(other[item]) for item in counted)
    cells: Counter[tuple[bool, bool]] = Counter()
    for item in ordered:
        if item.id not in first or (other is not None and item.id not in other):
            return
        if item.id in counted:
            cells[metric.happened(first[item.id]), other is not None and metric.happened(other[item.id])] += 1
        seen = Pairs(cells[True, True], cells[True, False], cells[False, True], cells[False, False])
        yield Tally(seen, len(counted), other_errors)


@lru_cache(maxsize=2**14)
def rate_states(criterion: Criterion, tally: Tally, z: float, risk: float) -> States:
    """The states at the extremes of what the whole corpus could hold."""
    if criterion.kind == "single-rate":
        counts = count_range(tally.seen.b, sum(tally.seen), tally.total, risk)
        states = [single_rate_state(criterion, x, tally.total, z) for x in counts]
    else:
        states = [paired_state(criterion, table, z) for table in extreme_tables(*tally, risk)]
    return frozenset(filter(None, states))


def rate_bounds(criterion: Criterion, tally: Tally, z: float, risk: float) -> tuple[float, float]:
    """The span of the intervals that the whole corpus could still have given."""
    if criterion.kind == "single-rate":
        return stopped_wilson(tally.seen.b, sum(tally.seen), tally.total, z, risk)
    intervals = [newcombe(table, z) for table in extreme_tables(*tally, risk)]
    return min(each.lower for each in intervals), max(each.upper for each in intervals)


def cost_states(
    criterion: Criterion, design: Design, seen: Sequence[Item], total: int, risk: float
) -> States:
    """The cascade's cost against its second stage's, at the fewest and most escalations in `total` items.

    A call's cost has no bound, so the mean costs are taken as they stand. Any other ratio needs every item.
    """
    if not design.cascade or (criterion.gate, criterion.compared_with) != (
        CASCADE,
        design.cascade.escalate_to,
    ):
        return ANY_STATE
    judged = judge_all(design, seen)
    cascade, alone = primary(judged[CASCADE]), primary(judged[criterion.compared_with])
    ratio = judge_criterion(criterion, cascade, alone, Costs(design, seen), design.z).figures["ratio"]
    if ratio is None:
        return ANY_STATE
    escalated = sum(each.escalated for each in cascade)
    counts = count_range(escalated, len(cascade), total, risk)
    ratios = [ratio + count / total - escalated / len(cascade) for count in counts]
    return frozenset("passes" if each < criterion.threshold else "refuted" for each in ratios)
