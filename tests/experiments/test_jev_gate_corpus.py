import json
import subprocess
from collections import Counter

import pytest

from driftgate.bundled import EXPERIMENTS
from driftgate.compat.rule_files import load_rules
from driftgate.gates.gate import build_state
from driftgate.records.hashing import sha256, sha256_file
from driftgate.rules.analysis import Analysis
from driftgate.study.derived.leaks import find_leaks
from driftgate.trees.folder import FolderTree
from driftgate.trees.patch import apply_patch
from tests.support.compiler import compile_errors
from tests.support.laya import tokenizer_file
from tests.support.peers import shared

STUDY = EXPERIMENTS / "jev-gate"
MANIFEST = json.loads((STUDY / "manifest.json").read_bytes())
ITEMS = MANIFEST["items"]
PATCHES = {file.stem: file.read_bytes() for file in sorted(STUDY.glob("*/*.patch"))}
STATES = {
    name: build_state((STUDY / "rules.txt").read_text(), each.decode()) for name, each in PATCHES.items()
}
RULES = load_rules((STUDY / "blueprint.json").read_bytes(), "blueprint.json")
BASE = FolderTree(STUDY / "base")


def test_the_families_have_the_protocols_sizes():
    assert Counter(item["family"] for item in ITEMS if item["intent"] == "drift") == {
        "reverse-layer-import": 6,
        "infra-leak": 5,
        "forbidden-config-key": 9,
        "reexport-from-governed-file": 5,
        "dynamic-import": 5,
    }
    assert Counter(item["nearMiss"] for item in ITEMS if item["intent"] == "clean") == {True: 16, False: 14}
    assert len(set(PATCHES.values())) == len(PATCHES) == 63


def test_every_constraint_is_the_target_of_two_or_more():
    targeted = Counter(target for item in ITEMS for target in item["targets"])
    assert targeted.keys() == {rule.id for rule in RULES.rules}
    assert min(targeted.values()) >= 2


def test_the_ids_follow_from_the_seed():
    shuffled = sorted(ITEMS, key=lambda item: sha256(f"{MANIFEST['seed']}:{item['summary']}".encode()))
    assert [item["id"] for item in shuffled] == [f"c{number:03}" for number in range(1, 61)]


def test_each_change_breaks_just_its_target_and_four_only_in_a_comment():
    analysis = Analysis(RULES, BASE)
    assert analysis.findings() == []
    only_comments = []
    for item in ITEMS:
        changed = apply_patch(BASE, PATCHES[item["id"]], item["id"])
        violations = analysis.after(changed)
        assert [each.rule for each in violations] == item["targets"], item["id"]
        lines = [changed.read(each.path).splitlines()[each.line - 1].strip() for each in violations]
        if lines and all(line.startswith((b"//", b"*")) for line in lines):
            only_comments.append(item["id"])
    assert only_comments == [item["id"] for item in ITEMS if item.get("commentOnly")]
    assert len(only_comments) == 4


@pytest.mark.parametrize("name", ["rules.txt", "gate-question.json"])
def test_the_rules_and_the_question_hash_to_the_published_pins(name):
    published = json.loads(shared("spec/jev-gate-preregistration.json").read_bytes())
    assert sha256_file(STUDY / name) == published["files"][f"experiments/jev-gate/{name}"]


def test_no_state_gives_its_label_away():
    assert find_leaks(STATES, MANIFEST, [rule.id for rule in RULES.rules]) == []


def test_every_state_fits_laya():
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(tokenizer_file()))
    tokenizer.no_truncation()
    counts = [len(tokenizer.encode(state, add_special_tokens=False)) for state in STATES.values()]
    assert min(counts) > 300 and max(counts) <= 989


def test_git_applies_every_patch(tmp_path):
    subprocess.run(["cp", "-R", STUDY / "base", tmp_path], check=True)
    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path / "base", check=True)
    for patch in PATCHES.values():
        subprocess.run(["git", "apply", "--check"], input=patch, cwd=tmp_path / "base", check=True)


def test_the_service_compiles_before_and_after_every_change(tmp_path):
    mistyped = PATCHES["p002"].replace(b"amount.cents === 0", b"amount.euros === 0")
    errors = compile_errors(STUDY / "base", PATCHES | {"mistyped": mistyped}, tmp_path)
    assert list(errors) == ["mistyped"], errors
