"""A study as one HTML file, from its verdict down to each item."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from driftgate.report.page import render_page
from driftgate.report.study import blocks, charts, links, wording
from driftgate.report.study.caveats import caveats
from driftgate.report.study.charts import Axis, Frontier
from driftgate.report.study.items import item_data
from driftgate.report.study.prose_rules import prose_rules
from driftgate.report.study.recommendation import recommendation
from driftgate.scoring.costs import Costs
from driftgate.scoring.explore import calibration, errors_by, sweep
from driftgate.scoring.judgements import Judged, judge_all, paired, primary
from driftgate.scoring.metrics import Figures
from driftgate.scoring.table import Item
from driftgate.study.layout import patch_file
from driftgate.study.results.compute import Results
from driftgate.trees.diff_reader import parse_diff

_SIZE_LIMITS = (5, 10, 20, 50, 200)
_SIZE_NAMES = ("up to 5", "6 to 10", "11 to 20", "21 to 50", "51 to 200", "over 200")


class Breakdown(NamedTuple):
    title: str
    column: str
    metric: str
    filter: str
    """The item filter that selects one group."""
    groups: Mapping[str, Mapping[str, Figures]]


def render_html(results: Results) -> bytes:
    """The page. Like the figures, it leaves out calls made past a sequential stop."""
    design, document = results.design, results.document
    stopping, results = results.stopping, replace(results, items=results.counted_items)
    judged = judge_all(design, results.items)
    main = {name: own for name, judgements in judged.items() if (own := primary(judgements))}
    sizes = _lines_changed(results)
    advice = recommendation(results)
    gates = dict(sorted(document["primary"]["gates"].items(), key=lambda each: each[0] != advice.gate))
    criteria = wording.judged_criteria(design, document)
    bounds = [own[key]["upper"] or 0 for own in gates.values() for key in ("missedDrift", "falseReject")]
    curves = {name: calibration(own, design.z) for name, own in main.items()}
    return render_page(
        "study.html",
        results=results,
        wording=wording,
        blocks=blocks,
        criteria=[(each, charts.gauge(each)) for each in criteria],
        refuted={each.criterion.gate for each in criteria if each.state == "refuted"},
        links=links,
        prose_rules=list(prose_rules(results)),
        rules=sorted({rule for item in results.items for rule in item.violated_rules}),
        caveats=caveats(results),
        recommendation=advice,
        gates=gates,
        error_axis=Axis.around(bounds),
        unit_axis=Axis.around([1]),
        breakdowns=_breakdowns(main, sizes, design.z),
        frontier=_frontier(results, main),
        calibrations={name: curve for name, curve in curves.items() if curve},
        data=item_data(
            results, judged, {item: (lines, _size(lines)) for item, lines in sizes.items()}, stopping
        ),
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


def _size(lines: int) -> str:
    return _SIZE_NAMES[bisect_left(_SIZE_LIMITS, lines)]


def _breakdowns(main: Judged, sizes: Mapping[str, int], z: float) -> list[Breakdown]:
    def family(item: Item) -> Iterable[str]:
        return [item.family] if item.family else []

    def size(item: Item) -> Iterable[str]:
        return [_size(sizes[item.id])] if sizes else []

    by_size = errors_by(size, "RED", main, z)
    by_rule = errors_by(lambda item: item.violated_rules, "RED", main, z)
    breakdowns = [
        Breakdown(
            "Missed drift by family", "Family", "missedDrift", "family", errors_by(family, "RED", main, z)
        ),
        Breakdown("Missed drift by rule", "Rule broken", "missedDrift", "rule", by_rule),
        Breakdown(
            "Missed drift by diff size",
            "Lines changed",
            "missedDrift",
            "size",
            {name: by_size[name] for name in _SIZE_NAMES if name in by_size},
        ),
        Breakdown(
            "False rejects by family", "Family", "falseReject", "family", errors_by(family, "GREEN", main, z)
        ),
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
