"""The fields of a registration that follow from its files."""

from driftgate.records.documents import Record
from driftgate.scoring.baselines import best_baseline
from driftgate.study.derived.baselines import baseline_counts
from driftgate.study.derived.labels import primary_labels
from driftgate.study.files import StudyFiles
from driftgate.study.layout import CORPUS_PINS, INPUTS


def corpus_summary(files: StudyFiles, labels: Record) -> Record:
    counts = labels["counts"]
    return {
        "items": counts["total"],
        "groundTruthRed": counts["RED"],
        "groundTruthGreen": counts["GREEN"],
        "intentDisagreements": counts["disagree"],
        "excluded": counts["EXCLUDED"],
        "corpusSha256": files.sha256(CORPUS_PINS),
        "inputsSha256": files.sha256(INPUTS),
    }


def baseline_summary(registration: Record, labels: Record, baselines: Record) -> Record:
    scores = baselines["baselines"]
    truth = primary_labels(labels)
    best = best_baseline({name: each["predictions"] for name, each in scores.items()}, truth)
    return {
        "baselines": [
            entry | baseline_counts(scores[entry["id"]]) for entry in registration.get("baselines", [])
        ],
        "bestBaseline": registration.get("bestBaseline", {})
        | {"id": best, "missedRed": len(scores[best]["missedRed"]) if best else None},
    }
