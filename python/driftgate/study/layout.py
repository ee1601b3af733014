"""The files of a study's folder."""

import re

REGISTRATION = "preregistration.json"
REGISTRATION_LOG = "registration-log.jsonl"
MANIFEST = "manifest.json"
RULES_TEXT = "rules.txt"
QUESTION = "gate-question.json"
RULE_FILES = BLUEPRINT, TOML_RULES = ("blueprint.json", "driftgate.toml")
OWN_LABELS = "own-labels.csv"
LABELS = "labels.json"
INPUTS = "inputs.json"
BASELINES = "baselines.json"
CORPUS_PINS = "corpus.sha256"
INPUTS_PINS = "inputs.sha256"
REPORTS = HTML, MARKDOWN, ITEMS = ("results/report.html", "results/report.md", "results/items.csv")

PINNED_FOLDERS = ("base/", "bases/", "corpus/", "practice/")
AMENDMENT = re.compile(r"amendment-\d+\.json")


def patch_file(item: str) -> str:
    return f"corpus/{item}.patch"


def amendment_file(number: int) -> str:
    return f"amendment-{number:02}.json"
