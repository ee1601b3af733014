"""The hook after an edit, beside `check` on the same edit: what following a session costs.

    DRIFTGATE_BENCH_CLONE=path/to/langfuse python -m bench hook

The clone is left as it is. The rules are its own driftgate.toml, or else those that `init` gives.
Caches are warm, as they are from a session's second edit on.
"""

import json
import os
import subprocess
from pathlib import Path

from bench.clone import on_clone
from bench.harness import DRIFTGATE, Ratio, interleaved, process


def measure():
    return on_clone(compare)


def compare(name, clone, scratch):
    event = Path(scratch, "event.json")
    env = os.environ | {"DRIFTGATE_CACHE": f"{scratch}/cache", "CLAUDE_PROJECT_DIR": str(clone)}

    def git(*arguments):
        identity = ["-c", "user.name=bench", "-c", "user.email=bench@invalid"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=clone, text=True)

    def hook(event_name, session):
        event.write_text(
            json.dumps({"hook_event_name": event_name, "session_id": session, "cwd": str(clone)})
        )
        with event.open() as stdin:
            return process([DRIFTGATE, "hook"], cwd=clone, env=env, stdin=stdin)

    def compared(what, *flags):
        ours, theirs = interleaved(
            lambda: hook("PostToolUse", what),
            lambda: process([DRIFTGATE, "check", "--exact-only", *flags], cwd=clone, env=env),
            rounds=9,
        )
        peer = f"`{' '.join(['check', *flags])}`"
        return Ratio(f"hook {what}, {name}", peer, ours.seconds, theirs.seconds, "s", None)

    def edit(file):
        file.write_bytes(file.read_bytes() + b"\n")

    if not (clone / "driftgate.toml").exists():
        process([DRIFTGATE, "init"], cwd=clone)
        git("add", "driftgate.toml")
        git("commit", "--quiet", "--message=Add rules")
    files = [clone / path for path in git("ls-files", "-z", "*.ts", "*.py").split("\0")[:-1]]
    mine, agents = files[len(files) // 2 :][:2]

    hook("SessionStart", "after an edit")
    hook("SessionStart", "after a commit")
    edit(agents)
    yield compared("after an edit")
    git("commit", "--quiet", "--all", "--message=Edit")
    yield compared("after a commit", "--base", "HEAD~")
    edit(mine)
    hook("SessionStart", "after an edit, started dirty")
    edit(agents)
    yield compared("after an edit, started dirty")
