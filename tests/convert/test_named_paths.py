"""`[paths]`, and how `init` fills it."""

import random

import pytest

from driftgate.check.loosening import loosenings
from driftgate.check.proposing.rule_writer import paths_text, rule_text
from driftgate.check.proposing.shared_paths import with_shared_paths
from driftgate.compat.rule_files import load_rules
from driftgate.errors import InputError

PATHS = '[paths]\ntests = ["**/*.test.ts", "e2e/**"]\ncore = ["core/**", "!core/old/**"]\n'


def load(keys, paths=PATHS):
    return load_rules(f'{paths}[[rule]]\nid = "a"\n{keys}'.encode(), "driftgate.toml")


@pytest.mark.parametrize(
    ("named", "written_out"),
    [
        ('forbid_imports = "$core"', 'forbid_imports = ["core/**", "!core/old/**"]'),
        ('forbid_files = ["**", "!$tests", "a"]', 'forbid_files = ["**", "!**/*.test.ts", "!e2e/**", "a"]'),
        ('layers = ["ui/**", "$core"]', 'layers = ["ui/**", ["core/**", "!core/old/**"]]'),
        (
            'layers = ["a", { independent = ["$tests", "b"] }]',
            'layers = ["a", { independent = [["**/*.test.ts", "e2e/**"], "b"] }]',
        ),
        (
            'only_imports = []\nallow_edges = [{ from = "$tests", to = "a" }]',
            'only_imports = []\nallow_edges = [{ from = ["**/*.test.ts", "e2e/**"], to = "a" }]',
        ),
        ('forbid_files = "$id"\nforbid_specifiers = "$core"',) * 2,
    ],
)
def test_a_name_stands_for_its_entries_among_paths(named, written_out):
    assert load(named).tables == load(written_out, "").tables


@pytest.mark.parametrize(
    ("keys", "paths", "problem"),
    [
        ('forbid_files = ["**", "!$core"]', PATHS, "of its own"),
        ('forbid_files = "a"', '[paths]\na = "x"\nb = ["$a"]\n', "cannot hold another"),
        ('forbid_files = "a"', "[paths]\na = 1\n", "paths.a: expected a list"),
        (f"forbid_files = {['$a'] * 400}", f"[paths]\na = {['x'] * 400}\n", "100,000"),
    ],
)
def test_what_is_refused(keys, paths, problem):
    with pytest.raises(InputError, match=problem):
        load(keys, paths)


def test_widening_a_list_loosens_the_rules_that_use_it():
    keys = 'except = "$tests"\nforbid_packages = "pg"'
    after = load(keys, PATHS.replace('"e2e/**"', '"e2e/**", "src/**"'))
    [(rule, key, what)] = loosenings(load(keys), "", after, "", {}, {})
    assert (rule, key) == ("a", "except") and "src/**" in what


@pytest.mark.parametrize("seed", range(10))
def test_naming_shared_paths_shortens_the_file_and_changes_no_rule(seed):
    choose = random.Random(seed)
    runs = [
        [f"{choose.choice(signs)}packages/one-of-several-folders-{run}-{n}/**" for n in range(3)]
        for run, signs in enumerate((["!"], [""], ["", "!"]))
    ]

    def paths():
        return [
            choose.choice(["src/**", "$governed"]),
            *(each for run in choose.choices(runs, k=2) for each in run),
        ]

    tables = [{"id": f"r{n}", "in": paths(), "independent": [paths(), paths()]} for n in range(6)]
    named, shorter = with_shared_paths(tables)
    texts = "".join(map(rule_text, tables)), paths_text(named) + "".join(map(rule_text, shorter))
    assert len(texts[1]) < len(texts[0]) / 2
    before, after = (load_rules(text.encode(), "driftgate.toml").tables for text in texts)
    assert before == after
