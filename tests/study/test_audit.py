import gzip
import io
import json
import shutil
import subprocess
import tarfile
from contextlib import closing

import pytest

from driftgate.cli.auditing import audit
from driftgate.records.archive import read_archive, write_archive
from driftgate.records.chain import ChainFile
from driftgate.records.hashing import sha256
from driftgate.records.secrets import WITHHELD
from driftgate.study.registration import register as registering
from tests.support.cli import run
from tests.support.studies import edit_json, journal, small_study

FILES = [
    "preregistration.json",
    "registration-log.jsonl",
    "amendment-01.json",
    "base/package.json",
    "corpus/c001.patch",
    "practice/p001.patch",
    "blueprint.json",
    "rules.txt",
    "gate-question.json",
    "manifest.json",
    "labels.json",
    "inputs.json",
    "inputs.sha256",
    "baselines.json",
    "corpus.sha256",
    "results/journal.jsonl",
    "results/results.json",
]


def dump_archive(files):
    write_archive(buffer := io.BytesIO(), files, lambda name: io.BytesIO(files[name]))
    return buffer.getvalue()


def mismatches(path):
    return "\n".join(json.loads(run("audit", path, "--json", exit_code=1).stdout)["mismatches"])


def test_a_clean_audit_says_what_it_proved_and_what_it_cannot(finished):
    before = sorted(finished.rglob("*"))
    output = run("audit", finished).output
    assert output.startswith("Audit passed")
    for expected in (
        "Recomputed: The claim is not refuted, but not established",
        "Proved:",
        "Cannot be proved",
        "never published",
        f"journalHead: {journal(finished)[-1]['sha256']}",
    ):
        assert expected in output
    assert sorted(finished.rglob("*")) == before


@pytest.mark.parametrize("name", [*FILES, "results/report.html", "results/report.md", "results/items.csv"])
def test_a_changed_file_is_named(finished, name):
    (finished / name).write_bytes(b"x" + (finished / name).read_bytes())
    assert name in mismatches(finished)


@pytest.mark.parametrize("name", FILES)
def test_a_missing_file_is_named(finished, name):
    (finished / name).unlink()
    assert name in mismatches(finished)


@pytest.mark.parametrize(
    "name", ["corpus/c999.patch", "base/src/.x.ts", "amendment-02.json", "own-labels.csv"]
)
def test_an_extra_file_is_named(finished, name):
    (finished / name).write_text("{}")
    assert f"{name}: extra" in mismatches(finished)


def test_converted_line_ends_are_named(finished):
    (finished / "rules.txt").write_bytes((finished / "rules.txt").read_bytes().replace(b"\n", b"\r\n"))
    assert "rules.txt: changed, but only its line ends differ" in mismatches(finished)


def test_a_link_out_of_the_folder_is_not_read(finished, tmp_path):
    (finished / "rules.txt").rename(tmp_path / "rules.txt")
    (finished / "rules.txt").symlink_to(tmp_path / "rules.txt")
    assert "rules.txt is a symbolic link" in mismatches(finished)


def test_linked_results_do_not_pass_for_a_study_with_no_calls(finished, tmp_path):
    (finished / "results").symlink_to((finished / "results").rename(tmp_path / "elsewhere"))
    assert "results: is a symbolic link" in mismatches(finished)


def test_an_archive_is_not_written_among_the_pinned_files(finished):
    run("pack", finished, "--output", finished / "corpus/study.tar", exit_code=2)
    run("audit", finished)


def test_an_edited_verdict_is_named(finished):
    edit_json(finished / "results/results.json", lambda results: results["claim"].update(refuted=True))
    assert "results/results.json: claim.refuted: holds True, expected False" in mismatches(finished)


def test_labels_that_were_wrong_when_they_were_pinned_are_found(tmp_path, monkeypatch):
    honest = registering.build_labels

    def forged(*arguments):
        labels = honest(*arguments)
        labels["items"][0] |= {"label": "GREEN", "violations": []}
        return labels

    monkeypatch.setattr(registering, "build_labels", forged)
    study, found = (
        small_study(tmp_path / "s"),
        "c001: holds GREEN (no violations); the native engine gives RED",
    )
    assert found in mismatches(study)
    assert found in run("run-all", study, "--offline", exit_code=1).output
    assert found in audit(study, rebuilt_under=sha256(b"another registration")).mismatches[0]


def test_a_file_that_changed_after_it_was_rebuilt_is_found(tmp_path):
    study = small_study(tmp_path / "study")
    hash_before = sha256((study / "preregistration.json").read_bytes())
    assert not audit(study, rebuilt_under=hash_before).mismatches
    edit_json(study / "labels.json", lambda labels: labels["items"][0].update(label="GREEN"))
    assert "labels.json: changed" in audit(study, rebuilt_under=hash_before).mismatches[0]


def rechain(study, edit):
    """Forges a journal whose every hash is right."""
    lines = [
        {key: line[key] for key in line if key not in ("prev", "sha256", "intent")} for line in journal(study)
    ]
    edit(lines)
    shutil.rmtree(study / "results")
    (study / "results").mkdir()
    with closing(ChainFile("journal", study / "results/journal.jsonl")) as file:
        for line in lines:
            file.append(line)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda lines: lines[-1].update(p=0.5), "the reply does not give the recorded answer"),
        (lambda lines: lines[-1].update(costUsd="0"), "the reply does not give the recorded answer and cost"),
        (lambda lines: lines[-1].update(failure="timeout"), "the reply does not give the recorded answer"),
        (lambda lines: lines[2].update(costUsd="0"), "p001, run 1: the reply does not give"),
        (lambda lines: lines[-1].update(evidence=lines[2]["evidence"]), "is not this item's"),
        (lambda lines: lines[-2].update(paid=False), "kept off the ledger"),
        (lambda lines: lines[-2].update(run=2), "no such run"),
        (lambda lines: lines.extend(lines[-2:]), "called twice"),
        (lambda lines: lines[0].update(notBefore="2020-01-01T00:00:00Z"), "terms that were not in force"),
        (lambda lines: lines[2].update(costUsd="40"), "the cap did not allow"),
        (lambda lines: lines.pop(1), "an outcome with no intent"),
    ],
)
def test_a_forged_journal_must_still_keep_the_protocol(finished, edit, message):
    rechain(finished, edit)
    assert message in mismatches(finished)


def test_an_archive_is_audited_as_it_is_and_checks_without_the_tool(finished, tmp_path):
    (finished / ".env").write_text("JEV_API_KEY=private")
    archive = tmp_path / "study.tar"
    assert sha256(b"") not in (printed := run("pack", finished, "--output", archive).output)
    assert printed.startswith(sha256(archive.read_bytes()))
    assert b"JEV_API_KEY=private" not in archive.read_bytes()
    assert journal(finished)[-1]["sha256"] in run("audit", archive).output

    (out := tmp_path / "out").mkdir()
    subprocess.run(["tar", "-xf", archive, "-C", out], check=True)
    checker = ["sha256sum"] if shutil.which("sha256sum") else ["shasum", "-a", "256"]
    for listing in ("SHA256SUMS", "corpus.sha256", "inputs.sha256"):
        subprocess.run([*checker, "-c", listing], cwd=out / "study", check=True, capture_output=True)
    run("audit", out / "study")

    archive.write_bytes(archive.read_bytes().replace(b"Architecture rules", b"Architecture Rules"))
    assert "rules.txt: changed" in mismatches(archive)


def test_a_call_slipped_in_after_an_amendment_is_found(finished):
    run("amend", finished, "--set", "spendCap.usd=0", "--reason", "No more.")
    line = {
        key: value for key, value in journal(finished)[1].items() if key not in ("prev", "sha256", "intent")
    }
    with closing(ChainFile("journal", finished / "results/journal.jsonl")) as file:
        file.append(line | {"run": 2})
    assert "no longer in force" in mismatches(finished)


def test_an_audit_lists_as_proved_only_what_was_there(finished, tmp_path):
    def proved(path):
        return "\n".join(json.loads(run("audit", path, "--json").stdout)["proved"])

    for word in ("journal", "calls", "ledger", "reply", "results.json", "report.md", "amendment"):
        assert word in proved(finished)
    unused = proved(small_study(tmp_path / "unused"))
    assert "labels" in unused
    for word in ("journal", "call", "ledger", "reply", "results", "amendment"):
        assert word not in unused


def test_an_archive_holds_no_prose_but_gives_the_same_reports(finished, archive, tmp_path):
    packed = {name for name in read_archive(archive) if name.startswith("study/results/")}
    assert packed == {f"study/results/{name}" for name in ("journal.jsonl", "results.json", "items.csv")}
    run("report", archive, "--out", tmp_path / "again")
    for name in ("report.md", "report.html"):
        assert (tmp_path / "again" / name).read_bytes() == (finished / "results" / name).read_bytes()


def test_only_a_gzipped_archive_has_a_limit_on_its_size(archive, monkeypatch):
    monkeypatch.setattr("driftgate.records.archive.MOST_UNZIPPED_BYTES", 1000)
    run("audit", archive)
    (zipped := archive.with_suffix(".tgz")).write_bytes(gzip.compress(archive.read_bytes()))
    assert "gunzip" in run("audit", zipped, exit_code=2).output


def test_a_suite_cannot_stand_in_for_a_study(finished):
    (finished / "suite.json").write_text("{}")
    assert "suite.json: extra" in mismatches(finished)


@pytest.fixture
def archive(finished, tmp_path):
    run("pack", finished, "--output", tmp_path / "study.tar")
    return tmp_path / "study.tar"


@pytest.mark.parametrize("gap", [b"x" * 512, bytes(1024), bytes(2**21)], ids=["damage", "end", "far"])
def test_files_hidden_behind_an_archives_end_are_refused(archive, gap):
    with tarfile.open(archive) as opened:
        opened.getmembers()
    hidden = dump_archive({"study/results/report.md": b"The claim stands."})
    archive.write_bytes(archive.read_bytes()[: opened.offset] + gap + hidden)
    assert "after its last file" in run("audit", archive, exit_code=2).output


def test_a_file_added_to_an_archive_and_to_its_list_is_extra(archive):
    files = dict(read_archive(archive)) | {"study/summary.md": b""}
    files["study/SHA256SUMS"] += f"{sha256(b'')}  summary.md\n".encode()
    archive.write_bytes(dump_archive(files))
    assert "summary.md: extra" in mismatches(archive)


def test_an_archive_may_be_gzipped(archive):
    (zipped := archive.with_suffix(".tar.gz")).write_bytes(gzip.compress(archive.read_bytes()))
    run("audit", zipped)
    zipped.write_bytes(zipped.read_bytes()[:-99])
    assert "not a whole tar archive" in run("audit", zipped, exit_code=2).output


@pytest.mark.parametrize(("content", "exit_code"), [(b"SMTP_PASS=opensesame\n", 2), (WITHHELD, 0), (b"", 0)])
def test_a_file_that_exists_to_hold_secrets_is_not_packed(tmp_path, content, exit_code):
    study = small_study(tmp_path / "study", red=1, green=1, registered=False)
    (study / "base/.env.local").write_bytes(content)
    run("register", study)
    output = run("pack", study, "--output", tmp_path / "study.tar", exit_code=exit_code).output
    assert ("base/.env.local" in output) == bool(exit_code) != (tmp_path / "study.tar").exists()


def test_a_study_that_fails_its_audit_is_not_packed(finished, tmp_path):
    (finished / "rules.txt").write_text("")
    run("pack", finished, "--output", tmp_path / "study.tar", exit_code=1)
    assert not (tmp_path / "study.tar").exists()


@pytest.mark.parametrize(
    ("name", "fields", "message"),
    [
        ("study/../../x", {}, "points outside"),
        ("/study/x", {}, "points outside"),
        ("study/rules.txt", {}, "twice"),
        ("other/x", {}, "expected only study/"),
        ("study/x", {"type": tarfile.SYMTYPE, "linkname": "../x"}, "not a plain file"),
        ("study/x", {"type": tarfile.LNKTYPE, "linkname": "study/rules.txt"}, "not a plain file"),
        ("study/x", {"size": 2**32}, "not a whole tar archive"),
        ("study/x", {"type": tarfile.XHDTYPE, "size": 2**32}, "not a whole tar archive"),
    ],
)
def test_an_unsafe_archive_is_refused(tmp_path, name, fields, message):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for plain in ("study/SHA256SUMS", "study/rules.txt"):
            archive.addfile(tarfile.TarInfo(plain))
    member = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(member, field, value)
    (tmp_path / "bad.tar").write_bytes(buffer.getvalue()[:1024] + member.tobuf() + bytes(1024))
    assert message in run("audit", tmp_path / "bad.tar", exit_code=2).output
    assert [path.name for path in tmp_path.iterdir()] == ["bad.tar"]
