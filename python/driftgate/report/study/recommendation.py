"""Which gate to run, and what to do next."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from driftgate.gates.kinds import kind_of
from driftgate.report.blocks import Block, Bullets, Heading, Paragraph
from driftgate.report.study import wording
from driftgate.report.study.links import items_link
from driftgate.report.study.wording import METRIC_NAMES, short_percent
from driftgate.report.text import counted, percent, why_waiting
from driftgate.scoring.design import CASCADE
from driftgate.scoring.metrics import ERRORS
from driftgate.scoring.recommend import Candidate, candidates, could_be_chance, error_limits
from driftgate.study.prose_evidence import RuleEvidence, prose_evidence
from driftgate.study.results.compute import Results

_FEWER = {"missedDrift": "fewer misses", "falseReject": "fewer false rejects"}


@dataclass(frozen=True)
class Recommendation:
    heading: ClassVar[str] = "Recommendation (not registered)"

    gate: str | None
    advice: Paragraph
    reasons: list[Paragraph]
    steps: list[str]

    def blocks(self) -> Iterator[Block]:
        """For the terminal and Markdown."""
        yield from (Heading(self.heading), self.advice)
        first, *others = self.steps
        yield Bullets([*self.reasons, f"Next: {first}", *(f"Also: {step}" for step in others)])


def recommendation(results: Results) -> Recommendation:
    """The gate that the evidence supports, or why there is none."""
    if results.document["partial"]:
        advice = Paragraph("No gate can be recommended until the run is finished.", "warn")
        return Recommendation(
            None, advice, list(map(Paragraph, _unfinished(results))), _steps_to_finish(results)
        )
    evidence = [each for each in prose_evidence(results) if each.gate not in wording.stand_ins(results)]
    if evidence:
        return _by_rule(evidence)
    within = candidates(results.design, results.document, wording.stand_ins(results))
    ranked = [each for each in within if not each.refuted_by]
    refuted = [each for each in within if each.refuted_by]
    if not ranked:
        return _no_gate(results, refuted)
    best = ranked[0]
    shown = "within" if best.unproven else "shown to be within"
    place = "cheapest" if sum(bool(each.unproven) == bool(best.unproven) for each in ranked) > 1 else "only"
    reasons = [
        # Named, since an audit holds a figure to its sentence, and a later release may pick another gate.
        _record(results, best.name, best.name),
        Paragraph(f"It is the {place} unrefuted gate {shown} the registered limits of {_limits(results)}."),
    ]
    reasons += [*_surer_gates(results, ranked), *(_why_refuted(results, each) for each in refuted)]
    if best.unproven:
        advice = Paragraph(f"The evidence favours {best.name}, but does not yet establish it.", "warn")
    else:
        advice = Paragraph(f"The evidence supports {best.name}.", "good")
    return Recommendation(best.name, advice, reasons, _steps_with(results, best))


def _surer_gates(results: Results, ranked: Sequence[Candidate]) -> Iterator[Paragraph]:
    """For each kind of error, the candidate that makes fewer of them than the first does."""
    best, advantages = ranked[0], defaultdict(list)
    for place, metric in enumerate(ERRORS):
        surest = min(ranked, key=lambda each: (each.errors[place], each.errors))
        if surest.errors[place] < best.errors[place]:
            advantages[surest.name].append(metric)
    for name, metrics in advantages.items():
        record = _record(results, name, f"For {' and '.join(map(_FEWER.__getitem__, metrics))}: {name}")
        yield replace(record, text=record.text + _chance(results, metrics, name, best.name))


def _why_refuted(results: Results, gate: Candidate) -> Paragraph:
    """A gate whose own errors are tolerable is not left out in silence."""
    names = " and ".join(each.id for each in gate.refuted_by)
    chance = "".join(
        _chance(results, [each.metric], each.gate, each.compared_with)
        for each in gate.refuted_by
        if each.kind == "paired-difference" and each.compared_with and each.metric in ERRORS
    )
    return Paragraph(f"{gate.name}'s errors were within the limits, but it is refuted by {names}.{chance}")


def _chance(results: Results, metrics: Sequence[str], name: str, other: str) -> str:
    """A sentence, after a space, on the differences that the items do not establish."""
    unsure = " and ".join(
        METRIC_NAMES[metric]
        for metric in metrics
        if could_be_chance(results.design, results.document, metric, name, other)
    )
    return f" Its difference from {other} in {unsure} could be chance." if unsure else ""


def _by_rule(evidence: Sequence[RuleEvidence]) -> Recommendation:
    """A study of prose rules is run to learn which of them may block."""
    has_one_gate = len({each.gate for each in evidence}) == 1

    def rules(action: str) -> str:
        own = (each for each in evidence if each.action == action)
        return ", ".join(each.rule if has_one_gate else f"{each.rule} (by {each.gate})" for each in own)

    if rules("block"):
        advice = Paragraph(f"The evidence supports blocking on these rules: {rules('block')}.", "good")
    else:
        advice = Paragraph("The evidence supports blocking on none of these rules.", "warn")
    reasons = {
        "Too often wrong to do more than warn": rules("warn"),
        "Too few examples to tell": rules("more-examples"),
    }
    gate = "" if has_one_gate else " --gate NAME"
    steps = [f"`driftgate tune DIR{gate} --write` puts each rule's level and threshold into the rule file."]
    if rules("more-examples"):
        steps.append("add different examples where there are too few, and study those rules again.")
    return Recommendation(
        None, advice, [Paragraph(f"{why}: {names}.") for why, names in reasons.items() if names], steps
    )


def _record(results: Results, name: str, subject: str) -> Paragraph:
    """A sentence on a contender's errors and cost."""
    figures = results.document["primary"]["gates"][name]
    missed, rejected = (figures[metric] for metric in ERRORS)
    abstained = figures["abstentionRate"]["all"]["x"]
    caveat = f" That counts {counted(abstained, 'abstention')} against it." if abstained else ""
    cost = wording.cost_per_1000(results, name)
    price = {"free": "at no cost per call", "n/a": "at an unknown cost"}.get(
        cost, f"at {cost} per 1,000 decisions ({wording.cost_basis(results.design, name)})"
    )
    return Paragraph(
        f"{subject} let through {missed['x']:,} of {missed['n']:,} rule-breaking changes "
        f"and held up {rejected['x']:,} of {rejected['n']:,} clean ones, {price}.{caveat}",
        link=items_link(missed["x"] + rejected["x"], gate=name, answer="wrong"),
    )


def _limits(results: Results) -> str:
    limits = error_limits(results.design).items()
    return " and ".join(f"{short_percent(limit)} {METRIC_NAMES[metric]}" for metric, limit in limits)


def _steps_with(results: Results, best: Candidate) -> list[str]:
    exact = list(_exact_check(results))
    if exact and best.name in results.design.baselines:
        return [
            "run `driftgate check` on each change. It is free too, and decides these rules exactly; "
            f"driftgate runs {best.name} only inside a study."
        ]
    return [_step_with(results, best), *exact]


def _step_with(results: Results, best: Candidate) -> str:
    if best.unproven:
        own = results.document["primary"]["gates"][best.name]
        reach = " and ".join(
            f"{percent(own[metric]['upper'])} {METRIC_NAMES[metric]}" for metric in best.unproven
        )
        more = f"test {best.name} on more items, since these still allow {reach}."
        return f"{more} `driftgate plan` says how many."
    gate = results.design.gates.get(best.name)
    if best.name == CASCADE or (gate and gate.typed):
        options = "" if best.name == CASCADE else f" --gate {best.name} --alone"
        return f"`driftgate tune DIR{options}` prints the settings with which `driftgate check` runs it."
    return f"run {best.name} on each change before it is merged."


def _exact_check(results: Results) -> Iterator[str]:
    labels = results.document.get("provenance", {}).get("labels")
    if labels and "ownLabels" not in labels:
        yield "where the whole tree is at hand, `driftgate check` decides these rules exactly, with no model."


def _no_gate(results: Results, refuted: Sequence[Candidate]) -> Recommendation:
    document = results.document
    stood_in = wording.stand_ins(results)
    measured = {
        name: max(own[metric]["estimate"] - limit for metric, limit in error_limits(results.design).items())
        for name, own in document["primary"]["gates"].items()
        if error_limits(results.design)
        and all(own[metric]["n"] for metric in ERRORS)
        and name not in stood_in
    }
    if not measured:
        reason = "That takes a real gate, both RED and GREEN items, and a criterion that limits errors."
        step = "register a study that has them; `driftgate new` drafts one."
        return Recommendation(
            None, Paragraph("This study cannot support any gate.", "warn"), [Paragraph(reason)], [step]
        )
    nearest = refuted[0].name if refuted else min(measured, key=measured.__getitem__)
    reasons = [
        Paragraph(f"No unrefuted gate is within the registered limits of {_limits(results)}."),
        _record(results, nearest, f"The nearest is {nearest}, which"),
        *(_why_refuted(results, each) for each in refuted),
    ]
    if any(each.is_tipped for each in wording.judged_criteria(results.design, document)):
        step = "find why calls failed, then repeat the study; `driftgate new NEW --from DIR` copies it."
    elif refuted:
        step = f"if {nearest} need not meet that, register a new study of it that does not ask it to."
    else:
        step = "let none of them block a merge. Read what they got wrong, then study another gate."
    advice = Paragraph("The evidence supports none of these gates.", "bad")
    return Recommendation(None, advice, reasons, [step, *_exact_check(results)])


def _unfinished(results: Results) -> Iterator[str]:
    """For each gate with calls left, how far it came and why no further."""
    provenance = results.document.get("provenance")
    for name, calls in results.document["calls"].items():
        if calls["made"] >= calls["planned"]:
            continue
        made = (
            f"made {calls['made']:,} of {counted(calls['planned'], 'call')}"
            if calls["made"]
            else "did not run"
        )
        yield f"{name} {made}. {_why(results, name) if provenance else 'The table lacks its answers.'}"


def _why(results: Results, name: str) -> str:
    provenance = results.document["provenance"]
    if stop := next((each for each in provenance["stops"] if each["gate"] == name), None):
        return f"It met the registered {stop['reason']} rule; only `driftgate amend` lets it go on."
    if waiting := provenance["gates"][name].get("waiting"):
        return why_waiting(waiting)
    if results.document["calls"][name]["made"]:
        return "Its run was cut off."
    return f"It needs {kind_of(name, results.registration['gates'][name]).needs}."


def _steps_to_finish(results: Results) -> list[str]:
    document = results.document
    if "provenance" not in document:
        return ["finish the run that the table came from, and score it again."]
    left = [name for name, calls in document["calls"].items() if calls["made"] < calls["planned"]]
    gates = "".join(f" --gate {name}" for name in left)
    spend = " --allow-spend" * any(not results.design.gates[name].local for name in left)
    return [f"`driftgate run DIR{gates}{spend}` makes the calls that are left, and repeats none."]
