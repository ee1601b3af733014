"""An audit never passes beside a report that says otherwise, whichever release it claims to be from.

format-1/ holds what the first release made of scripted answers and made-up tables. It is never made again.
"""

import json
import re
from pathlib import Path

import pytest

from driftgate.records.archive import read_archive
from driftgate.records.compare import differences
from driftgate.records.figures import Reference
from driftgate.records.schema import without_later_fields
from driftgate.report.study.files import render_reports
from driftgate.runs import stored
from driftgate.runs.results import is_worded
from driftgate.study import pack as packing
from driftgate.study.results.from_table import results_from_table
from driftgate.trees.memory import MemoryTree
from driftgate.trees.write import write_tree
from tests.support.cli import run
from tests.support.studies import edit_json

TESTS = Path(__file__).parent.parent
REPORTS = ("report.md", "report.html")


def unpacked(archive, folder):
    write_tree(MemoryTree(read_archive(archive)), folder)
    return folder


def released(kind, folder):
    return unpacked(TESTS / f"released/format-1-{kind}.tar.gz", folder) / "study"


def replace_in(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def findings(folder, exit_code=0):
    return json.loads(run("audit", folder, "--json", exit_code=exit_code).stdout)


@pytest.fixture
def upgrade(monkeypatch):
    """From then on, the auditor has another release than the one that ran the study."""
    return lambda: monkeypatch.setattr(stored, "tool_identity", lambda: {"version": "99"})


def test_results_cannot_claim_another_release_than_the_journals(finished):
    edit_json(
        finished / "results/results.json", lambda each: each["provenance"]["tool"].update(version="0.0.1")
    )
    replace_in(finished / "results/report.md", "Missed drift", "Drift let through")
    assert "results/report.md: is not the report of these results" in findings(finished, 1)["mismatches"]


def test_a_report_in_an_archive_of_format_2_was_put_there_afterwards(finished, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(packing, "_WORDED_REPORTS", set())
        run("pack", finished, "--output", tmp_path / "study.tar")
    assert [each.partition(":")[0] for each in findings(tmp_path / "study.tar", 1)["mismatches"]] == [
        "results/report.html",
        "results/report.md",
    ]


def test_a_file_that_is_no_record_is_named(finished):
    assert not any("no records" in each for each in findings(finished)["notes"])
    (finished / "results/summary.md").write_text("The claim stands.")
    assert any("not checked: results/summary.md" in each for each in findings(finished)["notes"])


def test_one_edited_input_is_not_a_mismatch_in_every_call(finished):
    (finished / "rules.txt").write_text("Another rule.")
    assert all(each.startswith("rules.txt") for each in findings(finished, 1)["mismatches"])


@pytest.mark.parametrize("name", REPORTS)
def test_another_release_does_not_let_a_verdict_change(finished, tmp_path, name, upgrade):
    upgrade()
    findings(finished)
    replace_in(finished / "results" / name, "claim is not refuted", "claim is refuted")
    [mismatch] = findings(finished, 1)["mismatches"]
    assert mismatch.startswith(f"results/{name}: its verdict on the claim is 'refuted'")
    run("pack", finished, "--output", tmp_path / "study.tar", exit_code=1)


def test_other_wording_passes_and_is_listed_as_not_proved(finished, upgrade):
    replace_in(finished / "results/report.md", "Missed drift", "Drift let through")
    findings(finished, 1)
    upgrade()
    assert any(
        "wording and charts of results/report.md" in each for each in findings(finished)["cannotProve"]
    )
    assert any(each.startswith("Do not rely on results/report.md") for each in findings(finished)["notes"])


@pytest.mark.parametrize(
    ("kind", "name", "old", "new"),
    [
        *(("study", name, "refuted", "stands") for name in REPORTS),
        *(("study", name, "The claim is refuted", "The claim holds") for name in REPORTS),
        *(("study", name, "jev missed 1 of 2", "jev missed 0 of 2") for name in REPORTS),
        ("study", "report.md", "changes (50.0%)", "changes (0.0%)"),
        ("study", "report.md", "; jev missed 1 of 2", "; jev missed 0 of 2"),
        *(("study", name, "$0.242", "$0.042") for name in REPORTS),
        *(("study", name, "stand-in", "service") for name in REPORTS),
        ("study", "report.md", "| jev | 50.0% (1 of 2) |", "| jev | 0.0% (0 of 2) |"),
        ("study", "report.md", "| jev-missed-drift | refuted", "| jev-missed-drift | passes"),
        ("study", "report.html", '"pill bad">refuted', '"pill good">passes'),
        ("study", "report.md", "d061e42073", "d061e42074"),
        ("study", "items.csv", "0.95", "0.15"),
        ("study", "items.csv", "jev_p", "laya_p"),
        ("study", "results.json", '"standIn": true', '"standIn": false'),
        ("study", "results.json", '"missedIds"', '"other"'),
        ("study", "results.json", '"partial": null', '"partial": null, "verdict": "stands"'),
        *(("suite", name, "2/2", "1/2") for name in REPORTS),
        ("suite", "report.md", "0.250", "0.050"),
        ("suite", "rows.csv", "valid,ant", "valid,bee"),
    ],
)
def test_a_forged_report_of_the_first_release_is_a_mismatch(tmp_path, kind, name, old, new):
    folder = released(kind, tmp_path)
    replace_in(folder / "results" / name, old, new)
    assert all(each.startswith(f"results/{name}: ") for each in findings(folder, 1)["mismatches"])


@pytest.mark.parametrize("kind", ["study", "suite"])
def test_a_report_that_states_nothing_is_a_mismatch(tmp_path, kind):
    (released(kind, tmp_path) / "results/report.md").write_text("All is well.")
    assert "holds none of the figures" in "".join(findings(tmp_path / "study", 1)["mismatches"])


@pytest.mark.parametrize("name", ["refuted-study", "capped-suite", "failing-suite", "half-run-suite"])
def test_honest_reports_of_the_first_release_pass(name):
    assert any("report.html" in each for each in findings(TESTS / f"study/format-1/{name}.tar.gz")["proved"])


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    return unpacked(TESTS / "study/format-1/tables.tar.gz", tmp_path_factory.mktemp("earlier"))


def recomputed(folder):
    results = results_from_table(folder / "registration.json", folder / "table.csv")
    reports = {path: data for path, data in render_reports(results).items() if is_worded(path)}
    return results.document, Reference(reports, has_stand_in=False)


@pytest.mark.parametrize("verdict", ["refuted", "not-established", "undecided"])
def test_this_release_only_adds_to_what_the_first_one_said(earlier, verdict):
    document, reference = recomputed(earlier / verdict)
    stored = json.loads((earlier / verdict / "results.json").read_bytes())
    assert differences("results.json", stored, without_later_fields("results", document, stored)) == []
    for name in REPORTS:
        assert list(reference.contradictions(name, (earlier / verdict / name).read_bytes())) == []


def test_no_count_of_a_report_can_be_raised_unseen(earlier):
    _, reference = recomputed(earlier / "refuted")
    text = (earlier / "refuted/report.md").read_text()
    counts = list(re.finditer(r"(\d+)(?= of \d)", text))
    assert len(counts) > 50
    for count in counts:
        forged = f"{text[: count.start()]}{int(count[0]) + 1}{text[count.end() :]}"
        assert list(reference.contradictions("report.md", forged.encode())), text[
            count.start() - 60 : count.end()
        ]


def test_only_a_field_that_the_schema_leaves_optional_may_be_absent():
    gate = {"missedIds": [], "escalation": {}}
    now = {"primary": {"gates": {"a": gate, "b": gate}}, "claim": {}, "bestBaseline": None, "unlisted": 1}
    assert without_later_fields("results", now, {"primary": {"gates": {"a": {}}}}) == {
        "primary": {"gates": {"a": {"missedIds": []}, "b": gate}},
        "claim": {},
        "unlisted": 1,
    }


def test_results_of_only_the_journals_beginning_cannot_hide_its_verdict(finished):
    path = finished / "results/journal.jsonl"
    whole = path.read_bytes()
    path.write_bytes(b"".join(whole.splitlines(keepends=True)[:-2]))
    (finished / "results/results.json").unlink()
    assert "undecided" in run("report", finished).output
    path.write_bytes(whole)
    assert findings(finished, 1)["mismatches"] == [
        "results/results.json: its verdict is not that of the whole journal"
    ]


@pytest.mark.parametrize("name", REPORTS)
@pytest.mark.parametrize(
    "markup",
    [b"<![x]>", b"<b" * 100_000, b"</td></tr><tr><td>", b"&#" + b"1" * 5000 + b";", b"\xff|\n|"],
    ids=range(5),
)
def test_odd_markup_is_read_as_a_report_that_says_nothing(name, markup):
    reference = Reference({"report.md": b"The claim stands."}, has_stand_in=False)
    assert "its verdict on the claim is 'none'" in next(reference.contradictions(name, markup))
