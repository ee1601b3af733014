"""Turns a draft into a registration: builds what is missing, pins every file, and starts the clock."""

from dataclasses import dataclass
from pathlib import Path

from driftgate.decisions.keys import refuse_keys_in_endpoints
from driftgate.errors import InputError, Unavailable
from driftgate.records.atomic import write_atomically
from driftgate.records.documents import Record, dump_json, dump_record
from driftgate.records.hashing import sha256
from driftgate.runs.journal import JOURNAL
from driftgate.runs.lock import locked
from driftgate.study import layout
from driftgate.study.derived.baselines import build_baselines
from driftgate.study.derived.derive import refuse_leaks
from driftgate.study.derived.inputs import build_inputs
from driftgate.study.derived.labelling import build_labels, find_engine
from driftgate.study.derived.labels import NATIVE, engine_name, label_differences
from driftgate.study.derived.summary import baseline_summary, corpus_summary
from driftgate.study.folder import Study
from driftgate.study.registration.document import check_registration
from driftgate.study.registration.logbook import log_event
from driftgate.study.registration.pinning import pin_lists, registration_pins
from driftgate.trees.patch import apply_patch

# These pin a script of the published study. Ours are built in, and the audit runs them again.
_SCRIPT_FIELDS = ("script", "scriptSha256", "lib", "libSha256")


@dataclass(frozen=True)
class Registered:
    sha256: str
    not_before: str
    rebuilt: list[str]
    """Derived files that were there, but out of date."""


def register(path: Path) -> Registered:
    Study.open(path)
    with locked(path):
        study = Study.open(path)
        _check_draft(study)
        before = {
            name: study.tree.read(name)
            for name in study.tree.paths()
            if "/" not in name and name.endswith(".json")
        }
        built = _build(study)
        built[layout.REGISTRATION] = dump_json(_complete(study))
        for name, data in built.items():
            write_atomically(path / name, data)
        line = log_event(study, "registered", sha256(built.pop(layout.REGISTRATION)))
    rebuilt = [name for name, data in built.items() if before.get(name, data) != data]
    return Registered(line["termsSha256"], line["at"], rebuilt)


def _check_draft(study: Study) -> None:
    if study.is_registered:
        raise InputError(
            f"{study.path} is already registered. `driftgate amend` changes it on the record, "
            f"and `driftgate new OTHER --from {study.path}` makes an editable copy."
        )
    if JOURNAL in study.tree.paths():
        raise InputError(f"{study.path} has calls in {JOURNAL}, and a registration must come before any call")
    draft, corpus = study.registration, study.corpus
    refuse_keys_in_endpoints(draft["gates"], f"{layout.REGISTRATION}: gates")
    for field, name, content in (
        ("rulesText", layout.RULES_TEXT, corpus.rules_text),
        ("gateQuestion", layout.QUESTION, corpus.question),
    ):
        if draft.get(field, content) != content:
            raise InputError(
                f"{layout.REGISTRATION}: {field}: differs from {name}. "
                f"Make them the same, or delete {field} to take it from the file."
            )
    for name in (layout.RULES_TEXT, *(layout.patch_file(entry["id"]) for entry in corpus.entries)):
        if not study.tree.require(name).strip():
            raise InputError(f"{name}: is empty, so the gates would have nothing to judge")
    counted = {corpus.diff(entry["id"]) for entry in corpus.entries}
    for name, change in corpus.practice().items():
        source = f"practice/{name}.patch"
        apply_patch(change.base, study.tree.read(source), source)
        if change.diff in counted:
            raise InputError(f"{source}: is also in the corpus, which no gate may see before it counts")
    refuse_leaks(study)


def _build(study: Study) -> dict[str, bytes]:
    """Every derived file, staged so that the next one can pin it. Nothing is written."""
    built: dict[str, bytes] = {}

    def stage(name: str, data: bytes) -> None:
        built[name] = data
        study.tree.stage(name, data)

    labels = _labels(study)
    stage(layout.LABELS, dump_record("labels", labels, layout.LABELS))
    stage(layout.INPUTS, dump_record("inputs", build_inputs(study.corpus), layout.INPUTS))
    baselines = build_baselines(study.corpus, study.registration, labels)
    stage(layout.BASELINES, dump_record("baselines", baselines, layout.BASELINES))
    for name, data in pin_lists(study.tree).items():
        stage(name, data)
    return built


def _labels(study: Study) -> Record:
    """Labels that still hold are kept, with the name of the engine that made them."""
    corpus, truth = study.corpus, study.registration["groundTruth"]
    fresh = build_labels(corpus, truth, find_engine("auto", corpus, truth))
    if layout.LABELS not in study.tree.paths():
        return fresh
    stored = study.labels
    difference = next(label_differences(stored, fresh, ("holds", "the native engine gives")), None)
    if difference is None:
        return stored
    if fresh["engine"] == NATIVE != stored["engine"]:
        raise Unavailable(
            f"{engine_name(stored['engine'])} made the labels, and is not here to redo them: {difference}",
            f"Install it, or run `driftgate label {study.path} --engine native`.",
        )
    return fresh


def _complete(study: Study) -> Record:
    draft, corpus, labels = study.registration, study.corpus, study.labels
    baselines = [
        {key: value for key, value in entry.items() if key not in _SCRIPT_FIELDS}
        for entry in draft.get("baselines", [])
    ]
    registration = draft | {
        "experiment": draft["experiment"] | {"status": "pre-registered"},
        "corpus": draft.get("corpus", {}) | corpus_summary(study.tree, labels),
        "files": registration_pins(study.tree),
        "rulesText": corpus.rules_text,
        "gateQuestion": corpus.question,
    }
    scores = study.tree.record("baselines", layout.BASELINES)
    registration |= baseline_summary(draft | {"baselines": baselines}, labels, scores)
    named = draft.get("commentOnlyRed", {})
    marked = {entry["id"] for entry in corpus.entries if entry.get("commentOnly")} | set(named.get("ids", ()))
    if named or marked:
        red = [item["id"] for item in labels["items"] if item["label"] == "RED" and item["id"] in marked]
        registration["commentOnlyRed"] = named | {"ids": red}
    check_registration(registration, layout.REGISTRATION)
    return registration
