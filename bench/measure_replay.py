"""`driftgate replay` beside whole-tree checks, on a real repository.

    DRIFTGATE_BENCH_CLONE=path/to/langfuse python -m bench replay

The clone needs 200 commits of history, and is left as it is. The rules are its own driftgate.toml, or else
those that `init` gives. Neither side has a cache.
"""

import os
import tempfile

from bench.clone import on_clone
from bench.harness import DRIFTGATE, Ratio, interleaved, process

COMMITS = 200
WHOLE_TREE_CHECKS = 20


def measure():
    return on_clone(compare)


def compare(name, clone, scratch):
    if not (clone / "driftgate.toml").exists():
        process([DRIFTGATE, "init"], cwd=clone)

    def uncached(*arguments):
        def once():
            env = os.environ | {"DRIFTGATE_CACHE": tempfile.mkdtemp(dir=scratch)}
            return process([DRIFTGATE, *arguments], cwd=clone, env=env, exit_codes=(0, 1))

        return once

    replay, whole = interleaved(
        uncached("replay", "--commits", COMMITS), uncached("check", "--all", "--exact-only"), rounds=3
    )
    what = f"replay of {COMMITS} commits, {name}"
    yield Ratio(
        what,
        f"{WHOLE_TREE_CHECKS} runs of `check --all`",
        replay.seconds,
        WHOLE_TREE_CHECKS * whole.seconds,
        "s",
        1,
    )
