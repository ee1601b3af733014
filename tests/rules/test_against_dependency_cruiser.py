"""On a real tree, chains and cycles are those in dependency-cruiser's graph."""

import json
import subprocess

from driftgate.rules.analysis import Analysis
from driftgate.trees.folder import FolderTree
from tests.support.blueprints import rules_of
from tests.support.peers import peer

RULES = """
[[rule]]
id = "cycle"
in = ["src/**/*.ts"]
forbid_cycles = true
[[rule]]
id = "reach"
in = ["src/internal/operators/**"]
forbid_imports = ["src/internal/scheduler/async.ts"]
transitive = true
"""
THEIR_RULES = [
    {
        "name": "reach",
        "from": {"path": "^src/internal/operators/"},
        "to": {"path": "^src/internal/scheduler/async.ts", "reachable": True},
    },
]


def reach(graph, start):
    found = [start]
    for node in found:
        found += graph[node].difference(found)
    return found


def test_rxjs(tmp_path):
    root, config = peer("typescript") / "trees/rxjs", tmp_path / "config.json"
    config.write_text(json.dumps({"forbidden": THEIR_RULES, "options": {"tsPreCompilationDeps": True}}))
    command = [peer("node") / "env/bin/node", peer("typescript") / "node_modules/.bin/depcruise", "src"]
    output = subprocess.check_output([*command, "--config", config, "--output-type", "json"], cwd=root)
    report = json.loads(output)
    graph = {
        each["source"]: {edge["resolved"] for edge in each["dependencies"]} for each in report["modules"]
    }
    # Its own `circular` flag misses an import on one of these cycles, so they are read off its graph.
    cyclic = {
        (source, target) for source in graph for target in graph[source] if source in reach(graph, target)
    }
    reaching = {each["from"] for each in report["summary"]["violations"] if each["rule"]["name"] == "reach"}

    ours = Analysis(rules_of(RULES), FolderTree(root)).findings()
    assert {(each.path, each.target) for each in ours if each.rule == "cycle"} == cyclic != set()
    assert {each.path for each in ours if each.rule == "reach"} == reaching != set()
