"""`driftgate check` beside rev-dep, fallow and oxlint, on a real TypeScript repository.

    DRIFTGATE_BENCH_CLONE=path/to/langfuse python -m bench monorepo

Every tool gets two rules: no import cycle anywhere, and the largest folder at depth three
must not import the next largest. The change gives a file of median size such an import, a different text in
every round, and every tool must report that file before anything is timed. rev-dep and fallow run as bare
binaries, without npm's launcher. None of the three has a mode that looks at less than the whole graph.
Times are wall-clock medians of whole processes. The clone is left as it is.
"""

import json
import os
import posixpath
import subprocess
import tempfile
import time
from collections import Counter

from bench.clone import on_clone
from bench.harness import DRIFTGATE, Ratio, interleaved, peer, process
from bench.measure_check import ANY_EXIT, SETTLING_SECONDS, editor
from driftgate.trees.git import git

NO_TELEMETRY = {"REV_DEP_TELEMETRY_OFF": "true", "DO_NOT_TRACK": "1", "FALLOW_UPDATE_CHECK": "off"}


def measure():
    return on_clone(compare)


def compare(name, clone, scratch):
    file, edit = prepare(clone)
    env = os.environ | NO_TELEMETRY | {"DRIFTGATE_CACHE": f"{scratch}/cache"}
    modules = peer("native-linters") / "node_modules"
    commands = {
        "rev-dep": [*modules.glob("@rev-dep/*/bin/rev-dep"), "config", "run"],
        "fallow": [*modules.glob("@fallow-cli/*/fallow"), "architecture", "--format", "compact"],
        "oxlint": [
            peer("node") / "env/bin/node",
            modules / "oxlint/bin/oxlint",
            "--format=unix",
            "--disable-nested-config",
        ],
        "one change": [DRIFTGATE, "check"],
        "whole tree": [DRIFTGATE, "check", "--all"],
    }
    edit()
    for tool, command in commands.items():
        listing = [*command, "--list-all-issues"] if tool == "rev-dep" else command
        if file not in subprocess.run(listing, cwd=clone, env=env, capture_output=True, text=True).stdout:
            raise SystemExit(f"{name}: {tool} missed the import in {file}")

    def contender(command, before=lambda: None, is_cold=False):
        def once():
            before()
            cache = {"DRIFTGATE_CACHE": tempfile.mkdtemp(dir=scratch)} if is_cold else {}
            return process(
                commands[command], cwd=clone, env=env | cache, exit_codes=ANY_EXIT, stderr=subprocess.DEVNULL
            )

        return once

    def settle():
        time.sleep(SETTLING_SECONDS)
        contender("whole tree")()

    rev_dep, fallow, oxlint, change, first_change, edited, unchanged, cold = interleaved(
        contender("rev-dep", edit),
        contender("fallow", edit),
        contender("oxlint", edit),
        contender("one change", edit),
        contender("one change", edit, is_cold=True),
        contender("whole tree", edit),
        contender("whole tree", settle),
        contender("whole tree", is_cold=True),
    )
    rows = [
        ("one change, cache warm", change, 2),
        ("one change, no cache", first_change, None),
        ("whole tree, cache warm", unchanged, 1.25),
        ("whole tree, cache warm, after an edit", edited, None),
        ("whole tree, no cache", cold, 0.5),
    ]
    for what, ours, target in rows:
        yield Ratio(f"{name}, {what}", "rev-dep", ours.seconds, rev_dep.seconds, "s", target)
        yield Ratio(f"{name}, {what}", "fallow", ours.seconds, fallow.seconds, "s", None)
        yield Ratio(f"{name}, {what}", "oxlint", ours.seconds, oxlint.seconds, "s", None)


def prepare(clone):
    """Commits each tool's rules, and gives the file to edit and a function that edits it."""
    listing = git("ls-files", "-z", cwd=clone).decode().split("\0")
    sources = [path for path in listing if path.endswith((".ts", ".tsx")) and path.count(".") == 1]
    folders = Counter("/".join(path.split("/")[:3]) for path in sources if path.count("/") > 2)
    (inner, _), (outer, _) = folders.most_common(2)
    cycles = {"import/no-cycle": "error"}
    boundary = {"no-restricted-imports": ["error", {"patterns": [f"**/{posixpath.basename(outer)}/**"]}]}
    configurations = {
        ".rev-dep.config.json": {
            "configVersion": "1.0",
            "rules": [
                {
                    "path": ".",
                    "moduleBoundaries": [{"name": "b", "pattern": f"{inner}/**", "deny": [f"{outer}/**"]}],
                    "circularImportsDetection": {"enabled": True},
                }
            ],
        },
        ".fallowrc.json": {
            "boundaries": {
                "zones": [{"name": each, "patterns": [f"{each}/**"]} for each in (inner, outer)],
                "rules": [{"from": inner, "allow": []}],
            }
        },
        ".oxlintrc.json": {
            "plugins": ["import"],
            "categories": {"correctness": "off"},
            "rules": cycles,
            "overrides": [{"files": [f"{inner}/**"], "rules": boundary}],
        },
    }
    for name, configuration in configurations.items():
        (clone / name).write_text(json.dumps(configuration))
    (clone / "driftgate.toml").write_text(
        f'[[rule]]\nid = "boundary"\nin = "{inner}/**"\nforbid_imports = "{outer}/**"\n'
        '[[rule]]\nid = "cycles"\nforbid_cycles = true\n'
    )
    (clone / ".git/info/exclude").write_text(".fallow\n")
    time.sleep(1)  # git rereads, on every status, any file written in the same second as its index.
    git("add", "--all", cwd=clone)
    git("commit", "--quiet", "--message", "rules", cwd=clone)
    file, target = (
        median(clone, [path for path in sources if path.startswith(f"{top}/")]) for top in (inner, outer)
    )
    specifier = posixpath.relpath(target.rpartition(".")[0], posixpath.dirname(file))
    return file, editor(clone / file, f"import '{specifier}';", "//")


def median(clone, paths):
    return sorted(paths, key=lambda path: ((clone / path).stat().st_size, path))[len(paths) // 2]
