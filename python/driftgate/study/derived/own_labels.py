"""Labels that a study's owner gives, for rules that no engine can decide."""

from driftgate.errors import InputError
from driftgate.records.documents import Record
from driftgate.records.tables import read_table
from driftgate.scoring.table import MEANT_LABEL, Label
from driftgate.study.corpus import Corpus
from driftgate.study.layout import MANIFEST, OWN_LABELS, REGISTRATION

LABEL_SPELLINGS: dict[str, Label] = {"RED": "RED", "GREEN": "GREEN", **MEANT_LABEL}


def read_own_labels(corpus: Corpus, truth: Record) -> dict[str, Label]:
    if OWN_LABELS not in corpus.files.paths():
        return {}
    if "labelledBy" not in truth:
        raise InputError(f"{REGISTRATION}: groundTruth.labelledBy: must say whose labels {OWN_LABELS} holds")
    known = {entry["id"] for entry in corpus.entries}
    labels: dict[str, Label] = {}
    for row in read_table(corpus.files.read(OWN_LABELS), OWN_LABELS, ["id", "label"]).rows:
        if row["id"] not in known or row["id"] in labels:
            raise row.error("id", f"an id from {MANIFEST} that no earlier row has")
        labels[row["id"]] = row.choice("label", LABEL_SPELLINGS)
    return labels
