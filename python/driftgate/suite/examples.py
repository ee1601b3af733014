"""Picks agreements and disagreements by a fixed rule, so that nobody chooses which ones to show."""

from collections.abc import Sequence

from driftgate.records.documents import Record
from driftgate.suite.cases import TYPES
from driftgate.suite.rows import Row

RULE = (
    "An agreement is a question on which every configuration that was run gave the expected answer. "
    "A disagreement is one on which at least one gave another valid answer. "
    "Each domain shows its first of each, in the order of cases.json. The first domain prefers a Choice, "
    "the second a Noul, the third a Score, and so on in turn."
)

Answers = Sequence[Row]
"""Each configuration's row for one question of one case."""


def pick_examples(rows_by_configuration: Sequence[Sequence[Row]]) -> Record:
    ran = [rows for rows in rows_by_configuration if any(row.call for row in rows)]
    domains: dict[str, list[Answers]] = {}
    for answers in zip(*ran, strict=True):
        domains.setdefault(answers[0].case.domain, []).append(answers)

    agreements, disagreements = [], []
    for turn, questions in enumerate(domains.values()):
        preferred = TYPES[turn % len(TYPES)]
        questions.sort(key=lambda answers: answers[0].type != preferred)
        agreements += [answers for answers in questions if all(row.matches for row in answers)][:1]
        disagreements += [answers for answers in questions if any(map(_disagrees, answers))][:1]
    return {
        "rule": RULE,
        "agreements": [_example(answers) for answers in agreements],
        "disagreements": [_example(answers) for answers in disagreements],
    }


def _disagrees(row: Row) -> bool:
    return row.reading.status == "valid" and not row.matches


def _example(answers: Answers) -> Record:
    case = answers[0].case
    return {"state": case.state, "rationale": case.rationale, "rows": [row.to_json() for row in answers]}
