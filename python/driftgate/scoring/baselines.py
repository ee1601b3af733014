"""The model-free baseline that a gate has to beat."""

from collections.abc import Mapping

from driftgate.scoring.table import Label


def best_baseline(predictions: Mapping[str, Mapping[str, Label]], labels: Mapping[str, Label]) -> str | None:
    """Fewest missed RED items, then fewest false rejects, then the id that sorts first.

    `predictions` is by baseline, then by item. `labels` holds the primary population only.
    """

    def rank(baseline: str) -> tuple[int, int, str]:
        wrong = [label for item, label in labels.items() if predictions[baseline][item] != label]
        return wrong.count("RED"), wrong.count("GREEN"), baseline

    return min(predictions, key=rank, default=None)
