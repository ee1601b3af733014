"""Re-hashes and recomputes a study, offline. It runs nothing from the study and reads nothing outside it."""

from collections.abc import Callable, Iterator
from functools import partial

from driftgate.errors import DriftgateError, InputError
from driftgate.records.compare import differences
from driftgate.records.documents import Record
from driftgate.runs.findings import Findings
from driftgate.runs.journal import JOURNAL, calls_in, counted_calls
from driftgate.runs.results import RESULTS, Reports
from driftgate.runs.stored import Recomputed, StoredResults, is_by_this_release
from driftgate.runs.verify import calls_past_the_cap, repeated_calls
from driftgate.study import layout
from driftgate.study.audit import calls as audit_calls
from driftgate.study.audit.timestamps import VerifyToken, audit_timestamps
from driftgate.study.derived.derive import Derived, derive_baselines, derive_inputs, derive_labels
from driftgate.study.derived.labels import NATIVE, engine_name
from driftgate.study.derived.summary import baseline_summary, corpus_summary
from driftgate.study.folder import Study
from driftgate.study.registration.document import budget_of
from driftgate.study.registration.pinning import pin_mismatches
from driftgate.study.results.compute import Results, compute_results, refuse_lost_calls

Render = Callable[[Results], Reports]
WordVerdict = Callable[[Results], str]

_ERRORS = {"missedDrift": ("missed", "rule-breaking"), "falseReject": ("held up", "clean")}

NOT_RECOMPUTED = "Labels, baselines and results were not recomputed from files that do not match."
CANNOT_PROVE = [
    "The times in the records: they come from the runner's own clock, and it also kept the Date headers.",
    "That each answer came from the model named. Services do not sign their replies.",
    "That no other run was made and thrown away, or that the whole record was not rewritten. "
    "Hold the hashes below against ones that were published at the time.",
]


def audit_study(
    study: Study,
    render_reports: Render,
    word_verdict: WordVerdict,
    rebuilt_under: str | None = None,
    verify_token: VerifyToken | None = None,
) -> Findings:
    """`rebuilt_under` is the hash of terms whose derived files the caller has just rebuilt, natively."""
    findings = Findings(cannot_prove=list(CANNOT_PROVE))
    if layout.REGISTRATION_LOG not in study.tree.paths() and JOURNAL not in study.tree.paths():
        if study.registration["experiment"].get("status") == "draft":
            raise InputError(f"{study.path} is a draft, so nothing is pinned yet. Run `driftgate register`.")
        findings.mismatches.append(f"{layout.REGISTRATION_LOG}: missing, so nothing pins the registration")
        return findings
    if not findings.check(
        f"{layout.REGISTRATION_LOG} is one unbroken hash chain, and pins the terms.",
        lambda: _flaws_in_terms(study),
    ):
        return findings
    terms = study.terms
    findings.hashes |= {version.file: version.sha256 for version in terms.versions}
    pinned = findings.check(
        "Every pinned file is there and unchanged, and none was added to the corpus.",
        lambda: pin_mismatches(study.tree, terms.versions[0].registration.get("files", {})),
    )
    chained = findings.check(None, lambda: _flaws_in_journal(study, findings))
    if chained and study.journal.head:
        findings.proved.append("The journal is one unbroken hash chain.")
    if chained:
        _audit_calls(study, findings, are_inputs_pinned=pinned)
        audit_timestamps(study, findings, verify_token)
    if not (pinned and chained):
        findings.notes.append(NOT_RECOMPUTED)
        return findings
    _audit_derived(study, findings, is_rebuilt=rebuilt_under == terms.current.sha256)
    try:
        results = compute_results(study)
    except DriftgateError as error:
        findings.mismatches.append(str(error))
        return findings
    findings.notes += _what_results_admit(results.document["provenance"])
    _audit_results(study, results, findings, render_reports)
    if not findings.mismatches:
        findings.result = word_verdict(results)
    findings.cannot_prove += [
        f"That {version.file} was public at {line['at']}: look at {line['where']}."
        for version in terms.versions
        if (line := terms.publication_of(version))
    ]
    if not terms.publication:
        findings.notes.append(f"{terms.current.file} was never published, so notBefore is self-reported.")
    return findings


def _flaws_in_terms(study: Study) -> Iterator[str]:
    if study.terms.log.torn:
        yield f"{layout.REGISTRATION_LOG}: its last line is incomplete"


def _flaws_in_journal(study: Study, findings: Findings) -> Iterator[str]:
    journal = study.journal
    findings.hashes["journalHead"] = journal.head
    if journal.torn:
        findings.notes.append(f"{JOURNAL} ends in a torn line, which the next run will drop.")
    yield from repeated_calls(calls_in(journal))
    refuse_lost_calls(study, journal)


def _audit_calls(study: Study, findings: Findings, *, are_inputs_pinned: bool) -> None:
    calls, terms = calls_in(study.journal), study.terms
    if not calls:
        findings.notes.append("No call has been made.")
    claim = (
        f"Each of the {len(calls)} calls ({len(counted_calls(calls))} counted) was made once, "
        "under the terms and notBefore then in force."
    )
    in_order = findings.check(
        claim if calls else None,
        lambda: audit_calls.calls_out_of_terms(study),
    )
    if not in_order:
        return
    budgets = {version.sha256: budget_of(version.registration) for version in terms.versions}
    findings.check(
        "The ledger, replayed, allowed every paid call."
        if any(each.intent["paid"] for each in calls)
        else None,
        lambda: calls_past_the_cap(calls, lambda call: budgets[call.start["termsSha256"]]),
    )
    if are_inputs_pinned:  # Or else one edited file would be a mismatch in every call.
        findings.check(
            "Each answer and price that has a reply kept beside it follows from that reply."
            if any(call.answer.evidence for call in calls)
            else None,
            lambda: audit_calls.answers_against_evidence(study, calls),
        )
    if terms.versions[1:]:
        findings.check(
            "No amendment touched the corpus, or the criteria after a counted call.",
            lambda: audit_calls.forbidden_amendments(study),
        )


def _audit_derived(study: Study, findings: Findings, *, is_rebuilt: bool) -> None:
    native_labels = partial(derive_labels, engine="native")

    def rebuilds(claim: str | None, derive: Callable[..., Derived]) -> bool:
        return findings.check(claim, lambda: () if is_rebuilt else derive(study, check=True).mismatches)

    if rebuilds("The native engine gives the same labels and violations.", native_labels):
        labels = study.labels
        if labels["engine"] != NATIVE:
            findings.notes.append(
                f"The labels are from {engine_name(labels['engine'])}, which was not run here."
            )
        if own := labels.get("ownLabels"):
            findings.cannot_prove.append(
                f"That the {len(own['items'])} labels given by {own['by']} are right."
            )
    rebuilds("The inputs rebuild from the rules and patches.", derive_inputs)
    has_baselines = bool(study.registration.get("baselines"))
    if rebuilds("The baselines give the same predictions." if has_baselines else None, derive_baselines):
        findings.check(
            "What the registration states about its corpus follows from its files.",
            lambda: stated_facts(study),
        )


def stated_facts(study: Study) -> list[str]:
    registration, labels = study.registration, study.labels
    facts: Record = {
        "corpus": corpus_summary(study.tree, labels),
        "rulesText": study.corpus.rules_text,
        "gateQuestion": study.corpus.question,
        **baseline_summary(registration, labels, study.tree.record("baselines", layout.BASELINES)),
    }
    return differences(layout.REGISTRATION, registration, facts, allow_extra=True)


def _audit_results(study: Study, latest: Results, findings: Findings, render_reports: Render) -> None:
    def recompute(stored: Record) -> Recomputed:
        if "provenance" not in stored:
            raise InputError(f"{RESULTS}: provenance: missing")
        journal = study.journal.up_to(stored["provenance"].get("journalHead"))
        results = latest
        if journal and journal.head != study.journal.head:
            findings.notes.append(
                f"{RESULTS} leaves out the journal's latest lines; `driftgate score` adds them."
            )
            results = compute_results(study, journal)
            if results.document["claim"] != latest.document["claim"]:
                findings.mismatches.append(f"{RESULTS}: its verdict is not that of the whole journal")
        provenance = results.document["provenance"]
        provenance["tool"] = stored["provenance"].get("tool")
        return Recomputed(
            results.document,
            partial(render_reports, results),
            is_same_release=is_by_this_release(provenance["tool"], study.journal),
            has_stand_in=any(gate["standIn"] for gate in provenance["gates"].values()),
            facts=list(_grounds(results.document)),
        )

    StoredResults(study.tree, "results", layout.REPORTS, "report").audit(
        findings, f"{RESULTS} recomputes from the records.", recompute
    )


def _grounds(document: Record) -> Iterator[str]:
    """Each gate's errors as a verdict words them. Which of them a headline gives varies by release."""
    for gate, figures in document["primary"]["gates"].items():
        for metric, (verb, kind) in _ERRORS.items():
            rate = figures[metric]
            if rate["n"]:
                yield f"{gate} {verb} {rate['x']:,} of {rate['n']:,} {kind} changes ({rate['estimate']:.1%})"


def _what_results_admit(provenance: Record) -> list[str]:
    notes = [
        f"The clock rule excludes {call['gate']} on {call['item']}, run {call['run']}: {call['reason']}."
        for call in provenance["excluded"]
    ]
    notes += [
        f"An amendment restarted {run['gate']}; its {run['calls']} earlier call(s) do not count."
        for run in provenance["superseded"]
    ]
    if provenance["published"] and (early := provenance["callsBeforePublication"]):
        notes.append(f"{early} counted call(s) came before the terms then in force were published.")
    stand_ins = (name for name, gate in provenance["gates"].items() if gate["standIn"])
    return notes + [f"{name} was answered by a stand-in for what was pinned." for name in stand_ins]
