import json

import pytest

from driftgate.study.copy import bundled_study
from tests.support import bce
from tests.support.cli import run
from tests.support.peers import shared
from tests.support.studies import edit_json, read_json, small_study

BUNDLED = bundled_study("jev-gate")
PINNED = (
    "labels.json",
    "inputs.json",
    "baselines.json",
    "corpus.sha256",
    "inputs.sha256",
    "preregistration.json",
)


@pytest.fixture
def draft(tmp_path):
    return small_study(tmp_path / "study", registered=False)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def test_the_bundled_study_rebuilds_to_the_same_bytes(tmp_path):
    run("new", tmp_path / "copy", "--from", "jev-gate")
    for name in PINNED[:-1]:
        (tmp_path / "copy" / name).unlink(missing_ok=True)
    run("register", tmp_path / "copy")
    for name in PINNED[:-1]:
        assert (tmp_path / "copy" / name).read_bytes() == (BUNDLED / name).read_bytes(), name
    assert read_json(tmp_path / "copy" / PINNED[-1]) == read_json(BUNDLED / PINNED[-1])


def test_the_registration_states_its_counts_and_best_baseline():
    registration = read_json(BUNDLED / "preregistration.json")
    corpus = registration["corpus"]
    assert (corpus["groundTruthRed"], corpus["groundTruthGreen"], corpus["intentDisagreements"]) == (
        30,
        30,
        0,
    )
    assert len(registration["commentOnlyRed"]["ids"]) == 4
    best = min(registration["baselines"], key=lambda each: (each["missedRed"], each["falseReject"]))
    assert registration["bestBaseline"]["id"] == best["id"]


def test_a_state_is_the_rules_two_line_ends_and_the_diff():
    for item in read_json(BUNDLED / "inputs.json")["items"]:
        patch = (BUNDLED / "corpus" / f"{item['id']}.patch").read_text()
        assert item["state"] == (BUNDLED / "rules.txt").read_text() + "\n\n" + patch
        assert item.keys() == {"id", "patchSha256", "stateSha256", "state"}


def test_the_published_registration_can_be_registered_on_our_corpus(draft):
    (draft / "preregistration.json").write_bytes(shared("spec/jev-gate-preregistration.json").read_bytes())
    run("register", draft)
    run("audit", draft)
    assert read_json(draft / "preregistration.json")["corpus"]["items"] == 5


def test_the_commands_write_a_draft_and_only_check_a_registered_study(draft):
    assert "driftgate label" in run("baselines", draft, exit_code=2).output
    for command in ("label", "inputs", "baselines"):
        assert "missing" in run(command, draft, "--check", exit_code=1).output
        assert "written" in run(command, draft).output
    run("register", draft)
    edit_json(draft / "labels.json", lambda labels: labels["items"][0].update(label="GREEN"))
    before = contents(draft)
    assert "c001: holds GREEN" in run("label", draft, exit_code=1).output
    assert "confirmed" in run("inputs", draft).output
    assert "already registered" in run("register", draft, exit_code=2).output
    assert contents(draft) == before


def test_stale_files_are_rebuilt_and_named(draft):
    run("label", draft)
    edit_json(draft / "manifest.json", lambda manifest: manifest["items"][0].update(intent="clean"))
    assert json.loads(run("register", draft, "--json").stdout)["rebuilt"] == ["labels.json"]
    scored = json.loads(run("score", draft, "--json").stdout)
    assert (scored["primary"]["items"], scored["sensitivity"]["items"]) == (4, 5)


def test_an_excluded_item_is_in_neither_population(draft):
    edit_json(draft / "manifest.json", lambda manifest: manifest["items"][0].update(excluded="A duplicate."))
    run("register", draft)
    scored = json.loads(run("score", draft, "--json").stdout)
    assert (scored["primary"]["items"], scored["sensitivity"]["items"]) == (4, 4)


def new_file(path, line):
    header = f"diff --git a/{path} b/{path}\nnew file mode 100644\n"
    return f"{header}--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+{line}\n"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("corpus/c001.patch", new_file("src/domain/x.ts", "const a = `"), "src/domain/x.ts:1"),
        ("corpus/c001.patch", new_file("../x.ts", "1"), "c001.patch"),
        (
            "corpus/c001.patch",
            new_file("src/domain/x.ts", "// breaks domain-no-infra"),
            "give the answer away",
        ),
        ("corpus/c999.patch", new_file("src/domain/x.ts", "1"), "c999.patch: not listed"),
        ("practice/p001.patch", (BUNDLED / "corpus/c001.patch").read_text(), "also in the corpus"),
        ("practice/p001.patch", "not a patch\n", "p001.patch"),
        ("gate-question.json", '{"type": "choice", "instructions": "?"}', 'type: expected "noul"'),
    ],
    ids=range(7),
)
def test_a_bad_draft_is_refused_and_left_as_it_was(draft, name, text, message):
    (draft / name).write_text(text)
    before = contents(draft)
    assert message in run("register", draft, exit_code=2).output
    assert contents(draft) == before


@pytest.mark.parametrize("name", ["rules.txt", "corpus/c001.patch"])
def test_an_empty_file_is_not_registered(draft, name):
    (draft / name).write_text("\n")
    assert f"{name}: is empty" in run("register", draft, exit_code=2).output


def test_two_versions_of_the_rules_text_are_not_guessed_between(draft):
    edit_json(draft / "preregistration.json", lambda registration: registration.update(rulesText="Other."))
    assert "rulesText: differs from rules.txt" in run("register", draft, exit_code=2).output


def test_files_saved_on_windows_give_the_same_labels_and_states(draft, tmp_path):
    for name in ("rules.txt", "manifest.json", "preregistration.json", "blueprint.json", "corpus/c001.patch"):
        (draft / name).write_bytes(b"\xef\xbb\xbf" + (draft / name).read_bytes().replace(b"\n", b"\r\n"))
    run("register", draft)
    clean = small_study(tmp_path / "clean")
    assert read_json(draft / "labels.json")["items"] == read_json(clean / "labels.json")["items"]
    states = [[item["state"] for item in read_json(each / "inputs.json")["items"]] for each in (draft, clean)]
    assert states[0] == states[1]


def test_labels_name_their_engine_and_the_other_can_check_them(tmp_path, monkeypatch):
    draft = small_study(tmp_path / "study", 1, 1, registered=False)
    monkeypatch.setenv("DRIFTGATE_BCE", str(tmp_path / "absent"))
    assert "bce" in run("label", draft, "--engine", "bce", exit_code=2).output
    assert "by the native engine" in run("label", draft).output

    monkeypatch.setenv("DRIFTGATE_BCE", str(bce.install(tmp_path / "bce")))
    checked = run("label", draft, "--check").output
    assert "labels and violations of the native engine with those of bce-engine 0.3.1" in checked
    run("label", draft, "--engine", "both")
    assert read_json(draft / "labels.json")["engine"] == {
        "package": "bce-engine",
        "version": "0.3.1",
        "extractor": "ast",
    }

    monkeypatch.setenv("DRIFTGATE_BCE", str(tmp_path / "absent"))
    run("register", draft)
    assert "The labels are from bce-engine 0.3.1" in run("audit", draft).output
