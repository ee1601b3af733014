"""dependency-cruiser as a command gate on the lint-gate study's items, beside that study's diff-only linter.

    python -m bench.lint_gate_peer

This compares decisions, not speed, and runs the peer 240 times, so `python -m bench` leaves it out. It copies
the study, adds the gate, registers and runs the copy, and counts the errors in its items.csv.
dependency-cruiser gets the whole changed tree, every rule that it can express, and every option that makes
it see more imports. It has no rule for text, so the two pattern rules are also counted apart.
"""

import csv
import json
import os
import tempfile
from collections import Counter
from pathlib import Path

from bench.harness import DRIFTGATE, peer, process

GATE = "cruiser"
LAYERS = ("main\\.ts", "routes\\.ts", "app/", "infra/", "domain/")
RULES = (
    ({"path": "^src/domain/"}, {"path": "^src/(app|infra|config)/"}),
    ({"path": "^src/(domain|app)/"}, {"path": "^pg($|/)"}),
    ({"path": "^src/app/"}, {"path": "^src/infra/", "pathNot": "^src/infra/index\\.ts$"}),
    ({"path": "^src/config/"}, {"path": "^(pg|nodemailer)($|/)", "reachable": True}),
    *(
        ({"path": f"^src/{layer}"}, {"path": f"^src/({'|'.join(LAYERS[:depth])})"})
        for depth, layer in enumerate(LAYERS)
        if depth
    ),
    ({"path": "^src/"}, {"circular": True}),
)
CONFIGURATION = {
    "forbidden": [
        {"name": f"rule-{number}", "severity": "error", "from": source, "to": target}
        for number, (source, target) in enumerate(RULES)
    ],
    "options": {
        "parser": "tsc",
        "tsConfig": {"fileName": "tsconfig.json"},
        "tsPreCompilationDeps": True,
        "detectJSDocImports": True,
        "exoticRequireStrings": ["require.resolve"],
    },
}
SETTINGS = {
    "kind": "command",
    "command": ["depcruise", "--config", "{files}/rules.json", "src"],
    "files": {"rules.json": json.dumps(CONFIGURATION)},
    # It exits with the number of violations, and with 1 when it crashes.
    "rejectExitCodes": list(range(1, 256)),
    "rejectOutput": "dependency violations",
}


def run_study(study):
    folders = (peer("typescript") / "node_modules/.bin", peer("node") / "env/bin", os.environ["PATH"])
    env = os.environ | {"PATH": os.pathsep.join(map(str, folders))}
    process([DRIFTGATE, "new", study, "--from", "lint-gate"])
    draft = json.loads((study / "preregistration.json").read_bytes())
    (study / "preregistration.json").write_text(json.dumps(draft | {"gates": {GATE: SETTINGS}}))
    for step in (["register"], ["run", "--gate", GATE], ["report"]):
        process([DRIFTGATE, *step, study], env=env)


def print_errors(study):
    forms = {item["id"]: item["form"] for item in json.loads((study / "manifest.json").read_bytes())["items"]}
    with (study / "results/items.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    red = [row for row in rows if row["label"] == "RED"]
    groups = {
        "Missed drift": red,
        "Missed drift, import and cycle rules only": [
            row for row in red if row["family"] != "forbidden-text"
        ],
        "False rejects": [row for row in rows if row["label"] == "GREEN"],
    }
    # An abstention is wrong for either label.
    verdicts = {"RED": "REJECTED", "GREEN": "APPROVED"}
    is_wrong = {
        "diff-only linter": lambda row: row["derived_lint"] != row["label"],
        "dependency-cruiser": lambda row: row[f"{GATE}_verdict"] != verdicts[row["label"]],
    }
    for gate, test in is_wrong.items():
        print(gate)
        for name, own in groups.items():
            wrong = list(filter(test, own))
            print(f"  {name}: {len(wrong)} of {len(own)}")
            print(f"    by family: {dict(Counter(row['family'] for row in wrong).most_common())}")
            print(f"    by form: {dict(Counter(forms[row['id']] for row in wrong).most_common())}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run_study(Path(scratch) / "study")
        print_errors(Path(scratch) / "study")
