"""Measures whether size, wording or path gives a change's label away.

Each figure is the area under the ROC curve of a predictor that knows no rule: 0.5 is chance, and 1 tells
every label. Words and paths go to a naive Bayes classifier, which is scored on changes it did not learn from.
"""

import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence, Set

from driftgate.records.documents import Record
from driftgate.study.generate.item import NewItem
from driftgate.trees.diff_reader import parse_diff
from driftgate.trees.paths import parents

_FOLDS = 5
_WORD = re.compile(r"\w+")


def words_in(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text))


def measure_leakage(items: Sequence[NewItem]) -> Record | None:
    """None unless both labels occur."""
    labels = [item.is_drift for item in items]
    red, green = sum(labels), len(labels) - sum(labels)
    if not red or not green:
        return None
    # Twins stay in one fold: one that was learned from would point to the wrong label for the other.
    folds = [item.details.get("pair", place) % _FOLDS for place, item in enumerate(items)]

    sizes, words, paths = [], [], []
    for item in items:
        diffs = parse_diff(item.patch)
        added = [line for diff in diffs for _, line in diff.added_lines()]
        sizes.append((len(item.patch), len(added), len(diffs)))
        words.append(words_in(b"\n".join(added).decode(errors="replace")))
        paths.append({each for diff in diffs for each in (diff.path, *parents(diff.path))})
    other_words = [own - item.subject_words for own, item in zip(words, items, strict=True)]

    # A size may tell in either direction, so the furthest from chance is taken.
    size = 0.5 + max(abs(_area(column, labels) - 0.5) for column in zip(*sizes, strict=True))
    figures = {
        "size": size,
        "wording": _area(_held_out_scores(other_words, labels, folds), labels),
        "path": _area(_held_out_scores(paths, labels, folds), labels),
        "allWords": _area(_held_out_scores(words, labels, folds), labels),
        # Four standard errors of a chance area, not three: scores that were learned vary more.
        "chanceBelow": min(1.0, 0.5 + 4 * math.sqrt((red + green + 1) / (12 * red * green))),
    }
    return {name: round(figure, 3) for name, figure in figures.items()}


def _area(scores: Sequence[float], labels: Sequence[bool]) -> float:
    """The chance that a RED change outscores a GREEN one, a tie counting half."""
    green = sorted(score for score, is_red in zip(scores, labels, strict=True) if not is_red)
    red = [score for score, is_red in zip(scores, labels, strict=True) if is_red]
    wins = sum(bisect_left(green, score) + bisect_right(green, score) for score in red) / 2
    return wins / (len(red) * len(green))


def _held_out_scores(
    features: Sequence[Set[str]], labels: Sequence[bool], folds: Sequence[int]
) -> list[float]:
    counts = {(fold, label): Counter[str]() for fold in range(_FOLDS) for label in (True, False)}
    for own, label, fold in zip(features, labels, folds, strict=True):
        counts[fold, label].update(own)

    weights = []
    for held_out in range(_FOLDS):
        red, green = (
            sum((counts[fold, label] for fold in range(_FOLDS) if fold != held_out), Counter[str]())
            for label in (True, False)
        )
        seen = red.keys() | green.keys()
        totals = (green.total() + len(seen)) / max(1, red.total() + len(seen))
        weights.append({word: math.log(totals * (red[word] + 1) / (green[word] + 1)) for word in seen})
    # Rounded, so that ties do not depend on the platform's last digit.
    return [
        round(math.fsum(weights[fold].get(word, 0) for word in own), 6)
        for own, fold in zip(features, folds, strict=True)
    ]
