"""What the Laya gate asks and records, whether it runs here or elsewhere."""

from collections.abc import Mapping, Sequence
from typing import Any

from driftgate.decisions.model import Questions
from driftgate.decisions.questions import Noul, parse_question
from driftgate.errors import InputError
from driftgate.gates.gate import QUESTION_ID
from driftgate.laya import source


def parse_nouls(questions: Questions) -> dict[str, Noul]:
    """Raises InputError unless each is a yes-or-no question."""
    nouls = {}
    for name, document in questions.items():
        question = parse_question(document, "The gate question")
        if not isinstance(question, Noul):
            raise InputError(f"The gate question must be a noul, not a {question.type}")
        nouls[name] = question
    return nouls


def describe(
    pinned: source.Source, identity: Mapping[str, Any], fits: Sequence[Mapping[str, Any]]
) -> dict[str, Any]:
    """What will answer, and how every input fits. An input too long even to tokenize has no count."""
    tokens = [fit["questions"][QUESTION_ID]["tokens"] if "questions" in fit else None for fit in fits]
    summary = {
        "inputs": len(fits),
        "refused": sum(not fit["fits"] for fit in fits),
        "longest": max(filter(None, tokens), default=None),
        "tokens": tokens,
    }
    hashes = identity["fileSha256"]
    return {
        **identity,
        "fileSha256": {pinned.path_of(name): digest for name, digest in hashes.items()},
        "fit": summary,
        **({"standIn": True} if source.is_stand_in(pinned, hashes) else {}),
    }
