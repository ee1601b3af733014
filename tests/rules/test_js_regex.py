"""Patterns match what they match in Node."""

import json
import random
import subprocess

import pytest

from driftgate.errors import InputError
from driftgate.rules.js_regex import JsRegex
from tests.support.peers import peer

ORACLE = """
const {patterns, texts} = JSON.parse(require('fs').readFileSync(0, 'utf8'));
console.log(JSON.stringify(patterns.map(([source, flags]) => {
  try { const pattern = new RegExp(source, flags); return texts.map(text => pattern.test(text)); }
  catch { return null; }
})));
"""
SYNTAX = r"""
    \d \D \w \W \s \S \b \B \1 \2 \8 \0 \12 \x61 \x6 \u0061 \u{61} \cJ \c \k \k<n> \n \- \/ \. \A \Z \p{L} \
    (?: (?= (?! (?<= (?<! (?<n> (?P<n> (?i) (a) (a|b) (b*) (a)? (?<=a+) (?<!\1b) (?:a|) (?=(a))
    [^ [^] [] [a-b] [\d-a] [^\S] [\b] [\c1] [[:alpha:]] [\W\s] {2} {1,} {,2} {1,2} {2,1} *? +? {e<=1}
"""
PIECES = [*"aabb12 .^$|()()[]{}*+?-,_é😀", *SYNTAX.split()]
TEXTS = [
    "",
    "a",
    "b",
    "ab",
    "aab",
    "abab",
    "ba1",
    "a b",
    "a\nb",
    "a\rb\n",
    "b\u2028a",
    "é",
    "٣",
    "\ufeff",
    "\x85",
]
TEXTS += [
    "😀",
    "a😀b",
    "A",
    "Z",
    "a{,2}",
    "\\c",
    "\x11",
    "\b",
    "\0",
    "8",
    "-",
    "k<n>",
    "p{L}",
    "x6",
    ":]",
    "\x1c",
]


def ours(source, flags):
    try:
        pattern = JsRegex(source, multiline=flags == "m")
    except InputError as error:
        return "unsupported" if "not supported" in str(error) else None
    return [pattern.search(text) is not None for text in TEXTS]


def test_seeded_patterns_agree_with_node():
    generator = random.Random(7)
    patterns = [
        ("".join(generator.choices(PIECES, k=generator.randint(1, 6))), generator.choice(["", "", "m"]))
        for _ in range(6000)
    ]
    request = json.dumps({"patterns": patterns, "texts": TEXTS})
    node = peer("node") / "env/bin/node"
    theirs = json.loads(subprocess.check_output([node, "-e", ORACLE], input=request, text=True))
    mine = [ours(*pattern) for pattern in patterns]
    assert [
        pattern for pattern, a, b in zip(patterns, mine, theirs, strict=True) if a not in (b, "unsupported")
    ] == []
    assert mine.count("unsupported") < 20
    assert 1000 < theirs.count(None) < 5000


def test_captures_and_positions():
    pattern = JsRegex("^V: (A|R)(!)?", multiline=True)
    assert pattern.group_count == 2
    assert list(pattern.finditer("😀\rV: A\nnot V: R\u2028V: R!")) == [
        (2, ("V: A", "A", None)),
        (16, ("V: R!", "R", "!")),
    ]


@pytest.mark.parametrize(
    "source", ["(" * 500 + ")" * 500, "(a{1000}){1000}", "a{99999999999}", "x" * 20_000, r"(?:(a)|b)+\1"]
)
def test_what_cannot_be_run_faithfully_is_refused(source):
    with pytest.raises(InputError, match=r"not supported|may have"):
        JsRegex(source)


def test_many_slow_searches_share_one_allowance(monkeypatch):
    monkeypatch.setattr("driftgate.rules.js_regex.SECONDS_OF_BACKTRACKING", 0.1)
    pattern = JsRegex("^(a|aa|aaa)+$")
    with pytest.raises(InputError, match="backtracks"):
        for _ in range(100_000):
            pattern.search("a" * 18 + "!")


def test_a_minified_line_gets_an_answer():
    assert JsRegex(r"process\.env\.(?!PORT\b)\w+").search("process.env.PORT;" * 100_000 + "process.env.X")


@pytest.mark.parametrize(
    ("source", "nests"),
    [("(a+)+", True), ("(?:a*b){2,}", True), ("((a{1,})b)*", True), ("(a+)?", False), (r"([+]\*)+", False)],
)
def test_nested_repeats_are_recognised(source, nests):
    assert JsRegex(source).nests_repeats == nests
