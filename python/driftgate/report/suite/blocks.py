"""What a suite's report says, from its results."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from driftgate.decisions.questions import as_text
from driftgate.gates.kinds import kind_of
from driftgate.records.documents import Record
from driftgate.report.blocks import Block, Bullets, Heading, Paragraph, Table, link_to
from driftgate.report.text import MISSING, counted, money, why_waiting
from driftgate.scoring.table import NOT_RUN
from driftgate.suite.cases import TYPES
from driftgate.suite.reading import STATUSES

_FLAGS = [status for status in STATUSES if status != "valid"]
_COUNTS = ("Choice", "Noul", "Score", "Score MAE")
_MOST_PROBLEMS_IN_BRIEF = 20
# Digits are dropped, not rounded, so that no value seems to cross a threshold.
_LONG_FRACTION = re.compile(r"(?<=\.\d{4})\d+$")

_READING = (
    "Choice: the returned label. With only probabilities, the most probable label; a tie is unresolved.",
    "Noul: true from 0.5 up. The raw value stands beside it, and rows.csv has all its digits.",
    "Score: floor(value + 0.5). MAE uses the unrounded values of the valid answers.",
    "An answer that is not valid is no match, and stays in the count. Nothing is clamped or coerced.",
)
_LIMITS = (
    "These are counts on these cases. They are not general accuracy, proof of reliability or a leaderboard.",
    "Choice, Noul and Score mean different things, so they are not combined.",
    "A Noul value is not the probability of being right, and is no evidence of calibration.",
    "Elapsed times are context only. Local and hosted conditions differ, so latency is not ranked.",
)


def brief_report(results: Record) -> Iterator[Block]:
    """For the terminal: all but the long lists."""
    yield from opening(results)
    yield from _totals(results)
    if not _has_calls(results):
        return
    yield from _domains(results)
    yield from _identifiers(results, with_hashes=False)
    yield from _problems(results, _MOST_PROBLEMS_IN_BRIEF)
    yield from _reruns(results)
    yield from _examples(results, with_cases=False)
    yield from _limits(results)


def full_report(results: Record) -> Iterator[Block]:
    """For Markdown."""
    for part in (opening, findings, closing, all_rows):
        yield from part(results)


def findings(results: Record) -> Iterator[Block]:
    """The counts, the answers that were not valid, and the examples."""
    yield from _totals(results)
    if not _has_calls(results):
        return
    yield from _domains(results)
    yield from _problems(results, None)
    yield from _reruns(results)
    yield from _examples(results, with_cases=True)


def closing(results: Record) -> Iterator[Block]:
    """The limits, what answered, and how answers are read."""
    yield from _limits(results)
    yield from _identifiers(results, with_hashes=True)
    yield Heading("How answers are read")
    yield Bullets(_READING)


def all_rows(results: Record) -> Iterator[Block]:
    """Every configuration's answer to every question."""
    yield Heading("Every answer")
    yield _side_by_side(results["rows"])


def opening(results: Record) -> Iterator[Block]:
    """The title, and what qualifies every count."""
    yield Heading(results["title"], 1)
    labels = f" Labels: {results['labelledBy'].rstrip('.')}." if results["labelledBy"] else ""
    yield Paragraph(f"{counted(results['cases'], 'case')}, frozen at {results['frozenAt'][:19]}Z.{labels}")
    for name, each in results["configurations"].items():
        if each["standIn"]:
            yield Paragraph(
                f"A stand-in answered for {name}. Its counts say nothing of the real model.", "bad"
            )
        elif any(model.startswith("laya-custom-") for model in each["servedModels"]):
            yield Paragraph(f"The weights of {name} are not a published Laya checkpoint.", "warn")
    yield from _unfinished(results)


def _has_calls(results: Record) -> bool:
    return any(each["calls"]["made"] for each in results["configurations"].values())


def _unfinished(results: Record) -> Iterator[Block]:
    total = results["cases"]
    left = {name: each for name, each in results["configurations"].items() if each["calls"]["made"] < total}
    if not left:
        return
    asked = ", ".join(f"{name} {each['calls']['made']}/{total}" for name, each in left.items())
    yield Paragraph(f"Partial. Cases asked: {asked}.", "warn")
    yield Bullets([f"{name}: {_why_unfinished(name, each)}" for name, each in left.items()])
    yield Paragraph(
        "To finish: `driftgate suite run DIR`, with --allow-spend for any endpoint. It repeats no call."
    )


def _totals(results: Record) -> Iterator[Block]:
    yield Heading("Matches with the expected answers")
    rows: list[list[str | Paragraph]] = [
        [
            name,
            _answered_by(each),
            *(_counts(each, configuration=name) if each["calls"]["made"] else [""] * 5),
        ]
        for name, each in results["configurations"].items()
    ]
    yield Table(("Configuration", "Answered by", *_COUNTS, "Not valid"), rows, numeric=range(2, 6))


def _answered_by(configuration: Record) -> str:
    return ", ".join(configuration["servedModels"]) or (
        MISSING if configuration["calls"]["made"] else "not run"
    )


def _domains(results: Record) -> Iterator[Block]:
    yield Heading("By domain")
    configurations = results["configurations"]
    rows: list[list[str | Paragraph]] = [
        [domain, name, *_counts(each["domains"][domain], configuration=name, domain=domain)]
        for domain in next(iter(configurations.values()))["domains"]
        for name, each in configurations.items()
        if each["calls"]["made"]
    ]
    yield Table(("Domain", "Configuration", *_COUNTS, "Not valid"), rows, numeric=range(2, 6), names=2)


def _counts(counts: Record, **filters: str) -> list[Paragraph]:
    score = counts["score"]
    mae = MISSING if score["mae"] is None else f"{score['mae']:.3f}"
    return [
        *(
            Paragraph(
                f"{counts[kind]['matches']}/{counts[kind]['n']}",
                link=link_to(counts[kind]["matches"], **filters, type=kind, answer="match"),
            )
            for kind in TYPES
        ),
        Paragraph(
            f"{mae} ({score['valid']} valid)",
            link=link_to(score["valid"], **filters, type="score", answer="valid"),
        ),
        _flags(counts, filters),
    ]


def _flags(counts: Record, filters: Mapping[str, str]) -> Paragraph:
    totals = {status: sum(counts[kind][status] for kind in TYPES) for status in _FLAGS}
    text = ", ".join(f"{count} {status}" for status, count in totals.items() if count)
    link = link_to(sum(totals.values()), **filters, answer="not valid")
    return Paragraph(text, "warn", link) if text else Paragraph("none")


def _identifiers(results: Record, *, with_hashes: bool) -> Iterator[Block]:
    yield Heading("Configurations")
    for name, each in results["configurations"].items():
        for identity in each["identities"]:
            fields = list(_flat(identity))
            if with_hashes:
                yield Table((name, ""), fields)
            else:
                yield Bullets(
                    [f"{name}: {', '.join(' '.join(field) for field in fields if 'Sha256' not in field[0])}"]
                )
    ledger = results["ledger"]
    unknown = f" {counted(ledger['callsWithoutCost'], 'call')} gave no cost." * bool(
        ledger["callsWithoutCost"]
    )
    spent, cap = (money(ledger[field]) for field in ("recordedUsd", "capUsd"))
    yield Paragraph(f"Recorded spend: {spent}, under a cap of {cap}.{unknown}")
    if with_hashes:
        yield Bullets(
            [f"Freeze: {results['freezeSha256']}", f"Journal head: {results['journalHead'] or MISSING}"]
        )


def _flat(identity: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in identity.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key} ")
        else:
            yield f"{prefix}{key}", spell(value)


def _problems(results: Record, most: int | None) -> Iterator[Block]:
    yield Heading("Invalid and unavailable answers")
    asked = [row for row in results["rows"] if row["problem"] != NOT_RUN]
    rows = [row for row in asked if row["status"] != "valid"]
    fields = ("question", "status", "problem", "raw")
    if rows:
        header = ("Configuration", "Case", "Question", "Status", "Why", "Returned")
        cells = [
            [row["configuration"], _case(row), *(row[field] or "" for field in fields)] for row in rows[:most]
        ]
        yield Table(header, cells, names=3)
    elif asked:
        yield Paragraph("Every answer that was asked for is valid.")
    if most and len(rows) > most:
        yield Paragraph(f"The written reports list {len(rows) - most} more.")
    if unasked := len(results["rows"]) - len(asked):
        yield Paragraph(f"Not asked for yet, and counted as unavailable: {counted(unasked, 'answer')}.")


def _reruns(results: Record) -> Iterator[Block]:
    if not results["reruns"]:
        return
    yield Heading("Reruns")
    yield Paragraph("Each repeats a call that failed. No count above includes them.")
    rows = [
        [row["configuration"], *_question(row), spell_answer(row), str(row["rerun"]), row["reason"]]
        for row in results["reruns"]
    ]
    yield Table(("Configuration", "Case", "Question", "Expected", "Answer", "Rerun", "Reason"), rows, names=3)


def _examples(results: Record, *, with_cases: bool) -> Iterator[Block]:
    examples = results["examples"]
    yield Heading("Agreements and disagreements")
    yield Paragraph(examples["rule"], "muted")
    for kind in ("agreements", "disagreements"):
        yield Heading(kind.capitalize(), 3)
        if not examples[kind]:
            yield Paragraph("None.")
            continue
        yield _side_by_side([row for example in examples[kind] for row in example["rows"]])
        if with_cases:
            yield Bullets(
                [
                    f'{each["rows"][0]["case"]}: "{as_text(each["state"])}" Rationale: {each["rationale"]}'
                    for each in examples[kind]
                ]
            )


def _limits(results: Record) -> Iterator[Block]:
    yield Heading("Limits")
    yield Bullets([*results["limits"], *_LIMITS])


def _side_by_side(rows: Sequence[Record]) -> Table:
    """One line for each question of each case, and one column for each configuration."""
    lines: dict[tuple[str, str], list[str | Paragraph]] = {}
    for row in rows:
        lines.setdefault((row["case"], row["question"]), [row["domain"], *_question(row)]).append(
            spell_answer(row)
        )
    names = dict.fromkeys(row["configuration"] for row in rows)
    return Table(("Domain", "Case", "Question", "Expected", *names), list(lines.values()), names=3)


def _case(row: Record) -> Paragraph:
    return Paragraph(row["case"], link=link_to(1, case=row["case"], question=row["question"]))


def _question(row: Record) -> list[str | Paragraph]:
    return [_case(row), f"{row['question']} ({row['type']})", spell(row["expected"])]


def spell_answer(row: Record) -> Paragraph:
    """One answer, marked if it is no match."""
    if row["status"] != "valid":
        return (
            Paragraph("not run", "muted") if row["problem"] == NOT_RUN else Paragraph(row["status"], "warn")
        )
    text = spell(row["answer"]) + (
        "" if row["type"] == "choice" else f" ({_LONG_FRACTION.sub('...', row['raw'])})"
    )
    return Paragraph(text) if row["match"] else Paragraph(f"{text}, no match", "bad")


def spell(value: Any) -> str:
    """A label as JSON spells it, without quotes."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def _why_unfinished(name: str, configuration: Record) -> str:
    if "waiting" in configuration:
        return why_waiting(configuration["waiting"])
    if configuration["calls"]["made"]:
        return "Its run was cut off."
    return f"It needs {kind_of(name, {'kind': configuration['kind']}).needs}."
