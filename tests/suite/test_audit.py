import json
import shutil

import pytest

from driftgate.records.chain import ChainFile
from tests.support.cli import run
from tests.support.fake_jev import FakeJev
from tests.support.suites import case, frozen_suite, journal, reply


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    with FakeJev(lambda body: reply(topic="zebra", usage={"cost": 0.3})) as server:
        folder = frozen_suite(
            tmp_path_factory.mktemp("suite"), [case("a"), case("b")], server.url, spendCapUsd=1
        )
        run("suite", "run", folder, "--allow-spend")
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "suite")


def test_a_suite_and_its_archive_pass_and_give_the_journal_head(folder, tmp_path):
    run("pack", folder, "--output", tmp_path / "suite.tar")
    for audited in (folder, tmp_path / "suite.tar"):
        output = run("audit", audited).stdout
        assert journal(folder)[-1]["sha256"] in output
        assert "results.json recomputes" in output


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("cases.json", '"topic": "ant"', '"topic": "zebra"'),
        ("suite.json", '"m"', '"n"'),
        ("freeze.json", '"frozenAt": "2', '"frozenAt": "1'),
        ("results/journal.jsonl", '\\"zebra\\"', '\\"ant\\"'),
        ("results/results.json", '"matches": 0', '"matches": 2'),
        ("results/report.md", "0/2", "2/2"),
        ("results/report.html", "0/2", "2/2"),
        ("results/rows.csv", "zebra", "ant"),
    ],
)
def test_an_edit_to_any_file_is_found_and_named(folder, path, old, new):
    (folder / path).write_text((folder / path).read_text().replace(old, new))
    assert path in run("audit", folder, exit_code=1).stdout


def rewrite_journal(folder, lines):
    shutil.rmtree(folder / "results")
    (folder / "results").mkdir()
    file = ChainFile("journal", folder / "results/journal.jsonl")
    for line in lines:
        file.append({key: value for key, value in line.items() if key not in ("prev", "sha256", "intent")})
    file.close()


def reorder(lines):
    request = lines[4]["evidence"]["request"]
    request["questions"]["topic"]["criteria"] = dict(
        sorted(request["questions"]["topic"]["criteria"].items())
    )


@pytest.mark.parametrize(
    ("forge", "message"),
    [
        (reorder, "did not send the frozen state and questions"),
        (lambda lines: lines[4].pop("evidence"), "did not send the frozen state and questions"),
        (lambda lines: lines[5].update(item="a"), "is repeated"),
        (lambda lines: lines[5].update(item="z"), "is not part of the suite"),
        (lambda lines: lines[5].update(item="a", run=2, mode="rerun"), "lacks a failed call before it"),
        (lambda lines: lines[4].update(costUsd="0.5"), "the cap did not allow"),
        (lambda lines: lines[4].update(costUsd="0"), "a cost that its reply does not give"),
        (lambda lines: lines[3].update(paid=False), "kept off the ledger"),
    ],
)
def test_a_well_chained_journal_that_breaks_the_protocol_is_found(folder, forge, message):
    lines = journal(folder)
    forge(lines)
    rewrite_journal(folder, lines)
    assert message in " ".join(json.loads(run("audit", folder, "--json", exit_code=1).stdout)["mismatches"])


def test_a_protocol_written_after_the_calls_does_not_pass_as_frozen(folder):
    (folder / "protocol.md").write_text("As it happens, we expected exactly this.")
    for command in (("audit",), ("suite", "score"), ("suite", "freeze")):
        assert "protocol.md: added after the freeze" in run(*command, folder, exit_code=1).output


def test_a_format_1_journal_may_hold_an_error_reply_as_an_answer(tmp_path):
    with FakeJev(lambda body: {"error": "busy"} if body["state"] == "state of a" else reply()) as server:
        folder = frozen_suite(tmp_path, [case("a")], server.url)
        run("suite", "run", folder, "--allow-spend")
    lines = journal(folder)
    del lines[-1]["failure"]
    for version, exit_code in ((2, 1), (1, 0)):
        rewrite_journal(folder, [lines[0] | {"schemaVersion": version}, *lines[1:]])
        run("audit", folder, exit_code=exit_code)
