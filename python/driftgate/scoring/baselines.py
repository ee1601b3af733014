"""The model-free baseline that a gate has to beat."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from driftgate.scoring.design import BEST_BASELINE, Criterion, Design
from driftgate.scoring.judgements import is_primary
from driftgate.scoring.table import Item, Label


def best_baseline(predictions: Mapping[str, Mapping[str, Label]], labels: Mapping[str, Label]) -> str | None:
    """Fewest missed RED items, then fewest false rejects, then the id that sorts first.

    `predictions` is by baseline, then by item. `labels` holds the primary population only.
    """

    def rank(baseline: str) -> tuple[int, int, str]:
        wrong = [label for item, label in labels.items() if predictions[baseline][item] != label]
        return wrong.count("RED"), wrong.count("GREEN"), baseline

    return min(predictions, key=rank, default=None)


def chosen_baseline(design: Design, items: Sequence[Item]) -> str | None:
    """The best baseline: the registered one, or else the one that the registered rule picks."""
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
