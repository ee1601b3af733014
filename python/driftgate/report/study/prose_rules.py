"""What a study shows of each prose rule: whether a model's finding may block a change."""

from collections.abc import Iterator, Mapping, Sequence

from driftgate.report.blocks import Block, Bullets, Heading, Paragraph, Table
from driftgate.report.study.links import items_link
from driftgate.report.study.wording import interval_name, share, span
from driftgate.scoring.metrics import Figures
from driftgate.study.prose_evidence import RuleEvidence, prose_evidence
from driftgate.study.results.compute import Results

_ACTIONS: Mapping[str, Paragraph] = {
    "block": Paragraph("may block", "good"),
    "warn": Paragraph("warn only", "bad"),
    "more-examples": Paragraph("needs more examples", "warn"),
}


def prose_rules(results: Results) -> Iterator[Block]:
    """A section with each rule's errors, and what follows from them. Nothing if no gate asked about one."""
    evidence = prose_evidence(results)
    if not evidence:
        return
    yield Heading("Prose rules")
    yield Paragraph("Each rule is judged alone here. The criteria judge all the rules together.", "muted")
    if results.document["partial"]:
        yield Paragraph("These are counts so far, and decide nothing.", "warn")
    interval = interval_name(results.design)
    header = ["Rule", "Gate", "Evidence", "Missed drift", interval, "False rejects", interval]
    rows: list[list[str | Paragraph]] = [
        [
            each.rule,
            each.gate,
            _ACTIONS[each.action],
            *_rate(each.gate, each.missed, each.missed_ids),
            *_rate(each.gate, each.false_rejects, each.false_reject_ids),
        ]
        for each in evidence
    ]
    yield Table(header, rows, range(3, len(header)), names=2)
    yield Bullets(list(map(_explained, evidence)))


def _rate(gate: str, rate: Figures, ids: Sequence[str]) -> tuple[Paragraph, str]:
    link = items_link(len(ids), population="all", gate=gate, items=" ".join(ids))
    return Paragraph(share(rate), link=link), span(rate)


def _explained(each: RuleEvidence) -> str:
    threshold = "" if each.threshold is None else f" Measured at a threshold of {each.threshold:g}."
    wording = " ".join(each.text.split())
    return f'{each.rule}, "{wording}": {each.reason.removesuffix(".")}.{threshold}'
