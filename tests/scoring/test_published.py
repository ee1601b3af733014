"""The published study, scored from its registration and its per-item table."""

import json

import pytest

from tests.support.cli import run
from tests.support.peers import shared

REGISTRATION = shared("spec/jev-gate-preregistration.json")
ITEMS = shared("reference/exp005/items.csv")
PUBLISHED = json.loads(shared("reference/exp005/published.json").read_bytes())
SCORED = [key for key in PUBLISHED if key != "spotlight" and not isinstance(PUBLISHED[key], str)]


def leaves(value, path=""):
    if isinstance(value, dict | list) and value:
        children = value.items() if isinstance(value, dict) else enumerate(value)
        return {
            name: leaf for key, child in children for name, leaf in leaves(child, f"{path}.{key}").items()
        }
    return {path: value if isinstance(value, int | float) and not isinstance(value, bool) else repr(value)}


def closely(expected):
    """Numbers to 1e-9, and everything else exactly."""
    return {
        path: leaf if isinstance(leaf, str) else pytest.approx(leaf, abs=1e-9, rel=0)
        for path, leaf in leaves(expected).items()
    }


def scored(registration=REGISTRATION, items=ITEMS):
    return json.loads(run("score", registration, "--items", items, "--json").stdout)


@pytest.mark.parametrize("key", [*SCORED, "experiment", "parentSha256"])
def test_scores_equal_the_published_ones(key):
    assert leaves(scored()[key]) == closely(PUBLISHED[key])


def test_renamed_gates_give_the_same_figures(tmp_path):
    def renamed(text):
        return text.replace('"jev"', '"quick-one"').replace('"reviewer"', '"slow"')

    (tmp_path / "r.json").write_text(
        renamed(REGISTRATION.read_text()).replace('agent": "slow', 'agent": "reviewer')
    )
    (tmp_path / "i.csv").write_text(
        ITEMS.read_text().replace("jev_", "quick_one_").replace("reviewer_", "slow_")
    )
    found = scored(tmp_path / "r.json", tmp_path / "i.csv")
    expected = json.loads(renamed(json.dumps({key: PUBLISHED[key] for key in SCORED})))
    assert leaves({key: found[key] for key in SCORED}) == closely(expected)


def test_the_written_table_has_the_published_columns_and_scores_back(tmp_path):
    run("report", REGISTRATION, "--items", ITEMS, "--out", tmp_path)
    assert (tmp_path / "items.csv").read_text().split("\n")[0] == ITEMS.read_text().split("\n")[0]
    assert scored(items=tmp_path / "items.csv") == scored()


def test_reports_lead_with_the_verdict_and_label_each_cost(tmp_path):
    run("report", REGISTRATION, "--items", ITEMS, "--out", tmp_path)
    for text in (run("score", REGISTRATION, "--items", ITEMS).stdout, (tmp_path / "report.md").read_text()):
        assert "The claim is refuted" in text.split("\n")[0]
        assert "jev missed 1 of 30 rule-breaking changes, against heuristic-lint's 0" in text
        for cost, basis in (
            ("$0.175", "listed price"),
            ("$649.48", "API-equivalent"),
            ("$274.33", "mixed-basis"),
        ):
            assert {basis in line for line in text.split("\n") if cost in line} == {True}
        assert "The evidence favours heuristic-lint" in text
