"""Fixes a suite's files before any model is asked."""

from pathlib import Path

from driftgate.decisions.keys import refuse_keys_in_endpoints
from driftgate.errors import InputError, Mismatch
from driftgate.records.documents import write_record
from driftgate.records.pins import pin
from driftgate.runs.clock import stamp
from driftgate.runs.journal import JOURNAL, calls_in, read_journal
from driftgate.runs.lock import locked
from driftgate.runs.results import RESULTS
from driftgate.suite.folder import Freeze, Suite, read_freeze, read_suite
from driftgate.suite.layout import CASES, FREEZE, PROTOCOL, REPORTS, SETTINGS
from driftgate.suite.results import refuse_lost_calls
from driftgate.trees.folder import FolderTree

# results.json has a row of about 500 bytes for each answer, and is read whole.
MOST_ANSWERS = 400_000


def freeze_suite(folder: Path) -> tuple[Suite, Freeze]:
    """Changes nothing if the files are as frozen. A freeze can be replaced only until the first call."""
    tree = FolderTree(folder)
    suite = read_suite(tree)
    answers = sum(len(case.questions) for case in suite.cases) * len(suite.configurations)
    if answers > MOST_ANSWERS:
        raise InputError(
            f"This suite would have {answers:,} answers, and the limit is {MOST_ANSWERS:,}. "
            "Split the cases or the configurations over several suites."
        )
    files = pin((path for path in (CASES, PROTOCOL, SETTINGS) if path in tree.paths()), tree.read)
    earlier = read_freeze(tree) if FREEZE in tree.paths() else None
    if earlier and earlier.files == files:
        return suite, earlier
    refuse_keys_in_endpoints(suite.configurations, f"{SETTINGS}: configurations")

    with locked(folder):
        tree = FolderTree(folder)
        journal = read_journal(tree)
        refuse_lost_calls(tree, journal)
        if calls_in(journal):
            changes = earlier.changes(tree) if earlier else [f"{FREEZE}: missing"]
            remedy = (
                f"{JOURNAL} holds calls, so this suite can no longer change. "
                "Copy it, without results/, to a new folder and freeze that."
            )
            raise Mismatch("\n".join([*changes, remedy]))
        # With no call behind them, these say only that the earlier cases were not run, and why.
        for path in (RESULTS, *REPORTS, JOURNAL):
            (folder / path).unlink(missing_ok=True)
        write_record(
            "suite-freeze", folder / FREEZE, {"schemaVersion": 1, "frozenAt": stamp(), "files": files}
        )
    return suite, read_freeze(FolderTree(folder))
