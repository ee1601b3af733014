"""A study's tables, for every kind of report."""

from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter

from driftgate.report.blocks import Block, Bullets, Heading, Paragraph, Table
from driftgate.report.study import wording
from driftgate.report.study.wording import share, span
from driftgate.report.text import counted, milliseconds, money, percent
from driftgate.scoring.metrics import Figures
from driftgate.study.results.compute import Results

_MOST_IDS = 40


def summary(results: Results, *, narrow: bool = False) -> Iterator[Block]:
    """The verdict, then what a reader needs to weigh it."""
    yield wording.verdict(results)
    yield Paragraph(f"{title(results)}. {population(results)}")
    yield Bullets(wording.caveats(results))
    yield from _criteria(results, narrow)
    yield Heading("Gates, with counts so far" if results.document["partial"] else "Gates")
    yield _gates(results, "primary", narrow=narrow)
    if any(calls["made"] for calls in results.document["calls"].values()):
        yield from (Heading("Cost and latency"), _costs(results))


def details(results: Results) -> Iterator[Block]:
    """The other registered metrics."""
    document = results.document
    gates = {name: own for name, own in document["primary"]["gates"].items() if own["agreement"]["n"]}

    def table(heading: str, columns: dict[str, Callable[[Figures], Figures]], key: str) -> Iterator[Block]:
        rows = [
            [name, *(_with_interval(column(own[key])) for column in columns.values())]
            for name, own in gates.items()
            if key in own
        ]
        if rows:
            yield from (Heading(heading, 3), Table(["Gate", *columns], rows, range(1, len(columns) + 1)))

    def parts(**names: str) -> dict[str, Callable[[Figures], Figures]]:
        return {name: itemgetter(key) for key, name in names.items()}

    errors = parts(missedDrift="Missed drift", falseReject="False rejects")
    yield Paragraph(f"Each rate is followed by its {wording.interval_name(results.design)}.", "muted")
    yield from table("Abstentions", parts(red="RED items", green="GREEN items", all="All"), "abstentionRate")
    yield from table("Decided items only", errors, "decidedOnly")
    if results.design.comment_only:
        split = parts(codeLevel="In code", commentOnly="Only in a comment")
        yield from table("Missed drift, by where the rule is broken", split, "missedDriftSplit")
    confident = f"Accuracy at confidence {results.design.confidence_threshold:g} or more"
    yield from table(confident, {"Right": dict}, "accuracyAtHighConfidence")
    yield from table("Escalation", {"Escalated": dict}, "escalation")
    yield from table("Variance between runs", parts(items="Items whose runs differ"), "reviewerVariance")
    if runs := [
        [name, str(run["run"]), *(_with_interval(column(run)) for column in errors.values())]
        for name, own in gates.items()
        for run in own.get("reviewerVariance", {}).get("perRunIndex", ())
    ]:
        yield Table(["Gate", "Run", *errors], runs, (1, 2, 3))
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
    for name, cost in document["costPer1000"].items():
        latency = document["latency"].get(name, {})
        times = (milliseconds(latency.get(key)) for key in ("p50Ms", "p90Ms"))
        rows.append([name, *times, money(cost["usd"]), wording.cost_basis(results.design, name)])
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
    spellings = (_short_share, _short_span) if narrow else (share, span)
    interval = "Interval" if narrow else wording.interval_name(results.design)
    header = ["Gate", "Missed drift", interval, "False rejects", interval, "Abstained", "Agreement"]
    rows: list[list[str | Paragraph]] = []
    for name, own in results.document[population]["gates"].items():
        if not own["agreement"]["n"]:
            rows.append([name, Paragraph(unjudged(results, name), "muted"), "", "", "", "", ""])
            continue
        errors = (spell(own[key]) for key in ("missedDrift", "falseReject") for spell in spellings)
        rows.append([name, *errors, f"{own['abstentionRate']['all']['x']:,}", share(own["agreement"])])
    width = len(header) - narrow
    return Table(header[:width], [row[:width] for row in rows], range(1, width))


def _short_share(rate: Figures) -> str:
    return f"{rate['x']}/{rate['n']} {percent(rate['estimate']):>6}"


def _short_span(rate: Figures) -> str:
    return span(rate).replace("% to ", "-")


def _with_interval(rate: Figures) -> str:
    return f"{share(rate)}, {span(rate)}" if rate["n"] else "no items"


def _ids(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - _MOST_IDS:,} more" if len(ids) > _MOST_IDS else ""
    return ", ".join(ids[:_MOST_IDS]) + more or "none"
