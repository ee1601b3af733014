"""Re-hashes and recomputes a suite offline. It runs nothing from the tree, and reads nothing outside it."""

from driftgate.errors import InputError
from driftgate.records.chain import Chain
from driftgate.records.documents import Record
from driftgate.runs.findings import Findings
from driftgate.runs.journal import JOURNAL, calls_in, read_journal
from driftgate.runs.results import RESULTS
from driftgate.runs.stored import Recomputed, StoredResults, is_by_this_release
from driftgate.runs.verify import calls_past_the_cap
from driftgate.suite.calls import costs_against_replies, identity_of, unfit_calls
from driftgate.suite.folder import Freeze, Suite, read_freeze, read_suite
from driftgate.suite.layout import FREEZE, REPORTS
from driftgate.suite.results import Render, compute_results, refuse_lost_calls
from driftgate.trees.tree import Tree

CANNOT_PROVE = (
    "The time of the freeze and of each call: they come from the clock of whoever ran the suite.",
    "That each reply came from the model that it names.",
    "That no other freeze or journal was made and thrown away. Hold the hashes against published ones.",
    "That the expected answers are right.",
)


def audit_suite(tree: Tree, render: Render) -> Findings:
    if not {FREEZE, JOURNAL, RESULTS} & tree.paths():
        raise InputError("The suite is not frozen, so nothing is pinned yet. Run `driftgate suite freeze`.")
    findings = Findings(cannot_prove=list(CANNOT_PROVE))
    with findings.catching():
        _audit(findings, tree, render)
    return findings


def _audit(findings: Findings, tree: Tree, render: Render) -> None:
    freeze = read_freeze(tree)
    findings.hashes["freezeSha256"] = freeze.sha256
    pinned = f"{', '.join(freeze.files)} are as {FREEZE} pins them."
    if not findings.check(pinned, lambda: freeze.changes(tree)):
        return
    suite = read_suite(tree)
    balanced = ", and have the declared balance" if suite.has_balance else ""
    findings.proved.append(f"All {len(suite.cases)} cases are well formed{balanced}.")

    journal = read_journal(tree)
    findings.hashes["journalHead"] = journal.head
    if _audit_calls(findings, suite, freeze, journal):
        _audit_results(findings, tree, suite, freeze, journal, render)


def _audit_calls(findings: Findings, suite: Suite, freeze: Freeze, journal: Chain) -> bool:
    if journal.torn:
        findings.notes.append(f"{JOURNAL} ends in a torn line, which is set aside.")
    if not (calls := calls_in(journal)):
        findings.notes.append("No call has been made.")
        return True
    for name in dict.fromkeys(call.key.gate for call in calls if identity_of(call).get("standIn")):
        findings.notes.append(f"A stand-in answered for {name}.")
    findings.proved.append(f"The {len(journal.entries)} lines of {JOURNAL} form one hash chain.")
    is_priced = any(call.answer.cost_usd is not None for call in calls)
    is_paid = any(call.intent["paid"] for call in calls)
    findings.check(
        "Each recorded cost follows from its reply." if is_priced else None,
        lambda: costs_against_replies(suite, calls),
    )
    findings.check(
        "No paid call could pass the cap." if is_paid else None,
        lambda: calls_past_the_cap(calls, lambda _: suite.budget),
    )
    return findings.check(
        f"All {len(calls)} calls sent the frozen state and questions in order, "
        "and no case was asked twice except in a marked rerun of a failed call.",
        lambda: unfit_calls(suite, freeze, calls),
    )


def _audit_results(
    findings: Findings, tree: Tree, suite: Suite, freeze: Freeze, journal: Chain, render: Render
) -> None:
    def recompute(stored: Record) -> Recomputed:
        refuse_lost_calls(tree, journal)
        scored = journal.up_to(stored["journalHead"]) or journal
        if scored.head != journal.head:
            findings.notes.append(
                f"{RESULTS} leaves out the latest calls; `driftgate suite score` adds them."
            )
        results = compute_results(suite, freeze, scored)
        return Recomputed(
            results | {"tool": stored["tool"]},
            lambda: render(results),
            is_same_release=is_by_this_release(stored["tool"], journal),
            has_stand_in=any(each["standIn"] for each in results["configurations"].values()),
        )

    StoredResults(tree, "suite-results", REPORTS, "suite score").audit(
        findings, f"{RESULTS} recomputes from the records.", recompute
    )
