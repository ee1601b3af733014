"""Ground truth: each change applied to its base, and graded by an engine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from driftgate.compat.bce.adapter import Bce
from driftgate.compat.bce.grade import Grade, grade
from driftgate.errors import DriftgateError, InputError, Unavailable
from driftgate.graph.parallel import on_every_core
from driftgate.records.documents import Record
from driftgate.rules.analysis import Analysis
from driftgate.rules.finding import violations_among
from driftgate.rules.rule_set import RuleSet
from driftgate.rules.texts import TextRule
from driftgate.scoring.table import MEANT_LABEL, Label
from driftgate.study.corpus import Corpus
from driftgate.study.derived.labels import NATIVE
from driftgate.study.derived.own_labels import read_own_labels
from driftgate.study.layout import BLUEPRINT, patch_file
from driftgate.trees.changed import ChangedTree
from driftgate.trees.patch import apply_patch

BCE_VERSION = "0.3.1"


@dataclass(frozen=True)
class Engine:
    identity: Record
    grade: Callable[[ChangedTree], Grade]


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
    entries = {entry["id"]: entry for entry in corpus.entries}

    def label(ids: Sequence[str]) -> list[Record]:
        return [_label(corpus, entries[each], engine, own.get(each)) for each in ids]

    corpus.files.hold("base", "bases", "corpus")
    items = on_every_core(label, list(entries)) if engine.identity == NATIVE else label(list(entries))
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


def _native(corpus: Corpus, truth: Record) -> Engine:
    # Most items share one base, but each one from history has its own.
    judges = truth.get("judges", "tree")
    rules = corpus.rules if judges == "edges" else _searching_binaries(corpus.rules)
    analysis_of: Callable[..., Analysis] = lru_cache(maxsize=8)(partial(Analysis, rules))

    def grade_change(changed: ChangedTree) -> Grade:
        analysis = analysis_of(changed.base)
        if judges == "edges":
            return grade(violations_among(analysis.added(changed)))
        # These two count every import, and one that cannot be verified breaks each rule that it might.
        found = analysis.after(changed) if judges == "tree" else analysis.added(changed, counts_imports=True)
        return grade(violations_among(found, with_unverified=True))

    return Engine(NATIVE, grade_change)


def _searching_binaries(rules: RuleSet) -> RuleSet:
    """Format 1 labels were made by patterns that searched every file."""
    widened = (
        replace(each, searches_binaries=True) if isinstance(each, TextRule) else each for each in rules.rules
    )
    return replace(rules, rules=tuple(widened))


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
    return bool(truth.get("judges", "tree") != "tree")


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
