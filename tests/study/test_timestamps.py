import json
import random
import shutil
import sys

import pytest

from driftgate.errors import InputError
from driftgate.records.rfc3161 import Query, Stamp, read_roots, verify_token
from tests.support.cli import run
from tests.support.studies import journal, small_study
from tests.support.timestamp_authority import Authority

pytestmark = pytest.mark.skipif(
    not shutil.which("openssl"), reason="needs openssl, whose ts makes the tokens"
)


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    with Authority(tmp_path_factory.mktemp("trusted"), "Trusted") as server:
        yield server


@pytest.fixture
def stamped(finished, authority):
    run("publish", finished, "--timestamp", authority.url)
    return finished


def audit(path, authority, exit_code=0):
    arguments = ("--timestamp-root", authority.root) if authority else ()
    return json.loads(run("audit", path, *arguments, "--json", exit_code=exit_code).stdout)


def vouched_for(findings):
    signed = (each for each in findings["proved"] if each.endswith("as signed by CN=Trusted signer."))
    return [each.partition(" existed by ")[0] for each in signed]


def test_an_archive_carries_tokens_that_verify_here_and_with_openssl(stamped, authority, tmp_path):
    run("pack", stamped, "--output", tmp_path / "study.tar")
    lines = journal(stamped)
    assert vouched_for(findings := audit(tmp_path / "study.tar", authority)) == [
        "preregistration.json",
        "amendment-01.json",
        f"results/journal.jsonl, up to line {len(lines)},",
    ]
    assert any("That the calls came after the terms" in each for each in findings["cannotProve"])

    (tmp_path / "head").write_text(head := lines[-1]["sha256"])
    for data, token in (
        (stamped / "amendment-01.json", "amendment-01"),
        (tmp_path / "head", f"journal-{head}"),
    ):
        token = stamped / f"timestamps/{token}.tsr"
        assert b"OK" in authority.openssl(
            "ts", "-verify", "-data", data, "-in", token, "-CAfile", authority.root
        )


def test_without_a_root_no_token_counts_as_proof(stamped):
    findings = audit(stamped, None)
    assert vouched_for(findings) == []
    assert "3 time stamp(s) were not verified. Give --timestamp-root." in findings["notes"]


def test_what_has_no_token_is_named(finished, authority):
    notes = audit(finished, authority)["notes"]
    assert {"amendment-01.json has no time stamp.", "The journal's last line has no time stamp."} <= set(
        notes
    )


def test_calls_that_came_before_the_token_on_their_terms_are_counted(stamped, authority, monkeypatch):
    def early():
        return [each for each in audit(stamped, authority)["notes"] if "before its time stamp" in each]

    for time, expected in (("2000-01-01T00:00:00Z", []), ("2100-01-01T00:00:00Z", ["5 counted call(s)"])):
        monkeypatch.setattr("driftgate.records.rfc3161._stamp", lambda *_, time=time: Stamp(time, "someone"))
        assert [each.partition(" under amendment-01.json")[0] for each in early()] == expected


def test_the_first_time_stands_and_only_new_records_are_stamped(tmp_path, authority):
    def stamp():
        tokens = json.loads(run("publish", study, "--timestamp", authority.url, "--json").stdout)[
            "timestamps"
        ]
        return [each["file"] for each in tokens]

    study = small_study(tmp_path / "study")
    assert stamp() == ["timestamps/preregistration.tsr"]
    first = (study / "timestamps/preregistration.tsr").read_bytes()
    assert stamp() == []
    run("amend", study, "--set", "spendCap.usd=1", "--reason", "Less.")
    assert stamp() == ["timestamps/amendment-01.tsr"]
    assert (study / "timestamps/preregistration.tsr").read_bytes() == first
    run("new", tmp_path / "copy", "--from", study)
    assert not (tmp_path / "copy/timestamps").exists()


def test_an_authority_that_brings_its_own_root_is_not_trusted_even_under_the_same_names(
    finished, authority, tmp_path
):
    (tmp_path / "own").mkdir()
    with Authority(tmp_path / "own", "Trusted") as impostor:
        run("publish", finished, "--timestamp", impostor.url)
    assert len(vouched_for(audit(finished, impostor))) == 3
    findings = audit(finished, authority, 1)
    assert vouched_for(findings) == []
    assert ["is not under the root that was given" in each for each in findings["mismatches"]] == [True] * 3


def test_a_token_for_another_record_is_a_mismatch(stamped, authority):
    shutil.copy(stamped / "timestamps/preregistration.tsr", stamped / "timestamps/amendment-01.tsr")
    [mismatch] = audit(stamped, authority, 1)["mismatches"]
    assert mismatch.startswith("timestamps/amendment-01.tsr: does not verify")


def test_a_journal_that_was_cut_below_its_token_is_a_mismatch_without_any_root(stamped):
    kept = (stamped / "results/journal.jsonl").read_bytes().splitlines(keepends=True)[:-2]
    shutil.rmtree(stamped / "results")
    (stamped / "results").mkdir()
    (stamped / "results/journal.jsonl").write_bytes(b"".join(kept))
    assert "removed or rewritten" in audit(stamped, None, 1)["mismatches"][0]


def test_a_damaged_token_never_verifies_to_another_time_or_crashes(authority):
    token, roots = authority.sign(Query(b"terms").body), read_roots(authority.root.read_bytes(), "root")
    stamp, chance, refused = verify_token(token, b"terms", roots, "token"), random.Random(1), 0
    for place in range(len(token)):
        damaged = bytearray(token)
        damaged[place] ^= 1 << chance.randrange(8)
        try:
            assert verify_token(bytes(damaged), b"terms", roots, "token") == stamp
        except InputError:
            refused += 1
    assert refused > len(token) / 2


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda server: 503, "HTTP 503"),
        (lambda server: b"<html>Welcome</html>", "no usable token"),
        (lambda server: server.sign(b"no query"), "nothing was granted"),
        (lambda server: server.sign(Query(b"other terms").body), "it answers another query"),
    ],
)
def test_a_reply_that_is_not_the_token_asked_for_is_not_stored(
    finished, authority, monkeypatch, answer, message
):
    monkeypatch.setattr(authority, "answer", lambda _: answer(authority))
    assert message in run("publish", finished, "--timestamp", authority.url, exit_code=2).output
    assert not (finished / "timestamps").exists()


def test_a_root_that_is_no_certificate_and_a_missing_extra_are_named(finished, authority, monkeypatch):
    root = ("--timestamp-root", finished / "rules.txt")
    assert "expected the authority's root" in run("audit", finished, *root, exit_code=2).output
    for module in ("driftgate.study.stamping", "driftgate.records.rfc3161"):
        monkeypatch.delitem(sys.modules, module, raising=False)
    monkeypatch.setitem(sys.modules, "rfc3161_client", None)
    assert ".[timestamp]" in run("publish", finished, "--timestamp", authority.url, exit_code=2).output
