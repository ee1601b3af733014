"""cases.json: the domains' questions, and the cases with their expected answers."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from driftgate.decisions.nesting import DEEPEST, is_too_deep
from driftgate.decisions.questions import Content, check_content, parse_questions
from driftgate.errors import InputError, abridged
from driftgate.records.documents import Record
from driftgate.records.schema import validate
from driftgate.suite.layout import CASES

TYPES = ("choice", "noul", "score")

Label = str | bool | int
"""A Choice's option, a Noul's truth or a Score's level."""


@dataclass(frozen=True)
class Case:
    id: str
    domain: str
    state: Content
    questions: Mapping[str, Record]
    """Its domain's questions, as the file spells and orders them."""
    expected: Mapping[str, Label]
    rationale: str
    tags: Sequence[str]

    def request(self, model: str) -> Record:
        """The same for every configuration, but for the model's name."""
        return {"model": model, "state": self.state, "questions": self.questions}


def parse_cases(document: Record) -> list[Case]:
    """Raises one InputError that names every bad case by its id."""
    domains = document["domains"]
    for name, domain in domains.items():
        source = f"{CASES}: domain {quoted(name)}"
        _check_depth(domain, source)
        parse_questions(domain["questions"], source)

    cases, problems = [], []
    for number, entry in enumerate(document["cases"], 1):
        case_id = entry.get("id") if isinstance(entry, dict) else None
        name = quoted(case_id) if isinstance(case_id, str | int) else f"number {number}"
        try:
            cases.append(_parse_case(entry, domains, f"{CASES}: case {name}"))
        except InputError as error:
            problems.append(str(error))
    for case_id, count in Counter(case.id for case in cases).items():
        if count > 1:
            problems.append(f"{CASES}: case {quoted(case_id)}: {count} cases have this id")
    refuse(problems)
    return cases


def refuse(problems: Iterable[str]) -> None:
    """Raises InputError with one problem a line, if there is any."""
    if lines := abridged(list(problems)):
        raise InputError("\n".join(lines))


def quoted(value: Any) -> str:
    """As JSON, which shows a value's type and escapes what could steer a terminal."""
    text = json.dumps(value, ensure_ascii=False)
    return text if text.isprintable() else json.dumps(value)


def _parse_case(entry: Any, domains: Record, source: str) -> Case:
    _check_depth(entry, source)
    validate("suite-case", entry, source)
    if entry["domain"] not in domains:
        raise InputError(
            f"{source}: domain: expected one of {quoted([*domains])}, found {quoted(entry['domain'])}"
        )
    try:
        check_content(entry["state"], "state")
    except InputError as error:
        raise InputError(f"{source}: {error}") from None

    questions, expected = domains[entry["domain"]]["questions"], dict(entry["expected"])
    if expected.keys() != questions.keys():
        raise InputError(
            f"{source}: expected: needs a value for each of {quoted([*questions])}, "
            f"found {quoted([*expected])}"
        )
    for name, question in questions.items():
        labels, label = _labels(question), expected[name]
        # Python takes 1 for True. It also takes 1.0 for 1, which is how data frames export a level.
        if label not in labels or isinstance(label, bool) != (question["type"] == "noul"):
            raise InputError(
                f"{source}: expected: {quoted(name)} must be one of {quoted(labels)}, found {quoted(label)}"
            )
        expected[name] = labels[labels.index(label)]
    tags = entry.get("tags", ())
    return Case(entry["id"], entry["domain"], entry["state"], questions, expected, entry["rationale"], tags)


def _check_depth(value: Any, source: str) -> None:
    if is_too_deep(value):
        raise InputError(f"{source}: nested more than {DEEPEST} deep")


def _labels(question: Record) -> Sequence[Label]:
    match question["type"]:
        case "choice":
            return list(question["criteria"])
        case "score":
            return list(range(len(question["criteria"])))
    return [True, False]
