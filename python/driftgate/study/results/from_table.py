"""Results from a registration and a per-item table, with no study folder."""

from pathlib import Path

from driftgate.records.hashing import sha256
from driftgate.scoring.design import Design
from driftgate.scoring.score import score
from driftgate.study.registration.document import parse_registration
from driftgate.study.results.compute import Results
from driftgate.study.results.items_csv import read_items


def results_from_table(registration_file: Path, items_file: Path) -> Results:
    data = registration_file.read_bytes()
    registration = parse_registration(data, str(registration_file))
    design = Design.from_registration(registration)
    items = read_items(items_file.read_bytes(), str(items_file), design)
    header = {
        "schemaVersion": 1,
        "experiment": registration["experiment"]["id"],
        "parentSha256": sha256(data),
    }
    return Results(registration, design, items, header | score(design, items))
