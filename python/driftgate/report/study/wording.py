"""The sentences of a study's reports: its verdict, what each criterion asks, and what qualifies them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from driftgate.report.blocks import Paragraph, Tone
from driftgate.report.text import MISSING, counted, money, percent
from driftgate.scoring.design import CASCADE, Criterion, Design, State
from driftgate.scoring.metrics import Figures
from driftgate.scoring.score import resolved
from driftgate.study.derived.labels import engine_name
from driftgate.study.results.compute import Results

METRIC_NAMES = {
    "missedDrift": "missed drift",
    "falseReject": "false rejects",
    "abstentionRate": "abstentions",
    "escalation": "escalations",
}
_KIND_NAMES = {
    "systemone": "hosted model",
    "laya": "local model",
    "reviewer": "LLM reviewer",
    "command": "command",
    "cascade": "cascade",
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

    @property
    def requirement(self) -> str:
        return requirement(self.criterion)

    @property
    def outcome(self) -> Paragraph:
        return Paragraph(self.figures["state"] or "not judged", TONES[self.state])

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
    return [
        JudgedCriterion(
            resolved(each, document["bestBaseline"]), states.get(figures["state"]), figures, key == "criteria"
        )
        for criteria, key in groups
        for each, figures in zip(criteria, document[key], strict=True)
    ]


def share(rate: Figures) -> str:
    return f"{percent(rate['estimate'])} ({rate['x']:,} of {rate['n']:,})" if rate["n"] else MISSING


def span(rate: Figures) -> str:
    return f"{percent(rate['lower'])} to {percent(rate['upper'])}" if rate["n"] else MISSING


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
    short = headline(results)
    return Paragraph(f"{short.text}: {grounds(results)}.", short.tone)


def headline(results: Results) -> Paragraph:
    """The verdict in a few words."""
    refuted = results.document["claim"]["refuted"]
    if refuted is None:
        return Paragraph("The claim is undecided", "warn")
    if refuted:
        return Paragraph("The claim is refuted", "bad")
    if all(each.state == "passes" for each in _deciding(results)):
        return Paragraph("The claim stands", "good")
    return Paragraph("The claim is not refuted, but not established", "warn")


def grounds(results: Results) -> str:
    """What the verdict rests on; it completes the headline's sentence."""
    names = " and ".join(stand_ins(results))
    return _grounds(results) + (f" (a stand-in answered for {names})" if names else "")


def stand_ins(results: Results) -> list[str]:
    gates = results.document.get("provenance", {}).get("gates", {})
    return [name for name, gate in gates.items() if gate["standIn"]]


def _grounds(results: Results) -> str:
    document, criteria = results.document, _deciding(results)
    if document["partial"]:
        return f"the run is partial ({document['partial']['reason']}), so no criterion has a state"
    if document["claim"]["refuted"]:
        return "; ".join(_failure(each) for each in criteria if each.state == "refuted")
    groups: Mapping[State | None, str] = {
        None: "no item to judge by for",
        "notEstablished": "too few items to establish",
        "uninformative": "nothing to be learnt from",
    }
    parts = [
        f"there {'are' if state == 'notEstablished' else 'is'} {words} {', '.join(names)}"
        for state, words in groups.items()
        if (names := [each.criterion.id for each in criteria if each.state == state])
    ]
    return "; ".join(parts) or f"every criterion passes, on {counted(document['primary']['items'], 'item')}"


def caveats(results: Results) -> list[str]:
    """All that a reader must know before trusting the figures."""
    provenance = results.document.get("provenance")
    return [*(_of_study(results, provenance) if provenance else _of_table(results)), *_of_figures(results)]


def role(results: Results, name: str) -> str:
    if gate := results.design.gates.get(name):
        return _KIND_NAMES[gate.kind]
    if name in results.design.baselines:
        return "best baseline" if name == results.document["bestBaseline"] else "baseline"
    escalation = results.document["primary"]["gates"][name]["escalation"]
    return f"{percent(escalation['estimate'])} escalated" if escalation["n"] else ""


def cost_basis(design: Design, name: str) -> str:
    if name == CASCADE and design.cascade:
        fast, slow = design.cascade.fast_gate, design.cascade.escalate_to
        return f"mixed-basis: {fast} on every item, {slow} on those escalated"
    if (gate := design.gates.get(name)) is None:
        return "a script, no price"
    if gate.local:
        return "runs locally, no price per call"
    if gate.usd_per_million_tokens is not None:
        return f"listed price, ${gate.usd_per_million_tokens} per million input tokens"
    return (
        "API-equivalent, as the client reports it" if gate.kind == "reviewer" else "as the service reports it"
    )


def _deciding(results: Results) -> list[JudgedCriterion]:
    return [each for each in judged_criteria(results.design, results.document) if each.decides_claim]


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
    return f"{gate} {did}, against {other}'s {interval['second']['x']:,}"


def _of_table(results: Results) -> Iterator[str]:
    yield "Scored from a table: its labels and answers are taken as given, and no pin or journal was checked."
    registered = results.registration.get("corpus", {}).get("items")
    if registered not in (None, len(results.items)):
        yield f"The registration has {counted(registered, 'item')}, but the table has {len(results.items):,}."


def _of_study(results: Results, provenance: Figures) -> Iterator[str]:
    for name in stand_ins(results):
        yield f"{name} was answered by a stand-in. Its figures say nothing about the registered gate."
    early = provenance["callsBeforePublication"]
    if not provenance["published"] and provenance["amendments"] and not early:
        yield "The latest amendment was never published, but no counted call was made under it."
    elif not provenance["published"]:
        terms = "The latest amendment" if provenance["amendments"] else "The registration"
        yield f"{terms} was never published, so only its author vouches that it came before the calls."
    elif early:
        yield f"{counted(early, 'call')} came before the terms then in force were published."
    for stop in provenance["stops"]:
        yield f"{stop['gate']} was stopped ({stop['reason']}): {stop['detail']}"
    yield _whose_labels(provenance["labels"])
    for name in sorted({each.criterion.gate for each in _deciding(results)} & set(results.design.baselines)):
        yield f"{name} is a baseline, so its result could be seen before the criteria were registered."
    for amendment in provenance["amendments"]:
        yield f"Amended on {amendment['date']}: {amendment['reason']}"
    for series in provenance["superseded"]:
        calls = counted(series["calls"], "call")
        yield f"An amendment restarted {series['gate']}. Its earlier run of {calls} is not counted."
    if excluded := provenance["excluded"]:
        yield f"{counted(len(excluded), 'call')} excluded by the clock rule, and counted as abstaining."


def _whose_labels(labels: Figures) -> str:
    engine = engine_name(labels["engine"])
    if own := labels.get("ownLabels"):
        return (
            f"Labels: {counted(len(own['items']), 'item')} labelled by {own['by']}; exact rules by {engine}."
        )
    return f"Labels were computed from the rules by {engine}."


def _of_figures(results: Results) -> Iterator[str]:
    document, total = results.document, len(results.items)
    stated = results.registration["statistics"]["confidenceLevel"]
    if abs(stated - results.design.confidence_level) > 0.002:
        used = interval_name(results.design)
        yield f"The registered confidenceLevel is {stated}, but its z gives a {used}. z was used."
    for name, calls in document["calls"].items():
        made = counted(calls["made"], "call")
        if failures := calls["failures"]:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in failures.items())
            yield f"{name}: {sum(failures.values()):,} of {made} failed and count as abstentions ({reasons})."
        if calls["blind"]:
            yield f"{name}: {calls['blind']:,} of {made} were blind, never shown the whole change."
        if calls["conflicting"]:
            yield f"{name}: {calls['conflicting']:,} of {made} gave conflicting verdicts; the first counts."
        if unknown := document["costPer1000"][name].get("callsWithoutCost"):
            yield f"{name}: {unknown:,} of {made} have no recorded cost."
    if (validity := document["baselineValidity"]) and validity["valid"] is False and results.design.validity:
        demand = requirement(results.design.validity)
        yield f"Comparisons with {validity['gate']} are uninformative. It fails the validity bar ({demand})."
    labelled, primary = document["sensitivity"]["items"], document["primary"]["items"]
    if labelled < total:
        yield f"{total - labelled:,} of {counted(total, 'item')} got no label, and count nowhere."
    if primary < labelled:
        yield (
            f"On {counted(labelled - primary, 'item')} the label disagrees with the author's intent. "
            "They count only in the sensitivity figures."
        )
