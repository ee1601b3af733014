"""results.json: everything that is reported, as a pure function of the frozen files and the journal."""

from collections.abc import Callable, Sequence
from pathlib import Path

from driftgate.errors import Mismatch
from driftgate.records.chain import Chain
from driftgate.records.documents import Record, dump_record
from driftgate.records.tool import tool_identity
from driftgate.runs.journal import Call, calls_in, counted_calls, identities_behind, last_stop, read_journal
from driftgate.runs.ledger import Ledger
from driftgate.runs.results import RESULTS, Reports, scored_head, store_reports, store_results
from driftgate.runs.verify import refuse_lost_tail
from driftgate.suite.calls import RERUN_REASON, call_key, identity_of, unfit_calls
from driftgate.suite.counts import count_by_domain, count_by_type
from driftgate.suite.examples import pick_examples
from driftgate.suite.folder import Freeze, Suite, open_frozen
from driftgate.suite.layout import REPORTS
from driftgate.suite.rows import Row, rows_of
from driftgate.trees.folder import FolderTree
from driftgate.trees.tree import Tree

Render = Callable[[Record], Reports]
"""Makes each of REPORTS from the results."""


def score_suite(folder: Path, render: Render) -> Record:
    """Computes the results, and writes them with their reports."""
    tree = FolderTree(folder)
    suite, freeze = open_frozen(tree)
    journal = read_journal(tree)
    check_journal(tree, suite, freeze, journal)
    results = compute_results(suite, freeze, journal)
    store_results(folder, tree, dump_record("suite-results", results, RESULTS), REPORTS)
    store_reports(folder, render(results))
    return results


def check_journal(tree: Tree, suite: Suite, freeze: Freeze, journal: Chain) -> None:
    refuse_lost_calls(tree, journal)
    if problem := next(unfit_calls(suite, freeze, calls_in(journal)), None):
        raise Mismatch(problem)


def refuse_lost_calls(tree: Tree, journal: Chain) -> None:
    refuse_lost_tail(journal, scored_head(tree, "journalHead"), RESULTS)


def compute_results(suite: Suite, freeze: Freeze, journal: Chain) -> Record:
    calls = calls_in(journal)
    by_key = {call.key: call for call in calls}
    rows = {
        name: [
            row
            for case in suite.cases
            for row in rows_of(settings, case, by_key.get(call_key(name, case.id, 1)))
        ]
        for name, settings in suite.configurations.items()
    }
    configurations = {
        name: _configuration(settings, rows[name], [call for call in calls if call.key.gate == name])
        | _waiting(journal, name)
        for name, settings in suite.configurations.items()
    }
    return {
        "schemaVersion": 1,
        "title": suite.title,
        "cases": len(suite.cases),
        "labelledBy": suite.labelled_by,
        "frozenAt": freeze.frozen_at,
        "freezeSha256": freeze.sha256,
        "journalHead": journal.head,
        "tool": tool_identity(),
        "partial": any(each["calls"]["made"] < len(suite.cases) for each in configurations.values()),
        "configurations": configurations,
        "ledger": Ledger(suite.budget, calls).summary(),
        "examples": pick_examples(list(rows.values())),
        "limits": list(suite.limits),
        "rows": [row.to_json() for own in rows.values() for row in own],
        "reruns": _reruns(suite, calls),
        "questions": {case.domain: case.questions for case in suite.cases},
        "caseTexts": [
            {"id": case.id, "domain": case.domain, "state": case.state, "rationale": case.rationale}
            for case in suite.cases
        ],
    }


def _configuration(settings: Record, rows: Sequence[Row], calls: Sequence[Call]) -> Record:
    first_calls = counted_calls(calls)
    asked = [call for call in calls if call.key.mode != "practice"]
    identities = identities_behind(asked, lambda call: identity_of(call) | {"driftgate": call.start["tool"]})
    return {
        **count_by_type(rows),
        "domains": count_by_domain(rows),
        "kind": settings["kind"],
        "identities": identities,
        "servedModels": sorted({row.served_model for row in rows if row.served_model}),
        "standIn": any(identity.get("standIn") for identity in identities),
        "calls": {
            "made": len(first_calls),
            "failed": sum(call.answer.failure is not None for call in first_calls),
            "reruns": sum(call.key.mode == "rerun" for call in calls),
        },
    }


def _waiting(journal: Chain, name: str) -> Record:
    """Why the configuration's last run went no further, if it stopped."""
    last = last_stop(journal, name)
    return {"waiting": {"reason": last["detail"], "remedy": last.get("remedy", "")}} if last else {}


def _reruns(suite: Suite, calls: Sequence[Call]) -> list[Record]:
    cases = {case.id: case for case in suite.cases}
    return [
        row.to_json() | {"rerun": call.key.run - 1, "reason": call.start["identity"][RERUN_REASON]}
        for call in calls
        if call.key.mode == "rerun"
        for row in rows_of(suite.configurations[call.key.gate], cases[call.key.item], call)
    ]
