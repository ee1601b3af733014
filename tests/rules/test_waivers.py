"""Comments that excuse one line from one rule."""

import pytest

from tests.support.blueprints import added, findings

RULES = '[[rule]]\nid = "no:pg"\nin = "src/**"\nforbid_packages = "pg"\n'
WAIVER = "driftgate-allow no:pg: until the move"


def kinds(found):
    return [each.kind for each in found]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("src/a.ts", f"import 'pg' // {WAIVER}"),
        ("src/a.ts", f"// {WAIVER}\r\n// eslint-disable-next-line\r\nimport 'pg'\r\n"),
        ("src/a.ts", f"/* {WAIVER} */\nimport 'pg'"),
        ("src/a.ts", f"import {{\n  Pool,\n}} from 'pg'; // {WAIVER}"),
        ("src/a.ts", f"const a = await import(\n  'pg' // {WAIVER}\n)"),
        ("src/a.ts", f"import {{\n  Pool }} from 'pg'; // {WAIVER}"),
        ("src/a.ts", f"import {{\n  Pool,\n  // {WAIVER}\n}} from 'pg';"),
        ("src/a.py", f"from pg import (\n    Pool,  # {WAIVER}\n)"),
        ("src/a.py", f"from pg import (\n    Pool,\n)  # {WAIVER}"),
    ],
)
def test_a_waiver_excuses_its_line_and_is_named_in_the_change_that_adds_it(path, text):
    assert findings(RULES, {path: text}) == []
    [named] = added(RULES, {path: ""}, {path: text})
    assert named.kind == "waiver"
    assert '"until the move"' in named.message
    assert added(RULES, {path: text}, {path: f"\n{text}"}) == []


@pytest.mark.parametrize(
    ("rules", "comment", "note"),
    [
        (RULES, "driftgate-allow no:pg", "needs a reason"),
        (RULES + "waivers = false", WAIVER, "allows no waivers"),
    ],
)
def test_a_waiver_that_does_not_count_says_why(rules, comment, note):
    [found] = findings(rules, {"src/a.ts": f"import 'pg' // {comment}"})
    assert found.kind == "violation"
    assert note in found.message


def test_a_waiver_excuses_no_other_line_or_rule():
    assert kinds(findings(RULES, {"src/a.ts": f"import 'pg' // {WAIVER}\nimport 'pg/lib'"})) == ["violation"]
    inside = f"export function f() {{ require('pg');\n  a(); // {WAIVER}\n}}"
    assert sorted(kinds(findings(RULES, {"src/a.ts": inside}))) == ["stale-waiver", "violation"]
    misspelt = "import 'pg' // driftgate-allow no-pg: why"
    assert sorted(kinds(findings(RULES, {"src/a.ts": misspelt}))) == ["stale-waiver", "violation"]


def test_a_stale_waiver_is_reported_once():
    used, stale = {"src/a.ts": f"// {WAIVER}\nimport 'pg'"}, {"src/a.ts": f"// {WAIVER}\nimport 'zod'"}
    assert kinds(added(RULES, used, stale)) == kinds(findings(RULES, stale)) == ["stale-waiver"]
    assert added(RULES, stale, {"src/a.ts": stale["src/a.ts"] + "\n"}) == []


def test_removing_a_waiver_brings_its_violation_back():
    assert kinds(added(RULES, {"src/a.ts": f"import 'pg' // {WAIVER}"}, {"src/a.ts": "import 'pg'"})) == [
        "violation"
    ]


@pytest.mark.parametrize(
    "demand",
    ["forbid_cycles = true", "forbid_cycles = 'folders'", "forbid_packages = 'pg'\ntransitive = true"],
)
def test_one_waiver_cuts_every_chain_and_cycle_through_its_import(demand):
    rules = f'[[rule]]\nid = "no:pg"\nin = "src/**"\nexcept = "src/free.ts"\n{demand}'
    files = {
        "src/a.ts": "import './b'",
        "src/b.ts": "",
        "src/c.ts": "import './a'",
        "src/free.ts": "import 'pg'",
    }
    line = "import './free'" if "pg" in demand else "import './c'"
    assert kinds(added(rules, files, {"src/b.ts": line})) == ["violation"] * 3
    assert kinds(added(rules, files, {"src/b.ts": f"{line} // {WAIVER}"})) == ["waiver"]
    assert findings(rules, files | {"src/b.ts": f"{line} // {WAIVER}"}) == []


def test_a_waiver_in_a_file_that_the_rule_does_not_check_excuses_nothing():
    files = {"src/a.ts": "import '../helper'", "helper.ts": ""}
    change = {"helper.ts": f"import 'pg' // {WAIVER}"}
    assert kinds(added(RULES + "transitive = true", files, change)) == ["violation"]
