"""A study's tables, for every kind of report."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from driftgate.report.blocks import Block, Bullets, Heading, Paragraph, Table
from driftgate.report.study import wording
from driftgate.report.study.caveats import caveats
from driftgate.report.study.links import rate_link
from driftgate.report.study.prose_rules import prose_rules
from driftgate.report.study.recommendation import recommendation
from driftgate.report.study.wording import METRIC_NAMES, share, span
from driftgate.report.text import counted, milliseconds, money, percent
from driftgate.scoring.metrics import ERRORS, Figures
from driftgate.study.results.compute import Results

_MOST_IDS = 40


class _Column(NamedTuple):
    """A column of rates, each linked to its items."""

    title: str
    part: str | None
    """Which of several rates it shows."""
    metric: str
    filters: Mapping[str, object]

    def cell(self, gate: str, figures: Figures) -> Paragraph:
        rate = figures[self.part] if self.part else figures
        text = f"{share(rate)}, {span(rate)}" if rate["n"] else "no items"
        return Paragraph(text, link=rate_link(gate, self.metric, rate, **self.filters))


def summary(results: Results, *, narrow: bool = False) -> Iterator[Block]:
    """The verdict, then what a reader needs to weigh it."""
    yield wording.verdict(results)
    yield Paragraph(f"{title(results)}. {population(results)}")
    yield Bullets(caveats(results))
    yield from recommendation(results).blocks()
    yield from prose_rules(results)
    yield from _criteria(results, narrow)
    yield Heading("Gates, with counts so far" if results.document["partial"] else "Gates")
    yield _gates(results, "primary", narrow=narrow)
    if any(calls["made"] for calls in results.document["calls"].values()):
        yield from (Heading("Cost and latency"), _costs(results))


def details(results: Results) -> Iterator[Block]:
    """The other registered metrics."""
    document = results.document
    gates = {name: own for name, own in document["primary"]["gates"].items() if own["agreement"]["n"]}

    def table(heading: str, key: str, *columns: _Column) -> Iterator[Block]:
        rows: list[list[str | Paragraph]] = [
            [name, *(column.cell(name, own[key]) for column in columns)]
            for name, own in gates.items()
            if key in own
        ]
        if rows:
            header = ["Gate", *(column.title for column in columns)]
            yield from (Heading(heading, 3), Table(header, rows, range(1, len(header))))

    def errors(**filters: object) -> list[_Column]:
        return [_Column(METRIC_NAMES[metric].capitalize(), metric, metric, filters) for metric in ERRORS]

    yield Paragraph(f"Each rate is followed by its {wording.interval_name(results.design)}.", "muted")
    yield from table(
        "Abstentions",
        "abstentionRate",
        _Column("RED items", "red", "abstentionRate", {"label": "RED"}),
        _Column("GREEN items", "green", "abstentionRate", {"label": "GREEN"}),
        _Column("All", "all", "abstentionRate", {}),
    )
    yield from table("Decided items only", "decidedOnly", *errors(answer="mistaken"))
    if results.design.comment_only:
        yield from table(
            "Missed drift, by where the rule is broken",
            "missedDriftSplit",
            _Column("In code", "codeLevel", "missedDrift", {"where": "code"}),
            _Column("Only in a comment", "commentOnly", "missedDrift", {"where": "comment"}),
        )
    sure = results.design.confidence_threshold
    right = _Column("Right", None, "agreement", {"confidence": sure})
    yield from table(f"Accuracy at confidence {sure:g} or more", "accuracyAtHighConfidence", right)
    yield from table("Escalation", "escalation", _Column("Escalated", None, "escalation", {}))
    differ = _Column("Items whose runs differ", "items", "agreement", {"answer": "inconsistent"})
    yield from table("Variance between runs", "reviewerVariance", differ)
    runs: list[list[str | Paragraph]] = [
        [name, str(run["run"]), *(column.cell(name, run) for column in errors(run=run["run"]))]
        for name, own in gates.items()
        for run in own.get("reviewerVariance", {}).get("perRunIndex", ())
    ]
    if runs:
        yield Table(["Gate", "Run", *(column.title for column in errors())], runs, (2, 3), names=2)
    yield Heading("Sensitivity population", 3)
    if document["sensitivity"]["items"] == document["primary"]["items"]:
        yield Paragraph(
            "Every label agrees with its author's intent, so these figures equal the primary ones."
        )
    else:
        yield _gates(results, "sensitivity")
    if gates:
        yield Heading("Items that each gate got wrong", 3)
        rows = [[name, _ids(own["missedIds"]), _ids(own["falseRejectIds"])] for name, own in gates.items()]
        yield Table(["Gate", "Missed", "Falsely rejected"], rows)


def record(results: Results) -> Iterator[Block]:
    """What was registered, and what an auditor checks it by."""
    document, registration = results.document, results.registration
    provenance = document.get("provenance", {})
    facts = {
        "Registration SHA-256": document.get("parentSha256"),
        "Calls count from": document.get("notBefore"),
        "Journal head": provenance.get("journalHead"),
    }
    if ledger := provenance.get("ledger"):
        spent, reserved, cap = (money(ledger[key]) for key in ("totalUsd", "reservedUsd", "capUsd"))
        facts["Ledger"] = f"{spent} of the {cap} cap, mixed-basis; {reserved} is for calls of unknown cost"
    rows = [[name, value] for name, value in facts.items() if value]
    for name, gate in provenance.get("gates", {}).items():
        for identity in gate["identities"]:
            named = (f"{key} {value}" for key, value in identity.items() if isinstance(value, str))
            rows.append([f"{name} was answered by", ", ".join(named)])
    if rows:
        yield Table(["Record", "Value"], rows)
    if bases := [
        f"{name}: {gate.cost_basis}" for name, gate in results.design.gates.items() if gate.cost_basis
    ]:
        yield from (Heading("Cost bases, as registered", 3), Bullets(bases))
    if limits := registration.get("limits"):
        yield from (Heading("Limits, as registered", 3), Bullets(limits))


def title(results: Results) -> str:
    experiment = results.registration["experiment"]
    return f"{experiment['title'].removesuffix('.')} ({experiment['id']})"


def population(results: Results) -> str:
    primary = results.document["primary"]
    return (
        f"{counted(primary['items'], 'change')}: {primary['red']:,} break a rule (RED), "
        f"and {primary['green']:,} do not (GREEN)."
    )


def _costs(results: Results) -> Table:
    document = results.document
    rows = []
    for name in results.design.contenders:
        latency = document["latency"].get(name, {})
        times = (milliseconds(latency.get(key)) for key in ("p50Ms", "p90Ms"))
        rows.append(
            [name, *times, wording.cost_per_1000(results, name), wording.cost_basis(results.design, name)]
        )
    return Table(["Gate", "Latency p50", "p90", "Per 1,000 decisions", "Cost basis"], rows, (1, 2, 3))


def unjudged(results: Results, name: str) -> str:
    """Why a gate has no figures."""
    made = results.document["calls"].get(name, {}).get("made")
    return "not run" if results.document["partial"] and not made else "no items"


def _criteria(results: Results, narrow: bool) -> Iterator[Block]:
    judged = wording.judged_criteria(results.design, results.document)
    name, demand = ("Limit", wording.limit) if narrow else ("Requires", wording.requirement)
    header = ["Criterion", "Result", name, "Observed", wording.interval_name(results.design)]
    for heading, deciding in (("Criteria", True), ("Also reported, with no say in the claim", False)):
        rows: list[list[str | Paragraph]] = [
            [each.criterion.id, each.outcome, demand(each.criterion), each.observed, each.interval]
            for each in judged
            if each.decides_claim == deciding
        ]
        if rows:
            yield from (Heading(heading), Table(header, rows))


def _gates(results: Results, population: str, *, narrow: bool = False) -> Table:
    """The narrow one fits 80 columns."""
    spell_share, spell_span = (_short_share, _short_span) if narrow else (share, span)
    columns = [
        *((metric, spell_share) for metric in ERRORS),
        ("abstentionRate", _count),
        ("agreement", share),
    ]
    interval = "Interval" if narrow else wording.interval_name(results.design)
    header = ["Gate", "Missed drift", interval, "False rejects", interval, "Abstained", "Agreement"]
    rows: list[list[str | Paragraph]] = []
    for name, own in results.document[population]["gates"].items():
        if not own["agreement"]["n"]:
            rows.append([name, Paragraph(unjudged(results, name), "muted"), "", "", "", "", ""])
            continue
        rates = own | {"abstentionRate": own["abstentionRate"]["all"]}
        cells = [
            Paragraph(
                spell(rates[metric]), link=rate_link(name, metric, rates[metric], population=population)
            )
            for metric, spell in columns
        ]
        rows.append(
            [
                name,
                cells[0],
                spell_span(own["missedDrift"]),
                cells[1],
                spell_span(own["falseReject"]),
                *cells[2:],
            ]
        )
    width = len(header) - narrow
    return Table(header[:width], [row[:width] for row in rows], range(1, width))


def _count(rate: Figures) -> str:
    return f"{rate['x']:,}"


def _short_share(rate: Figures) -> str:
    return f"{rate['x']}/{rate['n']} {percent(rate['estimate']):>6}"


def _short_span(rate: Figures) -> str:
    return span(rate).replace("% to ", "-")


def _ids(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - _MOST_IDS:,} more" if len(ids) > _MOST_IDS else ""
    return ", ".join(ids[:_MOST_IDS]) + more or "none"
