import pytest

from driftgate.gates.reviewer.transcript import ToolCall, Transcript

FIRST = "diff --git a/a.ts b/a.ts\n--- a/a.ts\n+++ b/a.ts\n@@ -1,2 +1,2 @@\n kept\n-old\n+import 'pg';\r\n"
SECOND = FIRST.replace("a.ts", "b.ts")
RENAME = "diff --git a/c.ts b/d.ts\nsimilarity index 100%\nrename from c.ts\nrename to d.ts\n"
DIFF = FIRST + SECOND + RENAME


@pytest.mark.parametrize(
    ("outputs", "whole"),
    [
        ([DIFF], True),
        ([RENAME, SECOND.rstrip(), FIRST], True),
        ([DIFF.replace(" kept\n", "")], True),
        ([DIFF[: DIFF.index("-old")], DIFF[DIFF.index("-old") :]], True),
        (["".join(f"{number:3}\t{line}\n" for number, line in enumerate(DIFF.split("\n"), 1))], True),
        ([], False),
        ([FIRST + SECOND], False),
        ([FIRST + RENAME + SECOND[: SECOND.index("+import")]], False),
        ([DIFF.replace("-old\n", "", 1)], False),
        (["M a.ts\nM b.ts\nR c.ts -> d.ts", "kept\nimport 'pg';"], False),
    ],
)
def test_the_whole_change_must_have_been_shown(outputs, whole):
    calls = {str(number): ToolCall("Bash", {}, output) for number, output in enumerate(outputs)}
    assert Transcript(calls).shows(DIFF) is whole
