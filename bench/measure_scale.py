"""A study of 10,000 changes from start to finish, beside 100 runs of dependency-cruiser.

The repository has 1,000 real source files: all of rxjs and ra-ui-materialui, and as much of ra-core as
makes up the number. Its rules are of every exact kind. The study is the six commands that a user types:
new, register (which labels), run, score, report and audit, each a process of its own. It has no model
gate, so the time is driftgate's. dependency-cruiser checks the same import and cycle rules on the whole
repository; the median of three runs is multiplied by 100. Memory is the peak of the largest process.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from bench import projects
from bench.harness import DRIFTGATE, Ratio, peer, process

FILES = 1_000
RULES = """
[[rule]]
id = "util-stays-low"
in = ["rxjs/internal/util/**"]
forbid_imports = ["rxjs/internal/operators/**"]
transitive = true

[[rule]]
id = "ui-layers"
layers = ["ui/list/**", "ui/input/**", "ui/field/**"]

[[rule]]
id = "core-has-no-ui"
in = ["core/**"]
forbid_imports = ["ui/**"]
forbid_packages = ["@mui/material"]

[[rule]]
id = "no-cycles"
in = ["rxjs/**", "ui/**", "core/**"]
forbid_cycles = true

[[rule]]
id = "no-environment"
in = ["ui/**", "rxjs/**"]
forbid_pattern = 'process\\.env'
"""
PEER_RULES = (
    ({"path": "^rxjs/internal/util/"}, {"path": "^rxjs/internal/operators/", "reachable": True}),
    ({"path": "^ui/field/"}, {"path": "^ui/(list|input)/"}),
    ({"path": "^ui/input/"}, {"path": "^ui/list/"}),
    ({"path": "^core/"}, {"path": "^(ui/|@mui/material)"}),
    ({}, {"circular": True}),
)


def measure():
    with tempfile.TemporaryDirectory() as scratch:
        repo = build_repository(Path(scratch) / "repo")
        small, large = (
            whole_study(repo, Path(scratch) / f"study-{items}", items) for items in (1_000, 10_000)
        )
        projects.configure_depcruise(repo, *PEER_RULES)
        command = [*projects.depcruise(), "--output-type", "json", "rxjs", "ui", "core"]
        one_run = statistics.median(process(command, cwd=repo).seconds for _ in range(3))
    for name, usage in large.items():
        print(f"  {name}: {usage.seconds:.1f} s, {usage.megabytes:.0f} MB", file=sys.stderr)
    small_seconds, large_seconds = (sum(each.seconds for each in steps.values()) for steps in (small, large))
    what = "A study of 10,000 changes to 1,000 files"
    yield Ratio(what, "100 dependency-cruiser runs", large_seconds, 100 * one_run, "s", 1)
    yield Ratio(f"{what}, memory", "1 GB", max(each.megabytes for each in large.values()), 1_000, "MB", 1)
    yield Ratio(f"{what}, growth", "12 studies of 1,000", large_seconds, 12 * small_seconds, "s", 1)


def build_repository(folder):
    trees = {
        "rxjs": peer("typescript") / "trees/rxjs/src",
        "ui": peer("typescript") / "trees/ra-ui-materialui/src",
        "core": peer("check-trees") / "ra-core/src",
    }
    files = [(name, root, file) for name, root in trees.items() for file in sorted(root.rglob("*.ts*"))]
    sources = [each for each in files if each[2].suffix in (".ts", ".tsx")]
    for name, root, file in sources[:FILES]:
        copy = folder / name / file.relative_to(root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(file.read_bytes())
    (folder / "driftgate.toml").write_text(RULES)
    projects.commit(folder)
    return folder


def whole_study(repo, folder, items):
    steps = {"new": ["--repo", repo, "--items", items, "--gates", "none"]}
    steps |= {name: [] for name in ("register", "run", "score", "report", "audit")}
    return {name: process([DRIFTGATE, name, folder, *options]) for name, options in steps.items()}
