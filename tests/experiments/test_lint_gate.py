import json
import re
import shutil
from collections import Counter

from driftgate.bundled import EXPERIMENTS
from tests.support.cli import run
from tests.support.compiler import compile_errors
from tests.support.generated import files_in, read_json

STUDY = EXPERIMENTS / "lint-gate"


def test_it_gives_a_complete_audited_verdict_with_no_key_and_the_docs_state_it(tmp_path):
    shutil.copytree(STUDY, tmp_path / "study", ignore=shutil.ignore_patterns("results"))
    assert "Audit passed" in run("run-all", tmp_path / "study", "--offline").output
    results = json.loads(run("score", tmp_path / "study", "--json").stdout)
    assert not results["partial"]
    assert [each["state"] for each in results["criteria"]] == ["refuted", "passes"]

    scores = read_json(STUDY / "baselines.json")["baselines"]["derived-lint"]
    row = re.search(r"^\| Diff-only linter .*", (STUDY / "README.md").read_text(), re.MULTILINE)[0]
    stated = re.findall(r"(\d+) of 120", row)
    assert stated == [str(len(scores[errors])) for errors in ("missedRed", "falseReject")]


def test_it_has_240_changes_to_the_bundled_service_spread_over_its_rules():
    items = read_json(STUDY / "manifest.json")["items"]
    assert len(items) == 240
    assert list(Counter(rule for item in items for rule in item["targets"]).values()) == [15] * 8
    assert files_in(STUDY / "base").items() <= files_in(EXPERIMENTS / "jev-gate/base").items()


def test_every_change_compiles(tmp_path):
    patches = {file.stem: file.read_bytes() for file in STUDY.glob("*/*.patch")}
    assert compile_errors(STUDY / "base", patches, tmp_path) == {}
