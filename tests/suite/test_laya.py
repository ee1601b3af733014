"""The bundled cases on tiny checkpoints: our runtime beside upstream's server and upstream's Agent."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from driftgate.bundled import PACKAGE
from driftgate.records.hashing import sha256
from tests.support.cli import run
from tests.support.laya import our_server, tiny_checkpoint, tiny_repository, upstream_python, upstream_server
from tests.support.suites import bundled_cases, case, copy_bundled, frozen_suite, journal, score

TOO_LONG = "word " * 2000
UNPINNED = {"kind": "laya", "model": "english", "revision": "a" * 40}


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("DRIFTGATE_CACHE", str(tmp_path_factory.getbasetemp() / "suite-laya-cache"))


def laya(subdir="typed-decisions", **settings):
    return {"kind": "laya", "model": str(tiny_checkpoint(subdir)), **settings}


def rows_of(results, configuration):
    return [row for row in results["rows"] if row["configuration"] == configuration]


def assert_same_answers(ours, theirs):
    assert len(ours) == 54
    assert {row["status"] for row in ours + theirs} == {"valid"}
    assert [row["answer"] for row in ours] == [row["answer"] for row in theirs]
    numbers = [[float(row["raw"]) for row in rows if row["type"] != "choice"] for rows in (ours, theirs)]
    # Upstream rounds to four places.
    assert numbers[0] == pytest.approx(numbers[1], abs=1e-4)
    assert max(numbers[0]) - min(numbers[0]) > 0.5, "a constant would match too"
    assert len({row["answer"] for row in ours if row["type"] == "choice"}) > 3


def with_one_too_long():
    cases = bundled_cases()
    del cases["balance"]
    cases["cases"].append(cases["cases"][0] | {"id": "long", "state": TOO_LONG})
    return cases


def test_our_runtime_and_upstreams_server_give_the_same_answers_and_none_on_a_cut_case_counts(tmp_path):
    with upstream_server() as address:
        server = {"kind": "systemone", "endpoint": address, "model": "typed-decisions"}
        run("suite", "run", frozen_suite(tmp_path, with_one_too_long(), laya(), server), "--allow-spend")
    results = score(tmp_path)
    ours, theirs = rows_of(results, "m1"), rows_of(results, "m2")
    assert_same_answers(ours[:54], theirs[:54])
    assert {row["status"] for row in ours[54:] + theirs[54:]} == {"unavailable"}
    assert theirs[54]["problem"] == "the server cut the case short"
    run("audit", tmp_path)


def test_upstreams_agent_is_a_runtime_that_gives_the_same_answers_and_cuts_nothing(tmp_path):
    folder = frozen_suite(tmp_path, with_one_too_long(), laya(""), laya("", runtime="upstream"))
    assert "not installed" in run("suite", "run", folder).stderr

    # Upstream's own libraries come first, and ours supply the rest.
    start = "import sys; sys.path += sys.argv[1:3]; from driftgate.cli import main; main(sys.argv[3:])"
    paths = (PACKAGE.parent, Path(pytest.__file__).parents[1])
    command = [upstream_python(), "-P", "-c", start, *paths, "suite", "run", folder, "--json"]
    done = subprocess.run(command, env=os.environ | {"OMP_NUM_THREADS": "1"}, capture_output=True, check=True)
    assert json.loads(done.stdout)["callsMade"] == {"m2": 19}

    results = score(folder)
    ours, theirs = rows_of(results, "m1"), rows_of(results, "m2")
    assert_same_answers(ours[:54], theirs[:54])
    assert {row["problem"] for row in ours[54:] + theirs[54:]} == {"refused-input"}
    [our_identity], [their_identity] = (
        results["configurations"][name]["identities"] for name in ("m1", "m2")
    )
    assert our_identity["package"].startswith("driftgate ")
    assert [their_identity[field] for field in ("package", "backend", "device")] == [
        "laya 0.4.15",
        "laya.Agent",
        "cpu",
    ]
    assert their_identity["sourceSha256"] != sha256(b"")
    assert our_identity["fileSha256"] == their_identity["fileSha256"]
    assert str(tiny_repository()) not in (folder / "results/journal.jsonl").read_text()


def test_stand_in_weights_never_pass_for_the_pinned_checkpoints(tmp_path):
    folder = copy_bundled(tmp_path / "suite")
    output = run("suite", "run", folder, "--offline", "--laya-weights", tiny_repository(), exit_code=2).output
    assert "laya-typed-decisions: did not run. typed-decisions/model.safetensors" in output
    assert "laya-english: did not run. model.safetensors" in output


def test_weights_for_a_revision_without_pins_are_a_stand_in(tmp_path):
    folder = frozen_suite(tmp_path, [case("a")], UNPINNED)
    output = run("suite", "run", folder, "--offline", "--laya-weights", tiny_repository()).output
    assert "A stand-in answered for m1" in output

    english = score(folder)["configurations"]["m1"]
    [identity] = english["identities"]
    assert english["servedModels"] == [identity["model"]]
    assert identity["model"].startswith("laya-custom-")
    assert (identity["checkpoint"], identity["standIn"], "revision" in identity) == ("english", True, False)
    assert "stand-in" in run("audit", folder).stdout


def test_the_two_checkpoints_are_kept_apart(tmp_path):
    output = run("suite", "run", frozen_suite(tmp_path, [case("a")], laya(""), laya())).stdout
    assert output.count("not a published Laya checkpoint") == 2
    english, typed = (line["identity"] for line in journal(tmp_path) if line["type"] == "start")
    assert (english["maxLen"], typed["maxLen"]) == (512, 1024)
    assert english["model"] != typed["model"]


def test_a_server_on_the_host_answers_with_its_hashes_held_to_the_pins(tmp_path):
    named = (UNPINNED, {"kind": "laya", "model": "typed-decisions"})
    folder = frozen_suite(tmp_path, [case("a"), case("long", state=TOO_LONG)], *named, laya(""))
    with our_server(model=tiny_checkpoint("")) as address:
        output = run(
            "suite", "run", folder, "--endpoint", f"m1={address}", "--endpoint", f"m2={address}"
        ).stderr
    assert "m2: did not run. typed-decisions/model.safetensors in the server" in output

    results = score(folder)
    served, local = ([row["raw"] for row in rows_of(results, name)] for name in ("m1", "m3"))
    assert served[:3] == local[:3]
    assert "would have to cut its input" in served[3]
    assert [row["status"] for row in rows_of(results, "m1")] == ["valid"] * 3 + ["unavailable"] * 3
    assert results["configurations"]["m1"]["standIn"]
