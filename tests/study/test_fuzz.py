"""Whatever a study's files hold, each command ends with a result or a message, never a traceback."""

import json
import os
import random
import shutil
from contextlib import closing

import pytest
from click.testing import CliRunner

from driftgate.cli import main
from driftgate.errors import InputError
from driftgate.records.chain import ChainFile
from tests.support.cli import run
from tests.support.studies import journal, read_json, small_study

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 60))
ODD_VALUES = [
    None,
    True,
    0,
    -1,
    2.0,
    1e300,
    10**30,
    "",
    "jev",
    "\ud800",
    "a\n",
    "9999-99-99T00:00:00Z",
    [],
    [[]],
    {},
    {"a": 1},
]


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def mutate(document, chance):
    node, key = chance.choice(list(places(document)))
    if chance.random() < 0.25:
        del node[key]
    else:
        node[key] = chance.choice(ODD_VALUES)
    return document


def exit_code(*arguments):
    return CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False).exit_code


def test_mutated_drafts(tmp_path):
    pristine = small_study(tmp_path / "pristine", 1, 1, registered=False)
    run("label", pristine)
    chance, codes = random.Random(1), set()
    for _ in range(ROUNDS):
        study = shutil.copytree(pristine, tmp_path / "study")
        path = study / chance.choice(
            ["preregistration.json"] * 4 + ["manifest.json", "labels.json", "blueprint.json"]
        )
        path.write_text(json.dumps(mutate(read_json(path), chance)))
        codes.add(code := exit_code("register", study))
        if code == 0:
            assert exit_code("run-all", study, "--offline") in (0, 2)
            assert exit_code("audit", study) == 0
        shutil.rmtree(study)
    assert codes == {0, 2}


def test_mutated_results(finished):
    path, chance = finished / "results/results.json", random.Random(2)
    pristine = path.read_bytes()
    for _ in range(ROUNDS // 2):
        path.write_text(json.dumps(mutate(json.loads(pristine), chance)))
        assert exit_code("audit", finished) in (0, 1)
        assert exit_code("score", finished) in (0, 1)


def test_mutated_journals_with_sound_hashes(finished):
    pristine = [
        {key: line[key] for key in line if key not in ("prev", "sha256")} for line in journal(finished)
    ]
    chance, codes = random.Random(3), set()
    for _ in range(ROUNDS):
        shutil.rmtree(finished / "results")
        (finished / "results").mkdir()
        lines = json.loads(json.dumps(pristine))
        mutate(chance.choice([lines[0], lines[-2], lines[-1]]), chance)
        try:
            with closing(ChainFile("journal", finished / "results/journal.jsonl")) as file:
                for line in lines:
                    file.append(line)
        except InputError:
            continue
        assert exit_code("report", finished) in (0, 1, 2)
        codes.add(exit_code("audit", finished))
    assert codes == {0, 1}


@pytest.mark.parametrize("seed", range(3))
def test_damaged_archives(finished, tmp_path, seed):
    run("pack", finished, "--output", archive := tmp_path / "study.tar")
    pristine, chance = archive.read_bytes(), random.Random(seed)
    end = len(pristine.rstrip(b"\0"))
    for _ in range(ROUNDS // 6):
        at = chance.randrange(end)
        archive.write_bytes(
            pristine[:at] + chance.choice([b"", chance.randbytes(600) + pristine[at + 600 :]])
        )
        assert exit_code("audit", archive) in (1, 2)
