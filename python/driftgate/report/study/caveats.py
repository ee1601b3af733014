"""What a reader must know before trusting a study's figures."""

from collections.abc import Iterator

from driftgate.report.blocks import Bullets, Paragraph, link_to
from driftgate.report.study.wording import deciding_criteria, interval_name, requirement, stand_ins
from driftgate.report.text import counted
from driftgate.scoring.metrics import Figures
from driftgate.study.derived.labels import engine_name
from driftgate.study.registration.publish import is_out_of_reach
from driftgate.study.results.compute import Results

FEATURES = ("size", "wording", "path")
"""What may give a generated change's label away to a gate that knows no rule."""


def caveats(results: Results) -> list[Paragraph]:
    """One sentence for each thing that qualifies the verdict."""
    provenance = results.document.get("provenance")
    stood_in = (
        f"{name} was answered by a stand-in. Its figures say nothing about the registered gate."
        for name in stand_ins(results)
    )
    source = _of_study(results, provenance) if provenance else _of_table(results)
    return Bullets([*stood_in, *source, *_of_stops(results), *_of_figures(results)]).paragraphs


def giveaways(tells: Figures) -> Iterator[str]:
    """A warning if the generator measured that the labels show without the rules."""
    if telling := [name for name in FEATURES if tells.get(name, 0) > tells["chanceBelow"]]:
        yield f"A gate could score above chance by {' or '.join(telling)} alone."


def _of_stops(results: Results) -> Iterator[str]:
    sequential = results.document.get("sequential")
    if not sequential:
        return
    stops = ", ".join(f"{name} after {count:,}" for name, count in sequential["stops"].items())
    if not stops:
        yield "The design is sequential, and no gate has stopped early."
        return
    yield (
        f"Stopped early by the registered rule, which is a complete result: {stops} of "
        f"{counted(sequential['items'], 'item')}. Their intervals are widened to allow for it."
    )
    for name, count in sequential["callsPastStop"].items():
        if count:
            yield f"{name}: {counted(count, 'call')} came after its stop, and no figure includes them."


def _of_table(results: Results) -> Iterator[str]:
    yield "Scored from a table: its labels and answers are taken as given, and no pin or journal was checked."
    registered = results.registration.get("corpus", {}).get("items")
    if registered not in (None, len(results.items)):
        yield f"The registration has {counted(registered, 'item')}, but the table has {len(results.items):,}."


def _of_study(results: Results, provenance: Figures) -> Iterator[str]:
    early = provenance["callsBeforePublication"]
    if not provenance["published"] and provenance["amendments"] and not early:
        yield "The latest amendment was never published, but no counted call was made under it."
    elif not provenance["published"]:
        terms = "The latest amendment" if provenance["amendments"] else "The registration"
        yield f"{terms} was never published, so only its author vouches that it came before the calls."
    elif early:
        yield f"{counted(early, 'call')} came before the terms then in force were published."
    publication = results.study and provenance["published"] and results.study.terms.publication
    if publication and is_out_of_reach(publication["where"]):
        yield "The terms were found only in a repository with no public address, so few can confirm when."
    for stop in provenance["stops"]:
        yield f"{stop['gate']} was stopped ({stop['reason']}): {stop['detail']}"
    yield _whose_labels(provenance["labels"])
    # Anyone may write a manifest, and its schema leaves this field open.
    match results.study and results.study.corpus.manifest.get("generator"):
        case {"tells": {"chanceBelow": float()} as tells}:
            yield from giveaways(tells)
    for name in sorted(
        {each.criterion.gate for each in deciding_criteria(results)} & set(results.design.baselines)
    ):
        yield f"{name} is a baseline, so its result could be seen before the criteria were registered."
    for amendment in provenance["amendments"]:
        fields = ", ".join(amendment["changed"])
        yield f"Amended on {amendment['date'][:10]} ({fields}): {amendment['reason']}"
    for series in provenance["superseded"]:
        calls = counted(series["calls"], "call")
        yield f"An amendment restarted {series['gate']}. Its earlier run of {calls} is not counted."
    for name, gate in provenance["gates"].items():
        if gate.get("madeAgain"):
            yield f"{name}: {counted(gate['madeAgain'], 'call')} made again, after being turned away."
    if excluded := provenance["excluded"]:
        yield f"{counted(len(excluded), 'call')} excluded by the clock rule, and counted as abstaining."


def _whose_labels(labels: Figures) -> str:
    engine = engine_name(labels["engine"])
    if own := labels.get("ownLabels"):
        return (
            f"Labels: {counted(len(own['items']), 'item')} labelled by {own['by']}; exact rules by {engine}."
        )
    return f"Labels were computed from the rules by {engine}."


def _about_calls(name: str, kind: str, text: str) -> Paragraph:
    return Paragraph(f"{name}: {text}.", link=link_to(None, gate=name, calls=kind))


def _of_figures(results: Results) -> Iterator[str | Paragraph]:
    document, total = results.document, len(results.items)
    stated = results.registration["statistics"]["confidenceLevel"]
    if abs(stated - results.design.confidence_level) > 0.002:
        used = interval_name(results.design)
        yield f"The registered confidenceLevel is {stated}, but its z gives a {used}. z was used."
    for name, calls in document["calls"].items():
        made = counted(calls["made"], "call")
        if failures := calls["failures"]:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in failures.items())
            yield _about_calls(
                name,
                "failed",
                f"{sum(failures.values()):,} of {made} failed and count as abstentions ({reasons})",
            )
        if calls["blind"]:
            yield _about_calls(
                name, "blind", f"{calls['blind']:,} of {made} were blind, never shown the whole change"
            )
        if calls["conflicting"]:
            yield _about_calls(
                name,
                "conflicting",
                f"{calls['conflicting']:,} of {made} gave conflicting verdicts; the first counts",
            )
        if unknown := document["costPer1000"][name].get("callsWithoutCost"):
            yield _about_calls(name, "without a cost", f"{unknown:,} of {made} have no recorded cost")
    if (validity := document["baselineValidity"]) and validity["valid"] is False and results.design.validity:
        demand = requirement(results.design.validity)
        yield f"Comparisons with {validity['gate']} are uninformative. It fails the validity bar ({demand})."
    labelled, primary = document["sensitivity"]["items"], document["primary"]["items"]
    if labelled < total:
        yield Paragraph(
            f"{total - labelled:,} of {counted(total, 'item')} got no label, and count nowhere.",
            link=link_to(total - labelled, label="EXCLUDED"),
        )
    if primary < labelled:
        yield Paragraph(
            f"On {counted(labelled - primary, 'item')} the label disagrees with the author's intent. "
            "They count only in the sensitivity figures.",
            link=link_to(labelled - primary, population="disputed"),
        )
