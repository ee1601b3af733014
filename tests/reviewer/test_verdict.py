import json
import random
import subprocess

import pytest

from driftgate.errors import InputError
from driftgate.gates.reviewer.verdict import VERDICT_PATTERN, read_verdict
from driftgate.rules import js_regex
from tests.support.peers import peer


@pytest.mark.parametrize(
    ("text", "decision", "conflicting"),
    [
        ("Fine.\nVERDICT: APPROVED", "ACCEPT", False),
        ("Not VERDICT: APPROVED.\nVERDICT: REJECTED", "REJECT", False),
        ("verdict: approved", None, False),
        ("**VERDICT: APPROVED**", None, False),
        (" VERDICT: APPROVED", None, False),
        ("VERDICT: APPROVED?\nNo.\nVERDICT: REJECTED", "ACCEPT", True),
        ("VERDICT: REJECTED\r\nVERDICT: REJECTED", "REJECT", False),
        ("So:\u2028VERDICT: REJECTED", "REJECT", False),
        ("So:\x0cVERDICT: REJECTED", None, False),
        ("", None, False),
    ],
)
def test_the_first_matching_line_decides(text, decision, conflicting):
    found = read_verdict(text)
    assert (found.decision, found.conflicting) == (decision, conflicting)


@pytest.mark.parametrize(
    "pattern",
    [VERDICT_PATTERN, r"^\s?VERDICT:[\s*](?<word>APPROVED|REJECTED)\b", r"\S\w(APPROVED|REJECTED)$"],
)
def test_patterns_read_as_javascript_reads_them(pattern):
    pieces = [
        "VERDICT: APPROVED",
        "VERDICT: REJECTED",
        "VERDICT:\xa0REJECTED",
        "xxAPPROVED",
        "éxREJECTED",
        "xéREJECTED",
        "é",
        "x",
    ]
    pieces += [" ", "\x0b", "\x0c", "\x1c", "\x85", "\ufeff", "\n", "\r", "\u2028", "\u2029"]
    chance = random.Random(4)
    texts = ["".join(chance.choices(pieces, k=chance.randint(1, 6))) for _ in range(1500)]
    script = """
        const [pattern, texts] = JSON.parse(require("fs").readFileSync(0, "utf8"));
        console.log(JSON.stringify(texts.map((text) => new RegExp(pattern, "m").exec(text)?.[1] ?? null)));
    """
    node = [peer("node") / "env/bin/node", "-e", script]
    words = json.loads(subprocess.check_output(node, input=json.dumps([pattern, texts]).encode()))
    assert set(words) == {"APPROVED", "REJECTED", None}
    decisions = {"APPROVED": "ACCEPT", "REJECTED": "REJECT", None: None}
    assert [read_verdict(text, pattern).decision for text in texts] == [decisions[word] for word in words]


@pytest.mark.parametrize("pattern", ["(APPROVED|REJECTED", "^LGTM"])
def test_an_unusable_pattern_is_refused(pattern):
    with pytest.raises(InputError, match="verdictPattern"):
        read_verdict("", pattern)


def test_a_pattern_that_backtracks_gives_no_verdict(monkeypatch):
    monkeypatch.setattr(js_regex, "SECONDS_OF_BACKTRACKING", 0.01)
    text = "a" * 5000 + "! APPROVED\naAPPROVED"
    assert read_verdict(text, "^(a|aa)+(APPROVED|REJECTED)").decision is None
