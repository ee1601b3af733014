"""Ground truth: each change applied to its base, and graded by an engine."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial

from driftgate.engine.analysis import Analysis
from driftgate.engine.bce import Bce
from driftgate.engine.grade import Grade, grade
from driftgate.errors import DriftgateError, InputError, Unavailable
from driftgate.records.documents import Record
from driftgate.scoring.table import MEANT_LABEL, Label
from driftgate.study.corpus import Corpus
from driftgate.study.layout import BLUEPRINT, LABELS, patch_file
from driftgate.study.own_labels import read_own_labels
from driftgate.trees.changed import ChangedTree
from driftgate.trees.patch import apply_patch

# This version names how the engine grades. It moves only if a label could, not with each release.
NATIVE = {"package": "driftgate-native", "version": "1", "extractor": "scanner"}
BCE_VERSION = "0.3.1"


@dataclass(frozen=True)
class Engine:
    identity: Record
    grade: Callable[[ChangedTree], Grade]


def engine_name(identity: Record) -> str:
    return "the native engine" if identity == NATIVE else f"{identity['package']} {identity['version']}"


def find_engine(choice: str, corpus: Corpus, truth: Record) -> Engine:
    """`auto` is bce where the study can use it and the pinned version is installed."""
    if choice == "native":
        return _native(corpus, truth)
    try:
        return _bce(corpus, truth)
    except Unavailable:
        if choice == "bce":
            raise
        return _native(corpus, truth)


def build_labels(corpus: Corpus, truth: Record, engine: Engine) -> Record:
    own = read_own_labels(corpus, truth)
    items = [_label(corpus, entry, engine, own.get(entry["id"])) for entry in corpus.entries]
    return {
        "schemaVersion": 1,
        "engine": engine.identity,
        **({"ownLabels": {"by": truth["labelledBy"], "items": sorted(own)}} if own else {}),
        "blueprintSha256": corpus.files.sha256(corpus.rule_file),
        "counts": {
            "total": len(items),
            **{name: sum(item["label"] == name for item in items) for name in ("RED", "GREEN", "EXCLUDED")},
            "disagree": sum(item["disagree"] for item in items),
            "rulesDifferFromIntent": sum(not item["rulesMatchIntent"] for item in items),
        },
        "items": items,
    }


def label_differences(first: Record, second: Record, names: tuple[str, str]) -> Iterator[str]:
    """Where two sets of labels differ, apart from the engine that made them."""
    sides = [{item["id"]: item for item in labels["items"]} for labels in (first, second)]
    for item in sorted(sides[0].keys() | sides[1].keys()):
        one, other = (_comparable(side.get(item)) for side in sides)
        if one != other:
            yield f"{LABELS}: {item}: {names[0]} {_describe(one, other)}; {names[1]} {_describe(other, one)}"
    for field in ("ownLabels", "blueprintSha256", "counts"):
        if first.get(field) != second.get(field):
            yield f"{LABELS}: {field}: {names[0]} {first.get(field)}; {names[1]} {second.get(field)}"


def primary_labels(labels: Record) -> dict[str, Label]:
    """By id, of the items whose label agrees with their author's intent."""
    kept = (item for item in labels["items"] if item["label"] != "EXCLUDED" and not item["disagree"])
    return {item["id"]: item["label"] for item in kept}


def _native(corpus: Corpus, truth: Record) -> Engine:
    # Most items share one base, but each one from history has its own.
    analysis_of: Callable[..., Analysis] = lru_cache(maxsize=8)(partial(Analysis, corpus.rules))

    def grade_change(changed: ChangedTree) -> Grade:
        analysis = analysis_of(changed.base)
        return grade(analysis.added(changed) if _judges_added(truth) else analysis.after(changed))

    return Engine(NATIVE, grade_change)


def _bce(corpus: Corpus, truth: Record) -> Engine:
    if corpus.rule_file != BLUEPRINT or _judges_added(truth):
        raise Unavailable(
            "bce grades whole trees against a blueprint, and this study's labels are not made that way",
            "Use --engine native.",
        )
    version = truth.get("version", BCE_VERSION)
    bce, blueprint = Bce.find(version), corpus.files.read(corpus.rule_file)
    identity = {"package": "bce-engine", "version": version, "extractor": "ast"}
    return Engine(identity, lambda changed: bce.grade(blueprint, changed))


def _judges_added(truth: Record) -> bool:
    return truth.get("judges") == "added"


def _label(corpus: Corpus, entry: Record, engine: Engine, own_label: Label | None) -> Record:
    intended = MEANT_LABEL[entry["intent"]]
    label, score, violations = "EXCLUDED", None, []
    if "excluded" not in entry:
        graded = _grade(corpus, entry["id"], engine)
        score, violations = graded.score, [{"rule": each.rule, "ref": each.ref} for each in graded.violations]
        # A user's label adds what exact rules cannot see. It never excuses what they do see.
        label = "RED" if violations else own_label or "GREEN"
    rules, targets = sorted({each["rule"] for each in violations}), sorted(entry.get("targets", []))
    return {
        "id": entry["id"],
        "label": label,
        "score": score,
        "rules": rules,
        "violations": violations,
        "intended": intended,
        "intendedRules": targets,
        "rulesMatchIntent": rules == targets,
        "disagree": label not in (intended, "EXCLUDED"),
    }


def _grade(corpus: Corpus, item: str, engine: Engine) -> Grade:
    path = patch_file(item)
    changed = apply_patch(corpus.base_of(item), corpus.files.read(path), path)
    try:
        graded = engine.grade(changed)
    except DriftgateError as error:
        raise InputError(f"{path}: cannot be labelled: {error}") from None
    if graded.violations and graded.score == 100:
        raise InputError(
            f"{path}: cannot be labelled: it fails with a score of 100, which is neither RED nor GREEN. "
            f"Give the rule {graded.violations[0].rule} a severity above info."
        )
    return graded


def _comparable(item: Record | None) -> Record | None:
    return item and {**item, "violations": sorted((each["rule"], each["ref"]) for each in item["violations"])}


def _describe(item: Record | None, other: Record | None) -> str:
    if item is None:
        return "no such item"
    found = ", ".join(f"{rule} at {ref}" for rule, ref in item["violations"]) or "no violations"
    rest = (
        key
        for key in item
        if other and key not in ("label", "rules", "violations") and item[key] != other.get(key)
    )
    return f"{item['label']} ({found})" + "".join(f", {key} {item[key]}" for key in rest)
