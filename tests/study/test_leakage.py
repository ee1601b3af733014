from random import Random

import pytest

from driftgate.check.inspection.samples import sample_text as sample
from driftgate.rules.js_regex import JsRegex
from driftgate.study.generate.item import NewItem
from driftgate.study.generate.leakage import measure_leakage


def corpus(leak=None, subject_words=frozenset()):
    random, items = Random(0), []
    for number in range(400):
        is_drift = number % 2 == 0
        marked = {each: is_drift and leak == each for each in ("size", "wording", "path")}
        words = [
            "hack" if marked["wording"] else "work",
            *random.choices(["aa", "bb", "cc"], k=random.randrange(9)),
        ]
        line = " ".join(words) + " " * 40 * marked["size"]
        path = f"{'old' if marked['path'] else 'new'}/{random.randrange(10)}.py"
        patch = f"--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+{line}\n".encode()
        items.append(NewItem(patch, is_drift, "any", {}, subject_words))
    return items


@pytest.mark.parametrize("leak", [None, "size", "wording", "path"])
def test_a_planted_leak_shows_in_its_own_figure_only(leak):
    leakage = measure_leakage(corpus(leak))
    for name in ("size", "wording", "path"):
        assert leakage[name] > 0.99 if name == leak else leakage[name] < 0.6 < leakage["chanceBelow"] < 0.62


def test_the_subjects_words_count_only_towards_all_words():
    leakage = measure_leakage(corpus("wording", frozenset({"hack", "work"})))
    assert leakage["wording"] < leakage["chanceBelow"] and leakage["allWords"] > 0.99


def test_one_label_alone_gives_no_figures():
    assert measure_leakage(corpus()[::2]) is None


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (r"process\.env\.(?!PORT\b)[A-Z]", "process.env.REGION"),
        (r"getenv\(['\"]\w+['\"]\)", 'getenv("REGION")'),
        (r"^\s*import\s+\*", "import *"),
        (r"(?<quote>')x\d{2,}\1", "'x00'"),
        (r"[^\s/]+\.only(?=\()", "REGION.only("),
    ],
)
def test_a_sample_matches_its_pattern_and_reads_like_code(pattern, expected):
    assert sample(pattern, "REGION", Random(0)) == expected
    assert JsRegex(pattern).search(expected)


def test_a_pattern_that_repeats_without_end_gives_a_short_sample():
    assert len(sample("((a{9999}){9999}){9999}", "A", Random(0))) <= 400
