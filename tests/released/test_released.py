"""What an earlier release stored opens whole in this one.

The archives were packed by the release that brought in their format, and are never made again.
A scripted server gave their answers.
"""

import json
from pathlib import Path

import pytest

from driftgate.records.archive import read_archive
from driftgate.trees.memory import MemoryTree
from driftgate.trees.write import write_tree
from tests.support.cli import run

ARCHIVES = sorted(Path(__file__).parent.glob("format-*.tar.gz"))


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name)
def test_it_passes_its_audit_and_scores_as_it_did(archive, tmp_path):
    run("audit", archive)
    files = read_archive(archive)
    write_tree(MemoryTree(files), tmp_path)
    is_suite = "study/suite.json" in files
    command, figures = (["suite", "score"], "configurations") if is_suite else (["score"], "primary")
    scored = json.loads(run(*command, tmp_path / "study", "--json").stdout)
    assert scored[figures] == json.loads(files["study/results/results.json"])[figures]
    assert (tmp_path / "study/results/journal.jsonl").read_bytes() == files["study/results/journal.jsonl"]
    run("audit", tmp_path / "study")


def test_the_format_2_study_holds_what_that_format_brought():
    files = read_archive(Path(__file__).with_name("format-2-study.tar.gz"))
    lines = [json.loads(line) for line in files["study/results/journal.jsonl"].splitlines()]
    assert any(line.get("intent", line["prev"]) != line["prev"] for line in lines)
    assert {"attempt", "outputTokens", "retryAfterSeconds", "remedy"} <= {
        name for line in lines for name in line
    }
    assert json.loads(files["study/results/results.json"])["sequential"]["stops"]
