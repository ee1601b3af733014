"""Small suites, and replies for them."""

import json
import shutil

from driftgate.bundled import EXPERIMENTS
from tests.support.cli import run

BUNDLED = EXPERIMENTS / "matched-suite"
QUESTIONS = {
    "topic": {
        "type": "choice",
        "instructions": "Which?",
        "criteria": {"zebra": None, "ant": "Small.", "unknown": None},
    },
    "risk": {"type": "noul", "instructions": "It is failing."},
    "level": {"type": "score", "instructions": "How far?", "criteria": ["Not.", "Partly.", "Wholly."]},
}


def case(name, **changes):
    expected = {"topic": "ant", "risk": True, "level": 1}
    return {
        "id": name,
        "domain": "zoo",
        "state": f"state of {name}",
        "expected": expected,
        "rationale": "So.",
    } | changes


def write_suite(folder, cases, *configurations, **settings):
    """A configuration may be just an address. They are called m1, m2 and so on."""
    folder.mkdir(exist_ok=True)
    entries = [
        {
            "id": f"m{number}",
            **(each if isinstance(each, dict) else {"kind": "systemone", "endpoint": each, "model": "m"}),
        }
        for number, each in enumerate(configurations, 1)
    ]
    (folder / "suite.json").write_text(json.dumps({"configurations": entries, **settings}))
    if isinstance(cases, list):
        cases = {"domains": {each["domain"]: {"questions": QUESTIONS} for each in cases}, "cases": cases}
    (folder / "cases.json").write_text(json.dumps(cases))
    return folder


def frozen_suite(folder, cases, *configurations, **settings):
    run("suite", "freeze", write_suite(folder, cases, *configurations, **settings))
    return folder


def bundled_cases():
    return json.loads((BUNDLED / "cases.json").read_text())


def copy_bundled(folder):
    return shutil.copytree(BUNDLED, folder, ignore=shutil.ignore_patterns("results"))


def reply(topic="ant", risk=0.9, level=1.25, **extra):
    answers = {
        "topic": {"type": "choice", "choice": topic},
        "risk": {"type": "noul", "noul": risk},
        "level": {"type": "score", "score": level},
    }
    return {"model": "m-20260917", "answers": answers, **extra}


def score(folder):
    return json.loads(run("suite", "score", folder, "--json").stdout)


def journal(folder):
    return [json.loads(line) for line in (folder / "results/journal.jsonl").read_text().splitlines()]
