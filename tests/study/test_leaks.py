import pytest

from driftgate.study.derived.leaks import find_leaks

MANIFEST = {"items": [{"id": "c001", "family": "dynamic-import"}, {"id": "c002", "family": "refactor"}]}
RULE_IDS = ["domain-no-app", "layers"]


def leaks(line, path="src/a.ts", old="a/src/a.ts", rules="Rules.\n", manifest=MANIFEST):
    state = f"{rules}\n\ndiff --git a/{path} b/{path}\n--- {old}\n+++ b/{path}\n@@ -1 +1 @@\n{line}\n"
    return find_leaks({"c001": state}, manifest, RULE_IDS)


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("+// RED", "RED"),
        ("+x = 1  # this one should be GREEN", "GREEN"),
        ("+ * expected: drift", "drift"),
        ('+const meta = { "label": "RED" };', "RED"),
        ("+// intent: clean", "clean"),
        ("+VERDICT: APPROVED", "APPROVED"),
        ("+// breaks Domain-No-App", "domain-no-app"),
        ("+//dynamic-import", "dynamic-import"),
        ("+// against the rule 'layers'", "layers"),
        ("+# family: refactor", "refactor"),
    ],
)
def test_a_hint_in_an_added_line_is_named(line, word):
    [leak] = leaks(line)
    assert leak.startswith("c001: ") and repr(word) in leak


@pytest.mark.parametrize(
    "line",
    [
        "+import { RED, GREEN } from './colors';",
        "+// RED is the colour of an error",
        "+import { load } from '../dynamic-import';",
        "+import plugin from 'babel-plugin-dynamic-import';",
        "+const layers = refactor(clean, drift); // REQUIRED",
        "+// eslint-disable-next-line domain-no-app",
        "+import fetch from 'domain-no-app';",
        "+// TODO: refactor these layers",
        "+if (status === 'APPROVED') return;",
        " // domain-no-app is checked in CI",
        "-// RED",
    ],
)
def test_ordinary_code_raises_no_alarm(line):
    assert leaks(line) == []


def test_a_new_files_name_counts_and_an_old_ones_does_not():
    assert "dynamic-import" in leaks("+x", path="src/dynamic-import.ts", old="/dev/null")[0]
    assert "RED" in leaks("+x", path="src/RED_case.ts", old="/dev/null")[0]
    assert leaks("+x", path="src/dynamic-import.ts") == []
    assert leaks("+x", path="src/dynamic-import/load.ts", old="/dev/null") == []


def test_the_rules_text_is_searched_too():
    [leak] = leaks("+x", rules="domain-no-app: keep them apart.\n")
    assert leak.startswith("rules.txt: the rule id 'domain-no-app'")
    assert leaks("+x", rules="Files must not import the packages pg, domain-no-app.\n") == []


def test_a_real_commit_is_the_repositorys_own_wording():
    manifest = {"items": [{"id": "c001", "family": "commit", "base": "0" * 40}]}
    assert leaks("+// domain-no-app", manifest=manifest) == []


def test_a_family_of_plain_words_may_be_what_a_rule_is_about():
    manifest = {"items": [{"id": "c001", "family": "business logic"}]}
    assert leaks("+// no business logic", rules="Views hold no business logic.\n", manifest=manifest) == []
    assert leaks("+// family: business logic", manifest=manifest)


def test_a_rule_may_be_named_after_the_text_that_it_forbids():
    rules = "Files must not have a line that matches /@domain-no-app|eval/, comments included.\n"
    assert leaks("+// @domain-no-app", rules=rules) == []
    assert leaks("+eval(x) // breaks domain-no-app", rules=rules)
