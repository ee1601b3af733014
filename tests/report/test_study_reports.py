"""What the terminal and Markdown reports of a study say, and admit."""

import json
import os
import shutil
import subprocess

import pytest

from driftgate.study.pack import pack
from driftgate.trees.folder import FolderTree
from tests.support.answered import answer, reviewed, sure
from tests.support.cli import DRIFTGATE, run
from tests.support.scored import FAILED, item, saved, table
from tests.support.studies import edit_json, small_study


@pytest.fixture(scope="module")
def _registered(tmp_path_factory):
    return small_study(tmp_path_factory.mktemp("registered") / "study")


@pytest.fixture
def study(_registered, tmp_path):
    return shutil.copytree(_registered, tmp_path / "study")


def reports(folder):
    run("report", folder)
    files = (folder / "results" / name for name in ("report.md", "report.html"))
    return [run("score", folder).stdout, *(file.read_text() for file in files)]


def test_a_study_that_has_not_run_is_undecided_and_blames_no_gate(study):
    terminal, markdown, page = everything = reports(study)
    assert terminal.startswith("The claim is undecided: the run is partial (not run: jev, laya, reviewer)")
    assert markdown.startswith("# The claim is undecided")
    assert "| jev | not run |" in markdown
    command = "driftgate run {} --gate jev --gate laya --gate reviewer --allow-spend"
    assert command.format(study) in terminal
    assert f" `{command.format('DIR')}` " in markdown and f"<code>{command.format('DIR')}</code>" in page
    assert str(study) not in markdown + page
    for text in everything:
        assert "never published" in text
        assert "Labels were computed from the rules by the native engine" in text


def test_every_report_admits_stand_ins_exclusions_and_blind_reviews(study):
    answer(study, "jev", lambda label: sure(label, server_date="Thu, 01 Jan 2015 00:00:00 GMT"))
    answer(study, "laya", lambda label: sure(label, cost_usd=None), standIn=True)
    answer(study, "reviewer", lambda label: reviewed(label, saw_change=label == "RED", conflicting=True))
    for text in reports(study):
        assert "(a stand-in answered for laya)." in text
        assert "laya was answered by a stand-in" in text
        assert "5 calls excluded by the clock rule" in text
        assert "reviewer: 6 of 15 calls were blind" in text
        assert "reviewer: 15 of 15 calls gave conflicting verdicts" in text


def test_reports_say_whose_labels_they_are(tmp_path):
    study = small_study(tmp_path / "study", registered=False)
    edit_json(
        study / "preregistration.json", lambda r: r["groundTruth"].update(labelledBy="the platform team")
    )
    first = min(study.glob("corpus/*.patch")).stem
    (study / "own-labels.csv").write_text(f"id,label\n{first},RED\n")
    run("register", study)
    assert all("1 item labelled by the platform team" in text for text in reports(study))


def test_a_criterion_on_a_baseline_is_no_prediction(tmp_path):
    def edit(registration):
        registration["criteria"][1]["gate"] = "heuristic-grep"

    study = small_study(tmp_path / "study", 2, 30, edit)
    assert all("heuristic-grep is a baseline, so its result could be seen" in text for text in reports(study))
    assert "allows 2 errors, but heuristic-grep makes" in run("plan", study).stdout


def test_items_csv_scores_back_to_the_studys_results_and_reports_repeat_exactly(study):
    answer(study, "jev", sure)
    answer(study, "reviewer", reviewed)
    first = reports(study)
    own = json.loads(run("score", study, "--json").stdout)
    again = run("score", study / "preregistration.json", "--items", study / "results/items.csv", "--json")
    assert json.loads(again.stdout).items() <= own.items()
    elsewhere = os.environ | {"PYTHONHASHSEED": "7", "LC_ALL": "C", "TZ": "Asia/Tokyo"}
    subprocess.run([*DRIFTGATE, "report", study], env=elsewhere, check=True, capture_output=True)
    assert [(study / "results" / name).read_text() for name in ("report.md", "report.html")] == first[1:]


@pytest.mark.parametrize(
    ("rows", "verdict"),
    [
        (
            [item("RED"), item("GREEN")],
            "The claim is not refuted, but not established: there are too few items to establish jev-missed",
        ),
        ([item("GREEN")], "The claim is undecided: there is no item to judge by for jev-missed-drift"),
        (
            [item("RED"), item("GREEN", FAILED)],
            "The claim is refuted by failed calls alone: jev held up 1 of 1 clean changes (100.0%), "
            "more than the 25% allowed; 1 more criterion is refuted; "
            "failed calls alone tip jev-false-reject, cascade-cost.",
        ),
        (
            [item("RED", 0.3), item("GREEN", 0.7)],
            "The claim is refuted: jev missed 1 of 1 rule-breaking changes (100.0%), "
            "more than the 10% allowed; 3 more criteria are refuted.\n",
        ),
        (
            [item("RED"), item("GREEN"), item("GREEN", 0.2), item("GREEN", 0.2)],
            "The claim is refuted: cascade's cost per change is not below 50% of reviewer's "
            "($0.30 against $0.60, mixed-basis).",
        ),
        (
            [item("RED", reviewer=["ACCEPT"] * 3, lint="GREEN")] * 8 + [item("RED"), item("GREEN")] * 40,
            "The claim stands: every criterion passes, on 88 items.",
        ),
    ],
)
def test_the_verdict_in_a_sentence(tmp_path, rows, verdict):
    arguments = saved(tmp_path, table(rows))
    assert run("score", *arguments).stdout.startswith(verdict)
    assert run("report", *arguments, "--out", tmp_path / "out").stdout.startswith(verdict)


def test_a_confidence_level_that_its_z_contradicts_is_named(tmp_path):
    arguments = saved(tmp_path, table([item("RED")]), lambda r: r["statistics"].update(confidenceLevel=0.99))
    assert "confidenceLevel is 0.99, but its z gives a 95% interval" in run("score", *arguments).stdout


def test_a_registrations_text_stays_text(tmp_path):
    def edit(registration):
        registration["experiment"]["title"] = "[bold]\x1b[2J<b>[a](http://x.test) | *c*\n# d"

    arguments = saved(tmp_path, table([item("RED")]), edit)
    assert "[bold]\\x1b[2J<b>[a](http://x.test) | *c* # d" in run("score", *arguments).stdout
    run("report", *arguments, "--out", tmp_path)
    escaped = r"\[bold\]\\x1b\[2J&lt;b&gt;\[a\](http\://x.test) \| \*c\* \# d"
    assert (tmp_path / "report.md").read_text().split("\n")[0].endswith(escaped)


def test_the_table_that_was_read_is_never_overwritten(tmp_path):
    registration, flag, source = saved(tmp_path, table([item("RED")]))
    (tmp_path / "items.csv").write_bytes(mine := b"My notes\n" + source.read_bytes())
    run("report", registration, flag, tmp_path / "items.csv", "--out", tmp_path)
    assert (tmp_path / "items.csv").read_bytes() == mine


def test_an_archive_gives_the_folders_score_and_reports(study, tmp_path):
    answer(study, "jev", sure)
    run("report", study)
    archive = tmp_path / "study.tar"
    pack(FolderTree(study), archive)
    assert run("score", archive, "--json").stdout == run("score", study, "--json").stdout
    assert "--out FOLDER" in run("report", archive, exit_code=2).stderr
    run("report", archive, "--out", tmp_path / "out")
    for name in ("report.html", "report.md", "items.csv"):
        assert (tmp_path / "out" / name).read_bytes() == (study / "results" / name).read_bytes()

    archive.write_bytes(archive.read_bytes().replace(b"id,family,", b"di,family,"))
    assert "results/items.csv" in run("score", archive, exit_code=1).stderr
