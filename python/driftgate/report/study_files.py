"""The files that `driftgate report` writes. They depend on the results alone, so an audit can redo them."""

from driftgate.report import study_blocks
from driftgate.report.blocks import Heading
from driftgate.report.markdown import render_markdown
from driftgate.report.study_html import render_html
from driftgate.report.study_wording import headline
from driftgate.study.items_csv import write_items
from driftgate.study.results import Results


def render_reports(results: Results) -> dict[str, bytes]:
    return {
        "report.html": render_html(results),
        "report.md": _markdown(results),
        "items.csv": write_items(results.design, results.items),
    }


def _markdown(results: Results) -> bytes:
    return render_markdown(
        [
            Heading(f"{headline(results).text}: {results.registration['experiment']['title']}", 1),
            *study_blocks.summary(results),
            Heading("The other registered metrics"),
            *study_blocks.details(results),
            Heading("The record"),
            *study_blocks.record(results),
        ]
    )
