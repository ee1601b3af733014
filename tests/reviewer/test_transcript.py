import pytest

from driftgate.gates.reviewer.agent import Furnishing
from driftgate.gates.reviewer.transcript import ToolCall, Transcript
from driftgate.gates.reviewer.workspace import Workspaces
from driftgate.trees.git import git
from tests.support.changes import change_of

FIRST = "diff --git a/a.ts b/a.ts\n--- a/a.ts\n+++ b/a.ts\n@@ -1,2 +1,2 @@\n kept\n-old\n+import 'pg';\r\n"
SECOND = FIRST.replace("a.ts", "b.ts")
RENAME = "diff --git a/c.ts b/d.ts\nsimilarity index 100%\nrename from c.ts\nrename to d.ts\n"
DIFF = FIRST + SECOND + RENAME


def transcript_of(outputs):
    return Transcript({str(number): ToolCall("Bash", {}, output) for number, output in enumerate(outputs)})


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
    assert transcript_of(outputs).shows(DIFF) is whole


@pytest.mark.parametrize(("old", "new"), [("a.ts", "b.ts"), ("año 1.ts", 'say "b".ts')])
@pytest.mark.parametrize("added", ["", "import 'pg';\n"])
def test_a_rename_may_be_read_in_any_of_gits_forms(tmp_path, old, new, added):
    text = "".join(f"export const n{number} = {number};\n" for number in range(20))
    change = change_of({old: None, new: text + added}, {old: text}, renames={new: old})
    diff = Workspaces().build(tmp_path, change, Furnishing())
    assert "rename from" in diff

    def shown_by(*commands):
        return transcript_of(git("diff", *each, cwd=tmp_path).decode() for each in commands).shows(diff)

    assert shown_by(["--", old], ["--", new])
    assert shown_by(["--no-renames"])
    assert shown_by(["--color"])
    assert not shown_by(["--", old])
    assert not shown_by(["--", new])
