"""What a dry run shows: each request that would be sent, and its price."""

import json
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from driftgate.records.money import spell

if TYPE_CHECKING:
    from driftgate.gates.cascade.inquiry import Request


def preview_of(requests: Sequence["Request"], cached: int, *, may_escalate: bool) -> dict[str, Any]:
    """`usd` is an estimate, and None if some request has no price."""
    costs = [_estimate(each) for each in requests]
    return {
        "requests": [
            {
                "stage": each.stage.name,
                "model": each.stage.settings.get("model", each.stage.settings["kind"]),
                "rules": [subject.rule for subject in each.subjects],
                "paths": list(dict.fromkeys(file.path for file in each.part)),
                "state": each.state,
                "questions": [question["instructions"] for question in _questions(each)],
                "usd": None if cost is None else spell(cost),
            }
            for each, cost in zip(requests, costs, strict=True)
        ],
        "cachedAnswers": cached,
        "mayEscalate": may_escalate,
        "usd": None if None in costs else spell(sum(filter(None, costs), Decimal(0))),
    }


def preview_lines(preview: Mapping[str, Any]) -> Iterator[str]:
    """The preview as text."""
    requests = preview["requests"]
    for number, each in enumerate(requests, 1):
        yield f"Request {number}, to {each['model']}, about {', '.join(each['rules'])}: {_price(each['usd'])}"
        yield from (f"  ? {' '.join(question.split())}" for question in each["questions"])
        yield from (f"  | {line}" for line in each["state"].splitlines())
    yield (
        f"Nothing was sent. Requests: {len(requests):,}, at {_price(preview['usd'])}. "
        f"Answers already in the cache: {preview['cachedAnswers']:,}."
    )
    if requests:
        review = ", and a review for each rule that stays unsure" if preview["mayEscalate"] else ""
        yield f"A finding in a file with many hunks may add a request for each{review}."


def _questions(request: "Request") -> list[Mapping[str, Any]]:
    if request.questions:
        return list(request.questions.values())
    return [request.change.question] if request.stage.kind.typed else []


def _estimate(request: "Request") -> Decimal | None:
    stage = request.stage
    if not stage.gate.paid or stage.gate.pricing == "free":
        return Decimal(0)
    size = len(request.state.encode()) + len(json.dumps(_questions(request)))
    return None if stage.gate.pricing == "unknown" else stage.kind.estimate(stage.context.price, size)[0]


def _price(usd: str | None) -> str:
    return "an unknown price" if usd is None else f"about ${Decimal(usd):.6f}"
