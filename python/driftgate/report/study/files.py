"""The files that `driftgate report` writes. They depend on the results alone, so an audit can redo them."""

from dataclasses import replace

from driftgate.report.blocks import Heading
from driftgate.report.markdown import render_markdown
from driftgate.report.study import blocks
from driftgate.report.study.html import render_html
from driftgate.report.study.wording import headline
from driftgate.study.layout import HTML, ITEMS, MARKDOWN
from driftgate.study.results.compute import Results
from driftgate.study.results.items_csv import items_table


def render_reports(results: Results) -> dict[str, bytes]:
    results = _with_prose_rules(results)
    return {
        HTML: render_html(results),
        MARKDOWN: _markdown(results),
        ITEMS: items_table(results),
    }


def _with_prose_rules(results: Results) -> Results:
    """No engine finds that a prose rule is broken, so the manifest says which one the labeller meant."""
    if not (study := results.study) or "ownLabels" not in study.labels:
        return results
    prose = {rule.id for rule in study.corpus.rules.prose}
    named = {each["id"]: sorted(prose.intersection(each.get("targets", ()))) for each in study.corpus.entries}
    items = [
        replace(item, violated_rules=(*item.violated_rules, *named[item.id])) if item.label == "RED" else item
        for item in results.items
    ]
    return replace(results, items=items)


def _markdown(results: Results) -> bytes:
    return render_markdown(
        [
            Heading(f"{headline(results).text}: {results.registration['experiment']['title']}", 1),
            *blocks.summary(results),
            Heading("The other registered metrics"),
            *blocks.details(results),
            Heading("The record"),
            *blocks.record(results),
        ]
    )
