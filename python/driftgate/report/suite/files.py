"""A suite's reports as files. They depend on the results alone, so an audit can make them again."""

from driftgate.records.documents import Record
from driftgate.records.tables import write_table
from driftgate.report.markdown import render_markdown
from driftgate.report.page import render_page
from driftgate.report.suite.blocks import full_report
from driftgate.suite.layout import HTML, MARKDOWN, ROWS


def render_suite_reports(results: Record) -> dict[str, bytes]:
    blocks = list(full_report(results))
    return {
        MARKDOWN: render_markdown(blocks),
        HTML: render_page("suite.html", title=results["title"], blocks=blocks),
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
