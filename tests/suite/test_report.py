import csv
import io

import pytest

from tests.support.browser import FOLLOW_EVERY_LINK, chromium, lost_row_names, opened
from tests.support.cli import run
from tests.support.fake_jev import FakeJev
from tests.support.suites import case, copy_bundled, frozen_suite, reply, score

HOSTILE = "=1+1 <script>alert(1)</script> | \x1b[2J"


def scored(folder, cases, *replies):
    """Runs one configuration for each mapping from a case's id to its reply."""

    def answer(body):
        return replies[int(body["model"])].get(body["state"].removeprefix("state of "), reply())

    with FakeJev(answer) as server:
        models = [{"kind": "systemone", "endpoint": server.url, "model": str(n)} for n in range(len(replies))]
        run("suite", "run", frozen_suite(folder, cases, *models), "--allow-spend")
    return score(folder)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    tie = reply(risk=0.5, level=0.5)
    tie["answers"]["topic"] = {"type": "choice", "probabilities": {"zebra": 0.5, "ant": 0.5, "unknown": 0}}
    replies = {
        "wrong": reply("zebra", 0.499999, 2),
        "tie": tie,
        "invalid": reply("bee", "0.9", 2.01),
        "missing": {"model": "m-20260917", "answers": {}},
        "down": 503,
        "garbled": lambda handler: handler.reply(200, b"<html>"),
    }
    folder = tmp_path_factory.mktemp("mixed")
    return folder, scored(folder, [case(name) for name in ("right", *replies)], replies)


def test_every_expected_answer_is_counted_and_mae_has_its_denominator(mixed):
    counts = mixed[1]["configurations"]["m1"]
    flagged = {"n": 7, "invalid": 2, "missing": 1, "unavailable": 1}
    assert counts["choice"] == {"matches": 1, "valid": 2, "unresolved": 1, **flagged}
    assert counts["noul"] == {"matches": 2, "valid": 3, "unresolved": 0, **flagged}
    assert counts["score"] == {"matches": 2, "valid": 3, "unresolved": 0, "mae": 1.75 / 3, **flagged}
    assert counts["domains"] == {"zoo": {kind: counts[kind] for kind in ("choice", "noul", "score")}}


def test_no_figure_combines_the_types_or_ranks_latency(mixed):
    results = mixed[1]
    counts = results["configurations"]["m1"]
    assert not [name for name, value in counts.items() if type(value) in (int, float)]
    assert "elapsed" not in str(counts).lower()
    assert all(row["elapsedMs"] >= 0 for row in results["rows"])


def test_each_form_of_the_report_holds_rows_counts_identifiers_failures_and_limits(mixed):
    folder, _ = mixed
    terminal = run("suite", "score", folder, "--rows").stdout
    for report in (terminal, *((folder / f"results/report.{kind}").read_text() for kind in ("md", "html"))):
        for part in (
            "1/7",
            "0.583 (3 valid)",
            "zoo",
            "m-20260917",
            "127.0.0.1",
            "http-503",
            "2.01",
            "a tie of",
        ):
            assert part in report
        assert "false (0.4999...), no match" in report
        assert "true (0.5)" in report
        assert "not general accuracy" in report

    rows = list(csv.DictReader(io.StringIO((folder / "results/rows.csv").read_text())))
    assert len(rows) == 21
    fields = ("case", "type", "expected", "answer", "raw", "match")
    assert [rows[4][field] for field in fields] == ["wrong", "noul", "true", "false", "0.499999", "false"]


def test_examples_are_picked_by_the_stated_rule_across_domains(tmp_path):
    cases = [case(f"{domain}{n}", domain=domain) for domain in "xyz" for n in (1, 2)]
    all_wrong = reply("zebra", 0, 0)
    results = scored(
        tmp_path, cases, {"x1": all_wrong, "z1": 500}, {"y2": all_wrong, "z2": reply(topic="zebra")}
    )

    def picked(kind):
        return [{(row["case"], row["type"]) for row in each["rows"]} for each in results["examples"][kind]]

    assert picked("agreements") == [{("x2", "choice")}, {("y1", "noul")}, {("z2", "score")}]
    assert picked("disagreements") == [{("x1", "choice")}, {("y2", "noul")}, {("z2", "choice")}]
    assert "Each domain shows its first of each" in (tmp_path / "results/report.md").read_text()


def test_the_bundled_report_states_the_limits_of_the_protocol_and_shows_nothing_as_answered(tmp_path):
    folder = copy_bundled(tmp_path / "suite")
    results = score(folder)
    assert {row["status"] for row in results["rows"]} == {"unavailable"}
    assert len(results["rows"]) == 3 * 54
    assert results["configurations"]["jev"]["score"]["mae"] is None
    report = (folder / "results/report.md").read_text()
    page = (folder / "results/report.html").read_text()
    assert all("not run" in text and "To finish" in text for text in (report, page))
    assert ">0/18<" not in page and "| 0/18 |" not in report
    for limit in (
        "synthetic",
        "English-only",
        "multilingual",
        "adversarial",
        "calibration",
        "proposals",
        "model-labelled",
    ):
        assert limit in report


def test_text_from_cases_and_replies_stays_text(tmp_path):
    scored(
        tmp_path, [case(HOSTILE, domain=HOSTILE, rationale=HOSTILE)], {HOSTILE: reply(HOSTILE, model=HOSTILE)}
    )
    assert "\x1b" not in run("suite", "score", tmp_path, "--rows", color=True).stdout
    for name in ("report.html", "report.md"):
        report = (tmp_path / "results" / name).read_text()
        assert "alert(1)" in report
        assert "<script>alert" not in report
    cells = [
        cell for row in csv.reader(io.StringIO((tmp_path / "results/rows.csv").read_text())) for cell in row
    ]
    assert not [cell for cell in cells if cell.startswith("=")]


def test_the_page_shows_each_case_and_every_count_leads_to_its_answers(mixed):
    with chromium() as browser, opened(browser, mixed[0] / "results/report.html", width=390) as page:
        assert page.inner_text("#count") == "21 questions in 7 cases"
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert lost_row_names(page) == []
        listed = page.evaluate(FOLLOW_EVERY_LINK)
        assert len(listed) == 25 and all(text.startswith(f"{count} question") for _, count, text in listed)
        page.click("#clear")
        page.fill("[name=text]", "WRONG state")
        shown = page.locator(".case:visible").inner_text()
        for part in (
            "state of wrong",
            "Rationale. So.",
            "How far?",
            "2: Wholly.",
            "ant: Small.",
            "zebra, no match",
        ):
            assert part in shown


def test_no_reply_can_keep_a_suite_from_being_scored_and_audited(tmp_path):
    depths = range(880, 1000)
    values = [
        '"\\ud800"',
        "1e999999999",
        "9" * 5000,
        f'"{"x" * 500_000}"',
        *("[" * n + "]" * n for n in depths),
    ]

    def sending(value):
        text = f'{{"model": {value}, "answers": {{"topic": {{"type": "choice", "choice": {value}}}}}}}'
        return lambda handler: handler.reply(200, text.encode())

    replies = {str(number): sending(value) for number, value in enumerate(values)}
    results = scored(tmp_path, [case(name) for name in replies], replies)
    assert results["configurations"]["m1"]["choice"]["invalid"] == len(values)
    assert max(map(len, (tmp_path / "results/rows.csv").read_text().splitlines())) < 600
    run("audit", tmp_path)


def test_a_partial_suite_says_why_and_can_still_be_frozen_again(tmp_path):
    def said():
        terminal = run("suite", "score", tmp_path).stdout
        return [terminal, *((tmp_path / f"results/report.{kind}").read_text() for kind in ("md", "html"))]

    with FakeJev(lambda body: reply()) as server:
        model = {"kind": "systemone", "endpoint": server.url, "model": "m"}
        run("suite", "run", frozen_suite(tmp_path, [case("a")], model), exit_code=2)
        assert all("m1: It needs --allow-spend" in text and "By domain" not in text for text in said())
        run("audit", tmp_path)
        frozen_suite(tmp_path, [case("b")], model)
        run("suite", "run", tmp_path, exit_code=2)
        run("suite", "run", tmp_path, "--allow-spend")
    assert not any("It needs" in text for text in said())
    run("audit", tmp_path)
