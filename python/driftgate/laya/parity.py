"""Holds a back end to upstream's `laya` in fp32: the same token ids, and logits within a tolerance."""

import bisect
import json
import os
import random
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from driftgate.decisions.questions import parse_question, parse_request
from driftgate.errors import InputError, Unavailable
from driftgate.laya import upstream
from driftgate.laya.agent import Laya
from driftgate.records.documents import parse_json

TOLERANCES = {"fp32": 1e-4, "fp16": 0.02, "int8": 0.1}

QUESTIONS: dict[str, dict[str, Any]] = {
    "drift": {"type": "noul", "instructions": "Does this change break a layering rule?"},
    "kind": {
        "type": "choice",
        "instructions": "What kind of change is this?",
        "criteria": {"fix": "repairs a fault", "feature": None, "chore": ""},
    },
    "risk": {
        "type": "score",
        "instructions": "How risky is it?",
        "criteria": ["safe", "review it", "block it"],
    },
}
# Every way in which a request is rendered: JSON, other scripts, control tokens, criteria and many options.
_AWKWARD = {
    "state": {"título": "café ☕ [MASK] 変更", "lines": ["a [SEP] b", 1.5, None]},
    "questions": {
        "own": {"type": "noul", "instructions": {"prüfe": "[MASK]"}, "criteria": {"true": {"is": ["ü"]}}},
        "many": {
            "type": "choice",
            "instructions": "Month?",
            "criteria": dict.fromkeys(map(str, range(1, 13))),
        },
        "two": {"type": "score", "instructions": ["Size?"], "criteria": [{"max": 3}, "large"]},
    },
}


@dataclass(frozen=True)
class Comparison:
    question: str
    type: str
    tokens: int
    same_ids: bool
    ours: Sequence[float]
    theirs: Sequence[float]

    @property
    def error(self) -> float:
        return max(abs(a - b) for a, b in zip(self.ours, self.theirs, strict=True))


@dataclass(frozen=True)
class Parity:
    comparisons: Sequence[Comparison]
    tolerance: float

    @property
    def error(self) -> float:
        return max(each.error for each in self.comparisons)

    @property
    def holds(self) -> bool:
        return self.error <= self.tolerance and all(each.same_ids for each in self.comparisons)

    @property
    def constant_error(self) -> float:
        """The least error of a model that ignored the state. Parity proves little unless this is large."""
        by_option = defaultdict(list)
        for each in self.comparisons:
            for option, logit in enumerate(each.theirs):
                by_option[each.question, option].append(logit)
        return max(max(logits) - min(logits) for logits in by_option.values()) / 2


def probe_requests(laya: Laya, longest: int | None = None) -> list[dict[str, Any]]:
    """Each question type, at lengths on both sides of the attention window, up to the longest that fits."""
    window, most = laya.config.architecture.window, laya.config.lengths.max_len
    edges = [window - 16, window + 1, window + 2, 2 * window + 1, 2 * window + 2, 3 * window, 3 * window + 1]
    lengths = [each for each in (*edges, most // 2 - 12, most) if each <= min(most, longest or most)]
    requests = [_AWKWARD]
    for length, name in zip(lengths, cycle(QUESTIONS)):
        state = state_of_length(laya, QUESTIONS[name], length)
        requests.append({"state": state, "questions": {name: QUESTIONS[name]}})
    return [*requests, {"state": "Fix a typo in the README.", "questions": QUESTIONS}]


def state_of_length(laya: Laya, question: dict[str, Any], tokens: int) -> str:
    """A made-up diff that brings the sequence to `tokens`, or as near below it as it can."""
    rng = random.Random(tokens)
    words = ["order", "invoice", "user", "cache", "pool", "route", "token", "queue", "report", "clock"]
    forms = [
        "+import {{ {0} }} from '../infra/{1}';",
        "-  const {0} = await {1}.find({2});",
        "+  // The {0} is kept for {2} days, unless the {1} is closed.",
        "@@ -{2},7 +{2},9 @@ export function {0}({1}) {{",
    ]
    text = "\n".join(
        rng.choice(forms).format(*rng.sample(words, 2), rng.randrange(99)) for _ in range(tokens // 4)
    )
    parsed = parse_question(question)
    end = bisect.bisect(range(len(text)), tokens, key=lambda size: laya.fit(text[:size], parsed).tokens)
    return text[: max(0, end - 1)]


def ask_upstream(python: str, laya: Laya, requests: Sequence[dict[str, Any]]) -> dict[str, Any]:
    lengths = laya.config.lengths
    arguments = [laya.checkpoint.folder, lengths.max_len, lengths.head_max_len]
    # Upstream's own variables could switch it to another precision.
    env = {name: value for name, value in os.environ.items() if not name.startswith("LAYA_")}
    # Unlike -P, PYTHONSAFEPATH does not stop Python 3.10, which upstream supports.
    env |= {"HF_HUB_OFFLINE": "1", "PYTHONSAFEPATH": "1"}
    try:
        done = subprocess.run(
            [python, upstream.__file__, *map(str, arguments)],
            input=json.dumps(requests).encode(),
            env=env,
            capture_output=True,
        )
        if not done.returncode:
            reference: dict[str, Any] = parse_json(done.stdout, "its output")
            return reference
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"exit {done.returncode}"
    except (OSError, InputError) as error:
        cause = str(error)
    raise Unavailable(
        f"Upstream's laya did not run in {python} ({cause})",
        "Run `python3 -m venv upstream && upstream/bin/pip install laya==0.4.15`, "
        "then pass --upstream-python upstream/bin/python.",
    )


def compare(laya: Laya, requests: Sequence[dict[str, Any]], reference: dict[str, Any]) -> Parity:
    comparisons = []
    for document, seen in zip(requests, reference["requests"], strict=True):
        request = parse_request(document)
        sequences = laya.sequencer.build_whole(request.state, request.questions)
        rows = zip(
            request.questions.items(), sequences, laya.logits(sequences), seen["sequences"], strict=True
        )
        comparisons += [
            Comparison(
                name, question.type, len(ours.ids), ours.ids == theirs["ids"], logits, theirs["logits"]
            )
            for (name, question), ours, logits, theirs in rows
        ]
    return Parity(comparisons, TOLERANCES[laya.identity["precision"]])
