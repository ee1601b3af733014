"""The files of a suite's folder."""

from driftgate.runs.journal import JOURNAL
from driftgate.runs.results import RESULTS

CASES = "cases.json"
SETTINGS = "suite.json"
PROTOCOL = "protocol.md"
FREEZE = "freeze.json"
REPORTS = MARKDOWN, HTML, ROWS = "results/report.md", "results/report.html", "results/rows.csv"
RECORDS = (CASES, SETTINGS, PROTOCOL, FREEZE, JOURNAL, RESULTS, *REPORTS)
"""All that an auditor needs."""
