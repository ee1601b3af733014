"""From the HTML report's figures to the changes behind them, in Chromium."""

import re
import shutil
from dataclasses import replace

import pytest

from driftgate.bundled import EXPERIMENTS
from tests.study.test_prose_loop import RULES, erring, shop, studied
from tests.support.browser import FOLLOW_EVERY_LINK, lost_row_names, opened
from tests.support.cli import run
from tests.support.full_run import full_run
from tests.support.judges import Judge
from tests.support.scored import MISSING, item, noisy_table, saved, table

A4_TEXT_WIDTH = 703
"""In CSS pixels, inside the page's margins."""


def page_of(folder, items, edit=None):
    run("report", *saved(folder, items, edit), "--out", folder)
    return folder / "report.html"


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    return full_run(tmp_path_factory.mktemp("full"), red=3, green=1) / "results/report.html"


@pytest.fixture(scope="module")
def disputed(tmp_path_factory):
    """A table with failed calls and unmade ones, in which three of Jev's misses were meant to be clean."""
    items = noisy_table(80, 3, gaps=True)
    odd = table([item("RED", 0.01, intent="clean")] * 3, [item("RED", reviewer=["REJECT", MISSING, MISSING])])
    items += [replace(each, id=f"odd{number}") for number, each in enumerate(odd)]
    in_comments = {"ids": [each.id for each in items[:20] if each.label == "RED"]}
    return page_of(tmp_path_factory.mktemp("disputed"), items, lambda r: r.update(commentOnlyRed=in_comments))


def ids(page):
    return page.locator(".item button").all_inner_texts()


@pytest.mark.parametrize(("which", "least"), [("full", 20), ("disputed", 100)])
def test_every_count_links_to_exactly_that_many_items(browser, request, which, least):
    with opened(browser, request.getfixturevalue(which)) as page:
        listed = page.evaluate(FOLLOW_EVERY_LINK)
        assert len(listed) > least
        assert [each for each in listed if not each[2].endswith(f" of {each[1]}")] == []


def test_a_full_runs_miss_opens_to_its_rule_its_line_and_its_review(browser, full):
    with opened(browser, full) as page:
        assert re.search(
            r"Amended on [\d-]{10} \(spendCap.usd\): Half is enough", page.inner_text("#verdict")
        )
        page.locator(".criterion a").first.click()
        assert 0 <= page.locator("#items").bounding_box()["y"] + 1 < 900
        assert page.locator(".item td:last-child").all_inner_texts() == ["\u2717 accept", "abstained"]
        page.locator(".item button").first.press("Enter")
        assert "env-not-in-app: Files in src/app/** must not have a line" in page.inner_text(".rule")
        assert "src/app/context.ts, line 11" in page.inner_text(".rule")
        assert page.get_attribute(".offending", "data-new") == "11"
        assert "process.env" in page.inner_text(".offending")
        page.click(".detail summary")
        assert "VERDICT: REJECTED" in page.inner_text(".detail details pre")
        assert "accept, p = 0.4" in page.inner_text(".detail")


def test_a_violation_is_listed_once_and_a_refuted_baseline_is_not_called_best(browser, tmp_path):
    study = shutil.copytree(
        EXPERIMENTS / "lint-gate", tmp_path / "study", ignore=shutil.ignore_patterns("results")
    )
    run("report", study)
    with opened(browser, study / "results/report.html") as page:
        assert page.inner_text(".gates td").split() == ["derived-lint", "refuted", "baseline"]
        page.fill("[name=text]", "require.resolve c004")
        page.click(".item")
        assert page.locator(".rule").first.inner_text().count("src/config/index.ts, line 26") == 1
        assert "logger.ts, line 1 (outside the diff)" in page.inner_text(".detail")
        assert "require.resolve('../infra/index.js')" in page.locator(".offending").first.inner_text()


def test_every_report_gives_the_evidence_for_each_prose_rule(browser, tmp_path):
    with Judge(erring) as judge:
        study = studied(shop(tmp_path / "shop", RULES, judge.table()), tmp_path / "study")
    run("report", study)
    for text in (run("score", study).stdout, (study / "results/report.md").read_text()):
        assert "The evidence supports blocking on these rules: good." in text
        assert re.search(r"noisy\W+check\W+warn only", text) and "Never call sleep" in text
    with opened(browser, study / "results/report.html") as page:
        assert "driftgate tune DIR --write" in page.inner_text("#recommendation")
        rows = page.locator("#prose-rules ~ .scroll tbody tr")
        assert rows.locator("td:nth-child(3)").all_inner_texts() == [
            "may block",
            "warn only",
            "warn only",
            "needs more examples",
        ]
        misses = rows.filter(has_text="blind").locator("a").first
        misses.click()
        page.locator("#active").wait_for()
        assert f"({len(ids(page))} of 12)" in misses.inner_text()
        page.locator(".item").first.click()
        assert "Never call eval" in page.inner_text(".rule")


def test_the_threshold_moves_by_keyboard_and_pointer(browser, full):
    def reading():
        return page.locator("#reading dd").all_inner_texts()

    with opened(browser, full) as page:
        registered = reading()
        assert registered[:3] == ["0.9 (registered)", "0.0% (0 of 3)", "0.0% (0 of 1)"]
        page.press("#threshold", "ArrowRight")
        assert reading()[0] == "0.91"
        page.press("#threshold", "Home")
        assert reading()[:2] == ["0.5", "33.3% (1 of 3)"] and reading()[4] != registered[4]
        assert "Missed drift 33.3%" in page.get_attribute("#threshold", "aria-valuetext")
        chart = page.locator("#frontier svg")
        chart.click(position={"x": chart.bounding_box()["width"] - 2, "y": 50})
        assert reading()[3] == "100.0% (4 of 4)"


def test_a_gate_alone_shows_its_column_and_its_misses_are_the_count_at_the_top(browser, disputed):
    with opened(browser, disputed) as page:
        missed = int(page.locator(".criterion a").first.get_attribute("data-matches"))
        page.select_option("[name=gate]", "jev")
        assert page.locator("#rows th:visible").all_inner_texts() == ["Item", "Label", "Family", "jev"]
        page.select_option("[name=label]", "RED")
        page.select_option("[name=answer]", "wrong")
        assert len(ids(page)) == missed
        page.get_by_text("Show 3 more outside").click()
        page.locator(".item .pill").first.wait_for()
        assert (len(ids(page)), page.locator(".item .pill").count()) == (missed + 3, 3)


def test_filters_survive_leaving_the_page_and_one_control_clears_them(browser, disputed):
    def state():
        return page.input_value("[name=label]"), page.input_value("[name=text]"), page.inner_text("#count")

    with opened(browser, disputed) as page:
        page.select_option("[name=label]", "RED")
        page.fill("[name=text]", "odd")
        link, filtered = page.evaluate("location.href"), ("RED", "odd", "1 to 4 of 4")
        for section in (None, "The record"):
            if section:
                page.get_by_role("link", name=section).click()
                page.wait_for_url(link)
                assert 0 <= page.locator("#record h2").bounding_box()["y"] < 900
            page.goto("about:blank")
            page.go_back()
            assert state() == filtered
        page.click("#clear")
        assert state() == ("", "", "1 to 25 of 84") and page.is_hidden("#active")
        page.goto("about:blank")
        page.goto(link)
        assert state() == filtered


def test_an_unfinished_review_reads_the_same_in_its_row_and_its_item(browser, disputed):
    with opened(browser, disputed) as page:
        page.fill("[name=text]", "odd3")
        page.select_option("[name=gate]", "reviewer")
        assert page.inner_text(".item td:last-child") == "1 of 3 runs"
        page.click(".item")
        assert "1 of 3 runs made, so no decision yet\nreject" in page.inner_text(".detail")


def test_on_a_phone_names_stay_in_view_and_next_leads_to_the_first_new_row(browser, disputed):
    with opened(browser, disputed, 390) as page:
        for first in ("c00026", "c00051", "c00076"):
            page.press("#next", "Enter")
            assert page.inner_text(":focus") == first
            assert 0 < page.locator(":focus").bounding_box()["y"] < 900
        assert lost_row_names(page) == []


@pytest.mark.parametrize("which", ["full", "disputed"])
def test_on_paper_every_column_fits_and_the_filter_is_named(browser, request, which):
    with opened(browser, request.getfixturevalue(which), A4_TEXT_WIDTH) as page:
        page.select_option("[name=label]", "RED")
        page.locator(".item").first.click()
        page.emulate_media(media="print")
        assert page.inner_text("#active").strip() == "Filtered by label: RED."
        edges = page.locator("table").evaluate_all(
            "all => all.map(each => each.getBoundingClientRect().right)"
        )
        assert max(edges) <= A4_TEXT_WIDTH


def printed(page):
    """The ids of the rows and of the opened items, and the count, as Chromium prints the page."""
    page.evaluate("""() => addEventListener("beforeprint", () => {
      const texts = (selector) => [...document.querySelectorAll(selector)].map((each) => each.textContent);
      window.onPaper = [texts(".item button"), texts(".item:has(+ .opened) button"), texts("#count")[0]];
    })""")
    page.pdf(format="A4", page_ranges="1")
    return page.evaluate("onPaper")


def test_a_printout_holds_every_selected_item_up_to_a_stated_limit(browser, tmp_path):
    items = table([item("RED")] * 60, [item("GREEN")] * 1000)
    with opened(browser, page_of(tmp_path, items)) as page:
        rows, _, count = printed(page)
        assert len(rows) == 1000 and count.startswith("1 to 1,000 of 1,060. Filter the list")
        page.select_option("[name=label]", "RED")
        page.click("#next")
        page.click(".item")
        assert printed(page) == [[each.id for each in items[:60]], ["c00026"], "1 to 60 of 60"]
        assert ids(page) == [each.id for each in items[25:50]]
        assert page.inner_text("#count") == "26 to 50 of 60" and page.is_visible(".opened")
