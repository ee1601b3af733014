"""A tuning's outcome, as TOML comments and as JSON."""

import textwrap
from collections.abc import Iterator

from driftgate.records.documents import Record
from driftgate.report.study.wording import caveats, interval_name, requirement, share, span, verdict
from driftgate.report.text import money, plain
from driftgate.scoring.design import Design
from driftgate.scoring.tuning import Measured, Tuning
from driftgate.study.results.compute import Results


def tuning_comments(tuning: Tuning, results: Results) -> str:
    """Comments only, so that the output can be appended to driftgate.toml whatever it says."""
    lines = [
        _outcome(tuning),
        "",
        *_half("Tuning half", tuning.chosen, tuning, results.design),
        *_half("Held-out half", tuning.held_out, tuning, results.design),
        f"Tuning is exploratory. {verdict(results).text}",
        *caveats(results),
        f"Journal head: {results.document['provenance']['journalHead']}",
    ]
    wrapped = (
        part for line in lines for part in textwrap.wrap(plain(line), 108, subsequent_indent="  ") or [""]
    )
    return "".join(f"# {line}".rstrip() + "\n" for line in wrapped)


def tuning_json(tuning: Tuning, design: Design) -> Record:
    def half(measured: Measured) -> Record:
        return {
            "items": measured.items,
            "missedDrift": measured.missed,
            "falseReject": measured.rejected,
            "escalation": measured.escalated,
            "meanCostPerChange": measured.usd_per_change,
            "criteria": [
                {"requires": requirement(each), "state": state and design.states[state], **figures}
                for each, (state, figures) in measured.findings
            ],
        }

    return {
        "meetsCriteria": tuning.succeeded,
        "typed": tuning.typed,
        "reviewer": tuning.reviewer,
        "confidenceThreshold" if tuning.reviewer else "decisionThreshold": tuning.chosen.threshold,
        "tuningHalf": half(tuning.chosen),
        "heldOutHalf": half(tuning.held_out),
    }


def _outcome(tuning: Tuning) -> str:
    gates = (
        f"{tuning.typed}, escalating to {tuning.reviewer}," if tuning.reviewer else f"{tuning.typed} alone"
    )
    setting = f"a {'confidence' if tuning.reviewer else 'decision'} threshold of {tuning.chosen.threshold:g}"
    if tuning.succeeded:
        proven = all(finding.state == "passes" for _, finding in tuning.held_out.findings)
        doubt = "" if proven else " Those are too few to establish every criterion."
        return f"{gates} meets the criteria at {setting}, also on the items that did not choose it.{doubt}"
    if tuning.chosen.unmet:
        return f"No setting meets the criteria. {gates} comes closest at {setting}."
    return f"No setting meets the criteria. {gates} met them at {setting}, but not on the held-out items."


def _half(name: str, measured: Measured, tuning: Tuning, design: Design) -> Iterator[str]:
    yield f"{name}, {measured.items:,} items:"
    for what, rate in (("missed drift", measured.missed), ("false rejects", measured.rejected)):
        yield f"  {what} {share(rate)}, {interval_name(design)} {span(rate)}"
    if tuning.reviewer:
        cost = f"{money(measured.usd_per_change)} a change, mixed-basis"
        yield f"  escalated {share(measured.escalated)}; {cost}"
    for criterion, (state, _) in measured.findings:
        yield f"  {requirement(criterion)}: {design.states[state] if state else 'not judged'}"
    yield ""
