"""Holds the cases to the balance that cases.json declares. Whatever it leaves out is not checked."""

from collections import Counter
from collections.abc import Iterator, Sequence

from driftgate.records.documents import Record
from driftgate.suite.cases import Case, quoted
from driftgate.suite.layout import CASES


def imbalances(document: Record, cases: Sequence[Case]) -> Iterator[str]:
    balance, domains = document.get("balance", {}), document["domains"]
    if balance.get("domains", len(domains)) != len(domains):
        yield f"{CASES}: the balance declares {balance['domains']} domains, found {len(domains)}"
    for tag in balance.get("tags", ()):
        if not any(tag in case.tags for case in cases):
            yield f"{CASES}: the balance declares a case tagged {quoted(tag)}, found none"

    by_domain: dict[str, list[Case]] = {name: [] for name in domains}
    for case in cases:
        by_domain[case.domain].append(case)
    for name, own in by_domain.items():
        for declared, found in _in_domain(balance, domains[name]["questions"], own):
            yield f"{CASES}: domain {quoted(name)}: the balance declares {declared}, found {found}"


def _in_domain(balance: Record, questions: Record, cases: Sequence[Case]) -> Iterator[tuple[str, object]]:
    if balance.get("casesPerDomain", len(cases)) != len(cases):
        yield f"{balance['casesPerDomain']} cases", len(cases)
    types = sorted(question["type"] for question in questions.values())
    if sorted(balance.get("questionTypes", types)) != types:
        yield f"questions of the types {quoted(balance['questionTypes'])}", quoted(types)

    for field, bound in (("exactlyPerDomain", "exactly"), ("atLeastPerDomain", "at least")):
        for name, wanted in balance.get(field, {}).items():
            if name not in questions:
                yield f"a question {quoted(name)}", "none"
                continue
            labels = (case.expected[name] for case in cases)
            found = Counter(label if isinstance(label, str) else quoted(label) for label in labels)
            for label, count in wanted.items():
                if found[label] < count or (bound == "exactly" and found[label] > count):
                    yield f"{bound} {count} with {quoted(name)} = {quoted(label)}", found[label]
