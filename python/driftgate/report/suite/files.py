"""A suite's reports as files. They depend on the results alone, so an audit can make them again."""

from driftgate.records.documents import Record
from driftgate.records.tables import write_table
from driftgate.report.markdown import render_markdown
from driftgate.report.suite.blocks import full_report
from driftgate.report.suite.html import render_html
from driftgate.suite.layout import HTML, MARKDOWN, ROWS


def render_suite_reports(results: Record) -> dict[str, bytes]:
    """Each report, by its path in the suite's folder."""
    return {
        MARKDOWN: render_markdown(full_report(results)),
        HTML: render_html(results),
        ROWS: _table(results),
    }


def _table(results: Record) -> bytes:
    first_calls = [row | {"rerun": 0, "reason": None} for row in results["rows"]]
    rows = [
        row | {"standIn": results["configurations"][row["configuration"]]["standIn"]}
        for row in (*first_calls, *results["reruns"])
    ]
    cells = ([str(cell).lower() if isinstance(cell, bool) else cell for cell in row.values()] for row in rows)
    return write_table(list(rows[0]), cells)
