"""The HTML report, in Chromium."""

import pytest

from tests.support.answered import answer, reviewed, said
from tests.support.browser import opened
from tests.support.cli import run
from tests.support.scored import noisy_table, saved
from tests.support.studies import edit_json, small_study

MARKUP = "</script><script>alert(1)</script><!--<img src=x onerror=alert(2)>&amp;<script-sources>"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Five items with markup wherever a user's text goes. Jev misses the first RED one."""
    study = small_study(tmp_path_factory.mktemp("page") / "study", registered=False)
    edit_json(study / "preregistration.json", lambda registration: registration.update(question=MARKUP))
    edit_json(study / "manifest.json", lambda manifest: manifest["items"][0].update(family=f"odd {MARKUP}"))
    with min(study.glob("corpus/*.patch")).open("a") as patch:
        patch.write("diff --git a/n.md b/n.md\nnew file mode 100644\n--- /dev/null\n+++ b/n.md\n")
        patch.write(f"@@ -0,0 +1,2 @@\n+{MARKUP}\n+\u202eeltbus\n")
    run("register", study)
    answers = {"RED": iter([0.05, 0.95, 0.95]), "GREEN": iter([0.05, 0.3])}
    answer(study, "jev", lambda label: said(next(answers[label])))
    answer(study, "laya", lambda _: said(0.4, cost_usd=None))
    answer(study, "reviewer", lambda label: reviewed(label, evidence={"result": f"I read {MARKUP}"}))
    run("report", study)
    return study / "results/report.html"


def test_the_page_runs_from_the_verdict_down_to_the_items(browser, report):
    with opened(browser, report) as page:
        assert page.inner_text("h1").startswith("The claim is refuted: jev missed 1 of 3")
        assert page.inner_text("#recommendation h2") == "Recommendation (not registered)"
        for link in page.locator("nav a").all():
            link.click()
            section = page.locator(link.get_attribute("href"))
            assert -1 < section.bounding_box()["y"] < 900
            is_exploratory = section.locator("h2").inner_text().endswith("exploratory")
            assert is_exploratory == (
                section.get_attribute("id") in ("breakdowns", "frontier", "calibration")
            )
        assert page.locator("nav a").count() == page.locator("section").count() == 7
        assert page.locator("#breakdowns h3").all_inner_texts()[:3] == [
            f"Missed drift by {what}" for what in ("family", "rule", "diff size")
        ]


def test_a_dot_lies_in_the_shaded_zone_exactly_when_its_criterion_is_refuted(browser, report):
    with opened(browser, report) as page:
        seen = set()
        for criterion in page.locator(".criterion").all():
            dot, zone = (criterion.locator(part).bounding_box() for part in (".estimate", ".zone"))
            inside = dot["x"] + dot["width"] / 2 > zone["x"] + 1
            seen.add((inside, criterion.locator(".pill").inner_text() == "refuted"))
        assert seen == {(True, True), (False, False)}


def test_markup_in_a_diff_or_anywhere_else_stays_text(browser, report):
    with opened(browser, report) as page:
        page.locator(".item button").first.press("Enter")
        assert f"+{MARKUP}" in page.locator(".diff .added").all_inner_texts()
        assert "+\\u202eeltbus" in page.locator(".diff .added").all_inner_texts()
        page.locator(".detail summary").first.click()
        assert page.locator(".detail details pre").first.inner_text() == f"I read {MARKUP}"
        assert all(MARKUP in page.inner_text(part) for part in ("#verdict", "#breakdowns", "#rows"))
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_filters_narrow_the_table(browser, report):
    with opened(browser, report) as page:
        page.select_option("[name=gate]", "jev")
        page.select_option("[name=answer]", "wrong")
        assert page.locator(".item").count() == 1
        page.click(".item")
        assert "accept, p = 0.05" in page.inner_text(".detail")
        page.select_option("[name=label]", "GREEN")
        assert page.inner_text("#count") == "No item matches."
    with opened(browser, report) as page:
        page.fill("[name=text]", "ELTBUS")
        assert page.inner_text("#count") == "1 to 1 of 1"


@pytest.mark.parametrize(("width", "scheme"), [(360, "dark"), (1280, "light")])
def test_the_page_fits_its_window_and_follows_its_scheme(browser, report, width, scheme):
    with opened(browser, report, width, color_scheme=scheme) as page:
        page.locator(".item button").first.click()
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.locator(".diff").bounding_box()["width"] < width
        red = page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))")
        assert (red < 128) == (scheme == "dark")


def test_ten_thousand_items_keep_the_document_small(browser, tmp_path):
    run("report", *saved(tmp_path, noisy_table(10_000, 1)), "--out", tmp_path)
    with opened(browser, tmp_path / "report.html") as page:
        assert page.locator("*").count() < 4000
        page.click("#next")
        assert page.inner_text("#count") == "26 to 50 of 10,000"
        page.fill("[name=text]", "c09999")
        assert page.locator(".item button").all_inner_texts() == ["c09999"]
