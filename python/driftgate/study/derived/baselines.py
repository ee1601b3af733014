"""baselines.json: what each model-free baseline predicts from the diff alone, and how it scores."""

from driftgate.errors import InputError
from driftgate.gates.baselines import BUILTINS, predict
from driftgate.records.documents import Record
from driftgate.scoring.table import Label
from driftgate.study.corpus import Corpus
from driftgate.study.derived.labels import primary_labels
from driftgate.study.layout import INPUTS, LABELS, REGISTRATION


def build_baselines(corpus: Corpus, registration: Record, labels: Record) -> Record:
    truth = primary_labels(labels)
    return {
        "schemaVersion": 1,
        "inputsSha256": corpus.files.sha256(INPUTS),
        "labelsSha256": corpus.files.sha256(LABELS),
        "baselines": {
            entry["id"]: _scores(entry, corpus, truth) for entry in registration.get("baselines", [])
        },
    }


def baseline_counts(scores: Record) -> Record:
    """A baseline's scores as the registration states them."""
    counted = {key: len(scores[key]) for key in ("missedRed", "falseReject")}
    return {key: scores[key] for key in ("scored", "correct", "accuracy")} | counted


def run_baseline(entry: Record, corpus: Corpus) -> dict[str, Label]:
    """The predictions, by item, of one of the registration's baselines."""
    if (builtin := _builtin(entry)) not in BUILTINS:
        raise InputError(
            f"{REGISTRATION}: baselines: {builtin!r} is not built in; expected one of {', '.join(BUILTINS)}. "
            "To compare a program of your own, register it as a command gate."
        )
    return {each["id"]: predict(builtin, corpus.diff(each["id"]), corpus.rules) for each in corpus.entries}


def _builtin(entry: Record) -> str:
    return str(entry.get("builtin") or entry["id"])


def _scores(entry: Record, corpus: Corpus, truth: dict[str, Label]) -> Record:
    predictions = run_baseline(entry, corpus)
    wrong = [item for item, label in truth.items() if predictions.get(item) != label]
    return {
        "builtin": _builtin(entry),
        "description": entry.get("description", ""),
        "scored": len(truth),
        "correct": len(truth) - len(wrong),
        "accuracy": round(1 - len(wrong) / len(truth), 4) if truth else None,
        "missedRed": [item for item in wrong if truth[item] == "RED"],
        "falseReject": [item for item in wrong if truth[item] == "GREEN"],
        "predictions": predictions,
    }
