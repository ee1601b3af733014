"""A study as one HTML file, from its verdict down to each item."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from driftgate.report.page import render_page
from driftgate.report.study import blocks, charts, wording
from driftgate.report.study.charts import Axis, Frontier
from driftgate.report.study.items import item_data
from driftgate.scoring.costs import Costs
from driftgate.scoring.explore import calibration, errors_by, sweep
from driftgate.scoring.judgements import Judged, judge_all, paired, primary
from driftgate.scoring.metrics import Figures
from driftgate.scoring.table import Item
from driftgate.study.layout import patch_file
from driftgate.study.results.compute import Results
from driftgate.trees.diff import parse_diff

_SIZE_LIMITS = (5, 10, 20, 50, 200)
_SIZE_NAMES = ("up to 5", "6 to 10", "11 to 20", "21 to 50", "51 to 200", "over 200")


class Breakdown(NamedTuple):
    title: str
    column: str
    groups: Mapping[str, Mapping[str, Figures]]


def render_html(results: Results) -> bytes:
    design, document = results.design, results.document
    judged = judge_all(design, results.items)
    main = {name: own for name, judgements in judged.items() if (own := primary(judgements))}
    sizes = _lines_changed(results)
    gates = document["primary"]["gates"]
    bounds = [own[key]["upper"] or 0 for own in gates.values() for key in ("missedDrift", "falseReject")]
    curves = {name: calibration(own, design.z) for name, own in main.items()}
    return render_page(
        "study.html",
        results=results,
        wording=wording,
        blocks=blocks,
        criteria=[(each, charts.gauge(each)) for each in wording.judged_criteria(design, document)],
        gates=gates,
        error_axis=Axis.around(bounds),
        unit_axis=Axis.around([1]),
        breakdowns=_breakdowns(main, sizes, design.z),
        frontier=_frontier(results, main),
        calibrations={name: curve for name, curve in curves.items() if curve},
        data=item_data(results, judged, sizes),
    )


def _lines_changed(results: Results) -> dict[str, int]:
    if results.study is None:
        return {}
    read = results.study.tree.read
    return {
        item.id: sum(
            line[:1] in (b"+", b"-")
            for file in parse_diff(read(patch_file(item.id)), patch_file(item.id))
            for hunk in file.hunks
            for line in hunk.lines
        )
        for item in results.items
        if item.label
    }


def _breakdowns(main: Judged, sizes: Mapping[str, int], z: float) -> list[Breakdown]:
    def family(item: Item) -> Iterable[str]:
        return [item.family] if item.family else []

    def size(item: Item) -> Iterable[str]:
        return [_SIZE_NAMES[bisect_left(_SIZE_LIMITS, sizes[item.id])]] if sizes else []

    def misses(groups: Callable[[Item], Iterable[str]]) -> dict[str, dict[str, Figures]]:
        return errors_by(groups, "RED", main, z)

    by_size = misses(size)
    breakdowns = [
        Breakdown("Missed drift by family", "Family", misses(family)),
        Breakdown("Missed drift by rule", "Rule broken", misses(lambda item: item.violated_rules)),
        Breakdown(
            "Missed drift by diff size",
            "Lines changed",
            {name: by_size[name] for name in _SIZE_NAMES if name in by_size},
        ),
        Breakdown("False rejects by family", "Family", errors_by(family, "GREEN", main, z)),
    ]
    return [each for each in breakdowns if each.groups]


def _frontier(results: Results, main: Judged) -> Frontier | None:
    design, cascade = results.design, results.design.cascade
    if not cascade or not (
        pairs := paired(main.get(cascade.fast_gate, ()), main.get(cascade.escalate_to, ()))
    ):
        return None
    settings = sweep(cascade, pairs, Costs(design, results.items), design.z)
    return charts.frontier(settings, cascade.confidence_threshold)
