"""baselines.json: what each model-free baseline predicts from the diff alone, and how it scores."""

from driftgate.errors import InputError
from driftgate.gates.baselines import BUILTINS, predict
from driftgate.records.documents import Record
from driftgate.study.corpus import Corpus
from driftgate.study.labels import is_primary
from driftgate.study.layout import INPUTS, LABELS, REGISTRATION


def build_baselines(corpus: Corpus, registration: Record, labels: Record) -> Record:
    truth = {item["id"]: item["label"] for item in labels["items"] if is_primary(item)}
    return {
        "schemaVersion": 1,
        "inputsSha256": corpus.files.sha256(INPUTS),
        "labelsSha256": corpus.files.sha256(LABELS),
        "baselines": {entry["id"]: _run(entry, corpus, truth) for entry in registration.get("baselines", [])},
    }


def baseline_counts(scores: Record) -> Record:
    """A baseline's scores as the registration states them."""
    counted = {key: len(scores[key]) for key in ("missedRed", "falseReject")}
    return {key: scores[key] for key in ("scored", "correct", "accuracy")} | counted


def _run(entry: Record, corpus: Corpus, truth: dict[str, str]) -> Record:
    builtin: str = entry.get("builtin") or entry["id"]
    if builtin not in BUILTINS:
        raise InputError(
            f"{REGISTRATION}: baselines: {builtin!r} is not built in; expected one of {', '.join(BUILTINS)}. "
            "To compare a program of your own, register it as a command gate."
        )
    predictions = {
        each["id"]: predict(builtin, corpus.diff(each["id"]), corpus.rules) for each in corpus.entries
    }
    wrong = [item for item, label in truth.items() if predictions.get(item) != label]
    return {
        "builtin": builtin,
        "description": entry.get("description", ""),
        "scored": len(truth),
        "correct": len(truth) - len(wrong),
        "accuracy": round(1 - len(wrong) / len(truth), 4) if truth else None,
        "missedRed": [item for item in wrong if truth[item] == "RED"],
        "falseReject": [item for item in wrong if truth[item] == "GREEN"],
        "predictions": predictions,
    }
