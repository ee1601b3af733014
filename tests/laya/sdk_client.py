"""Uses the official SDK as its users do, in the `laya` peer's interpreter, and prints what it got."""

import json
import sys

from typesafe_sdk import Choice, Noul, Score, TypeSafeClient, TypeSafeError

QUESTIONS = {
    "kind": Choice(instructions="What is it?", criteria={"bug": "something is broken", "request": None}),
    "urgent": Noul(instructions="Is it urgent?"),
    "impact": Score(criteria=["none", {"blocked": "some"}, "all"]),
}


def attempt(state, questions, **options):
    try:
        with TypeSafeClient(**options) as client:
            response = client.system_one(state, questions)
    except TypeSafeError as error:
        return {"error": type(error).__name__, "message": str(error)}
    return response.model_dump(mode="json") | {"request_id": response.request_id}


with TypeSafeClient() as client:
    models = [model.name for model in client.models.list().models]
json.dump(
    {
        "models": models,
        "plain": attempt("Checkout is down. " * 100, QUESTIONS, compression=False),
        "compressed": attempt("Checkout is down. " * 100, QUESTIONS, compression="zstd"),
        "too long": attempt(" word" * 2000, QUESTIONS),
        "invalid": attempt("Down.", {"q": Score(criteria=list("abcdefghijk"))}),
        "wrong key": attempt("Down.", QUESTIONS, api_key="wrong"),
    },
    sys.stdout,
)
