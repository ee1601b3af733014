"""A tuning's outcome, as text and as JSON."""

import textwrap
from collections.abc import Iterator

from driftgate.records.documents import Record
from driftgate.report.study.caveats import caveats
from driftgate.report.study.wording import interval_name, requirement, share, span, verdict
from driftgate.report.text import money, plain
from driftgate.scoring.design import Design
from driftgate.scoring.tuning import Measured, Tuning
from driftgate.study.results.compute import Results
from driftgate.study.tune_rules import RuleTuning

_ACTIONS = {"block": "may block", "warn": "should warn", "more-examples": "needs more examples"}


def rule_tuning_lines(tuning: RuleTuning, results: Results, written: str | None) -> Iterator[str]:
    """What each prose rule may do, and why. `written` is the rule file, if it was edited."""
    for each in tuning.rules:
        is_set = each.threshold is not None and each.rule in tuning.edits
        threshold = f", at a threshold of {each.threshold:g}" if is_set else ""
        yield plain(f"{each.rule} {_ACTIONS[each.action]}{threshold}: {each.reason}.")
        for what, rate in (("missed", each.missed), ("false rejects", each.false_rejects)):
            if rate["n"]:
                yield f"  {what} {share(rate)}, {interval_name(results.design)} {span(rate)}"
    yield ""
    yield from (plain(each.text) for each in caveats(results))
    yield from (
        plain(f"{rule} has changed since the study, so it was left as it is.")
        for rule in tuning.changed_since
    )
    if written:
        yield plain(f"Wrote {written}, citing study {tuning.study[:12]}.")
    else:
        yield "Add --write to put this into the rule file."


def rule_tuning_json(tuning: RuleTuning, *, written: bool) -> Record:
    """The same as `rule_tuning_lines`."""
    return {
        "study": tuning.study,
        "gate": tuning.gate,
        "labelledBy": tuning.rules[0].labelled_by,
        "rules": [
            {
                "rule": each.rule,
                "action": each.action,
                "reason": each.reason,
                "threshold": each.threshold,
                "missedDrift": each.missed,
                "falseReject": each.false_rejects,
                "written": written and each.rule in tuning.edits and each.rule not in tuning.changed_since,
            }
            for each in tuning.rules
        ],
        "cascade": tuning.cascade,
    }


def tuning_comments(tuning: Tuning, results: Results) -> str:
    """Comments only, so that the output can be appended to driftgate.toml whatever it says."""
    lines = [
        _outcome(tuning),
        "",
        *_half("Tuning half", tuning.chosen, tuning, results.design),
        *_half("Held-out half", tuning.held_out, tuning, results.design),
        f"Tuning is exploratory. {verdict(results).text}",
        "This study showed its gates whole diffs, and `check` asks about one prose rule and one file at a "
        "time. These settings are a start: only a study of the prose rules says which may block.",
        *(each.text for each in caveats(results)),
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
