"""What a review costs beyond the client's own time, against the client's start-up.

The real client talks to a scripted API on loopback, which approves at once, so a whole run of the client is
its start-up. The overhead is a whole `judge` call less the time that the client lived, which is measured
inside the sandbox by a shell that starts it: the scratch repository, the sandbox, reading the transcript and
cleaning up all count as ours, and so does that shell. The start-up is the same command line run bare, in a
repository made beforehand. Medians of interleaved rounds on one gate, as in a study; the first review of a
base also builds its commit. The target is an overhead under a fifth.
"""

import os
import statistics
import tempfile
import time
from pathlib import Path

from bench.harness import ROOT, Ratio, peer, process
from driftgate.gates.gate import Change, Context
from driftgate.gates.reviewer import create
from driftgate.gates.reviewer.agent import Agent, Furnishing
from driftgate.gates.reviewer.client import client_arguments
from driftgate.gates.reviewer.environment import FIXED
from driftgate.gates.reviewer.sandbox import Bubblewrap
from driftgate.gates.reviewer.settings import PROMPT, Settings
from driftgate.gates.reviewer.workspace import Workspaces
from driftgate.trees.changed import ChangedTree
from driftgate.trees.diff_writer import write_diff
from driftgate.trees.folder import FolderTree
from tests.support.claude import client, scripted_client
from tests.support.messages_api import say, turns

ROUNDS = 11
TIMER = ["/bin/bash", "-c", 'TIMEFORMAT=%R; time "$@"', "bash"]


def measure():
    peer("claude-code")
    trees = peer("typescript") / "trees"
    bases = {
        "the bundled study": ROOT / "experiments/jev-gate/base",
        "rxjs": trees / "rxjs",
        "ra-ui-materialui": trees / "ra-ui-materialui",
    }
    for name, folder in bases.items():
        base = FolderTree(folder)
        edited = max(path for path in base.paths() if path.endswith(".ts"))
        edits = {edited: base.read(edited) + b'import "pg";\n', "src/added.ts": b"export {};\n"}
        change = Change("No file imports pg.\n", write_diff(ChangedTree.of(base, edits)).decode(), {}, base)
        what = f"reviewer: overhead per review, {name} ({len(base.paths())} files)"
        yield Ratio(what, "Claude Code's start-up", *_seconds(change), "s", 5)


def _seconds(change):
    with tempfile.TemporaryDirectory() as name, scripted_client(Path(name), turns(say("VERDICT: APPROVED"))):
        gate = create("reviewer", {}, Context())
        gate.prepare([change])
        sandbox = gate._parts.sandbox
        sandbox._wrapper = lambda *arguments: [*Bubblewrap._wrapper(sandbox, *arguments), *TIMER]
        Workspaces().build(repository := Path(name, "repo"), change, Furnishing())
        bare = [client(), *client_arguments(Settings.read("reviewer", {}), Agent(), repository, {}, PROMPT)]
        rounds = [(_overhead(gate, change), _start_up(bare, repository)) for _ in range(ROUNDS)]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def _overhead(gate, change):
    started = time.perf_counter()
    answer = gate.judge(change)
    seconds = time.perf_counter() - started
    if answer.decision != "ACCEPT":
        raise SystemExit(f"the review failed: {answer}")
    return seconds - float(answer.evidence["stderr"].split()[-1])


def _start_up(command, repository):
    with tempfile.TemporaryDirectory() as home, open(os.devnull) as nothing:
        return process(
            command, env=os.environ | FIXED | {"HOME": home}, cwd=repository, stdin=nothing
        ).seconds
