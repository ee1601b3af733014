"""A suite as one HTML file: its counts, and every case in full."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from driftgate.decisions.questions import as_text
from driftgate.records.documents import Record
from driftgate.report.blocks import Block, Heading, Paragraph
from driftgate.report.page import render_page
from driftgate.report.suite import blocks
from driftgate.scoring.table import NOT_RUN
from driftgate.suite.cases import TYPES


class _Answer(NamedTuple):
    configuration: str
    status: str
    shown: Paragraph
    problem: str | None


class _Question(NamedTuple):
    name: str
    type: str
    instructions: str
    options: list[str]
    """A Choice's labels or a Score's levels, each with its description."""
    expected: str
    answers: list[_Answer]


class _Case(NamedTuple):
    id: str
    domain: str
    text: str
    rationale: str
    questions: list[_Question]


def render_html(results: Record) -> bytes:
    """The page, from the results alone."""
    findings, closing = list(blocks.findings(results)), list(blocks.closing(results))
    return render_page(
        "suite.html",
        results=results,
        opening=list(blocks.opening(results)),
        findings=findings,
        closing=closing,
        sections=[*_sections(findings), "Every case", *_sections(closing)],
        types=TYPES,
        cases=_cases(results),
    )


def _sections(part: Sequence[Block]) -> list[str]:
    return [block.text for block in part if isinstance(block, Heading) and block.level == 2]


def _cases(results: Record) -> Iterator[_Case]:
    rows = defaultdict(list)
    for row in results["rows"]:
        rows[row["case"], row["question"]].append(row)
    for case in results["caseTexts"]:
        asked = results["questions"][case["domain"]]
        questions = [_question(name, question, rows[case["id"], name]) for name, question in asked.items()]
        yield _Case(case["id"], case["domain"], as_text(case["state"]), case["rationale"], questions)


def _question(name: str, question: Record, rows: Sequence[Record]) -> _Question:
    criteria = question.get("criteria") or {}
    described = criteria.items() if isinstance(criteria, dict) else enumerate(criteria)
    return _Question(
        name,
        question["type"],
        as_text(question.get("instructions") or ""),
        [f"{label}: {as_text(text)}" if text else str(label) for label, text in described],
        blocks.spell(rows[0]["expected"]),
        list(map(_answer, rows)),
    )


def _answer(row: Record) -> _Answer:
    status = row["status"] if row["status"] != "valid" else "match" if row["match"] else "no match"
    problem = None if row["problem"] == NOT_RUN else row["problem"]
    return _Answer(row["configuration"], status, blocks.spell_answer(row), problem)
