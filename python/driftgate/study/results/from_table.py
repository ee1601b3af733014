"""Results from a registration and a per-item table, with no study folder."""

from pathlib import Path

from driftgate.gates.kinds import design_of
from driftgate.records.documents import Record
from driftgate.records.hashing import sha256
from driftgate.scoring.score import score
from driftgate.study.registration.document import parse_registration
from driftgate.study.results.compute import Results
from driftgate.study.results.items_csv import read_items, read_marks


def results_from_table(registration_file: Path, items_file: Path) -> Results:
    data = registration_file.read_bytes()
    registration = parse_registration(data, str(registration_file))
    design = design_of(registration)
    table = items_file.read_bytes()
    items = read_items(table, str(items_file), design)
    marks = read_marks(table, str(items_file), design)
    header: Record = {
        "schemaVersion": 1,
        "experiment": registration["experiment"]["id"],
        "parentSha256": sha256(data),
    }
    if marks.stand_ins:
        header["standIns"] = list(marks.stand_ins)
    if marks.stopped:
        header["stopped"] = marks.stopped
    return Results(registration, design, items, header | score(design, items, marks.stopped))
