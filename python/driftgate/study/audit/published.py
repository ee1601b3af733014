"""Audits a checkout of the published study (Odin Labs, EXP 005), whose pins start at its root."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from driftgate.compat.published import apply_amendments, recorded_settings
from driftgate.errors import InputError
from driftgate.records.compare import differences
from driftgate.records.documents import Record, parse_json
from driftgate.records.pins import broken_pins, parse_pin_list
from driftgate.records.schema import without_later_fields
from driftgate.runs.findings import Findings
from driftgate.runs.results import RESULTS
from driftgate.scoring.score import score
from driftgate.study import layout
from driftgate.study.audit.own import CANNOT_PROVE, NOT_RECOMPUTED, WordVerdict, stated_facts
from driftgate.study.audit.published_runs import Runs
from driftgate.study.derived.derive import derive_baselines, derive_inputs
from driftgate.study.derived.labelling import build_labels, find_engine
from driftgate.study.files import StudyFiles
from driftgate.study.folder import Study
from driftgate.study.registration.pinning import pin_mismatches
from driftgate.study.results.compute import Results
from driftgate.study.results.items import join_items
from driftgate.trees.folder import FolderTree

_RUNNER_PINS = "runners.sha256"
# Marks of a run whose calls reached no model.
_STAND_INS = ("fixture", "rehearsal")
_SCORES = (
    "primary",
    "sensitivity",
    "latency",
    "costPer1000",
    "meanCostPerChange",
    "criteria",
    "layaCriteria",
    "claim",
)


def audit_published(study: Study, root: Path, word_verdict: WordVerdict) -> Findings:
    """Re-hashes and recomputes the study, which lies in the checkout at `root`."""
    if not study.path.resolve().is_relative_to(root.resolve()):
        raise InputError(f"{study.path} is not inside {root}")
    audit = _Audit(study, root)
    findings = audit.findings
    findings.hashes[layout.REGISTRATION] = study.tree.sha256(layout.REGISTRATION)
    has_runs = any(f"results/{name}.json" in study.tree.paths() for name in study.design.gates)
    intact = [
        findings.check("Every file that the registration pins is there and unchanged.", audit.pins),
        findings.check(
            "The amendments form one chain, and their pins hold." if audit.amendments else None, audit.chain
        ),
        findings.check(
            "Each run names this registration and its amendments, and their settings." if has_runs else None,
            audit.parents,
        ),
    ]
    if not all(intact):
        findings.notes.append(NOT_RECOMPUTED)
        return findings
    findings.check("The native engine gives the same labels and violations.", audit.labels)
    findings.check("The inputs and baselines rebuild, and the registration's counts follow.", audit.derived)
    if has_runs:
        findings.check(
            "Every call keeps the clock rule, and its decision follows from its answer.", audit.runs.calls
        )
        findings.check(
            "The ledger and the runs agree on every paid call that counts, within the cap.", audit.ledger
        )
        findings.cannot_prove += audit.runs.unproved()
        findings.notes += audit.runs.refused_git()
    else:
        findings.notes.append("No call has been made.")
    with findings.catching():
        findings.notes += [*audit.earlier_calls(), *audit.changed_runner_code()]
        results = audit.recompute()
        path = next((name for name in (RESULTS, "results.json") if name in study.tree.paths()), None)
        if path:
            findings.check("The results recompute from the calls.", lambda: audit.results(path, results))
        else:
            findings.notes.append("There is no results.json to compare with.")
        if not findings.mismatches:
            findings.result = word_verdict(results)
    return findings


def score_differences(path: str, stored: Record, scores: Record) -> Iterator[str]:
    """Where the study's results differ from our scores. They hold prose too, and lack our later fields."""
    expected = without_later_fields("results", {key: scores[key] for key in _SCORES}, stored)
    yield from differences(path, stored, expected, allow_extra=True)
    if bool(stored.get("partial")) != bool(scores["partial"]):
        yield f"{path}: partial: the calls say {scores['partial']}"


class _Audit:
    def __init__(self, study: Study, root: Path) -> None:
        self.findings = Findings(cannot_prove=list(CANNOT_PROVE))
        self._study = study
        self._files = study.tree
        self._root = StudyFiles(FolderTree(root))
        self._prefix = "".join(f"{part}/" for part in study.path.resolve().relative_to(root.resolve()).parts)

    @cached_property
    def runs(self) -> Runs:
        return Runs(self._study)

    @cached_property
    def amendments(self) -> list[str]:
        return sorted(path for path in self._files.paths() if layout.AMENDMENT.fullmatch(path))

    @cached_property
    def _amended(self) -> Record:
        amendments = (self._files.record("published-amendment", path) for path in self.amendments)
        return apply_amendments(self._study.registration, amendments).registration

    def pins(self) -> Iterator[str]:
        pins = self._study.registration.get("files", {})
        inside = {
            path.removeprefix(self._prefix): pins[path] for path in pins if path.startswith(self._prefix)
        }
        yield from pin_mismatches(self._files, inside, unpinned=("practice/",))
        outside = {path: pins[path] for path in pins if not path.startswith(self._prefix)}
        yield from broken_pins(outside, self._root.read)

    def chain(self) -> Iterator[str]:
        parent = layout.REGISTRATION
        for path in self.amendments:
            amendment = self._files.record("published-amendment", path)
            self.findings.hashes[path] = self._files.sha256(path)
            for field, name in (("parent", parent), ("preregistration", layout.REGISTRATION)):
                if field in amendment:
                    broken = broken_pins({name: amendment[field]["sha256"]}, self._files.read)
                    yield from (f"{message}, according to {path}" for message in broken)
            yield from broken_pins(amendment.get("files", {}), self._root.read)
            parent = path

    def parents(self) -> Iterator[str]:
        for path, run in self.runs.by_file.items():
            named = _named_terms(run)
            yield from (f"{message}, according to {path}" for message in broken_pins(named, self._files.read))
            yield from (f"{path}: does not name {name}" for name in self.amendments if name not in named)
            yield from (f"{path}: is a {kind}, not a counted run" for kind in _STAND_INS if run.get(kind))
            registered, used = self._amended["gates"][Path(path).stem], recorded_settings(run)
            expected = {name: value for name, value in registered.items() if name in used}
            yield from differences(f"{path}: pins", used, expected, allow_extra=True)

    def labels(self) -> list[str]:
        corpus, truth = self._study.corpus, self._study.registration["groundTruth"]
        fresh = build_labels(corpus, truth, find_engine("native", corpus, truth))
        return differences(layout.LABELS, _graded(self._study.labels), _graded(fresh))

    def derived(self) -> Iterator[str]:
        yield from derive_inputs(self._study, check=True).mismatches
        yield from derive_baselines(self._study, check=True).mismatches
        yield from stated_facts(self._study)

    def ledger(self) -> Iterator[str]:
        return self.runs.ledger(self._amended["spendCap"].get("alreadySpentUsd", 0), self.findings.notes)

    def earlier_calls(self) -> Iterator[str]:
        """Calls on the corpus that an amendment owns up to."""
        corpus = {item["id"] for item in self._study.labels["items"]}
        for path in self.amendments:
            calls = self._files.record("published-amendment", path).get("priorCalls", {}).get("calls", ())
            if items := [call["item"] for call in calls if call.get("item") in corpus]:
                yield f"{path} lists earlier calls, not counted, on {', '.join(sorted(set(items)))}."

    def recompute(self) -> Results:
        study = self._study
        baselines = self._files.record("baselines", layout.BASELINES)
        items = join_items(study.design, study.corpus.entries, study.labels, baselines, self.runs.outcomes())
        return Results(study.registration, study.design, items, score(study.design, items, self.runs.stopped))

    def results(self, path: str, recomputed: Results) -> Iterator[str]:
        stored = parse_json(self._files.read(path), path)
        if not isinstance(stored, dict):
            raise InputError(f"{path}: expected an object")
        parent = {"parentSha256": self._files.sha256(layout.REGISTRATION)}
        yield from differences(path, stored, parent, allow_extra=True)
        yield from score_differences(path, stored, recomputed.document)
        if "spotlight" in stored:
            self.findings.notes.append(f"{path}: spotlight is not recomputed.")

    def changed_runner_code(self) -> list[str]:
        """The registration does not pin the runners, so a later change to them spoils nothing."""
        lists = {path: run.get("code", {}) for path, run in self.runs.by_file.items()}
        if _RUNNER_PINS in self._files.paths():
            lists[_RUNNER_PINS] = parse_pin_list(self._files.read(_RUNNER_PINS), _RUNNER_PINS)
        return [
            f"Runner code is no longer what {source} records: {message}"
            for source, pins in lists.items()
            for message in broken_pins(pins, self._root.read)
        ]


def _named_terms(run: Record) -> dict[str, str]:
    named = {layout.REGISTRATION: run["parentSha256"]}
    for field, digest in run.items():
        if (match := re.fullmatch(r"amendment(\d\d)?Sha256", field)) and isinstance(digest, str):
            named[layout.amendment_file(int(match[1] or 1))] = digest
    return named


def _graded(labels: Record) -> Record:
    return {
        item["id"]: {
            **{key: item[key] for key in ("label", "score", "disagree")},
            "violations": sorted(f"{each['rule']} at {each['ref']}" for each in item["violations"]),
        }
        for item in labels["items"]
    }
