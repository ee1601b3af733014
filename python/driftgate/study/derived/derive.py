"""The records that derive from a corpus: written while a study is a draft, and compared after that."""

from dataclasses import dataclass, field

from driftgate.compat.published import pins_start_at_a_root
from driftgate.errors import InputError, abridged
from driftgate.records.atomic import write_atomically
from driftgate.records.compare import differences
from driftgate.records.documents import Record, dump_record
from driftgate.records.pins import dump_pin_list, pin
from driftgate.study.derived.baselines import build_baselines
from driftgate.study.derived.inputs import build_inputs, states
from driftgate.study.derived.labelling import build_labels, find_engine
from driftgate.study.derived.labels import engine_name, label_differences
from driftgate.study.derived.leaks import find_leaks
from driftgate.study.folder import Study
from driftgate.study.layout import BASELINES, INPUTS, INPUTS_PINS, LABELS

# What else a baseline holds only describes it, each tool in its own way.
_SCORES = ("scored", "correct", "accuracy", "missedRed", "falseReject", "predictions")


@dataclass
class Derived:
    record: Record
    mismatches: list[str] = field(default_factory=list)
    written: bool = False
    compared_engines: tuple[str, str] | None = None
    """Set when the labels were held against those of another engine."""


def derive_labels(study: Study, engine: str = "auto", *, check: bool = False) -> Derived:
    corpus, truth = study.corpus, study.registration["groundTruth"]
    labels = build_labels(corpus, truth, find_engine("bce" if engine == "both" else engine, corpus, truth))
    result, name = Derived(labels), engine_name(labels["engine"])
    if engine == "both":
        native = build_labels(corpus, truth, find_engine("native", corpus, truth))
        result.compared_engines = (name, engine_name(native["engine"]))
        result.mismatches += label_differences(labels, native, (f"{name} gives", "the native engine gives"))
    if check or _is_pinned(study, LABELS):
        stored = _stored(study, "labels", LABELS, result)
        if stored:
            result.mismatches += label_differences(stored, labels, ("holds", f"{name} gives"))
            if stored["engine"] != labels["engine"] and not result.compared_engines:
                result.compared_engines = (engine_name(stored["engine"]), name)
    elif not result.mismatches:
        _write(study, "labels", LABELS, result)
    return result


def derive_inputs(study: Study, *, check: bool = False) -> Derived:
    result = Derived(build_inputs(study.corpus))
    if check or _is_pinned(study, INPUTS):
        if stored := _stored(study, "inputs", INPUTS, result):
            # Another tool's file may hold more, such as token counts.
            result.mismatches += differences(INPUTS, stored, result.record, allow_extra=True)
        return result
    refuse_leaks(study)
    _write(study, "inputs", INPUTS, result)
    write_atomically(study.path / INPUTS_PINS, dump_pin_list(pin([INPUTS], study.tree.read)))
    return result


def derive_baselines(study: Study, *, check: bool = False) -> Derived:
    for path, command in ((LABELS, "label"), (INPUTS, "inputs")):
        if path not in study.tree.paths() and not study.is_registered:
            raise InputError(f"{path} is missing. Run `driftgate {command} {study.path}` first.")
    result = Derived(build_baselines(study.corpus, study.registration, study.labels))
    if check or _is_pinned(study, BASELINES):
        _compare_baselines(study, result)
    else:
        _write(study, "baselines", BASELINES, result)
    return result


def refuse_leaks(study: Study) -> None:
    corpus = study.corpus
    practice = {name: change.state for name, change in corpus.practice().items()}
    leaks = find_leaks(
        states(corpus) | practice,
        corpus.manifest,
        {rule.id for rule in (*corpus.rules.rules, *corpus.rules.prose)},
    )
    if leaks:
        raise InputError("\n  ".join(["What the gates see would give the answer away:", *abridged(leaks)]))


def _is_pinned(study: Study, path: str) -> bool:
    """The published study has no registration log, yet it is no draft."""
    if study.is_registered:
        return True
    is_published = pins_start_at_a_root(study.registration) and path in study.tree.paths()
    return is_published and study.tree.sha256(path) in study.registration["files"].values()


def _stored(study: Study, kind: str, path: str, result: Derived) -> Record | None:
    if path in study.tree.paths():
        return study.tree.record(kind, path)
    result.mismatches.append(f"{path}: missing")
    return None


def _compare_baselines(study: Study, result: Derived) -> None:
    def scores(record: Record) -> Record:
        by_name = {name: {key: own[key] for key in _SCORES} for name, own in record["baselines"].items()}
        return {"baselines": by_name, **{key: record[key] for key in ("inputsSha256", "labelsSha256")}}

    if stored := _stored(study, "baselines", BASELINES, result):
        result.mismatches += differences(BASELINES, scores(stored), scores(result.record))


def _write(study: Study, kind: str, path: str, result: Derived) -> None:
    data = dump_record(kind, result.record, path)
    write_atomically(study.path / path, data)
    study.tree.stage(path, data)
    result.written = True
