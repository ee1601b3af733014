"""Labelling, beside one dependency-cruiser run for each changed tree.

`driftgate label --check` labels the bundled study's 60 changes in one process. The peer runs once on each
of a sample of those changed trees, with the blueprint's import rules, and its mean is scaled to 60.
The second row is the engine alone: many changes to one generated tree, under rules that include cycles
and transitive reach, beside a fresh scan of each changed tree.
"""

import json
import random
import statistics
import tempfile
import time
from pathlib import Path

from bench import projects
from bench.harness import DRIFTGATE, ROOT, Ratio, interleaved, process
from driftgate.compat.rule_files import load_rules
from driftgate.rules.analysis import Analysis
from driftgate.trees.changed import ChangedTree
from driftgate.trees.folder import FolderTree
from driftgate.trees.memory import MemoryTree
from driftgate.trees.patch import apply_patch
from driftgate.trees.write import write_tree

STUDY = ROOT / "experiments/jev-gate"
SAMPLE_EVERY = 4
FILES, CHANGES = 1_000, 10_000
TRANSITIVE = """
[[rule]]
id = "domain-never-reaches-infra"
in = ["src/domain/**"]
forbid_imports = ["src/infra/**"]
transitive = true
"""


def measure():
    yield bundled_study()
    yield many_changes()


def bundled_study():
    patches, base = sorted(STUDY.glob("corpus/*.patch")), FolderTree(STUDY / "base")
    constraints = json.loads((STUDY / "blueprint.json").read_text())["constraints"]
    rules = [
        (
            {"path": [as_regex(glob) for glob in each["scopePaths"]]},
            {"path": as_regex(each["to"].split(":")[1])},
        )
        for each in constraints
        if each["type"] == "forbiddenDependency"
    ]
    ours, theirs = [], []
    for patch in patches[::SAMPLE_EVERY]:
        with tempfile.TemporaryDirectory() as scratch:
            write_tree(apply_patch(base, patch.read_bytes(), patch.name), Path(scratch))
            projects.configure_depcruise(Path(scratch), *rules)
            label, cruise = interleaved(
                lambda: process([DRIFTGATE, "label", STUDY, "--engine", "native", "--check"]),
                lambda: process([*projects.depcruise(), "src"], cwd=scratch, exit_codes=range(20)),
                rounds=1,
            )
        ours.append(label.seconds)
        theirs.append(cruise.seconds)
    what, peer = f"label {len(patches)} changes", "dependency-cruiser on each changed tree"
    return Ratio(what, peer, statistics.median(ours), statistics.mean(theirs) * len(patches), "s", 50)


def as_regex(glob):
    return "^" + glob.replace("**", "").replace("*", "[^/]+")


def random_change(generator, files):
    """Mostly one more import, which points up a third of the time. Sometimes a new or a deleted file."""
    number, kind = generator.randrange(FILES), generator.random()
    path = projects.generated_path(number, FILES)
    line = projects.generated_import(generator.randrange(0 if kind < 0.6 else number, FILES), FILES).encode()
    if kind > 0.95:
        return {path: None}
    return {path.replace("/file", "/new") if kind > 0.8 else path: line + files[path]}


def many_changes():
    files, generator = projects.generated_files(FILES), random.Random(0)
    base, rules = (
        MemoryTree(files),
        load_rules((projects.GENERATED_RULES + TRANSITIVE).encode(), "rules.toml"),
    )
    changes = [ChangedTree.of(base, random_change(generator, files)) for _ in range(CHANGES)]
    analysis = Analysis(rules, base)
    ours = milliseconds_each(analysis.added, changes)
    afresh = milliseconds_each(lambda changed: Analysis(rules, changed).findings(), changes[:30])
    what = f"each of {CHANGES:,} changes to {FILES:,} files"
    return Ratio(what, "our own scan of the changed tree", ours, afresh, "ms", None)


def milliseconds_each(judge, changes):
    started = time.perf_counter()
    for changed in changes:
        judge(changed)
    return (time.perf_counter() - started) / len(changes) * 1000
