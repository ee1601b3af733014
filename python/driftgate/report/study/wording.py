"""The sentences of a study's reports: its verdict, and what each criterion asks."""

from collections.abc import Mapping
from dataclasses import dataclass

from driftgate.report.blocks import Link, Paragraph, Tone
from driftgate.report.study.links import items_link, rate_link
from driftgate.report.text import MISSING, counted, money, percent
from driftgate.scoring.baselines import resolved
from driftgate.scoring.design import CASCADE, Criterion, Design, State
from driftgate.scoring.metrics import Figures
from driftgate.scoring.recommend import usd_per_1000
from driftgate.study.results.compute import Results

METRIC_NAMES = {
    "missedDrift": "missed drift",
    "falseReject": "false rejects",
    "abstentionRate": "abstentions",
    "escalation": "escalations",
}
TONES: Mapping[State | None, Tone] = {
    "refuted": "bad",
    "notEstablished": "warn",
    "passes": "good",
    "uninformative": "muted",
    None: "muted",
}


@dataclass(frozen=True)
class JudgedCriterion:
    """A criterion with its result."""

    criterion: Criterion
    state: State | None
    figures: Figures
    decides_claim: bool
    stop: int | None = None
    """In a complete sequential study, after how many items the first of its gates stopped."""

    @property
    def is_tipped(self) -> bool:
        """It would have another state if the calls that failed had answered rightly."""
        return "withoutFailures" in self.figures

    @property
    def is_cut_short(self) -> bool:
        """A gate stopped, on another criterion, before this one was decided."""
        return self.state is None and self.stop is not None

    @property
    def links(self) -> list[tuple[str, Link]]:
        """To the items behind its counts, each link with its wording."""
        criterion, interval = self.criterion, self.figures.get("interval")
        gate, other = criterion.gate, criterion.compared_with
        if interval is None:
            found = {"the items": items_link(None, gate=gate, beside=other)}
        elif "first" in interval:
            found = {
                f"{gate}'s {METRIC_NAMES[criterion.metric]}": rate_link(
                    gate, criterion.metric, interval["first"], beside=other
                ),
                f"{other}'s {METRIC_NAMES[criterion.metric]}": rate_link(
                    other, criterion.metric, interval["second"], beside=gate
                ),
            }
        else:
            found = {gate: rate_link(gate, criterion.metric, interval)}
        return [(name, link) for name, link in found.items() if link]

    @property
    def requirement(self) -> str:
        return requirement(self.criterion)

    @property
    def outcome(self) -> Paragraph:
        state = self.figures["state"] or ("stopped before decided" if self.is_cut_short else "not judged")
        return Paragraph(f"{state}, by failed calls" if self.is_tipped else state, TONES[self.state])

    @property
    def observed(self) -> str:
        figures, interval = self.figures, self.figures.get("interval")
        if interval is None:
            if figures["reviewerMean"] is None:
                return "no items yet"
            basis = ", mixed-basis" if self.criterion.gate == CASCADE else ""
            return f"{money(figures['cascadeMean'])} against {money(figures['reviewerMean'])}{basis}"
        if not interval["n"]:
            return "no items yet"
        if "first" in interval:
            return f"{interval['first']['x']:,} against {interval['second']['x']:,} of {interval['n']:,}"
        return share(interval)

    @property
    def interval(self) -> str:
        interval = self.figures.get("interval")
        if not interval or not interval["n"]:
            return MISSING
        if "first" in interval:
            return f"{points(interval['lower'])} to {points(interval['upper'])} points"
        return span(interval)


def judged_criteria(design: Design, document: Figures) -> list[JudgedCriterion]:
    states = {wording: state for state, wording in design.states.items()}
    groups = ((design.criteria, "criteria"), (design.reported_criteria, "layaCriteria"))
    stops = {} if document["partial"] else document.get("sequential", {}).get("stops", {})

    def stop(criterion: Criterion) -> int | None:
        return min(
            (stops[name] for name in (criterion.gate, criterion.compared_with) if name in stops), default=None
        )

    return [
        JudgedCriterion(
            resolved(each, document["bestBaseline"]),
            states.get(figures["state"]),
            figures,
            key == "criteria",
            stop(each),
        )
        for criteria, key in groups
        for each, figures in zip(criteria, document[key], strict=True)
    ]


def share(rate: Figures) -> str:
    return f"{percent(rate['estimate'])} ({rate['x']:,} of {rate['n']:,})" if rate["n"] else MISSING


def span(rate: Figures) -> str:
    return f"{percent(rate['lower'])} to {percent(rate['upper'])}" if rate["upper"] is not None else MISSING


def points(difference: float) -> str:
    return f"{difference * 100:+.1f}" if difference else "0.0"


def short_percent(fraction: float) -> str:
    """For a figure that somebody chose, such as a threshold."""
    return f"{fraction * 100:.6g}%"


def interval_name(design: Design) -> str:
    return f"{design.confidence_level * 100:.4g}% interval"


def requirement(criterion: Criterion) -> str:
    if criterion.kind == "point-ratio":
        return f"{criterion.gate}: cost per change below {limit(criterion)}"
    return f"{criterion.gate}: {METRIC_NAMES[criterion.metric]} at most {limit(criterion)}"


def limit(criterion: Criterion) -> str:
    threshold, other = criterion.threshold, f"{criterion.compared_with}'s"
    if criterion.kind == "paired-difference":
        return f"{other} {points(threshold)} points" if threshold else other
    return f"{short_percent(threshold)} of {other}" if criterion.compared_with else short_percent(threshold)


def verdict(results: Results) -> Paragraph:
    """The verdict in one sentence."""
    short = headline(results)
    return Paragraph(f"{short.text}: {grounds(results)}.", short.tone)


def headline(results: Results) -> Paragraph:
    """The verdict in a few words."""
    refuted, criteria = results.document["claim"]["refuted"], deciding_criteria(results)
    if refuted is None:
        return Paragraph("The claim is undecided", "warn")
    if refuted and all(each.is_tipped for each in criteria if each.state == "refuted"):
        return Paragraph("The claim is refuted by failed calls alone", "warn")
    if refuted:
        return Paragraph("The claim is refuted", "bad")
    if all(each.state == "passes" for each in criteria):
        return Paragraph("The claim stands", "good")
    return Paragraph("The claim is not refuted, but not established", "warn")


def grounds(results: Results) -> str:
    """What the verdict rests on; it completes the headline's sentence."""
    names = " and ".join(stand_ins(results))
    tipped = ", ".join(each.criterion.id for each in deciding_criteria(results) if each.is_tipped)
    return (
        _grounds(results)
        + (f"; failed calls alone tip {tipped}" if tipped else "")
        + (f" (a stand-in answered for {names})" if names else "")
    )


def stand_ins(results: Results) -> list[str]:
    """The gates that a stand-in answered for."""
    gates = results.document.get("provenance", {}).get("gates", {})
    return [*results.document.get("standIns", ()), *(name for name, gate in gates.items() if gate["standIn"])]


def deciding_criteria(results: Results) -> list[JudgedCriterion]:
    """The criteria that have a say in the claim."""
    return [each for each in judged_criteria(results.design, results.document) if each.decides_claim]


def role(results: Results, name: str) -> str:
    """What kind of contender this is, in a few words."""
    if gate := results.design.gates.get(name):
        if gate.typed:
            return "local model" if gate.local else "model behind an API"
        return "LLM reviewer" if gate.reviews else gate.kind
    if name in results.design.baselines:
        is_yardstick = any(each.criterion.compared_with == name for each in deciding_criteria(results))
        return "baseline to beat" if is_yardstick else "baseline"
    cascade = results.design.cascade
    return f"{cascade.fast_gate}, then {cascade.escalate_to}" if cascade else ""


def cost_per_1000(results: Results, name: str) -> str:
    """The cost of 1,000 decisions."""
    usd = usd_per_1000(results.design, results.document, name)
    return "free" if usd == 0 else money(usd)


def cost_basis(design: Design, name: str) -> str:
    """Where a contender's cost comes from."""
    if name == CASCADE and design.cascade:
        fast, slow = design.cascade.fast_gate, design.cascade.escalate_to
        return f"mixed-basis: {fast} on every item, {slow} on those escalated"
    if (gate := design.gates.get(name)) is None:
        return "a script, no price"
    if gate.local:
        return "runs locally, no price per call"
    if gate.usd_per_million_tokens is not None:
        output = gate.usd_per_million_output_tokens
        written = "" if output is None else f" and ${output} per million output tokens"
        return f"listed price, ${gate.usd_per_million_tokens} per million input tokens{written}"
    return gate.cost_source


def _grounds(results: Results) -> str:
    document, criteria = results.document, deciding_criteria(results)
    if document["partial"]:
        return f"the run is partial ({document['partial']['reason']}), so no criterion has a state"
    if document["claim"]["refuted"]:
        first, *rest = sorted(
            (each for each in criteria if each.state == "refuted"), key=lambda each: each.is_tipped
        )
        more = counted(len(rest), "more criterion is", "more criteria are")
        return _failure(first) + (f"; {more} refuted" if rest else "")
    groups = {
        "there is no item to judge by for": [
            each for each in criteria if not each.state and not each.is_cut_short
        ],
        "a gate stopped before it could decide": [each for each in criteria if each.is_cut_short],
        "there are too few items to establish": [each for each in criteria if each.state == "notEstablished"],
        "there is nothing to be learnt from": [each for each in criteria if each.state == "uninformative"],
    }
    parts = [
        f"{words} {', '.join(each.criterion.id for each in own)}" for words, own in groups.items() if own
    ]
    items = counted(document["primary"]["items"], "item")
    stops = [each.stop for each in criteria if each.stop]
    if stops and len(stops) == len(criteria):
        items = f"{max(stops):,} of {counted(document['sequential']['items'], 'item')}"
    return "; ".join(parts) or f"every criterion passes, on {items}"


def _failure(judged: JudgedCriterion) -> str:
    criterion, figures = judged.criterion, judged.figures
    gate, other = criterion.gate, criterion.compared_with
    if criterion.kind == "point-ratio":
        if figures["cascadeMean"] is None:
            return f"{gate}'s cost is unknown, since a gate that it needs recorded none"
        return f"{gate}'s cost per change is not below {limit(criterion)} ({judged.observed})"
    interval = figures["interval"]
    own = interval.get("first", interval)
    count = f"{own['x']:,} of {own['n']:,}"
    did = {
        "missedDrift": f"missed {count} rule-breaking changes",
        "falseReject": f"held up {count} clean changes",
        "abstentionRate": f"abstained on {count} changes",
        "escalation": f"escalated {count} changes",
    }[criterion.metric]
    if criterion.kind == "single-rate":
        return f"{gate} {did} ({percent(own['estimate'])}), more than the {limit(criterion)} allowed"
    # After a stop, the other may have more errors than these elsewhere in the report.
    where = " on those items" if judged.stop else ""
    return f"{gate} {did}, against {other}'s {interval['second']['x']:,}{where}"
