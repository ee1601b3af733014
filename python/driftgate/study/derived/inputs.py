"""inputs.json: the one input that every gate receives for each item. It holds no label."""

from driftgate.gates.gate import build_state
from driftgate.records.documents import Record
from driftgate.records.hashing import sha256
from driftgate.study.corpus import Corpus
from driftgate.study.layout import QUESTION, RULES_TEXT, patch_file

STATE_CONSTRUCTION = 'state = rules.txt + "\\n\\n" + diff'


def states(corpus: Corpus) -> dict[str, str]:
    return {entry["id"]: build_state(corpus.rules_text, corpus.diff(entry["id"])) for entry in corpus.entries}


def build_inputs(corpus: Corpus) -> Record:
    return {
        "schemaVersion": 1,
        "stateConstruction": STATE_CONSTRUCTION,
        "question": {"file": QUESTION, "sha256": corpus.files.sha256(QUESTION)},
        "rules": {"file": RULES_TEXT, "sha256": corpus.files.sha256(RULES_TEXT)},
        "items": [
            {
                "id": item,
                "patchSha256": corpus.files.sha256(patch_file(item)),
                "stateSha256": sha256(state.encode()),
                "state": state,
            }
            for item, state in states(corpus).items()
        ],
    }
